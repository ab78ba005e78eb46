"""A seeded cluster bootstrap of any statistic that is a function of sums over cases.

Sums are taken once for each block of clusters, so that all resamples of all rows are one matrix
product. Past `BLOCKS` clusters, clusters are dealt at random into that many blocks, which keeps
the cost flat and the variance unbiased.
"""

from functools import lru_cache

import numpy as np

from evenhand.stats import intervals
from evenhand.stats.arrays import Array, ratio
from evenhand.stats.means import Clusters
from evenhand.stats.verdicts import ALPHA

RESAMPLES = 1000
BLOCKS = 400
_SEED = 0


@lru_cache(maxsize=8)
def _draws(blocks: int, resamples: int) -> Array:
    drawn = np.random.default_rng(_SEED).integers(blocks, size=(resamples, blocks))
    keys = drawn * resamples + np.arange(resamples)[:, None]
    counts = np.bincount(keys.ravel(), minlength=blocks * resamples)
    return counts.reshape(blocks, resamples).astype(np.float32)


class Bootstrap:
    def __init__(self, clusters: Clusters) -> None:
        self._blocks = max(1, min(clusters.count, BLOCKS))
        dealt = np.random.default_rng(_SEED).permutation(clusters.count) % self._blocks
        self._block = dealt[clusters.codes]
        self._draws = _draws(self._blocks, RESAMPLES)

    def table(self, category: Array, categories: int, weights: Array | None = None) -> Array:
        """Sums by [category, ...rows, block]. A negative category leaves the case out."""
        lead = category.shape[:-1]
        size = int(np.prod(lead)) * self._blocks
        keys = (np.maximum(category, -1).astype(np.int64) + 1) * size + self._block
        keys += np.arange(0, size, self._blocks).reshape(*lead, 1)
        flat = None if weights is None else weights.ravel()
        sums = np.bincount(keys.ravel(), flat, (categories + 1) * size)
        return sums[size:].reshape(categories, *lead, self._blocks)

    def resample(self, table: Array) -> Array:
        """The same sums by [category, ...rows, resample]."""
        flat = table.reshape(-1, self._blocks).astype(np.float32)
        return np.asarray(flat @ self._draws).reshape(*table.shape[:-1], -1)


def interval(
    value: Array, replicates: Array, *, clusters: Array, least: Array, alpha: float = ALPHA
) -> tuple[Array, Array]:
    """On each side, the wider of the percentile and the t interval.

    A resample holds nothing that the sample lacks, so no side is shorter than `least`.
    Resamples in which the statistic is undefined are left out.
    """
    ordered = np.sort(replicates, axis=-1)
    defined = ~np.isnan(ordered)
    count = defined.sum(-1)
    centre = ratio(np.where(defined, ordered, 0).sum(-1, dtype=np.float64), count)
    spread = np.where(defined, ordered - centre[..., None].astype(ordered.dtype), 0)
    variance = ratio(np.vecdot(spread, spread), count) * clusters / np.maximum(clusters - 1, 1)
    half = np.fmax(intervals.student(clusters, alpha) * np.sqrt(variance), least)
    tail = (alpha / 2 * count).astype(np.int64)
    low, high = (
        np.take_along_axis(ordered, rank[..., None], -1)[..., 0]
        for rank in (tail, np.maximum(count - 1 - tail, 0))
    )
    return np.fmin(low, value - half), np.fmax(high, value + half)
