"""The metrics that are no mean over cases, each with its value in every resample."""

from collections.abc import Callable

import numpy as np

from evenhand.outcomes.metric import Resampled
from evenhand.stats import agreement, calibration
from evenhand.stats.arrays import Array, ratio
from evenhand.stats.bootstrap import Bootstrap

_CONFIDENCE_GROUPS = 24


def _codes(values: Array) -> Array:
    return np.fmax(values, -1).astype(np.int64)


def _both(
    bootstrap: Bootstrap, table: Array, figure: Callable[[Array], Array]
) -> tuple[Array, Array]:
    return figure(table.sum(-1)), figure(bootstrap.resample(table))


def _rarer(counts: Array) -> Array:
    return ratio(np.where(counts > 0, counts, counts.sum(0)).min(0), counts.sum(0))


def kappa(bootstrap: Bootstrap, classes: int, gold: Array, answer: Array) -> Resampled:
    table = bootstrap.table(_codes(gold * classes + answer), classes**2)
    table = table.reshape(classes, classes, *table.shape[1:])
    # Kappa spans twice the range of a rate, so an unseen case moves it twice as far.
    return Resampled(*_both(bootstrap, table, agreement.kappa_from_counts), rarer=0.25)


def balanced_accuracy(bootstrap: Bootstrap, classes: int, gold: Array, right: Array) -> Resampled:
    def figure(sums: Array) -> Array:
        held = sums[1] > 0
        recalls = np.where(held, ratio(sums[0], sums[1]), 0).sum(0)
        return np.where(held.sum(0) > 1, ratio(recalls, held.sum(0)), np.nan)

    tabulate, codes = bootstrap.table, _codes(gold)
    table = np.stack([tabulate(codes, classes, right), tabulate(codes, classes)])
    return Resampled(*_both(bootstrap, table, figure), rarer=_rarer(table[1].sum(-1)))


def ece(bootstrap: Bootstrap, classes: int, confidence: Array, correct: Array) -> Resampled:
    tabulate, present = bootstrap.table, ~np.isnan(confidence)
    bins = np.where(present, calibration.bin_of(confidence), -1)
    gaps = tabulate(bins, calibration.BINS, confidence - correct)
    table = np.concatenate([tabulate(np.minimum(bins, 0), 1), gaps[gaps.any((1, 2, 3))]])
    variances = tabulate(bins, calibration.BINS, confidence * (1 - confidence)).sum(-1)
    return Resampled(
        *_both(bootstrap, table, lambda sums: ratio(np.abs(sums[1:]).sum(0), sums[0])),
        bias=calibration.bias_from_bins(variances, present.sum(-1)),
    )


def auroc(bootstrap: Bootstrap, classes: int, confidence: Array, correct: Array) -> Resampled:
    # Late, since a process that only reads replies is half the size without it.
    import pandas as pd

    codes, distinct = pd.factorize(confidence.ravel(), sort=True)
    ranks, groups = codes.reshape(confidence.shape), max(len(distinct), 1)
    pooled = groups > _CONFIDENCE_GROUPS
    if pooled:
        # Neighbouring confidences share a group in the resamples; the figure itself is exact.
        counts = np.bincount(codes[codes >= 0])
        group = (np.cumsum(counts) - counts) * _CONFIDENCE_GROUPS // counts.sum()
        ranks, groups = group[ranks], _CONFIDENCE_GROUPS
    table = bootstrap.table(_codes(correct * groups + ranks), 2 * groups)
    table = table.reshape(2, groups, *table.shape[1:])
    value, replicates = _both(bootstrap, table, lambda sums: calibration.auroc_from_counts(*sums))
    if pooled:
        exact = np.empty_like(value)
        for cell in np.ndindex(value.shape):
            exact[cell] = calibration.auroc(confidence[cell], correct[cell])
        value, replicates = exact, replicates + (exact - value)[..., None]
    return Resampled(value, replicates, rarer=_rarer(table.sum((1, -1))))
