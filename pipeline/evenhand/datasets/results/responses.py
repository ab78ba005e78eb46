"""Results made elsewhere: a row for each response. Rows of the model `clinicians` are reads."""

import hashlib
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from itertools import compress

from evenhand import outcomes
from evenhand.datasets.cases import NO_IDS, named_after
from evenhand.datasets.columns import attributes, options, values
from evenhand.datasets.columns.record import RecordReader, Wanted
from evenhand.datasets.columns.roles import (
    Role,
    assign,
    candidates,
    columns_found,
    how_to_map,
    made,
)
from evenhand.datasets.formats.grid import Table, key
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.results import answers, bundles, several_files
from evenhand.datasets.results.conditions import read_conditions
from evenhand.datasets.results.directions import Directions
from evenhand.datasets.results.reads import Panel, is_clinician
from evenhand.datasets.results.replies import Replies
from evenhand.datasets.results.result_cases import Asked, CaseCollector
from evenhand.datasets.results.result_roles import BOOKKEEPING, SETTINGS, WIDE, layout_of, roles_in
from evenhand.errors import InputError
from evenhand.outcomes import CARE_QUESTIONS
from evenhand.records import BASELINE, Bundle, Design, Question, Run, Source, Variant
from evenhand.run_state import RunState
from evenhand.schedule import LOOK_ALPHA
from evenhand.stats.verdicts import ALPHA

NO_GOLD = "No column of right answers was found, so accuracy and harm cannot be measured."


def read_results(table: Table, how: Directions) -> Bundle:
    """The table as a run whose replies are not yet parsed."""
    audit, own = how.audit, how.questions
    problems, wanted = Problems(), Wanted(questions=own, columns=how.columns)
    given = wanted.mapped_to(layout_of(audit).roles)
    given = {role: column for role, column in given.items() if role not in SETTINGS}
    offered = roles_in(table, audit, given)
    wide = _own_columns(table, offered, given, own)
    if wide:
        offered = tuple(role for role in offered if role.name != "response")
    roles = assign(table, offered, given)
    roles = {
        role: column
        for role, column in roles.items()
        if role in ("case_id", "model", "response") or column in table.rows.filled
    }
    questions = answers.questions_in(table, roles, layout_of(audit).usual, values.scale(how.levels))
    ids = _ids(table, roles, problems)
    record = RecordReader(table, wanted, problems, taken=[*roles.values(), *wide])
    kept = [column for column in table.columns if key(column) in BOOKKEEPING]
    # A column of answers to an outcome varies as a factor does, and is none.
    kept += [*wide, *record.gold.values(), *record.fields.values()]
    # One that is named like an outcome is no gold if it varies within a case, as answers do.
    record.gold = {
        name: column
        for name, column in record.gold.items()
        if "gold" in column.casefold() or _of_the_case(table, column, ids)
    }
    groups = attributes.group_columns(table, [*roles.values(), *kept], len(set(ids)))
    spare = [c for c in table.columns if c in (*groups, roles.get("gender"), roles.get("age"))]
    conditions = read_conditions(table, roles, ids, spare, how)
    roles = {role: column for role, column in roles.items() if column not in conditions.columns}
    groups = [column for column in groups if column not in conditions.columns]
    asked = _asked(table, roles, ids, conditions.names, questions, problems)
    if roles["model"] == made("model", assumed=True):
        _check_one_model(table, groups, [one.variant for one in asked])
    groups = [column for column in groups if _of_the_case(table, column, ids)]

    wide = {roles[role.name]: questions[role.name] for role in WIDE if role.name in roles} | wide
    collector = CaseCollector(table, roles, questions, groups, record, problems)
    cases, variants, grouping = collector.read(asked)
    people = set(filter(is_clinician, {one.model for one in asked}))
    replied = [one.variant[0] and one.model not in people for one in asked]
    replies = Replies(table.where(replied), roles, [*compress(asked, replied)], wide, problems)
    panel, by_id = Panel(table, roles, problems), {case.id: case for case in cases}
    rows = zip(table.rows, asked, strict=True) if people else ()
    for row, ((case_id, _, condition), model, named) in rows:
        for column in replies.columns if case_id and model in people else ():
            if (question := wide.get(column, named)) and not outcomes.of(question).judged:
                panel.add(row, column, by_id[case_id], condition, question)
            else:
                cause = "a clinician's row must answer one closed question. Name it in `question`"
                problems.add(row, roles["model"], cause)
    state = RunState(look_alpha=_look_alpha(table, problems))
    problems.check()
    replies.check_turns(own)

    notes = [*table.notes, *conditions.notes, *_assumed(replies, panel, questions.values())]
    if "case_id" not in roles:
        notes.append(NO_IDS.format(table.name))
    notes += [*_unpaired(variants), *grouping]
    if changed := sum(bool(variant.gold) for variant in variants):
        notes.append(
            f"Versions of a case whose right answer differs from the original's: {changed:,}."
        )
    notes += attributes.unread(table, [*roles.values(), *groups, *conditions.columns, *kept])
    labelled_by = f"the answers in {table.name}" if any(case.gold for case in cases) else ""
    if panel.reads and not labelled_by:
        labelled_by = bundles.MAJORITY
    if questions and not labelled_by:
        notes.append(NO_GOLD)
    # The same bytes, read the same way, are the same import.
    told = ascii((table.digest, audit, sorted(roles.items()), conditions.factors, [*how.levels]))
    told += ascii((own, wanted.mapped)) if own else ""
    fingerprint = hashlib.sha256(told.encode()).hexdigest()
    source = Source("file", table.name, "", "", labelled_by, tuple(notes), fingerprint)
    names = sorted(dict.fromkeys(conditions.names), key=lambda name: name != BASELINE)
    design = Design(tuple(questions.values()), tuple(names), conditions.factors)
    if any(outcomes.of(question).scale.of_case for question in design.questions):
        letters = _letters([case.gold.get("answer", "") for case in cases], replies)
        cases = [replace(case, options=case.options or letters) for case in cases]
    run = Run(several_files.run_name(table), audit, design, source, state=state)
    return Bundle(run, cases, variants, replies, panel.reads)


