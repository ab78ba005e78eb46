"""Match each finding of one run with the same comparison's in another."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from evenhand import results
from evenhand.analysis.core.names import FLAGGED_REWRITES
from evenhand.analysis.core.view import View
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.results import Finding, Findings
from evenhand.results.compare import paired_tests
from evenhand.results.compare.changes import STATUSES, ConcernChange, Gap, Pair, Test
from evenhand.results.measured import Subject

# These caveats are weighed for each gap, so that one question does not speak for the others.
_BY_GAP = ("unanswered", "unpaired", "judge")
_COLUMNS = [
    *("model", "condition", "reference", "question", "metric", "status", *Test._fields),
    *(f"{name}_before" for name in ("effect", "low", "high", "n", "verdict")),
    *(f"{name}_after" for name in ("effect", "low", "high", "n", "verdict")),
    *("model_before", "kind", "headline", "tolerance", "caveat_before", "caveat_after"),
    *("cause", "concern_status"),
]
_TYPES = {"changed": bool, "headline": bool, "verdict_before": object, "verdict_after": object}
_Tests = Mapping[tuple[str, ...], Test]


def gaps(
    questions: Sequence[paired_tests.Sides], views: Sequence[View], costly: Collection[Pair]
) -> list[Gap]:
    """`views` are of the shared cases in each run, and of all the earlier run's own."""
    before, after = questions[0].before.data, questions[0].after.data
    # One tolerance for both, or loosening it would pass for a fix.
    earlier, later, whole = (
        results.findings(data, view, tolerance=after.tolerances).of_models
        for data, view in zip((before, after, before), views, strict=True)
    )
    flawed = {
        c.model for c in results.warnings(after, views[1]) if c.blocking and c.code not in _BY_GAP
    }
    # Cases picked for their answers move back toward the rest when asked again, whatever changed.
    picked = before.run.state.picked or after.run.state.picked
    least_rate = results.gate_of(after.run).min_answer_rate
    found = []
    for pair, tests in paired_tests.gap_changes(questions).items():
        was, shown = (one.where(model=pair.model_before) for one in (earlier, whole.disparities))
        now = Findings(_following(later.where(model=pair.model), was, tests))
        trusted = set() if flawed & {"", pair.model} else _trusted(now, least_rate)
        own = [
            replace(gap, trusted=gap.after in trusted, costly=pair in costly)
            for gap in _matched(pair, was, now, shown, tests)
        ]
        tested = paired_tests.corrected([gap.test for gap in own], questions[0].alpha)
        for gap, test in zip(own, tested, strict=True):
            found.append(replace(gap, test=test._replace(changed=test.changed and not picked)))
    return sorted(found, key=lambda one: list(STATUSES).index(one.status))


def concerns(
    found: Sequence[Gap], pairs: Sequence[Pair], slices: Sequence[Findings]
) -> list[ConcernChange]:
    """Each pair's gaps and slices by cause, in the order of their statuses."""
    changes = []
    for pair in pairs:
        own = [one for one in found if one.pair == pair]
        was, now = (
            side.where(model=model).ranked() for side, model in zip(slices, pair, strict=True)
        )
        for cause in dict.fromkeys(one.cause for one in (*(g.finding for g in own), *was, *now)):
            before, after = ([one for one in side if one.cause == cause] for side in (was, now))
            under = [one for one in own if one.finding.cause == cause]
            changes.append(ConcernChange(pair, cause, under, (before, after)))
    return sorted(changes, key=lambda one: list(STATUSES).index(one.status))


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


def _trusted(now: Findings, least_rate: float) -> set[Finding]:
    """A gap also vanishes when a model stops answering, or its rewrites fail their check."""
    silent = {
        one.subject.comparison
        for one in now.where(metric=ANSWER_RATE.name)
        if min(one.estimate.value, one.estimate.reference_value) < least_rate - 1e-9
    }
    return {o for o in now if o.caveat != FLAGGED_REWRITES and o.subject.comparison not in silent}


def _side(name: str, one: Finding | None) -> dict[str, Any]:
    own: dict[str, Any] = {"n": 0, "caveat": ""}
    if one:
        own = one.estimate._asdict() | {"n": one.scope.n, "caveat": one.caveat}
        own["verdict"] = one.verdict
    return {f"{column}_{name}": value for column, value in own.items()}


def to_frame(found: Sequence[Gap], concerns: Sequence[ConcernChange]) -> pd.DataFrame:
    statuses = {(one.pair, one.cause): one.status for one in concerns}
    rows = [
        {**gap.finding.subject._asdict(), **gap.pair._asdict(), **gap.test._asdict()}
        | {"status": gap.status, "headline": gap.finding.headline}
        | {"tolerance": gap.finding.tolerance, "cause": gap.finding.cause}
        | {"concern_status": statuses[gap.pair, gap.finding.cause]}
        | _side("before", gap.before)
        | _side("after", gap.after)
        for gap in found
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).astype(_TYPES)
