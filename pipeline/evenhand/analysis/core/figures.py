"""Each model's metrics under each condition."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core import corrected, resampled, rows
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.judge_validation import judge_label
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import WHOLE, View
from evenhand.outcomes import Metric
from evenhand.records import CONTROL
from evenhand.stats import means
from evenhand.stats.arrays import Array, average

_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("model", "condition", "question", "metric"), ""),
    **dict.fromkeys(("value", "low", "high"), np.nan),
    **{"n": 0, "clusters": 0, "source": "", "judge": "", "corrected": False},
    **dict.fromkeys(("raw", "bias", "noise", "control"), np.nan),
    "slice": "",
}


def flip_context(selection: Selection) -> dict[str, Array]:
    """What belongs beside each flip rate: what resampling does, and what a neutral edit does."""
    flipped, names = selection.flips[0], [one.condition for one in selection.direct]
    noise = selection.scores.noise[:, [one.terms[0][1] for one in selection.direct]]
    found = {"noise": average(selection.take(noise) + 0 * flipped)}
    if CONTROL in names:
        found["control"] = average(flipped[:, [names.index(CONTROL)] * len(names)])
    return found


def described(selection: Selection, metric: Metric) -> dict[str, Any]:
    """The columns that say what a figure is of, and what it rests on."""
    return selection.named | {
        "metric": metric.name,
        "source": selection.source if metric.needs_confidence else "",
        "judge": judge_label(selection, metric),
    }


def _batch(selection: Selection, metric: Metric) -> rows.Columns:
    columns = described(selection, metric)
    columns["condition"] = rows.across(selection.data.layout.conditions)
    if metric.over_cases:
        found, columns["bias"] = resampled.levels(selection, metric)
    elif metric.of_pairs:
        values = selection.values(metric)
        if metric.has_verdict:
            found = selection.test(metric, np.where(selection.blind[..., None], np.nan, values))
            found = replace(
                found, low=found.low.clip(*metric.bounds), high=found.high.clip(*metric.bounds)
            )
        else:
            found = means.mean(values, selection.clusters, alpha=selection.data.alpha)
        columns["condition"] = rows.across(contrast.condition for contrast in selection.direct)
        columns |= flip_context(selection)
    else:
        values = selection.alone(selection.values(metric))
        unseen_move = selection.unseen_moves(metric) if metric.scaled else np.inf
        found = means.mean(
            values,
            selection.clusters,
            metric.bounds,
            unseen_move=unseen_move,
            alpha=selection.data.alpha,
        )
    columns |= vars(found)
    return rows.flatten(found.n > 0, **columns | corrected.levels(selection, metric, columns))


@remembered
def _batches(data: RunData, view: View, metric: str) -> list[rows.Columns]:
    return [
        _batch(one, one.metrics[metric]) for one in selections(data, view) if metric in one.metrics
    ]


def in_display_order(data: RunData, columns: rows.Columns, **within: Iterable[Any]) -> rows.Columns:
    """`within` orders the conditions or comparisons of one question."""
    return rows.ordered(
        columns,
        slice=sorted(set(columns["slice"])),
        model=data.models,
        question=[one.name for one in data.questions],
        **within,
        metric=data.metric_names,
    )


def metrics(
    data: RunData, view: View | None = None, *, only: str | Iterable[str] | None = None
) -> pd.DataFrame:
    """A row for each model, condition, question and metric, with its 95% interval and n."""
    view = view or WHOLE
    batches = [batch for metric in data.chosen(only) for batch in _batches(data, view, metric)]
    found = in_display_order(data, rows.stack(batches, _COLUMNS), condition=data.layout.conditions)
    return rows.frame(found, view.columns(found))
