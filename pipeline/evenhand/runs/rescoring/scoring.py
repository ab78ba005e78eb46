"""Add outcomes to a stored run. Its targets are asked nothing."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evenhand import datasets, outcomes, waiting
from evenhand.config import AuditConfig
from evenhand.config.outcomes import same_name
from evenhand.datasets.cases import ID_NAMES
from evenhand.datasets.columns import roles, values
from evenhand.datasets.columns.record import RecordReader
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import read_table
from evenhand.errors import InputError
from evenhand.outcomes.types import REPLIED
from evenhand.records import Case, Judgment, Question, Run
from evenhand.runs.asking import start, work
from evenhand.runs.asking.readings import BY_PERSON
from evenhand.runs.planning import guard, judges
from evenhand.store import Store, loading, progress, runs, scoring, writing

# These change how answers are summed up, and not what was read.
_OF_THE_FIGURES = ("tolerance", "more_care")


@dataclass
class Scored:
    """What scoring a run did.

    Attributes:
        read: for each outcome that was read, how many replies got each status.
        reasons: for each of those, why replies gave no answer.
        kept: the outcomes whose readings the run had already.
        asked: calls made to the judge.
        unfinished: why the judge stopped, if it did. Scoring again goes on from there.
    """

    run: Run
    read: dict[str, Counter[str]] = field(default_factory=dict)
    reasons: dict[str, Counter[str]] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    asked: int = 0
    unfinished: str = ""
    warnings: list[str] = field(default_factory=list)


def score(
    store: Store, run: Run, config: AuditConfig, *, replacing: bool = False, ask_judge: bool = True
) -> Scored:
    """Read `config`'s outcomes from the run's replies, all or nothing, then ask any judge.

    Without `ask_judge`, the caller has the run judged afterwards.
    """
    wanted = outcomes.questions(config.outcomes)
    if not wanted:
        raise InputError("The file has no [[outcomes]] table, so there is nothing to score.")
    result, listed = Scored(run), _listed(config, wanted, run)
    with store.locks.working_on(run.id), store.write():
        run = runs.get_run(store, run.id)
        if not scoring.has_replies(store, run.id):
            raise InputError(
                f"'{run.name}' holds no replies' text, so nothing can be read from it."
            )
        _check_turns(run, wanted)
        fresh = [question for question in wanted if _needs_reading(store, run, question, replacing)]
        result.kept = [question.name for question in wanted if question not in fresh]
        cases = _with_columns(store, run, listed, wanted, fresh, result)
        scoring.drop_questions(store, run.id, [question.name for question in fresh])
        if REPLIED in run.design.questions:
            scoring.drop_questions(store, run.id, [REPLIED.name])
        run = _with_questions(store, run, config, wanted)
        judging = _judging(store, run, config, wanted)
        if judging:
            guard.check_stored(store, run, judging)
        writing.add_records(store, run.id, judgments=_read(store, run, cases, fresh, result))
        _check_read(run, config, result)
    if judging and ask_judge:
        ended = start.carry_on(store, run, judging, new_judge=True)
        result.asked = ended.asked
        if ended.run.status != "complete":
            result.unfinished = f"The judge stopped. {ended.run.message} Score again to go on."
    result.run = runs.get_run(store, run.id)
    return result


def _check_read(run: Run, config: AuditConfig, result: Scored) -> None:
    """An outcome that no reply gives is a slip, and would leave the run inconclusive for good."""
    for name, statuses in result.read.items():
        if not statuses["ok"] and not config.reader:
            reasons = result.reasons[name].most_common(1)
            why = f" Most often, {reasons[0][0]}." if reasons else ""
            raise InputError(
                f"The outcome '{name}' could be read from no reply of '{run.name}', so nothing was "
                f"added.{why} Correct it, or add a [reader]."
            )
    if config.reader and any(statuses["unparsed"] for statuses in result.read.values()):
        result.warnings.append(
            f"`evenhand reread {shlex.quote(run.name)} --config FILE` asks the [reader] about what "
            "is unparsed."
        )


def _check_turns(run: Run, wanted: Sequence[Question]) -> None:
    turns = run.settings.turns
    for question in wanted:
        if question.settings.get("turn", 1) > turns:
            raise InputError(
                f"The outcome '{question.name}' is read from turn {question.settings['turn']}, and "
                f"the last turn of '{run.name}' is {turns}. Correct `turn`."
            )


def _reading(question: Question) -> Question:
    """A question, less what has no bearing on its readings."""
    kept = {key: value for key, value in question.settings.items() if key not in _OF_THE_FIGURES}
    return replace(question, label="", description="", settings=kept)


def _needs_reading(store: Store, run: Run, question: Question, replacing: bool) -> bool:
    name = same_name(question.name)
    held = next((one for one in run.design.questions if same_name(one.name) == name), None)
    if held is None or held == REPLIED:
        return True
    own = {outcome.name for outcome in run.settings.outcomes}
    if held.name != question.name or held.name not in own:
        raise InputError(f"'{run.name}' has '{held.name}' already. Give the outcome another name.")
    if held != question and not replacing:
        raise InputError(
            f"'{run.name}' has an outcome '{held.name}' that is defined otherwise. Give the new "
            "one another name, or add --replace."
        )
    changed = _reading(held) != _reading(question)
    if changed and (marks := scoring.count_by_people(store, run.id, held.name, BY_PERSON)):
        raise InputError(
            f"People's labels or corrections of '{held.name}' ({marks:,}) would be lost if it were "
            "replaced. Give the new outcome another name."
        )
    return changed


def _listed(config: AuditConfig, wanted: Sequence[Question], run: Run) -> dict[str, Case]:
    """The gold and the columns that the file's `cases` has for these outcomes, by case id."""
    if not Path(config.cases).suffix:
        return {}
    asked = datasets.Wanted((), wanted, config.columns)
    known = (roles.Role("id", ID_NAMES),)
    expect = [*roles.usual_names(known, config.columns), *asked.names]
    table = read_table(config.cases, expect=expect, encoding=config.encoding)
    problems = Problems()
    ids = roles.assign(table, known, {k: v for k, v in config.columns.items() if k == "id"})
    record = RecordReader(table, asked, problems, ids.values())
    # A run's own file may have no ids, and has given the run's outcomes their columns already.
    new = [question for question in wanted if ids or question not in run.design.questions]
    if not outcomes.columns(new) and not any(question.name in record.gold for question in new):
        return {}
    if not ids:
        raise InputError(f"{table.name} needs a column “id”, with the ids of the run's cases.")
    listed: dict[str, Case] = {}
    for row in table.rows:
        key = problems.require(row, ids["id"], values.label)
        case = Case(key, "", record.read_gold(row), fields=record.read_fields(row))
        # The further rows of a case's own variants leave these cells empty.
        if (case.gold or any(case.fields.values())) and listed.setdefault(key, case) != case:
            problems.add(row, ids["id"], f"the case {values.quoted(key)} differs above. Keep one")
    problems.check()
    return listed


