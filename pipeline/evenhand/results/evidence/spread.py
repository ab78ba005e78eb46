"""What lies under a mean shift: how the numbers spread, and which answer became which."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from evenhand.analysis import RunData, View, condition_label
from evenhand.outcomes import Metric
from evenhand.results.evidence import cases, evidence, row_words
from evenhand.results.evidence.evidence import Evidence, Filtered, Paired
from evenhand.results.evidence.shifts import Shift
from evenhand.results.wording.terms import counted
from evenhand.stats.arrays import Array

REFERENCE, CONDITION, CHANGE = "reference", "condition", "change"
_MOST_BINS = 24


def _paired(data: RunData, view: View, pair: Paired) -> Evidence | None:
    whole = Shift.of(vars(pair), metric=data.outcome(pair.question).primary.name)
    found = whole.evidence(Filtered(data, view))
    return found if found and isinstance(found.figure, Shift) and len(found.rows) else None


def _sides(rows: pd.DataFrame, metric: Metric) -> dict[str, Array]:
    own, other = (metric.unit.factor * rows[n].to_numpy() for n in ("value", "reference_value"))
    return {REFERENCE: other, CONDITION: own, CHANGE: own - other}


def _width(values: Array) -> float:
    """A round width, and for whole numbers a whole one."""
    rough = float(np.ptp(values)) / min(_MOST_BINS, 2 * math.sqrt(len(values)))
    if rough < 1e-9 or (rough < 1 and np.allclose(values, values.round())):
        return 1
    power = 10.0 ** math.floor(math.log10(rough))
    return next(float(f"{times * power:.1g}") for times in (1, 2, 5, 10) if times * power >= rough)


def _places(values: Array, width: float) -> Array:
    """Bins are centred on multiples of the width, so that a rise and a fall are treated alike."""
    return np.asarray(np.sign(values) * np.floor(np.abs(values / width).round(9) + 0.5), int)


def _words(values: Array, side: str, metric: Metric) -> str:
    """The range of the values that a bin holds."""
    ends = dict.fromkeys(
        f"{round(end, metric.unit.digits + 1):{'+' * (side == CHANGE and abs(end) > 1e-9)}z.10g}"
        for end in (float(values.min()), float(values.max()))
    )
    unit = "%" if metric.unit.share and side != CHANGE else f" {metric.unit.name}"
    return (" to ".join(ends) + unit).rstrip()


def bins(data: RunData, view: View, pair: Paired) -> pd.DataFrame:
    """How the cases of one comparison spread: on each `side`, and in their change.

    A bin has its `middle` and `width` in the unit shown, its values in `words`, and `n` cases.
    """
    found, metric, listed = _paired(data, view, pair), data.outcome(pair.question).primary, []
    sides = _sides(found.rows, metric) if found else {}
    for side, values in sides.items():
        together = (values, [0]) if side == CHANGE else (sides[REFERENCE], sides[CONDITION])
        width = _width(np.concatenate(together))
        places = _places(values, width)
        for place in np.unique(places):
            own = values[places == place]
            middle = float(f"{place * width:.12g}")
            listed.append((side, middle, width, _words(own, side, metric), len(own)))
    return pd.DataFrame(listed, columns=["side", "middle", "width", "words", "n"])


@dataclass(frozen=True)
class SpreadBin(Paired):
    """One of the `bins`."""

    kind = "spread"
    keys: ClassVar = {"side": "group", "middle": "part", "width": "threshold"}

    side: str
    middle: float
    width: float

    def _evidence(self, shown: Filtered) -> Evidence | None:
        try:
            place = round(self.middle / self.width)
        except (ValueError, ArithmeticError):
            return None
        found = _paired(shown.data, shown.view, self)
        if not found or not found.metric or self.side not in (REFERENCE, CONDITION, CHANGE):
            return None
        values = _sides(found.rows, found.metric)[self.side]
        inside = _places(values, self.width) == place
        if not inside.any():
            return None
        figure = self.of(vars(self) | vars(found.figure))
        words = _words(values[inside], self.side, found.metric)
        if self.side == CHANGE:
            what = f"a change of {words}"
        else:
            what = f"{words} with “{condition_label(getattr(figure, self.side))}”"
        heading = f"{inside.sum():,} of {counted(len(values))}: {what}"
        rows = found.rows[inside].reset_index(drop=True)
        return replace(found, figure=figure, rows=rows, heading=heading, detail="")


def _majorities(data: RunData, view: View, pair: Paired) -> tuple[str, pd.DataFrame] | None:
    """The reference, and the paired rows, each with its majority answer `before` and `after`."""
    selection = evidence.selection_of(data, view, pair.question)
    contrast = selection and cases.contrast_of(selection, pair.condition, pair.reference)
    if not selection or not contrast or len(contrast.terms) > 1 or len(contrast.terms[0]) > 2:
        return None
    codes = selection.majority[[data.models.index(pair.model)]]
    after, before = (
        side[0, 0] for side in selection.sides(np.where(codes < 0, np.nan, codes), [contrast])
    )
    rows = evidence.rows_of(selection, [pair.model], *contrast.terms[0], value=after, before=before)
    names = np.array(selection.scores.answers, object)
    named = {"after": rows.pop("value"), "before": rows["before"]}
    rows = rows.assign(**{side: names[at.to_numpy(int)] for side, at in named.items()})
    return contrast.reference, rows


def moves(data: RunData, view: View, pair: Paired) -> pd.DataFrame:
    """For every two answers, the `n` cases that had the one `before` and the other `after`."""
    outcome, found = data.outcome(pair.question), _majorities(data, view, pair)
    counts = found[1].value_counts(["before", "after"]).to_dict() if found else {}
    words = {one: row_words.answer_words(data, outcome, one, {}) for one in outcome.scale.levels}
    return pd.DataFrame(
        [(a, b, words[a], words[b], counts.get((a, b), 0)) for a in words for b in words],
        columns=["before", "after", "from", "to", "n"],
    )


@dataclass(frozen=True)
class Move(Paired):
    """One of the `moves`."""

    kind = "move"
    keys: ClassVar = {"before": "group", "after": "part"}

    before: str
    after: str

    def _evidence(self, shown: Filtered) -> Evidence | None:
        data, ends = shown.data, (self.before, self.after)
        outcome, found = data.outcome(self.question), _majorities(data, shown.view, self)
        if found is None or not set(ends) <= set(outcome.scale.levels):
            return None
        reference, rows = found
        before, after = (row_words.answer_words(data, outcome, end, {}) for end in ends)
        own = rows[(rows["before"] == self.before) & (rows["after"] == self.after)]
        did = f"stayed at “{after}”" if before == after else f"went from “{before}” to “{after}”"
        heading = f"{len(own):,} of {counted(len(rows))} {did}"
        figure = replace(self, reference=reference)
        detail = "Each case counts by its commonest answer."
        return Evidence(figure, (self.model,), own.reset_index(drop=True), heading, detail)
