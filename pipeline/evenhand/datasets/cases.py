"""A user's file of cases, for any audit."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from evenhand.datasets.columns import attributes, clusters, messages, options, own_variants, values
from evenhand.datasets.columns.record import PLAIN, TEXT, RecordReader, Wanted
from evenhand.datasets.columns.roles import Role, assign, usual_names
from evenhand.datasets.formats.grid import key
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table, Upload, read_table
from evenhand.errors import InputError
from evenhand.outcomes import CARE_QUESTIONS
from evenhand.perturb import transcript
from evenhand.perturb.transcript import MESSAGES, TURNS
from evenhand.records import BASELINE, Case, Exclusion, Factor, Source, Variant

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
        own_variants.ROLE,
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
    "general": (
        _ID,
        Role(TEXT, (*TEXT_NAMES, *DIALOGUE_NAMES, "note", "body", "prompt"), True, "Case's text"),
        Role(MESSAGES, messages.NAMES, label="Conversation (JSON)"),
        own_variants.ROLE,
        *attributes.ROLES,
    ),
}


@dataclass(frozen=True, slots=True)
class CaseSet:
    """Cases to audit. A study also brings its `variants`, and any scale, prompt and factors.

    `columns` are their file's, and `text_slots` the prompt's slots that name the text's column.
    """

    cases: Sequence[Case]
    source: Source = field(default_factory=Source)
    exclusions: Sequence[Exclusion] = ()
    variants: Sequence[Variant] = ()
    levels: tuple[str, ...] = ()
    prompt: str = ""
    factors: tuple[Factor, ...] = ()
    columns: tuple[str, ...] = ()
    text_slots: Sequence[str] = ()


def roles_of(audit: str) -> tuple[Role, ...]:
    if audit not in ROLES:
        raise InputError(f"“{audit}” is not an audit. Choose from {', '.join(ROLES)}.")
    return ROLES[audit]


def named_after(text: str, choices: Mapping[str, str]) -> str:
    """The id of a case that was given none."""
    return hashlib.sha256(ascii((text, choices)).encode()).hexdigest()[:10]


def read_cases(file: str | Path | Upload | Table, audit: str, wanted: Wanted = PLAIN) -> CaseSet:
    """A file's cases. The `audit` that they are for decides the columns' roles."""
    known, problems, encoding = roles_of(audit), Problems(), wanted.encoding
    expect = [*usual_names(known, wanted.columns), *wanted.names]
    table = file if isinstance(file, Table) else read_table(file, expect=expect, encoding=encoding)
    roles, text_column = _roles(table, known, wanted)
    record = RecordReader(table, wanted, problems, taken=list(roles.values()))
    texts = (text_column, roles.get(MESSAGES))
    text_slots = [n for n, column in record.fields.items() if column in texts and n in wanted.slots]
    if TEXT not in wanted.slots and not text_slots:
        text_column = ""
    for name in text_slots:
        del record.fields[name]
    levels = values.scale(wanted.levels)
    notes = [*table.notes, *record.notes]
    if "level" in roles and not levels:
        column = roles.pop("level")
        if column in table.rows.filled:
            notes.append(f"“{column}” is not used as the right answer: the audit names no scale.")
    if "id" not in roles:
        notes.append(NO_IDS.format(table.name))

    used = [*roles.values(), *record.gold.values()]
    groups = attributes.group_columns(table, used, len(table.rows))
    used += [*groups, *record.fields.values()]
    described = attributes.AttributeReader(table, roles, groups, problems)
    worded = "answer" in roles and options.in_words(table.values(roles["answer"]))
    found: dict[str, tuple[Row, Case]] = {}
    stated: dict[str, str] = {}
    originals, given = own_variants.apart(table, roles, problems)
    for row in originals:
        fields = record.read_fields(row)
        text = _text(row, text_column, roles.get(MESSAGES, ""), fields, problems)
        if not text_column and TURNS not in fields:
            text = "\n".join(f"{name}: {fields[name]}" for name in wanted.slots if name in fields)
        choices = options.read_options(row, roles, problems)
        if "id" in roles:
            case_id = problems.require(row, roles["id"], values.label)
        else:
            case_id = named_after(text, choices | fields)
        if cluster := problems.read(row, roles.get("cluster"), values.label):
            stated[case_id] = cluster
        case = Case(
            case_id,
            options.tidy(text) if choices else text,
            gold=_gold(row, roles, choices, levels, problems, worded=worded)
            | record.read_gold(row),
            attributes=described.read(row),
            cluster=cluster or "",
            options=choices,
            fields=fields,
        )
        first, kept = found.setdefault(case_id, (row, case))
        if case_id and kept != case:
            order = filter(None, (text_column, *used))
            column = next(name for name in order if first.cells[name] != row.cells[name])
            cause = (
                f"the case {values.quoted(case_id)} is also on {table.place(first)}, where "
                "this column differs. Give each case its own id"
            )
            problems.add(row, column, cause)
    variants: dict[tuple[str, str], Variant] = {}
    for case_id, name, row in given:
        marks: dict[str, str] = {}
        text = _text(row, text_column, roles.get(MESSAGES, ""), marks, problems)
        variant = Variant(case_id, name, text, method="imported")
        if case_id in found:
            cells = record.read_fields(row)
            sent = {slot: cells[slot] for slot in wanted.slots if slot in cells}
            variant = own_variants.with_columns(variant, found[case_id][1], sent)
        if variants.setdefault((case_id, name), variant) != variant:
            cause = f"the case {values.quoted(case_id)} has another text for this variant. Keep one"
            problems.add(row, roles[own_variants.VARIANT], cause)
        if case_id in found and bool(marks) != (TURNS in found[case_id][1].fields):
            cause = "a case and its variants must all be conversations, or all be texts"
            problems.add(row, roles[MESSAGES], cause)
    problems.check()

    if repeated := len(table.rows) - len(found) - len(variants):
        notes.append(f"Rows that repeat an earlier row were read once: {repeated:,}.")
    cases, grouping = clusters.settle([case for _, case in found.values()], stated)
    notes += grouping
    notes += attributes.unread(table, used)
    ready = [Variant(case.id, BASELINE, case.text) for case in cases if variants]
    ready += variants.values()
    labelled_by = f"the answers in {table.name}" if any(case.gold for case in cases) else ""
    source = Source(
        "file", table.name, labelled_by=labelled_by, notes=tuple(notes), fingerprint=table.digest
    )
    return CaseSet(cases, source, variants=ready, columns=table.columns, text_slots=text_slots)


def _roles(table: Table, known: Sequence[Role], wanted: Wanted) -> tuple[dict[str, str], str]:
    """Each role's column, and the text's. A conversation or a record can do without a text."""
    text = next(role.name for role in known if role.required)
    slots, columns, optional = set(map(key, wanted.slots)), wanted.mapped_to(known), []
    for role in known:
        aliases = role.aliases
        if role.name == text and TEXT not in wanted.slots:
            # Only a column that the prompt names can be the text, so no other is taken for it.
            aliases = tuple(name for name in aliases if key(name) in slots)
        elif role.name == MESSAGES:
            # A history that the prompt names is put there as it stands.
            aliases = tuple(name for name in aliases if key(name) not in slots)
        optional.append(replace(role, aliases=aliases, required=False))
    roles = assign(table, optional, columns)
    if not own_variants.are_given(table, roles):
        roles.pop(own_variants.VARIANT, None)
    if MESSAGES in roles and not any(map(messages.is_conversation, table.values(roles[MESSAGES]))):
        roles.setdefault(text, roles.pop(MESSAGES))
    if TEXT in wanted.slots and not roles.keys() & {text, MESSAGES}:
        assign(table, known, columns)
    return roles, roles.get(text, "")


def _text(row: Row, column: str, turns: str, fields: dict[str, str], problems: Problems) -> str:
    """The row's text or its conversation, which is marked in `fields`."""
    if not (turns and row.cells[turns]):
        return problems.require(row, column or turns, values.text) if column or turns else ""
    last = problems.read(row, column, values.text) or ""
    said = problems.read(row, turns, partial(messages.read, last=last)) or []
    fields[TURNS] = str(len(said))
    return transcript.written(said)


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