def _with_columns(
    store: Store,
    run: Run,
    listed: Mapping[str, Case],
    wanted: Sequence[Question],
    fresh: Sequence[Question],
    result: Scored,
) -> dict[str, Case]:
    """The run's cases, given what is `listed` for them."""
    cases = {case.id: case for case in loading.load_cases(store, run.id)}
    if listed and not listed.keys() & cases.keys():
        raise InputError(
            f"No id in `cases`, such as '{next(iter(listed))}', is of a case of '{run.name}', such "
            f"as '{next(iter(cases))}'. Use the run's ids."
        )
    if listed and (missing := len(cases.keys() - listed.keys())):
        result.warnings.append(f"`cases` has nothing for {missing:,} of the run's cases.")
    # Gold of an earlier definition may be on another scale.
    stale, changed = {question.name for question in fresh}, []
    for key, case in cases.items():
        given = listed.get(key, Case(key, ""))
        if clash := next((n for n, v in given.fields.items() if case.fields.get(n, v) != v), ""):
            raise InputError(
                f"The case '{key}' has another “{clash}” in '{run.name}' than in `cases`. Give the "
                "new column another name."
            )
        gold = {name: held for name, held in case.gold.items() if name not in stale} | {
            question.name: held
            for question in fresh
            if (held := _still_gold(question, case.gold.get(question.name, "")))
        }
        now = replace(case, gold={**gold, **given.gold}, fields={**case.fields, **given.fields})
        if now != case:
            cases[key] = now
            changed.append(now)
    scoring.update_cases(store, run.id, changed)
    for column, name in outcomes.columns(wanted).items():
        if not any(case.fields.get(column) for case in cases.values()):
            raise InputError(
                f"The outcome '{name}' reads the column “{column}”, which the cases of "
                f"'{run.name}' lack. Set `cases` to a file with their ids and that column."
            )
    return cases


def _still_gold(question: Question, held: str) -> str:
    try:
        return outcomes.gold(question, held)
    except ValueError:
        return ""


def _with_questions(store: Store, run: Run, config: AuditConfig, wanted: Sequence[Question]) -> Run:
    every = (*run.design.questions, *wanted)
    questions = {question.name: question for question in every if question != REPLIED}
    defined = {one.name: one for one in (*run.settings.outcomes, *config.outcomes)}
    recorded = run.settings.but(outcomes=list(defined.values()))
    design = replace(run.design, questions=tuple(questions.values()))
    return runs.update_run(store, run, design=design, settings=recorded)


def _judging(
    store: Store, run: Run, config: AuditConfig, wanted: Sequence[Question]
) -> AuditConfig | None:
    """The settings to judge with. One judge's verdicts count in a run, so it must stay the same."""
    judged = [question.name for question in wanted if outcomes.of(question).rubric]
    if not judged:
        return None
    if config.judge is None:
        raise InputError(f"The outcome '{judged[0]}' needs a judge. Add a [judge] table.")
    judging = judges.judging_config(store, run, config.but(definitions="", stereotypes=None))
    others = any(outcomes.of(q).judged and q not in wanted for q in run.design.questions)
    theirs = run.state.judges.get(run.judge)
    if others and theirs and progress.has_ruled(store, run) and theirs != judges.signature(judging):
        raise InputError(
            f"The other outcomes of '{run.name}' were judged by {run.judge}, and the file's "
            "[judge] differs. Use the same, or first replace it with `evenhand judge "
            f"{shlex.quote(run.name)} --config FILE`."
        )
    return judging


def _read(
    store: Store, run: Run, cases: dict[str, Case], fresh: Sequence[Question], result: Scored
) -> Iterator[Judgment]:
    result.read = {question.name: Counter() for question in fresh}
    result.reasons = {question.name: Counter() for question in fresh}
    done = 0
    for chunk in work.stored_chunks(store, run, list(cases) if fresh else []):
        for response in loading.load_responses(store, run.id, chunk):
            case = cases[response.case_id]
            for one in outcomes.parse(case, response, run.design.questions, only=result.read):
                result.read[one.question][one.status] += 1
                if one.detail:
                    result.reasons[one.question][one.detail] += 1
                yield one
        done += len(chunk)
        waiting.report("Reading the replies", done, len(cases))
