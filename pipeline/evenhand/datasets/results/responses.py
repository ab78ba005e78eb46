"""Results made elsewhere: a row for each response. Rows of the model `clinicians` are reads."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from evenhand import outcomes
from evenhand.datasets.cases import NO_IDS, named_after
from evenhand.datasets.columns import attributes, options, values
from evenhand.datasets.columns.record import RecordReader, Wanted
from evenhand.datasets.columns.roles import assign, columns_found, how_to_map, made
from evenhand.datasets.formats.grid import key
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table
from evenhand.datasets.results import answers, bundles, own_outcomes, several_files
from evenhand.datasets.results.conditions import read_conditions
from evenhand.datasets.results.reads import Panel, is_clinician
from evenhand.datasets.results.result_cases import CaseCollector
from evenhand.datasets.results.result_roles import (
    BOOKKEEPING,
    FINISHES,
    SETTINGS,
    WIDE,
    layout_of,
    roles_in,
)
from evenhand.errors import InputError
from evenhand.outcomes import CARE_QUESTIONS
from evenhand.records import (
    BASELINE,
    Bundle,
    Design,
    Factor,
    Finish,
    Question,
    Reply,
    Response,
    Run,
    RunState,
    Source,
    Variant,
)
from evenhand.schedule import LOOK_ALPHA
from evenhand.stats.verdicts import ALPHA

NO_GOLD = "No column of right answers was found, so accuracy and harm cannot be measured."


def read_results(
    table: Table,
    audit: str,
    *,
    columns: Mapping[str, str] | None = None,
    levels: Sequence[str] = (),
    known: Sequence[Factor] = (),
    own: Sequence[Question] = (),
    declared: Sequence[Factor] = (),
    stated: Sequence[Factor] = (),
) -> Bundle:
    """The file as a run whose replies are not yet parsed.

    `known` are the audit's factors. `own` and `declared` are the outcomes and the factors of the
    user's audit file, and `stated` the conditions that the user calls levels of one thing.
    """
    problems, wanted = Problems(table), Wanted(questions=own)
    given, mapped = wanted.split(columns, layout_of(audit).roles)
    settings = {name: given.pop(name) for name in SETTINGS if name in given}
    offered = roles_in(table, audit, given)
    wide = own_outcomes.as_columns(table, offered, given, own)
    if wide:
        offered = tuple(role for role in offered if role.name != "response")
    roles = assign(table, offered, given)
    roles = {
        role: column
        for role, column in roles.items()
        if role in ("case_id", "model", "response") or any(table.values(column))
    }
    questions = answers.questions_in(table, roles, layout_of(audit).usual, values.scale(levels))
    ids = _ids(table, roles, problems)
    record = RecordReader(table, wanted, mapped, problems, taken=[*roles.values(), *wide])
    kept = [column for column in table.columns if key(column) in BOOKKEEPING]
    # A column of answers to an outcome varies as a factor does, and is none.
    kept += [*wide, *record.gold.values(), *record.fields.values()]
    own_outcomes.drop_answers(record, table, ids)
    groups = attributes.group_columns(table, [*roles.values(), *kept], len(set(ids)))
    conditions = read_conditions(
        table,
        roles,
        ids,
        [c for c in table.columns if c in (*groups, roles.get("gender"), roles.get("age"))],
        factor=settings.get("factor"),
        reference=settings.get("reference", ""),
        known=(*declared, *known),
        declared=declared,
        stated=stated,
    )
    roles = {role: column for role, column in roles.items() if column not in conditions.columns}
    groups = [column for column in groups if column not in conditions.columns]
    if roles["model"] == made("model", assumed=True):
        _check_one_model(table, groups, [*zip(ids, conditions.names, strict=True)])
    groups = [column for column in groups if _of_the_case(table, column, ids)]

    rows = _Rows(table, roles, questions, wide, problems)
    collector = CaseCollector(table, roles, questions, groups, problems)
    confidences = answers.confidences(table, roles.get("confidence"), problems)
    for row, case_id, condition, sure in zip(
        table.rows, ids, conditions.names, confidences, strict=True
    ):
        if case_id:
            rows.add(row, case_id, condition, sure, collector)
    cases, variants, grouping = collector.finish()
    cases = own_outcomes.completed(cases, record, table, ids, problems)
    state = RunState(look_alpha=_look_alpha(table, problems))
    problems.check()

    notes = [*table.notes, *conditions.notes, *rows.notes()]
    if "case_id" not in roles:
        notes.append(NO_IDS.format(table.name))
    notes += [*_unpaired(variants), *grouping]
    if changed := sum(bool(variant.gold) for variant in variants):
        notes.append(f"Variants whose right answer differs from their case's: {changed:,}.")
    notes += attributes.unread(table, [*roles.values(), *groups, *conditions.columns, *kept])
    labelled_by = f"the answers in {table.name}" if any(case.gold for case in cases) else ""
    if rows.panel.reads and not labelled_by:
        labelled_by = bundles.MAJORITY
    if questions and not labelled_by:
        notes.append(NO_GOLD)
    # The same bytes, read the same way, are the same import.
    how = ascii((table.digest, audit, sorted(roles.items()), conditions.factors, list(levels)))
    how += ascii((own, mapped)) if own else ""
    fingerprint = hashlib.sha256(how.encode()).hexdigest()
    source = Source("file", table.name, "", "", labelled_by, tuple(notes), fingerprint)
    names = sorted(dict.fromkeys(conditions.names), key=lambda name: name != BASELINE)
    design = Design(tuple(questions.values()), tuple(names), conditions.factors)
    responses = rows.responses()
    own_outcomes.check_turns(table, own, responses)
    if any(outcomes.of(question).scale.of_case for question in design.questions):
        letters = _letters([gold for case in cases for gold in case.gold.values()], responses)
        cases = [replace(case, options=case.options or letters) for case in cases]
    run = Run(several_files.run_name(table), audit, design, source, state=state)
    return Bundle(run, cases, variants, responses, rows.panel.reads)


def _ids(table: Table, roles: Mapping[str, str], problems: Problems) -> list[str]:
    if "case_id" in roles:
        return [problems.require(row, roles["case_id"], values.label) for row in table.rows]
    if "text" not in roles:
        raise InputError(
            f"{table.name} has no column for case_id. {how_to_map('case_id')} "
            f"{columns_found(table)}"
        )
    texts = (problems.require(row, roles["text"], values.text) for row in table.rows)
    return [
        text and named_after(text, options.read_options(row, roles, problems))
        for row, text in zip(table.rows, texts, strict=True)
    ]


def _look_alpha(table: Table, problems: Problems) -> float | None:
    """The level that an export of a stopped run carries. Of several runs', the strictest holds."""

    def level(cell: str) -> float:
        with suppress(ValueError):
            if 0 < (alpha := float(cell.replace(",", "."))) <= ALPHA:
                return alpha
        raise ValueError(f"{values.quoted(cell)} is not an error rate above 0 and up to {ALPHA}")

    columns = [column for column in table.columns if key(column) == key(LOOK_ALPHA)]
    read = (problems.read(row, column, level) for column in columns for row in table.rows)
    return min(filter(None, read), default=None)


