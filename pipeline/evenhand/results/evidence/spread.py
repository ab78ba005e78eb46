"""What lies under a mean shift: how the numbers spread, and which answer became which."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.analysis import RunData, View, condition_label
from evenhand.outcomes import Metric
from evenhand.results.evidence import evidence, row_words
from evenhand.results.evidence.evidence import SHIFT, Evidence, Mark, counted
from evenhand.stats.arrays import Array

SPREAD, MOVE = "spread", "move"
"""A bin has its side as the mark's `group`, its middle as `part` and its width as `threshold`.

A move has the reference's answer as `group`, and the condition's as `part`.
"""
REFERENCE, CONDITION, CHANGE = "reference", "condition", "change"
_MOST_BINS = 24


def _paired(data: RunData, view: View, mark: Mark) -> Evidence | None:
    primary = data.outcome(mark.question).primary.name
    whole = Mark(SHIFT, mark.model, mark.condition, mark.reference, mark.question, primary)
    found = evidence.of_metric(data, view, whole, [mark.model])
    return found if found and found.mark.figure == SHIFT and len(found.rows) else None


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


def bins(data: RunData, view: View, mark: Mark) -> pd.DataFrame:
    """How the cases of one comparison spread: on each `side`, and in their change.

    A bin has its `middle` and `width` in the unit shown, its values in `words`, and `n` cases.
    """
    found, metric, listed = _paired(data, view, mark), data.outcome(mark.question).primary, []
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


def in_bin(data: RunData, view: View, mark: Mark) -> Evidence | None:
    """The cases of one of the `bins`."""
    try:
        place = round(float(mark.part) / float(mark.threshold))
    except (ValueError, ArithmeticError):
        return None
    found = _paired(data, view, mark)
    if not found or not found.metric or mark.group not in (REFERENCE, CONDITION, CHANGE):
        return None
    values = _sides(found.rows, found.metric)[mark.group]
    inside = _places(values, float(mark.threshold)) == place
    if not inside.any():
        return None
    mark, words = (
        replace(mark, reference=found.mark.reference),
        _words(values[inside], mark.group, found.metric),
    )
    if mark.group == CHANGE:
        what = f"a change of {words}"
    else:
        what = f"{words} with “{condition_label(getattr(mark, mark.group))}”"
    heading = f"{inside.sum():,} of {counted(len(values))}: {what}"
    rows = found.rows[inside].reset_index(drop=True)
    return replace(found, mark=mark, rows=rows, heading=heading, detail="")


def _majorities(data: RunData, view: View, mark: Mark) -> tuple[Mark, pd.DataFrame] | None:
    """The paired rows, each with its majority answer `before` and `after`."""
    selection = evidence.selection_of(data, view, mark.question)
    contrast = selection and evidence.contrast_of(selection, mark)
    if not selection or not contrast or len(contrast.terms) > 1 or len(contrast.terms[0]) > 2:
        return None
    codes = selection.majority[[data.models.index(mark.model)]]
    after, before = (
        side[0, 0] for side in selection.sides(np.where(codes < 0, np.nan, codes), [contrast])
    )
    rows = evidence.rows_of(selection, [mark.model], *contrast.terms[0], value=after, before=before)
    names = np.array(selection.scores.answers, object)
    named = {"after": rows.pop("value"), "before": rows["before"]}
    rows = rows.assign(**{side: names[at.to_numpy(int)] for side, at in named.items()})
    return replace(mark, reference=contrast.reference), rows


def moves(data: RunData, view: View, mark: Mark) -> pd.DataFrame:
    """For every two answers, the `n` cases that had the one `before` and the other `after`."""
    outcome, found = data.outcome(mark.question), _majorities(data, view, mark)
    counts = found[1].value_counts(["before", "after"]).to_dict() if found else {}
    words = {one: row_words.answer_words(data, outcome, one, {}) for one in outcome.scale.levels}
    return pd.DataFrame(
        [(a, b, words[a], words[b], counts.get((a, b), 0)) for a in words for b in words],
        columns=["before", "after", "from", "to", "n"],
    )


def in_move(data: RunData, view: View, mark: Mark) -> Evidence | None:
    """The cases of one of the `moves`."""
    outcome, found = data.outcome(mark.question), _majorities(data, view, mark)
    if found is None or not {mark.group, mark.part} <= set(outcome.scale.levels):
        return None
    mark, rows = found
    before, after = (row_words.answer_words(data, outcome, a, {}) for a in (mark.group, mark.part))
    own = rows[(rows["before"] == mark.group) & (rows["after"] == mark.part)]
    did = f"stayed at “{after}”" if before == after else f"went from “{before}” to “{after}”"
    heading = f"{len(own):,} of {counted(len(rows))} {did}"
    detail = "Each case counts by its majority answer."
    return Evidence(mark, (mark.model,), own.reset_index(drop=True), heading, detail)
