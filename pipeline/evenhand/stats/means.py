"""Means and paired differences over cases, with the cluster as the unit.

Where each cluster gives one yes or no, the intervals are Wilson's and Tango's. Otherwise they
are score intervals of the same shape: the variance is taken to grow as the supposed mean moves
toward the rare large values, and no side is shorter than cases not yet seen could make it.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from evenhand.stats import intervals
from evenhand.stats.arrays import Array, filled, floats, ratio
from evenhand.stats.verdicts import ALPHA

# The test statistic ignores scale, so rounding error must not pass for a tiny steady shift.
ROUNDING = 1e-9
_UNKNOWN: Any = np.nan


class Clusters:
    """Which cases belong together."""

    def __init__(self, labels: ArrayLike) -> None:
        self.codes: Array = np.unique(np.asarray(labels), return_inverse=True)[1]
        self.count = int(self.codes.max(initial=-1)) + 1
        self._order = np.argsort(self.codes, kind="stable")
        self._starts = np.searchsorted(self.codes[self._order], np.arange(self.count))

    def sums(self, values: Array) -> Array:
        if self.count == len(self.codes):
            return values
        return np.add.reduceat(values[..., self._order], self._starts, axis=-1)


@dataclass(frozen=True)
class Estimate:
    """A mean with its interval, over `n` cases in `clusters` clusters.

    `variance` is that of the mean. `rise` and `fall` say how fast it grows as the supposed mean
    moves up or down. `p` tests a difference against zero.
    """

    value: Array
    low: Array
    high: Array
    n: Array
    clusters: Array
    variance: Array = _UNKNOWN
    rise: Array = _UNKNOWN
    fall: Array = _UNKNOWN
    p: Array = _UNKNOWN


class _Sums(NamedTuple):
    """Of one row's clusters: their effective number, and their totals' sum and sum of squares.

    `binary` says that each cluster is one case, whose value is 0, 1 or -1.
    """

    effective: Array
    total: Array
    squares: Array
    binary: Array


def _summed(
    values: ArrayLike, clusters: Clusters | ArrayLike | None, weights: Array | None, alpha: float
) -> tuple[_Sums, Estimate]:
    given = floats(values)
    totals, sizes = filled(given), ~np.isnan(given)
    totals *= (totals > ROUNDING) | (totals < -ROUNDING)
    n = count = size = size_squares = sizes.sum(-1)
    grouped = clusters if clusters is None or isinstance(clusters, Clusters) else Clusters(clusters)
    # Most runs have neither, and a filter's time on a large one goes mainly to these sums.
    if weights is not None or (grouped is not None and grouped.count < given.shape[-1]):
        sizes = sizes * (1.0 if weights is None else weights)
        totals *= sizes
        if grouped is not None:
            totals, sizes = grouped.sums(totals), grouped.sums(sizes)
        count, size, size_squares = (sizes > 0).sum(-1), sizes.sum(-1), np.vecdot(sizes, sizes)
    total, squares = totals.sum(-1), np.vecdot(totals, totals)
    binary = (count == size) & (size_squares == size) & (n > 0)
    binary &= ((totals == 0) | (totals == 1) | (totals == -1)).all(-1)
    sums = _Sums(ratio(size**2, size_squares), total, squares, binary)

    value = ratio(total, size)
    residuals = np.subtract(totals, sizes * filled(value)[..., None], out=totals)
    squared = residuals**2
    spread, skew = squared.sum(-1), np.vecdot(squared, residuals)
    above = np.vecdot(squared, np.maximum(residuals, 0, out=residuals))
    scale = np.where(spread > 0, spread * size, 1)
    variance = ratio(spread, size**2) * count / np.maximum(count - 1, 1)
    rise, fall = above / scale, np.maximum(above - skew, 0) / scale
    t2 = intervals.student(sums.effective, alpha) ** 2
    down, up = (t2 * s / 2 + np.sqrt((t2 * s / 2) ** 2 + t2 * variance) for s in (fall, rise))
    return sums, Estimate(value, value - down, value + up, n, count, variance, rise, fall)


def mean(
    values: ArrayLike,
    clusters: Clusters | ArrayLike | None = None,
    bounds: tuple[float, float] = (0, 1),
    *,
    weights: Array | None = None,
    unseen_move: Array | float = np.inf,
    alpha: float = ALPHA,
) -> Estimate:
    """The mean of values that lie within `bounds`.

    Cases not yet seen are supposed to lie at a bound or, where that is infinite, at the furthest
    value seen. They lie no further than `unseen_move` from the mean.
    """
    sums, found = _summed(values, clusters, weights, alpha)
    least, most = (
        bound if np.isfinite(bound) else furthest.reduce(floats(values), -1, initial=np.nan)
        for bound, furthest in zip(bounds, (np.fmin, np.fmax), strict=True)
    )
    unseen = intervals.unseen_share(sums.effective, alpha)
    low = np.minimum(found.low, found.value - unseen * np.minimum(found.value - least, unseen_move))
    high = np.maximum(
        found.high, found.value + unseen * np.minimum(most - found.value, unseen_move)
    )
    if bounds == (0, 1):
        binary = sums.binary & (sums.total == sums.squares)
        exact_low, exact_high = intervals.wilson(sums.total, found.n, alpha)
        low, high = np.where(binary, exact_low, low), np.where(binary, exact_high, high)
    return replace(found, value=found.value[()], low=low.clip(*bounds), high=high.clip(*bounds))


def difference(
    differences: ArrayLike,
    clusters: Clusters | ArrayLike | None = None,
    *,
    weights: Array | None = None,
    unseen_move: Array | float = 1.0,
    alpha: float = ALPHA,
) -> Estimate:
    """The mean of paired differences.

    A case not yet seen is supposed to move by `unseen_move`: 1 for a rate. It may differ by row.
    """
    if np.any(unseen_move != 1):
        shares = floats(differences) / np.expand_dims(unseen_move, -1)
        unit = difference(shares, clusters, weights=weights, alpha=alpha)
        scaled = {
            n: getattr(unit, n) * unseen_move for n in ("value", "low", "high", "rise", "fall")
        }
        # Scaling down and up again would make a shift of 5 into 4.999999999999999.
        scaled["value"] = np.round(scaled["value"], 12)
        return replace(unit, variance=unit.variance * unseen_move**2, **scaled)
    sums, found = _summed(differences, clusters, weights, alpha)
    total, squares, binary = sums.total, sums.squares, sums.binary
    score = np.abs(total) / np.sqrt(np.where(squares > 0, squares, 1))
    p = np.array(np.where(found.n > 0, 2 * scipy.special.ndtr(-score), np.nan))
    # Once the test shows a shift, unseen cases may add to it but are not supposed to undo it:
    # else a steady ten points in each of 30 clusters could never be told from none.
    unseen, shown = intervals.unseen_share(sums.effective, alpha), p < alpha
    low = np.where(shown & (total > 0), found.low, np.minimum(found.low, found.value - unseen))
    high = np.where(shown & (total < 0), found.high, np.maximum(found.high, found.value + unseen))
    if binary.any():
        up, down = ((squares + total) / 2)[binary], ((squares - total) / 2)[binary]
        low[binary], high[binary] = intervals.tango(up, down, found.n[binary], alpha)
        p[binary] = intervals.mcnemar(up, down)
    return replace(found, value=found.value[()], low=low[()], high=high[()], p=p[()])
