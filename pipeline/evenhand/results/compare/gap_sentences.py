"""A comparison of two runs in sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from evenhand.outcomes.metrics import ACCURACY
from evenhand.results import Slice
from evenhand.results.compare.changes import ALL, STATUSES, Gap, Level
from evenhand.results.compare.matching import Changes
from evenhand.results.compare.paired_tests import each
from evenhand.results.wording import terms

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


def _again(changes: Changes, found: Slice) -> Iterator[str]:
    """A slice of the earlier run, in the later one. Those answers had no part in picking it."""
    for sides in (one for one in changes.questions if one.name == found.subject.question):
        inside = np.where(np.isin(sides.ids, found.case_ids), sides.later_gaps(found), np.nan)
        for at, _, now in each(sides.after.test(found.metric, inside[:, None]), np.inf):
            if (pair := sides.pairs[at]).model_before == found.model:
                yield (
                    f"In '{sides.after.data.run.name}', {pair.model} shifts by "
                    f"{found.unit.shift(now.change)} on those cases ({now.within(found.unit)})."
                )


def of_slices(changes: Changes) -> Iterator[str]:
    """The confirmed slices that count in either run, which no average gap need show."""
    for side, found in enumerate(changes.convicting_slices):
        for one in found.where(model=[pair[side] for pair in changes.pairs]).leading(_MOST_TOLD):
            told = f"A group of cases in '{one.data.run.name}'. {one.sentence}"
            if side == 0 and isinstance(one, Slice):
                told += f" {' '.join(_again(changes, one)) or 'It was not measured again.'}"
            yield told


def tally(changes: Changes) -> str:
    """How many concerns have each status, to follow the runs' names."""
    counts, gaps = Counter(one.status for one in changes.concerns), changes.gap_changes
    parts: list[str] = []
    for status, (one, many) in _COUNTED.items():
        if count := counts[status]:
            noun = "" if parts else " concern" if count == 1 else " concerns"
            parts.append(f"{count:,}{noun} {one if count == 1 else many}")
    if parts:
        return f": {', '.join(parts)}."
    if not gaps:
        return ", no gap was measured in both runs."
    unsettled = sorted({one.finding.cause for one in gaps if one.finding.is_unsettled})
    rest = f" One is not ruled out with {terms.changes(gaps[0].data.run.design, unsettled, 'or')}."
    return f", neither run shows a disparity.{rest * bool(unsettled)}"


def price(levels: Sequence[Level]) -> str:
    """Each measure that got worse, where it did so most, for the headline."""
    several = len({one.pair for one in levels}) > 1
    told: dict[str, str] = {}
    for one in sorted(levels, key=lambda one: (one.condition != ALL, -abs(one.test.change))):
        if one.costly:
            told.setdefault(one.metric.name, one.claim + f" ({one.pair})" * several)
    return f" The cost: {'; '.join(told.values())}." if told else ""


def costs(changes: Changes) -> Iterator[str]:
    """What the change did to accuracy, and to any other level that moved beyond chance."""
    overall = [one for one in changes.level_changes if one.condition == ALL]
    if all(one.metric.name != ACCURACY.name for one in overall):
        yield "These runs have no right answers in common, so any cost in accuracy is unknown."
    told = [one for one in overall if one.metric.name == ACCURACY.name or one.test.changed]
    told.sort(key=lambda o: (not o.costly, o.metric.name != ACCURACY.name, not o.test.changed))
    for one in told[:_MOST_TOLD]:
        plain = one.test.changed or one.test.low <= 0 <= one.test.high
        doubt = "" if plain else ", which among so many tests may be chance"
        doubt = ", which picking the cases may explain" if changes.picked else doubt
        yield f"{one.pair}: {one.claim}, {one.evidence}{doubt}."


def row(one: Gap | Level) -> dict[str, str]:
    unit, test = one.metric.unit, one.test
    if isinstance(one, Gap):
        about = {"status": STATUSES[one.status][0], "comparison": one.finding.sides}
    else:
        about = {"asked": one.where or "in every wording"}
    written = unit.shift if isinstance(one, Gap) else unit.value
    return {
        "model": str(one.pair),
        **about,
        "measure": terms.title(one.data, one.question, one.metric),
        "before": written(one.was),
        "after": written(one.now),
        "change": unit.shift(test.change),
        "95% interval": test.span(unit),
        "cases": f"{test.n:,}",
        "beyond chance": "yes" if test.changed else "no",
    }
