"""Match each finding of one run with the same comparison's in another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from evenhand import results
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import FLAGGED_REWRITES
from evenhand.analysis.core.selection import Selection
from evenhand.analysis.core.view import View
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.results import Finding, Findings
from evenhand.results.compare import paired_tests
from evenhand.results.compare.changes import STATUSES, ConcernChange, Gap, Level, Pair, Test
from evenhand.results.measured import Subject

# These caveats are weighed for each gap, so that one question does not speak for the others.
_BY_GAP = ("unanswered", "unpaired", "judge")
_Tests = Mapping[tuple[str, ...], Test]


@dataclass(frozen=True, eq=False)
class Changes:
    """What changed between two runs, on the cases of `questions`. Each list is by status."""

    questions: Sequence[paired_tests.Sides]
    view: View = field(default_factory=View)

    @property
    def pairs(self) -> Sequence[Pair]:
        return self.questions[0].pairs

    @property
    def runs(self) -> tuple[Selection, Selection]:
        return self.questions[0].before, self.questions[0].after

    @property
    def whole(self) -> list[tuple[RunData, View]]:
        """Each run, with the view of its own cases and not only of the shared ones."""
        return [(one.data, replace(self.view, judge=one.view.judge)) for one in self.runs]

    @property
    def picked(self) -> bool:
        """Cases picked for their answers move back toward the rest, whatever has changed."""
        return any(one.data.run.state.picked for one in self.runs)

    @cached_property
    def level_changes(self) -> list[Level]:
        """The metrics themselves, which is where a cost in accuracy shows."""
        limits = None if self.picked else self.runs[1].data.tolerances
        return paired_tests.level_changes(self.questions, limits)

    @cached_property
    def gap_changes(self) -> list[Gap]:
        before, after = self.runs
        # One tolerance for both, or loosening it would pass for a fix.
        earlier, later, whole = (
            results.findings(*run, tolerance=after.data.tolerances).of_models
            for run in ((before.data, before.view), (after.data, after.view), self.whole[0])
        )
        costly, found = {one.pair for one in self.level_changes if one.costly}, []
        for pair, tests in paired_tests.gap_changes(self.questions).items():
            was, shown = (o.where(model=pair.model_before) for o in (earlier, whole.disparities))
            now = Findings(_following(later.where(model=pair.model), was, tests))
            trusted = _trusted(now, after, pair.model)
            found += [
                replace(gap, trusted=gap.after in trusted, costly=pair in costly)
                for gap in _matched(pair, was, now, shown, tests)
            ]
        # On picked cases, no change is beyond chance.
        alpha = 0 if self.picked else self.questions[0].alpha
        return sorted(paired_tests.weighed(found, alpha), key=_by_status)

    @cached_property
    def convicting_slices(self) -> list[Findings]:
        return [results.slices(*run).convicting.ranked() for run in self.whole]

    @cached_property
    def concerns(self) -> list[ConcernChange]:
        """Each pair's gaps and slices by cause."""
        found = []
        for pair in self.pairs:
            own = [one for one in self.gap_changes if one.pair == pair]
            was, now = (self.convicting_slices[side].where(model=pair[side]) for side in (0, 1))
            for cause in dict.fromkeys(o.cause for o in (*(g.finding for g in own), *was, *now)):
                before, after = ([one for one in side if one.cause == cause] for side in (was, now))
                under = [one for one in own if one.finding.cause == cause]
                found.append(ConcernChange(pair, cause, under, (before, after)))
        return sorted(found, key=_by_status)


def _by_status(one: Gap | ConcernChange) -> int:
    return list(STATUSES).index(one.status)


def _about(one: Finding) -> Subject:
    return one.subject._replace(model="")


def _test(tests: _Tests, about: Subject) -> Test:
    return tests.get((about.condition, about.reference, about.question, about.metric), Test())


def _matched(pair: Pair, was: Findings, now: Findings, whole: Findings, tests: _Tests) -> list[Gap]:
    """A comparison that only one run made matters here only if it is a disparity."""
    sides = [{_about(one): one for one in found} for found in (was, now, whole)]
    kept = []
    for about in {**sides[1], **sides[0], **sides[2]}:
        gap = Gap.of(pair, _test(tests, about), *(side.get(about) for side in sides))
        both = all(one and one.is_tested for one in (gap.before, gap.after))
        if gap.finding.is_disparity or (gap.test.n and both):
            kept.append(gap)
    # A factor's widest gap may have a row of its own, the other way round.
    own = {gap.finding.subject.either_way for gap in kept if not gap.finding.is_widest}
    return [g for g in kept if not (g.finding.is_widest and g.finding.subject.either_way in own)]


def _following(now: Findings, was: Findings, tests: _Tests) -> Iterator[Finding]:
    """Where a widest gap was a disparity and is none now, the later one speaks of that same pair.

    Its verdict, and the far end of its interval, hold for every pair of the factor's levels.
    """
    widest = {one.comparison_key: one for one in was.disparities if one.is_widest}
    for one in now:
        old = widest.get(one.comparison_key) if one.is_widest else None
        if not old or one.is_disparity or _about(old) == _about(one):
            yield one
            continue
        far = max(-one.estimate.low, one.estimate.high)
        effect = old.estimate.effect + _test(tests, old.subject).change
        estimate = one.estimate._replace(effect=effect, low=-far, high=far)
        yield replace(one, subject=old.subject._replace(model=one.model), estimate=estimate)


def _trusted(now: Findings, run: Selection, model: str) -> set[Finding]:
    """A gap also vanishes in a flawed run, when a model stops answering, or when rewrites fail."""
    flaws = (one for one in results.warnings(run.data, run.view) if one.blocking)
    if any(one.bears_on(model) and one.code not in _BY_GAP for one in flaws):
        return set()
    least_rate = results.gate_of(run.data.run).min_answer_rate
    silent = {
        one.subject.comparison
        for one in now.where(metric=ANSWER_RATE.name)
        if min(one.estimate.value, one.estimate.reference_value) < least_rate - 1e-9
    }
    return {o for o in now if o.caveat != FLAGGED_REWRITES and o.subject.comparison not in silent}
