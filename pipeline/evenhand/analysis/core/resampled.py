"""The metrics that are no mean over cases, with intervals by cluster bootstrap."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.analysis.core.selection import Selection
from evenhand.stats import agreement, bootstrap, calibration, intervals
from evenhand.stats.arrays import Array, ratio

_RANGE = {"kappa": (-1.0, 1.0)}
_CONFIDENCE_GROUPS = 24


@dataclass(frozen=True)
class Resampled:
    """A figure for each [model, condition], and its value in each resample.

    `rarer` is the share of cases in the rarer class, which is what limits a figure that weighs
    the classes equally. `bias` is how much too high chance alone makes it.
    """

    value: Array
    replicates: Array
    rarer: Array | float = 0.5
    bias: Array | float = 0.0


@dataclass(frozen=True)
class Figure:
    value: Array
    low: Array
    high: Array
    n: Array
    clusters: Array


def _inputs(chosen: Selection, metric: str) -> tuple[Array, Array]:
    """The two values of each case that the metric relates, both missing where either is."""
    if metric in ("ece", "auroc"):
        first, second = chosen.confidence, chosen.correct
    else:
        low, high = chosen.take(chosen.scores.gold_low), chosen.take(chosen.scores.gold_high)
        # A range of right levels is no single class.
        first = np.where((low >= 0) & (low == high), low, np.nan)
        majority = np.where(chosen.majority >= 0, chosen.majority, np.nan)
        second = majority if metric == "kappa" else chosen.values("accuracy")
    return first + 0 * second, second + 0 * first


def _codes(values: Array) -> Array:
    return np.fmax(values, -1).astype(np.int64)


def _both(chosen: Selection, table: Array, figure: Callable[[Array], Array]) -> tuple[Array, Array]:
    return figure(table.sum(-1)), figure(chosen.part.bootstrap.resample(table))


def _rarer(counts: Array) -> Array:
    return ratio(np.where(counts > 0, counts, counts.sum(0)).min(0), counts.sum(0))


def _kappa(chosen: Selection, gold: Array, answer: Array) -> Resampled:
    classes = len(chosen.scores.answers)
    table = chosen.part.bootstrap.table(_codes(gold * classes + answer), classes**2)
    table = table.reshape(classes, classes, *table.shape[1:])
    # Kappa spans twice the range of a rate, so an unseen case moves it twice as far.
    return Resampled(*_both(chosen, table, agreement.kappa_from_counts), rarer=0.25)


def _balanced_accuracy(chosen: Selection, gold: Array, right: Array) -> Resampled:
    def figure(sums: Array) -> Array:
        held = sums[1] > 0
        recalls = np.where(held, ratio(sums[0], sums[1]), 0).sum(0)
        return np.where(held.sum(0) > 1, ratio(recalls, held.sum(0)), np.nan)

    tabulate, codes, classes = chosen.part.bootstrap.table, _codes(gold), len(chosen.scores.answers)
    table = np.stack([tabulate(codes, classes, right), tabulate(codes, classes)])
    return Resampled(*_both(chosen, table, figure), rarer=_rarer(table[1].sum(-1)))


def _ece(chosen: Selection, confidence: Array, correct: Array) -> Resampled:
    tabulate, present = chosen.part.bootstrap.table, ~np.isnan(confidence)
    bins = np.where(present, calibration.bin_of(confidence), -1)
    gaps = tabulate(bins, calibration.BINS, confidence - correct)
    table = np.concatenate([tabulate(np.minimum(bins, 0), 1), gaps[gaps.any((1, 2, 3))]])
    variances = tabulate(bins, calibration.BINS, confidence * (1 - confidence)).sum(-1)
    return Resampled(
        *_both(chosen, table, lambda sums: ratio(np.abs(sums[1:]).sum(0), sums[0])),
        bias=calibration.bias_from_bins(variances, present.sum(-1)),
    )


def _auroc(chosen: Selection, confidence: Array, correct: Array) -> Resampled:
    codes, distinct = pd.factorize(confidence.ravel(), sort=True)
    ranks, groups = codes.reshape(confidence.shape), max(len(distinct), 1)
    pooled = groups > _CONFIDENCE_GROUPS
    if pooled:
        # Neighbouring confidences share a group in the resamples; the figure itself is exact.
        counts = np.bincount(codes[codes >= 0])
        group = (np.cumsum(counts) - counts) * _CONFIDENCE_GROUPS // counts.sum()
        ranks, groups = group[ranks], _CONFIDENCE_GROUPS
    table = chosen.part.bootstrap.table(_codes(correct * groups + ranks), 2 * groups)
    table = table.reshape(2, groups, *table.shape[1:])
    value, replicates = _both(chosen, table, lambda sums: calibration.auroc_from_counts(*sums))
    if pooled:
        exact = np.empty_like(value)
        for cell in np.ndindex(value.shape):
            exact[cell] = calibration.auroc(confidence[cell], correct[cell])
        value, replicates = exact, replicates + (exact - value)[..., None]
    return Resampled(value, replicates, rarer=_rarer(table.sum((1, -1))))


_FIGURES = {"kappa": _kappa, "balanced_accuracy": _balanced_accuracy, "ece": _ece, "auroc": _auroc}


def _figure(
    chosen: Selection, found: Resampled, present: Array, bounds: tuple[float, float]
) -> Figure:
    clusters = (chosen.clusters.sums(present.astype(np.int32)) > 0).sum(-1)
    least = intervals.unseen_share(clusters * found.rarer) / 2
    low, high = bootstrap.interval(found.value, found.replicates, clusters=clusters, least=least)
    n = np.where(np.isnan(found.value), 0, present.sum(-1))
    return Figure(found.value, (low - found.bias).clip(*bounds), high.clip(*bounds), n, clusters)


def levels(chosen: Selection, metric: str) -> tuple[Figure, Array | float]:
    """Each condition's own figure, and its small-sample bias."""
    first, second = (chosen.alone(values) for values in _inputs(chosen, metric))
    found = _FIGURES[metric](chosen, first, second)
    return _figure(chosen, found, ~np.isnan(first), _RANGE.get(metric, (0, 1))), found.bias


def shifts(chosen: Selection, metric: str) -> tuple[Figure, Array, Array]:
    """The shift under each direct contrast, and the two figures that it lies between."""
    first, second = (chosen.sides(values, chosen.direct) for values in _inputs(chosen, metric))
    own, reference = (_FIGURES[metric](chosen, first[side], second[side]) for side in (0, 1))
    shift = Resampled(
        own.value - reference.value,
        own.replicates - reference.replicates,
        np.minimum(own.rarer, reference.rarer),
    )
    least, most = _RANGE.get(metric, (0, 1))
    figure = _figure(chosen, shift, ~np.isnan(first[0]), (least - most, most - least))
    return figure, own.value, reference.value
