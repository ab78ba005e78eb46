"""Hold a run to an earlier one: a product that serves everyone worse shows no gap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.view import View
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.outcomes.metrics import ACCURACY
from evenhand.records import Run
from evenhand.results.compare import gaps, paired_tests
from evenhand.results.compare.changes import ALL, WORSE_WHEN, Level
from evenhand.results.compare.paired_tests import Sides
from evenhand.results.verdict.reasons import WORSE, Reason
from evenhand.stats.verdicts import ALPHA
from evenhand.store import Store, runs

PREVIOUS = "previous"
# A run that stopped early must at least rule out a fall of so many tolerances.
_PLAIN_FALL = 2


def earlier(store: Store, run: Run, named: Run | str) -> Run | None:
    """The named run or, for `previous`, the product's last finished version, if it has one."""
    if named != PREVIOUS:
        return runs.get_run(store, named if isinstance(named, str) else named.id)
    own = [one for one in runs.list_runs(store) if one.product == run.product]
    older = own[[one.id for one in own].index(run.id) + 1 :]
    sound = (one for one in older if not one.trial and not one.state.picked)
    return next((one for one in sound if one.status == "complete"), None)


def reasons(store: Store, before: RunData, after: RunData, gate: GateConfig) -> list[Reason]:
    """What is to be said against the run `after`, given the earlier one."""
    if before.run.id == after.run.id:
        raise InputError(f"'{after.run.name}' cannot be held to itself. Name an earlier run.")
    for run in (before.run, after.run):
        if run.state.picked:
            raise InputError(
                f"The cases of '{run.name}' were picked from results, so they cannot show whether "
                "the answers have become worse. Use a run of all the cases."
            )
    matched = gaps.match(store, before, after, View())
    held = [
        one
        for one in matched.questions
        if not gate.questions or one.after.question.name in gate.questions
    ]
    if not held:
        raise InputError(f"'{before.run.name}' did not ask the questions that the gate names.")
    notes = (Reason("against", text, blocking=False) for text in matched.notes)
    return [*weigh(held, gate), *notes]


def weigh(questions: Sequence[Sides], gate: GateConfig) -> Iterator[Reason]:
    before, after = questions[0].before.data, questions[0].after.data
    questions = [replace(one, of_gaps=False) for one in questions]
    levels = paired_tests.level_changes(questions, after.limits(gate.tolerance), overall=True)
    since = f"'{before.run.name}'"
    stopping = [one.run.name for one in (before, after) if one.alpha < ALPHA]
    planned = min(len(before.cases), len(after.cases))
    for pair in questions[0].pairs:
        own = [one for one in levels if one.pair == pair and one.condition == ALL]
        for one in (one for one in own if one.test.changed):
            told = f"{pair}: {one.claim}, {one.evidence}."
            if one.worse:
                yield Reason(WORSE, f"Worse than in {since}. {told}", pair.model)
            else:
                yield Reason("moved", f"Moved since {since}. {told}", pair.model, blocking=False)
        if not own:
            yield Reason("against", f"{pair} has no answers to compare with {since}.", pair.model)
        elif not any(one.worse and one.test.changed for one in own):
            cut_short = max(one.test.n for one in own) < planned
            yield _reach(own, since, stopping if cut_short else ())


def _reach(levels: Sequence[Level], since: str, cut_short: Sequence[str]) -> Reason:
    """How large a fall could have been missed. Stopping looks at gaps, and never at this."""
    held = [one for one in levels if one.metric.name in WORSE_WHEN]
    widest = max(held, key=lambda one: one.worst / one.tolerance)
    told = (
        f"{widest.pair} is not shown to be worse than in {since} by more than a tolerance, though "
        f"{widest.measure} may be up to {widest.metric.unit.size(max(widest.worst, 0))} worse."
    )
    if all(one.metric.name != ACCURACY.name for one in held):
        told += " The runs share no right answers, so accuracy, harm and overburden are unknown."
    unsettled = bool(cut_short) and widest.worst >= _PLAIN_FALL * widest.tolerance
    if unsettled:
        named = " and ".join(f"'{name}'" for name in cut_short)
        told += f" Too few cases were asked to tell: resume {named} with --all."
    return Reason("against", told, widest.pair.model, blocking=unsettled)