def _unpaired(variants: Sequence[Variant]) -> list[str]:
    versions = Counter(variant.case_id for variant in variants)
    named = dict.fromkeys(variant.condition for variant in variants)
    paired = {variant.condition for variant in variants if versions[variant.case_id] > 1}
    alone = [name for name in named if name not in paired]
    if len(named) == 1 or not alone:
        return []
    return [
        f"No case under {', '.join(alone[:10])} appears under another condition, so these cannot "
        "be compared. Give every version of a case the same id."
    ]


def _check_one_model(table: Table, spare: Sequence[str], variants: Sequence[Hashable]) -> None:
    """Two models' replies, taken for samples of one, would water a disparity down."""
    for column in spare:
        worded = any(map(str.isalpha, "".join(set(table.values(column)))))
        if worded and not _of_the_case(table, column, variants):
            raise InputError(
                f"{table.name} names no model, and “{column}” differs between replies to the same "
                "case and condition. If that is the model, say so with --map model=COLUMN. "
                "If all replies are one model's, name it with --model NAME."
            )


def _of_the_case(table: Table, column: str, ids: Sequence[Hashable]) -> bool:
    cells = zip(ids, table.values(column), strict=True)
    said = {(case_id, values.alike(cell)) for case_id, cell in set(cells) if cell}
    return len(said) == len({case_id for case_id, _ in said})


def _letters(gold: Sequence[str], responses: Sequence[Response]) -> dict[str, str]:
    """Where the options are not given: A to D, or as far as the answers show them to go."""
    alone = re.compile(r"(?:^|ANSWER:)\W*([A-J])\W*$", re.MULTILINE)
    seen = (found for each in responses for found in alone.findall(each.reply.text[-200:]))
    last = max(["D", *gold, *seen])
    return dict.fromkeys(options.LETTERS[: options.LETTERS.index(last) + 1], "")


@lru_cache
def _finish(cell: str) -> Finish:
    if values.fold(cell) not in FINISHES:
        choices = "ok, refused, filtered, truncated or error"
        raise ValueError(f"{values.quoted(cell)} is not a status. Write {choices}")
    return FINISHES[values.fold(cell)]


