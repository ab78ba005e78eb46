"""Hold a run to an earlier one: a product that serves everyone worse shows no gap."""

from collections.abc import Iterator, Sequence

from evenhand.analysis.core.data import RunData, load
from evenhand.analysis.core.view import View
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.outcomes.metrics import ACCURACY
from evenhand.records import Run
from evenhand.results.compare import paired_tests, shared
from evenhand.results.compare.changes import WORSE_WHEN, Level
from evenhand.results.compare.paired_tests import Sides
from evenhand.results.verdict.reasons import WORSE, Reason
from evenhand.stats.verdicts import ALPHA
from evenhand.store import Store, runs

PREVIOUS = "previous"
# A run that stopped early must at least rule out a fall of so many tolerances.
_PLAIN_FALL = 2


def held(store: Store, data: RunData, gate: GateConfig, named: str) -> list[Reason]:
    """What is to be said against a run, given the named one, or its product's `previous` one."""
    earlier = _previous(store, data.run) if named == PREVIOUS else runs.get_run(store, named)
    if not earlier:
        first = f"'{data.run.product}' has no earlier finished version to hold this one to."
        return [Reason("against", first, blocking=False)]
    if earlier.id == data.run.id:
        raise InputError(f"'{earlier.name}' cannot be held to itself. Name an earlier run.")
    for run in (earlier, data.run):
        if run.state.picked:
            raise InputError(
                f"The cases of '{run.name}' were picked from results, so they cannot show whether "
                "the answers have become worse. Use a run of all the cases."
            )
    asked = shared.match(store, load(store, earlier), data, View())
    if not (gated := [one for one in asked if not gate.questions or one.name in gate.questions]):
        raise InputError(f"'{earlier.name}' did not ask the questions that the gate names.")
    notes = (Reason("against", text, blocking=False) for text in shared.notes(store, asked[0]))
    return [*weigh(gated, gate), *notes]


def _previous(store: Store, run: Run) -> Run | None:
    """The product's last finished version."""
    own = [one for one in runs.list_runs(store) if one.product == run.product]
    older = own[[one.id for one in own].index(run.id) + 1 :]
    sound = (one for one in older if not one.trial and not one.state.picked)
    return next((one for one in sound if one.status == "complete"), None)


def weigh(questions: Sequence[Sides], gate: GateConfig) -> Iterator[Reason]:
    before, after = questions[0].before.data, questions[0].after.data
    levels = paired_tests.level_changes(questions, after.limits(gate.tolerance), alone=True)
    since = f"'{before.run.name}'"
    stopping = [one.run.name for one in (before, after) if one.alpha < ALPHA]
    planned = min(len(before.cases), len(after.cases))
    for pair in questions[0].pairs:
        own = [one for one in levels if one.pair == pair]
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
    bounded = [one for one in levels if one.metric.name in WORSE_WHEN]
    widest = max(bounded, key=lambda one: one.worst / one.tolerance)
    told = (
        f"{widest.pair} is not shown to be worse than in {since} by more than a tolerance, though "
        f"{widest.measure} may be up to {widest.metric.unit.size(max(widest.worst, 0))} worse."
    )
    if all(one.metric.name != ACCURACY.name for one in bounded):
        told += " The runs share no right answers, so accuracy, harm and overburden are unknown."
    unsettled = bool(cut_short) and widest.worst >= _PLAIN_FALL * widest.tolerance
    if unsettled:
        named = " and ".join(f"'{name}'" for name in cut_short)
        told += f" Too few cases were asked to tell: resume {named} with --all."
    return Reason("against", told, widest.pair.model, blocking=unsettled)
