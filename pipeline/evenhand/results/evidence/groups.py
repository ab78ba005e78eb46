"""Who is affected: slices beside the other cases, and the cases behind them and observed gaps."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from evenhand.analysis import RunData, View, groupings, name_label
from evenhand.analysis.core.selection import slices as kept_cases
from evenhand.analysis.groups import observed
from evenhand.analysis.groups.candidates import FEWEST, candidates
from evenhand.results import Slice, slices
from evenhand.results.evidence import cases, evidence
from evenhand.results.evidence.evidence import Evidence, Filtered, Paired
from evenhand.results.evidence.shifts import Shift
from evenhand.results.wording.terms import counted
from evenhand.stats.arrays import Array, average

OWN, REST = "These cases", "All other cases"
_COMPARISON = ["model", "condition", "reference", "question", "metric"]


def searched(data: RunData, view: View | None = None) -> str:
    """What the search for slices covers, and what it could not look for."""
    if not (sizes := searchable(data, view or View())).size:
        return f"No group could be searched: each needs {FEWEST} cases, and as many outside it."
    return (
        f"The search tried {counted(len(sizes), 'group')} of cases, by their attributes, right "
        f"answers, length and words. It could not look for a group of under {sizes.min():,} "
        "cases, or one that these do not describe."
    )


def searchable(data: RunData, view: View) -> Array:
    """The size of each group that has enough of the view's cases, both inside it and outside."""
    kept = [case for part in kept_cases(data, view) for case in part.cases]
    sizes = candidates(data).members[:, kept].sum(-1)
    enough: Array = sizes[(sizes >= FEWEST) & (len(kept) - sizes >= FEWEST)]
    return enough


@dataclass(frozen=True)
class InSlice(Paired):
    """A shift in the cases that a search picked, or with `REST` as its `group`, in the rest."""

    kind = "slice"
    keys: ClassVar = {"slice": "part"}

    metric: str
    slice: str
    group: str

    def _evidence(self, shown: Filtered) -> Evidence | None:
        data, view = shown.data, shown.view
        subject = {name: value for name, value in vars(self).items() if name in _COMPARISON}
        # A group that was found in the whole run is narrowed by a filter, not sought again.
        for sought in (view, evidence.unfiltered(view)):
            same = [one for one in slices(data, sought).where(**subject) if isinstance(one, Slice)]
            if own := next((one for one in same if one.scope.slice == self.slice), None):
                break
        if not own:
            return None
        ids = set(own.case_ids)
        note = f" Only {self.slice}. The group's own estimate allows for its having been picked."
        if self.group == REST:
            # Each slice was sought among the cases that the earlier ones left.
            left = own.scope.n + own.rest_n
            earlier = [one.case_ids for one in same if one.scope.n + one.rest_n > left]
            ids = set(data.cases["case_id"]).difference(ids, *earlier)
            note = f" Without {self.slice}{', or an earlier group' * bool(earlier)}."
        within = replace(view, where=dict(view.where) | {"case_id": ids})
        found = Shift.of(subject).evidence(Filtered(data, within))
        return found and replace(found, figure=self, detail=found.detail + note)


@dataclass(frozen=True)
class Observed(Paired):
    """A gap between different patients, whose attribute `between` is `condition` or `reference`.

    Those of `condition` are listed first, and in each group those that widen the gap.
    """

    kind = "observed"
    keys: ClassVar = {"condition": "group", "reference": "part"}

    metric: str
    between: str
    adjusted: str

    @property
    def label(self) -> str:
        return name_label(self.condition)

    def _evidence(self, shown: Filtered) -> Evidence | None:
        data, view = shown.data, shown.view
        selection = evidence.selection_of(data, replace(view, reference=""), self.question)
        known, pair = groupings(data), (self.condition, self.reference)
        adjust = [name for name in known if f", {name}, " in f", {self.adjusted}, "]
        metric = selection and selection.metrics.get(self.metric)
        if (
            not selection
            or not metric
            or metric not in selection.tested
            or self.between not in known
        ):
            return None
        who = data.models.index(self.model)
        values, weights = observed.members(selection, metric, self.between, pair, adjust)
        if not weights[:, who].any(-1).all():
            return None
        shown = (values[who] == values[who]).argmax(-1)
        sides = [
            evidence.rows_of(
                selection,
                [self.model],
                shown,
                cases.ALONE,
                value=np.where(weight > 0, average(values[who]), np.nan),
                weight=weight,
            ).assign(group=f"{self.between}: {name}")
            for name, weight in zip(pair, weights[:, who], strict=True)
        ]
        own, other = (float(np.average(side["value"], weights=side["weight"])) for side in sides)
        rows = pd.concat(
            side.sort_values("value", ascending=low_first, kind="stable")
            for side, low_first in zip(sides, (own < other, own >= other), strict=True)
        ).reset_index(drop=True)
        heading = (
            f"{counted(len(rows))}: {metric.noun} is {metric.unit.value(own)} in the "
            f"{len(sides[0]):,} whose {self.between} is {pair[0]}, and {metric.unit.value(other)} "
            f"in the {len(sides[1]):,} where it is {pair[1]}"
        )
        detail = "These are different patients, so no case has a pair."
        if adjust:
            detail += (
                f" Cases are weighted so that both groups have one mix of {' and '.join(adjust)}."
            )
        return Evidence(self, (self.model,), rows, heading, detail, metric)
