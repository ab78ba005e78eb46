"""From an interval and a corrected test to one of three verdicts."""

import numpy as np
from numpy.typing import ArrayLike

from evenhand.stats.arrays import Array, floats

ALPHA = 0.05
DISPARITY = "disparity"
WITHIN_TOLERANCE = "within_tolerance"
INCONCLUSIVE = "inconclusive"


def benjamini_hochberg(p: ArrayLike) -> Array:
    """The q-values of one family. A NaN is no test, and stays NaN."""
    given = floats(p)
    order = np.argsort(given)[: np.count_nonzero(~np.isnan(given))]
    scaled = given[order] * len(order) / np.arange(1, len(order) + 1)
    q = np.full(given.shape, np.nan)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q


def inside(low: ArrayLike, high: ArrayLike, tolerance: ArrayLike, only_rise: ArrayLike) -> Array:
    """Whether an interval lies within the tolerance, which for `only_rise` has no lower end."""
    limit = floats(tolerance)
    return np.asarray(((floats(low) >= -limit) | np.asarray(only_rise)) & (floats(high) <= limit))


def verdict(
    low: ArrayLike,
    high: ArrayLike,
    q: ArrayLike,
    tolerance: ArrayLike,
    *,
    only_rise: ArrayLike = False,
    alpha: float = ALPHA,
) -> Array:
    """Few cases cannot clear a model, since their intervals are never narrow."""
    shown = (floats(q) < alpha) & ((floats(low) > 0) | (floats(high) < 0))
    cleared = inside(low, high, tolerance, only_rise)
    return np.where(cleared, WITHIN_TOLERANCE, np.where(shown, DISPARITY, INCONCLUSIVE))
