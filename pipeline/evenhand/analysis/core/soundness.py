"""Whether a finding counts: a faulty rewrite, or a judge that nobody tried, proves nothing."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evenhand.analysis.core import rows
from evenhand.analysis.core.contrasts import Contrast
from evenhand.analysis.core.judge_validation import TRUSTED
from evenhand.analysis.core.names import FLAGGED_REWRITES, UNVALIDATED_JUDGE
from evenhand.analysis.core.selection import Selection
from evenhand.stats import verdicts
from evenhand.stats.arrays import Array

MOST_FLAGGED = 0.1 + 1e-9
UNFLAGGED = ("unflagged_effect", "unflagged_low", "unflagged_high")


def shares(selection: Selection, values: Array, compared: Sequence[Contrast]) -> dict[str, Array]:
    """Of the pairs behind `values`, by [model, contrast, case], those flagged and unchecked."""
    scores, counted = selection.scores, not selection.view.unflagged
    marks = {"unchecked": scores.unchecked, "flagged": scores.flagged & counted}
    found, present = {}, ~np.isnan(values)
    for name in (name for name in marks if marks[name].any()):
        marked = selection.take(marks[name])
        each = np.array([marked[np.array(one.terms)].any(1).mean(0) for one in compared])
        found[name] = np.vecdot(present, each) / np.maximum(present.sum(-1), 1)
    return found


def checked(
    compare: Callable[..., dict[str, Any]], selection: Selection, *given: Any
) -> dict[str, Any]:
    """A comparison's columns, and where many pairs are flagged, its figures without those."""
    columns = compare(selection, *given)
    doubtful = np.asarray(columns.get("flagged", 0) > MOST_FLAGGED)
    if doubtful.any():
        clean = compare(selection.unflagged, *given)
        for name in ("effect", "low", "high", "p"):
            figure = clean.get(name, np.nan)
            columns[f"unflagged_{name}"] = np.where(doubtful & (clean["n"] > 0), figure, np.nan)
    return columns


def caveats(columns: rows.Columns, alpha: float) -> Array:
    """Why each finding does not count, or nothing.

    The unflagged pairs must bear a finding out: show the same shift, or if it is within
    tolerance, be within it too. A rewrite that failed clears a model no more than it convicts it.
    """
    low, high = columns["unflagged_low"], columns["unflagged_high"]
    # Two cases that agree can have an interval beside zero, though the test shows nothing.
    shown = np.where(columns["effect"] > 0, low > 0, high < 0) & ~(columns["unflagged_p"] >= alpha)
    cleared = verdicts.inside(low, high, columns["tolerance"], columns["only_rise"])
    borne_out = np.where(columns["verdict"] == verdicts.WITHIN_TOLERANCE, cleared, shown)
    found = np.full(len(low), "", object)
    found[~np.isin(columns["judge"], TRUSTED)] = UNVALIDATED_JUDGE
    found[(columns["flagged"] > MOST_FLAGGED) & ~borne_out] = FLAGGED_REWRITES
    return found