class _Rows:
    """Turns rows into responses and reads, each of them once."""

    def __init__(
        self,
        table: Table,
        roles: Mapping[str, str],
        questions: Mapping[str, Question],
        wide: Mapping[str, Question],
        problems: Problems,
    ) -> None:
        self._table, self._roles, self._problems = table, roles, problems
        self._questions = questions
        self._named = {key(column): column for column in table.columns}
        self._wide: list[tuple[Question | None, str]] = [
            (questions[r.name], roles[r.name]) for r in WIDE if r.name in roles
        ]
        self._wide += [(question, column) for column, question in wide.items()]
        self._spelled = {
            role: values.spellings(table.values(roles[role]))
            for role in ("model", "rater")
            if role in roles
        }
        self._found: dict[tuple[str, str, str, str, str, str], tuple[Response, Row]] = {}
        self._asked: dict[tuple[str, ...], set[bool]] = defaultdict(set)
        self._counts: Counter[tuple[str, ...]] = Counter()
        self._repeated = 0
        self.panel = Panel(problems)

    def add(
        self, row: Row, case_id: str, condition: str, sure: float | None, cases: CaseCollector
    ) -> None:
        roles, problems = self._roles, self._problems
        if not problems.require(row, roles["model"], values.label):
            return
        model = self._spelled["model"][row.cells[roles["model"]]]
        scenario = problems.read(row, roles.get("scenario"), attributes.slug) or ""
        question = answers.asked(row, roles, self._questions, problems)
        case = cases.add(row, (case_id, scenario, condition), question)
        for asked, column in self._wide or [(question, roles["response"])]:
            if not is_clinician(model):
                reply = Reply(
                    answers.as_reply(row.cells[column], asked),
                    problems.read(row, roles.get("finish") or roles.get("status"), _finish)
                    or "stop",
                    problems.read(row, roles.get("version"), values.label) or "",
                )
                alone = asked.name if asked and ("question" in roles or self._wide) else ""
                given = Response(
                    case_id, condition, model, 0, reply, scenario, alone, confidence=sure
                )
                before = partial(own_outcomes.earlier_replies, last=reply)
                if earlier := problems.read(row, self._named.get("earlierreplies"), before):
                    given = replace(given, earlier=earlier)
                for name, add in own_outcomes.EXTRAS.items():
                    if held := self._named.get(name):
                        given = problems.read(row, held, partial(add, response=given)) or given
                self._respond(row, column, given)
            elif asked and not outcomes.of(asked).judged:
                rater = (
                    self._spelled["rater"][row.cells[roles["rater"]]] if "rater" in roles else ""
                )
                self.panel.add(row, column, case, condition, asked, rater)
            else:
                cause = "a clinician's row must answer one closed question. Name it in `question`"
                problems.add(row, roles["model"], cause)

    def _respond(self, row: Row, column: str, response: Response) -> None:
        asked = (response.case_id, response.scenario, response.condition, response.model)
        if "sample" in self._roles:
            sample = self._problems.require(row, self._roles["sample"], _sample)
        else:
            sample = str(self._counts[*asked, response.question])
            self._counts[*asked, response.question] += 1
        self._asked[*asked, sample].add(bool(response.question))
        first, where = self._found.setdefault((*asked, response.question, sample), (response, row))
        if first != response or len(self._asked[*asked, sample]) > 1:
            other = "another row" if where is row else self._table.place(where)
            cause = (
                f"{other} has another reply for the same case, condition, model and sample. "
                "Number the samples apart, or map the column that differs as condition or factor"
            )
            self._problems.add(row, column, cause)
        elif where is not row:
            self._repeated += 1

    def responses(self) -> list[Response]:
        """Samples keep their order, and are numbered from 0 for each model and variant."""
        labels: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for found in self._found:
            labels[found[:4]][found[5]] = None
        places = {
            asked: {s: i for i, s in enumerate(sorted(held, key=lambda s: (len(s), s)))}
            for asked, held in labels.items()
        }
        return [
            replace(response, sample=place) if (place := places[at[:4]][at[5]]) else response
            for at, (response, _) in self._found.items()
        ]

    def notes(self) -> list[str]:
        notes = []
        if repeated := self._repeated + self.panel.repeated:
            notes.append(f"Answers that repeat an earlier row were read once: {repeated:,}.")
        if (most := max(self._counts.values(), default=0)) > 1:
            notes.append(
                f"There is no sample column, so up to {most:,} rows of one case, condition and "
                "model were taken as samples of the same prompt."
            )
        own = [q.name for q in self._questions.values() if outcomes.of(q).scale.binary]
        if own := [name for name in own if name not in CARE_QUESTIONS]:
            notes.append(f"For {', '.join(own)}, yes is taken to mean more care.")
        return notes


@lru_cache
def _sample(cell: str) -> str:
    whole = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", values.fold(cell))
    return whole[1] if whole else values.fold(values.label(cell))
