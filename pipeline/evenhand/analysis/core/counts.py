"""What stands behind the figures: replies without an answer, exclusions, and noise."""

import numpy as np
import pandas as pd

from evenhand.analysis.core import rows
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import View
from evenhand.records import CLINICIANS, CONTROL
from evenhand.stats import means
from evenhand.stats.arrays import Array, average, ratio

_STATUS_COLUMNS = {
    **dict.fromkeys(("model", "condition", "question", "status"), ""),
    **{"count": 0, "share": 0.0, "slice": ""},
}
_NOISE_COLUMNS = {
    **{"model": "", "question": "", "noise": np.nan, "low": np.nan, "high": np.nan, "n": 0},
    **dict.fromkeys(("control", "control_low", "control_high"), np.nan),
    **{"control_n": 0, "slice": ""},
}


def _by_status(selection: Selection) -> dict[str, Array]:
    """The answers that the view counts, by [model, stored condition]."""
    scores, view, stored = selection.scores, selection.view, len(selection.data.conditions)
    kept = ~(selection.take(scores.flagged) & view.unflagged)
    if view.clinician_stable:
        kept &= selection.stable
    return {
        status: (selection.take(count) * kept)[:, :stored].sum(-1)
        for status, count in scores.statuses.items()
    }


@remembered
def status_counts(data: RunData, view: View | None = None) -> pd.DataFrame:
    """How many answers have each status. A reply that no verdict was read for is `unjudged`."""
    view, batches = view or View(), []
    for selection in selections(data, view):
        counts = _by_status(selection)
        for status, total in counts.items():
            batch = rows.flatten(
                (total > 0) & (rows.down(data.models) != CLINICIANS),
                model=rows.down(data.models),
                condition=rows.across(data.conditions),
                question=selection.question.name,
                status=status,
                count=total,
                share=ratio(total, sum(counts.values())),
                slice=selection.part.name,
            )
            batches.append(batch)
    columns = rows.stack(batches, _STATUS_COLUMNS)
    order = np.lexsort(
        (
            rows.ranks(columns["condition"], data.conditions),
            rows.ranks(columns["model"], data.models),
        )
    )
    return rows.frame(columns, (n for n in _STATUS_COLUMNS if n != "slice" or view.by), order)


def noise(data: RunData, view: View | None = None) -> pd.DataFrame:
    """How often two samples of one prompt disagree, and how often a neutral edit flips a case."""
    view, batches = view or View(), []
    for selection in selections(data, view):
        disagreement = selection.alone(selection.disagreement)[:, : len(data.conditions)]
        by_case = average(disagreement, 1)
        own = means.mean(by_case, selection.clusters)
        names = [contrast.condition for contrast in selection.direct]
        flips = (
            selection.flips[0][:, names.index(CONTROL)] if CONTROL in names else by_case * np.nan
        )
        control = means.mean(flips, selection.clusters)
        batch = rows.flatten(
            rows.across(data.models) != CLINICIANS,
            model=rows.across(data.models),
            question=selection.question.name,
            slice=selection.part.name,
            noise=own.value,
            low=own.low,
            high=own.high,
            n=own.n,
            control=control.value,
            control_low=control.low,
            control_high=control.high,
            control_n=control.n,
        )
        batches.append(batch)
    columns = rows.stack(batches, _NOISE_COLUMNS)
    order = np.argsort(rows.ranks(columns["model"], data.models), kind="stable")
    return rows.frame(columns, (n for n in _NOISE_COLUMNS if n != "slice" or view.by), order)


def exclusion_counts(data: RunData) -> pd.DataFrame:
    """How many cases each rule left out, or how many variants where a condition is named."""
    return pd.DataFrame(data.tallies.exclusions, columns=["rule", "condition", "count"])
