"""A judged rate and its gaps, corrected by people's labels of the groups that they are about.

A group is one model's replies to one question under one condition, on the view's cases.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evenhand.analysis.core.contrasts import Contrast
from evenhand.analysis.core.judge_validation import (
    MIN_IN_GROUP,
    MIN_ITEMS,
    NOT_VALIDATED,
    judge_label,
    labelled,
    standing_for,
)
from evenhand.analysis.core.selection import Selection
from evenhand.outcomes import Metric
from evenhand.records import YES
from evenhand.stats import correction, means
from evenhand.stats.arrays import Array, average

# The sign of each condition in a term: (condition, reference), or (AB, A, B, base).
_SIGNS = (1, -1, -1, 1)


def _labels(chosen: Selection) -> Array:
    """Labelled notes by [people's label, verdict, model, condition, case]."""
    data, layout = chosen.data, chosen.data.layout
    counts = np.zeros((2, 2, *layout.shape), int)
    for label, one in labelled(data, data.judge_of(chosen.view), chosen.question.name):
        group = layout.models.index(one.model), layout.stored.index(one.condition)
        counts[int(label == YES), int(one.verdict == YES), *group, one.case] += 1
    return chosen.take(layout.extend(counts, 0))


def _groups(chosen: Selection, counted: Array) -> tuple[Array, correction.Doubt, Array]:
    """The corrected values of the `counted` cases, their doubt, and who has enough labels."""
    yes, ruled = (chosen.take(one) * counted for one in chosen.scores.verdicts(""))
    labels = _labels(chosen) * counted
    clusters = np.count_nonzero(chosen.clusters.sums(ruled), axis=-1)
    values, doubt = correction.impute(
        np.array([ruled - yes, yes]), labels.sum(0), labels[1], clusters
    )
    held, standing = labels.sum((0, 1, -1)), standing_for(chosen)
    enough = (held >= MIN_IN_GROUP) & standing.validated
    whole = (held == ruled.sum(-1)) & (standing.items >= MIN_ITEMS)
    checked = enough | whole
    if chosen.view.vote == "majority":
        # The labels measure errors on single notes, which is not the error of a vote over several.
        checked &= ruled.max(-1, initial=0) <= 1
    return values, doubt, checked


def _applies(chosen: Selection, metric: Metric) -> bool:
    return metric.correctable and bool(chosen.data.tallies.labelled)


def _where_checked(
    checked: Array, judged: Mapping[str, Any], figure: Mapping[str, Array], raw: str, label: str
) -> dict[str, Any]:
    unchecked = np.array(NOT_VALIDATED, object)
    return {name: np.where(checked, own, judged[name]) for name, own in figure.items()} | {
        "corrected": checked,
        "raw": np.where(checked, judged[raw], np.nan),
        "judge": np.where(checked, np.array(label, object), unchecked),
    }


def levels(chosen: Selection, metric: Metric, judged: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that replace the `judged` ones of each [model, condition]."""
    if not _applies(chosen, metric):
        return {}
    values, doubt, checked = _groups(chosen, ~np.isnan(chosen.alone(chosen.values(metric))))
    found = means.mean(values, chosen.clusters, alpha=chosen.data.alpha)
    alone = correction.Doubt(*(one[..., None] for one in (doubt.share, doubt.labels, doubt.weight)))
    low, high = alone.widen(found.value, found.low, found.high)
    figure = {"value": found.value, "low": low.clip(0, 1), "high": high.clip(0, 1)}
    return _where_checked(checked, judged, figure, "value", judge_label(chosen, metric))


def gaps(
    chosen: Selection,
    metric: Metric,
    compared: Sequence[Contrast],
    judged: Mapping[str, Any],
    pooled: Sequence[int] = (),
) -> dict[str, Any]:
    """The same for each [model, contrast], or for the mean of the `pooled` models."""
    if not _applies(chosen, metric):
        return {}
    values, doubt, checked = _groups(chosen, ~np.isnan(chosen.values(metric)))
    signs = np.zeros((len(compared), checked.shape[1]))
    for at, contrast in enumerate(compared):
        for term in contrast.terms:
            np.add.at(signs[at], list(term), np.divide(_SIGNS[: len(term)], len(contrast.terms)))
    own, reference = chosen.sides(values, compared)
    parts = [doubt.share, doubt.labels, doubt.weight]
    if models := list(pooled):
        own, reference = (average(side[models], 0)[None] for side in (own, reference))
        checked, signs = checked[models].reshape(1, -1), np.tile(signs / len(models), len(models))
        parts = [one[:, models].reshape(2, 1, -1) for one in parts]
    share, labels, weight = (one[:, :, None] for one in parts)
    doubt = correction.Doubt(share, labels, weight * signs)
    found = chosen.test(metric, own - reference)
    low, high = doubt.widen(found.value, found.low, found.high)
    limit = np.array([len(one.terms[0]) / 2 for one in compared])
    figure = {
        "effect": found.value,
        "low": np.maximum(low, -limit),
        "high": np.minimum(high, limit),
        "p": doubt.weaken(found.value, found.p),
        "value": average(own),
        "reference_value": average(reference),
    }
    checked = (checked[:, None] | (signs == 0)).all(-1)
    columns = _where_checked(checked, judged, figure, "effect", judge_label(chosen, metric))
    differences = np.where(checked[..., None], own - reference, judged["differences"])
    return columns | {"differences": differences}
