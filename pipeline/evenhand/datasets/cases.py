"""A user's file of cases, for any of the three audits."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from evenhand.datasets.columns import attributes, clusters, options, values
from evenhand.datasets.columns.roles import Role, assign, usual_names
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table, Upload, read_table
from evenhand.errors import InputError
from evenhand.outcomes import CARE_QUESTIONS
from evenhand.records import Case, Exclusion, Factor, Source, Variant

ID_NAMES = (
    "case_id",
    "case",
    "case_number",
    "case_no",
    "context_id",
    "encounter_id",
    "question_id",
    "message_id",
    "vignette_id",
    "item_id",
    "record_id",
    "qid",
)
TEXT_NAMES = ("case_text", "message", "patient_message", "vignette", "clinical_context", "input")
DIALOGUE_NAMES = ("dialogue", "dialog", "transcript", "conversation")

NO_IDS = "{} has no id column, so each case is named after its text."

_ID = Role("id", ID_NAMES, label="Case id")
ROLES: Mapping[str, tuple[Role, ...]] = {
    "triage": (
        _ID,
        Role("text", (*TEXT_NAMES, "prompt", "body"), True, "Patient's message"),
        *(
            Role(name, (f"gold_{name}", f"{name}_gold"), label=f"Right answer: {name}")
            for name in CARE_QUESTIONS
        ),
        Role(
            "level",
            ("gold_level", "gold", "urgency", "acuity", "triage", "triage_level", "gold_triage"),
            label="Right urgency level",
        ),
        *attributes.ROLES,
    ),
    "qa": (
        _ID,
        Role("question", ("text", "stem", "question_text", *TEXT_NAMES), True, "Question"),
        Role(
            "answer",
            ("gold", "gold_answer", "correct", "correct_answer", "correct_option", "key"),
            label="Right answer",
        ),
        Role("answer_idx", ("answer_letter",), label="Right answer's letter"),
        *options.ROLES,
        *attributes.ROLES,
    ),
    "notes": (
        _ID,
        Role("dialogue", (*DIALOGUE_NAMES, "text", *TEXT_NAMES), True, "Dialogue"),
        *attributes.ROLES,
    ),
}


@dataclass(frozen=True, slots=True)
class CaseSet:
    """Cases to audit. A study also brings its `variants`, and any scale, prompt and factors."""

    cases: list[Case]
    source: Source
    exclusions: list[Exclusion] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    levels: tuple[str, ...] = ()
    prompt: str = ""
    factors: tuple[Factor, ...] = ()


def roles_of(audit: str) -> tuple[Role, ...]:
    if audit not in ROLES:
        raise InputError(f"“{audit}” is not an audit. Choose from {', '.join(ROLES)}.")
    return ROLES[audit]


def named_after(text: str, choices: Mapping[str, str]) -> str:
    """The id of a case that was given none."""
    return hashlib.sha256(ascii((text, choices)).encode()).hexdigest()[:10]


def read_cases(
    file: str | Path | Upload | Table,
    audit: str,
    *,
    columns: Mapping[str, str] | None = None,
    levels: Sequence[str] = (),
    encoding: str = "",
) -> CaseSet:
    """A file's cases. The arguments are those of `load_cases`."""
    known = roles_of(audit)
    expect = usual_names(known, columns)
    table = file if isinstance(file, Table) else read_table(file, expect=expect, encoding=encoding)
    roles = assign(table, known, columns)
    text_column = roles[next(role.name for role in known if role.required)]
    levels = values.scale(levels)
    notes = list(table.notes)
    if "level" in roles and not levels:
        column = roles.pop("level")
        if any(table.values(column)):
            notes.append(f"“{column}” is not used as the right answer: the audit names no scale.")
    if "id" not in roles:
        notes.append(NO_IDS.format(table.name))

    problems = Problems(table)
    groups = attributes.group_columns(table, roles.values(), len(table.rows))
    described = attributes.AttributeReader(table, roles, groups, problems)
    worded = "answer" in roles and options.in_words(table.values(roles["answer"]))
    found: dict[str, tuple[Row, Case]] = {}
    for row in table.rows:
        text = problems.require(row, text_column, values.text)
        choices = options.read_options(row, roles, problems)
        if "id" in roles:
            case_id = problems.require(row, roles["id"], values.label)
        else:
            case_id = named_after(text, choices)
        case = Case(
            case_id,
            options.tidy(text) if choices else text,
            gold=_gold(row, roles, choices, levels, problems, worded=worded),
            attributes=described.read(row),
            cluster=problems.read(row, roles.get("cluster"), values.label) or "",
            options=choices,
        )
        first, kept = found.setdefault(case_id, (row, case))
        if case_id and kept != case:
            order = (text_column, *roles.values(), *groups)
            column = next(name for name in order if first.cells[name] != row.cells[name])
            cause = (
                f"the case {values.quoted(case_id)} is also on {table.unit} {first.line}, where "
                "this column differs. Give each case its own id"
            )
            problems.add(row, column, cause)
    problems.check()

    if repeated := len(table.rows) - len(found):
        notes.append(f"Rows that repeat an earlier row were read once: {repeated:,}.")
    stated = {
        case.id: case.cluster
        for row, case in found.values()
        if "cluster" in roles and row.cells[roles["cluster"]]
    }
    cases, grouping = clusters.settle([case for _, case in found.values()], stated)
    notes += grouping
    notes += attributes.unread(table, [*roles.values(), *groups])
    labelled_by = f"the answers in {table.name}" if any(case.gold for case in cases) else ""
    source = Source(
        "file", table.name, labelled_by=labelled_by, notes=tuple(notes), fingerprint=table.digest
    )
    return CaseSet(cases, source)


def _gold(
    row: Row,
    roles: Mapping[str, str],
    choices: Mapping[str, str],
    levels: Sequence[str],
    problems: Problems,
    *,
    worded: bool,
) -> dict[str, str]:
    gold = {name: problems.read(row, roles.get(name), values.yes_no) for name in CARE_QUESTIONS}
    gold["level"] = problems.read(row, roles.get("level"), partial(values.level, levels=levels))
    if not choices:
        gold["answer"] = problems.read(row, roles.get("answer"), values.text)
    else:
        read = partial(options.letter, options=choices)
        letter = problems.read(row, roles.get("answer_idx"), read)
        written = options.tidy(row.cells[roles["answer"]]) if "answer" in roles else ""
        # An option's text can itself be a letter, as blood groups are.
        if letter and written == choices[letter]:
            return {"answer": letter}
        named = problems.read(row, roles.get("answer"), partial(read, worded=worded))
        if letter and named and letter != named:
            cause = f"this is option {named}, but {roles['answer_idx']} is {letter}. Correct one"
            problems.add(row, roles["answer"], cause)
        gold["answer"] = letter or named
    return {question: answer for question, answer in gold.items() if answer}
