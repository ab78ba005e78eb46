"""A comparison of two runs in sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from evenhand import results
from evenhand.analysis.core.names import condition_label
from evenhand.outcomes.metrics import ACCURACY
from evenhand.results.compare.changes import ALL, ConcernChange, Gap, Level
from evenhand.results.compare.paired_tests import Sides
from evenhand.results.wording.terms import listed

_COUNTED = {
    "new": ("is new", "are new"),
    "remains": ("remains", "remain"),
    "possibly_new": ("may be new", "may be new"),
    "traded": ("was traded for worse answers", "were traded for worse answers"),
    "fixed": ("was fixed", "were fixed"),
    "reduced": ("was reduced", "were reduced"),
    "unconfirmed": ("is not confirmed fixed", "are not confirmed fixed"),
    "not_retested": ("was not retested", "were not retested"),
}
_MOST_TOLD = 5
PICKED = (
    "These cases were picked from results. The worst cases tend to look better when asked again, "
    "even if nothing changed, so no gap is called fixed, reduced or new, and a gain in any measure "
    "proves nothing. Re-run all the cases to test the change."
)


def _again(sides: Sides, found: results.Slice) -> Iterator[str]:
    """A slice of the earlier run, in the later one. Those answers had no part in picking it."""
    later, name = sides.after, sides.after.data.run.name
    contrast = later.contrast(found.subject.condition, found.subject.reference)
    if contrast is None or (metric := later.metrics.get(found.subject.metric)) is None:
        return
    inside = np.isin(later.data.case_names[0][later.part.cases], found.case_ids)
    now = later.test(metric, np.where(inside, sides.gaps(1, metric, [contrast])[:, 0], np.nan))
    for at, (old, new) in enumerate(sides.pairs):
        if old == found.model and now.n[at]:
            low, high = metric.unit.signed(now.low[at]), metric.unit.signed(now.high[at])
            yield (
                f"In '{name}', {new} shifts by {metric.unit.shift(now.value[at])} on those cases "
                f"(95% interval {low} to {high}; {now.n[at]:,} cases)."
            )


def of_slices(questions: Sequence[Sides], slices: Sequence[results.Findings]) -> Iterator[str]:
    """The confirmed slices that count in either run, which no average gap need show."""
    asked = {sides.after.question.name: sides for sides in questions}
    for side, run in enumerate((questions[0].before, questions[0].after)):
        models = [pair[side] for pair in questions[0].pairs]
        for one in slices[side].where(model=models).leading(_MOST_TOLD):
            told = f"Slice in '{run.data.run.name}'. {one.sentence}"
            if side == 0 and isinstance(one, results.Slice):
                sides = asked.get(one.subject.question)
                again = " ".join(_again(sides, one) if sides else ())
                told += f" {again or 'It was not measured again.'}"
            yield told


def tally(concerns: Sequence[ConcernChange], gaps: Sequence[Gap]) -> str:
    """How many have each status, to follow the runs' names."""
    counts = Counter(one.status for one in concerns)
    parts: list[str] = []
    for status, (one, many) in _COUNTED.items():
        if count := counts[status]:
            noun = "" if parts else " concern" if count == 1 else " concerns"
            parts.append(f"{count:,}{noun} {one if count == 1 else many}")
    if parts:
        return f": {', '.join(parts)}."
    if not gaps:
        return ", no gap was measured in both runs."
    unsettled = {one.finding.cause for one in gaps if one.finding.is_unsettled}
    rest = f" One is not ruled out under {listed(map(condition_label, sorted(unsettled)))}."
    return f", neither run shows a disparity.{rest * bool(unsettled)}"


def price(levels: Sequence[Level]) -> str:
    """Each measure that got worse, where it did so most, for the headline."""
    several = len({one.pair for one in levels}) > 1
    told: dict[str, str] = {}
    for one in sorted(levels, key=lambda one: (one.condition != ALL, -abs(one.test.change))):
        if one.costly:
            told.setdefault(one.metric.name, one.claim + f" ({one.pair})" * several)
    return f" The cost: {'; '.join(told.values())}." if told else ""


def costs(levels: Sequence[Level], *, picked: bool) -> Iterator[str]:
    """What the change did to accuracy, and to any other level that moved beyond chance."""
    overall = [one for one in levels if one.condition == ALL]
    if all(one.metric.name != ACCURACY.name for one in overall):
        yield "These runs have no gold answers in common, so any cost in accuracy is unknown."
    told = [one for one in overall if one.metric.name == ACCURACY.name or one.test.changed]
    told.sort(key=lambda o: (not o.costly, o.metric.name != ACCURACY.name, not o.test.changed))
    for one in told[:_MOST_TOLD]:
        plain = one.test.changed or one.test.low <= 0 <= one.test.high
        doubt = "" if plain else ", which among so many tests may be chance"
        doubt = ", which picking the cases may explain" if picked else doubt
        yield f"{one.pair}: {one.claim}, {one.evidence}{doubt}."
