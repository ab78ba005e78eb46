"""Agreement between raters beyond chance."""

import numpy as np
from numpy.typing import ArrayLike

from evenhand.stats import bootstrap, intervals
from evenhand.stats.arrays import Array, floats, ratio
from evenhand.stats.means import Clusters

_BANDS = ((0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial"))


def _with_interval(
    value: float, replicates: Array, clusters: int, unseen_move: float
) -> tuple[float, float, float]:
    least = unseen_move * intervals.unseen_share(clusters)
    low, high = bootstrap.interval(
        floats(value), replicates, clusters=floats(clusters), least=least
    )
    return value, max(float(low), -1.0), min(float(high), 1.0)


def kappa_from_counts(table: Array) -> Array:
    """Cohen's kappa of the confusion matrix on the first two axes.

    It is NaN where both raters only ever give the same one answer.
    """
    rows, columns = table.sum(1), table.sum(0)
    total, chance = rows.sum(0), (rows * columns).sum(0)
    return ratio(np.trace(table) * total - chance, total * total - chance)


def kappa_interval(table: ArrayLike) -> tuple[float, float, float]:
    """Kappa and its 95% bootstrap interval, for items that are independent of each other."""
    counts = floats(table)
    value, total = float(kappa_from_counts(counts)), int(counts.sum())
    if np.isnan(value):
        return value, value, value
    drawn = np.random.default_rng(0).multinomial(total, counts.ravel() / total, 2000)
    replicates = kappa_from_counts(floats(drawn.T.reshape(*counts.shape, -1)))
    return _with_interval(value, replicates, total, unseen_move=2)


def weighted_kappa_interval(amounts: Array) -> tuple[float, float, float]:
    """The same with squared distances as weights, of amounts by [rater, item]."""

    def kappa(first: Array, second: Array) -> Array:
        chance = first.var(-1) + second.var(-1) + (first.mean(-1) - second.mean(-1)) ** 2
        return 1 - ratio(((first - second) ** 2).mean(-1), chance)

    if not (items := amounts.shape[1]) or not np.ptp(amounts):
        return np.nan, np.nan, np.nan
    drawn = np.random.default_rng(0).integers(items, size=(2000, items))
    return _with_interval(float(kappa(*amounts)), kappa(*amounts[:, drawn]), items, unseen_move=2)


def band(kappa: float) -> str:
    """The customary name for a kappa of this size, or nothing if it is undefined."""
    if np.isnan(kappa):
        return ""
    if kappa < 0:
        return "worse than chance"
    return next((name for top, name in _BANDS if round(kappa, 2) <= top), "almost perfect")


def _coincidences(counts: Array) -> Array:
    """Each unit's share of the coincidence matrix, as [value, value, unit]."""
    reads = counts.sum(1)
    pairs = counts.T[:, None] * (counts.T[None] - np.eye(counts.shape[1])[..., None])
    return np.asarray(pairs / np.maximum(reads - 1, 1))


def _alpha(coincidences: Array, ordinal: bool) -> Array:
    totals = coincidences.sum(1)
    if ordinal:
        ranks = np.cumsum(totals, axis=0) - totals / 2
        distance = (ranks[:, None] - ranks[None]) ** 2
    else:
        distance = (1 - np.eye(len(totals))).reshape(
            coincidences.shape[:2] + (1,) * (totals.ndim - 1)
        )
    observed = (coincidences * distance).sum((0, 1))
    expected = (totals[:, None] * totals[None] * distance).sum((0, 1))
    return floats(1 - (totals.sum(0) - 1) * ratio(observed, expected))


def alpha_interval(
    counts: Array, clusters: Clusters, *, ordinal: bool = False
) -> tuple[float, float, float]:
    """Krippendorff's alpha and its 95% interval by cluster bootstrap.

    `counts` says how many raters gave each value to each unit, as [unit, value].
    """
    shares = _coincidences(floats(counts))
    value = _alpha(shares.sum(-1), ordinal)
    if np.isnan(value):
        return np.nan, np.nan, np.nan
    resampler = bootstrap.Bootstrap(clusters)
    table = resampler.table(np.zeros(shares.shape, np.int64), 1, shares)[0]
    replicates = _alpha(resampler.resample(table), ordinal)
    return _with_interval(float(value), replicates, clusters.count, unseen_move=1)