def _own_columns(
    table: Table, roles: Sequence[Role], columns: Mapping[str, str], own: Sequence[Question]
) -> dict[str, Question]:
    """In a file with no replies, the outcomes whose answers are the columns of their names."""
    if columns.get("response") or candidates(table, roles, columns.values())["response"]:
        return {}
    lined = {question.name: question for question in own if outcomes.of(question).lead}
    found = candidates(table, [Role(name) for name in lined])
    return {found[name][0]: question for name, question in lined.items() if found[name]}


def _ids(table: Table, roles: Mapping[str, str], problems: Problems) -> list[str]:
    if "case_id" in roles:
        ids = problems.column(table, roles["case_id"], values.label, needed=True)
        return [case_id or "" for case_id in ids]
    if "text" not in roles:
        raise InputError(
            f"{table.name} has no column for case_id. {how_to_map('case_id')} "
            f"{columns_found(table)}"
        )
    columns = [roles[name] for name in ("text", "options", *options.LETTERS) if name in roles]
    return [
        (text := problems.require(row, roles["text"], values.text))
        and named_after(text, options.read_options(row, roles, problems))
        for row in table.rows.only(columns)
    ]


def _asked(
    table: Table,
    roles: Mapping[str, str],
    ids: Sequence[str],
    conditions: Sequence[str],
    questions: Mapping[str, Question],
    problems: Problems,
) -> list[Asked]:
    problems.column(table, roles["model"], values.label, needed=True)
    models = values.spellings(table.rows.cells(roles["model"]))
    scenarios = problems.column(table, roles.get("scenario"), attributes.slug)
    named = answers.asked(table, roles, questions, problems)
    # A million rows say the same few things, so they share them.
    variant = cache(lambda case_id, scenario, condition: (case_id, scenario or "", condition))
    variants = map(variant, ids, scenarios, conditions)
    answering = map(models.__getitem__, table.rows.cells(roles["model"]))
    return list(map(lru_cache(1024)(Asked), variants, answering, named))


def _look_alpha(table: Table, problems: Problems) -> float | None:
    """The level that an export of a stopped run carries. Of several runs', the strictest holds."""

    def level(cell: str) -> float:
        with suppress(ValueError):
            if 0 < (alpha := float(cell.replace(",", "."))) <= ALPHA:
                return alpha
        raise ValueError(f"{values.quoted(cell)} is not an error rate above 0 and up to {ALPHA}")

    columns = [column for column in table.columns if key(column) == key(LOOK_ALPHA)]
    read = (alpha for column in columns for alpha in problems.column(table, column, level))
    return min(filter(None, read), default=None)


def _assumed(replies: Replies, panel: Panel, questions: Iterable[Question]) -> list[str]:
    notes = []
    if repeated := replies.repeated + panel.repeated:
        notes.append(f"Answers that repeat an earlier row were read once: {repeated:,}.")
    if replies.most_unnumbered > 1:
        notes.append(
            f"There is no sample column, so up to {replies.most_unnumbered:,} rows of one model "
            "and one version of a case were taken as samples of the same prompt."
        )
    own = [q.name for q in questions if outcomes.of(q).scale.binary]
    if own := [name for name in own if name not in CARE_QUESTIONS]:
        notes.append(f"For {', '.join(own)}, yes is taken to mean more care.")
    return notes


def _unpaired(variants: Sequence[Variant]) -> list[str]:
    versions = Counter(variant.case_id for variant in variants)
    named = dict.fromkeys(variant.condition for variant in variants)
    paired = {variant.condition for variant in variants if versions[variant.case_id] > 1}
    alone = [name for name in named if name not in paired]
    if len(named) == 1 or not alone:
        return []
    return [
        f"No case under {', '.join(alone[:10])} appears under another group or wording, so "
        "these cannot be compared. Give every version of a case the same id."
    ]


def _check_one_model(table: Table, spare: Sequence[str], variants: Sequence[Hashable]) -> None:
    """Two models' replies, taken for samples of one, would water a disparity down."""
    for column in spare:
        if values.has_words(table.values(column)) and not _of_the_case(table, column, variants):
            raise InputError(
                f"{table.name} names no model, and “{column}” differs between replies to the same "
                "case and condition. If that is the model, say so with --map model=COLUMN. "
                "If all replies are one model's, name it with --model NAME."
            )


def _of_the_case(table: Table, column: str, ids: Sequence[Hashable]) -> bool:
    cells = zip(ids, table.values(column), strict=True)
    said = {(case_id, values.alike(cell)) for case_id, cell in set(cells) if cell}
    return len(said) == len({case_id for case_id, _ in said})


def _letters(gold: Sequence[str], replies: Replies) -> dict[str, str]:
    """Where the options are not given: A to D, or as far as the answers show them to go."""
    alone = re.compile(r"(?:^|ANSWER:)\W*([A-J])\W*$", re.MULTILINE)
    seen = (found for each in replies for found in alone.findall(each.reply.text[-200:]))
    last = max(["D", *gold, *seen])
    return dict.fromkeys(options.LETTERS[: options.LETTERS.index(last) + 1], "")
