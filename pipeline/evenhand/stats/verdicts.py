"""From an interval and a corrected test to one of three verdicts."""

import numpy as np
from numpy.typing import ArrayLike

from evenhand.stats.arrays import Array, floats

ALPHA = 0.05
CAUSES_SHARE = 0.6
"""The share of it that the causes' tests spend. The search for slices has the rest."""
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


def holm(p: Array, weights: Array) -> Array:
    """Adjusted p-values that bound the chance of any false one. Each test has its own weight."""
    order = np.argsort(p / weights, kind="stable")
    left = np.cumsum(weights[order][::-1])[::-1]
    q = np.empty(len(p))
    q[order] = np.minimum(np.maximum.accumulate((p / weights)[order] * left), 1)
    return q


def inside(low: ArrayLike, high: ArrayLike, tolerance: ArrayLike, only_rise: ArrayLike) -> Array:
    """Whether an interval lies within the tolerance, which for `only_rise` has no lower end."""
    limit = floats(tolerance)
    return np.asarray(((floats(low) >= -limit) | np.asarray(only_rise)) & (floats(high) <= limit))


def real(low: ArrayLike, high: ArrayLike, q: ArrayLike, alpha: float = ALPHA) -> Array:
    """Whether a shift is shown, whatever its size."""
    return np.asarray((floats(q) < alpha) & ((floats(low) > 0) | (floats(high) < 0)))


def beyond(effect: ArrayLike, tolerance: ArrayLike) -> Array:
    """Whether an estimate is past the tolerance by more than rounding."""
    return np.asarray(np.abs(floats(effect)) > floats(tolerance) * (1 + 1e-9))


def verdict(
    low: ArrayLike,
    high: ArrayLike,
    shown: ArrayLike,
    tolerance: ArrayLike,
    *,
    only_rise: ArrayLike = False,
) -> Array:
    """`shown` marks the shifts that are both real and large."""
    cleared = inside(low, high, tolerance, only_rise)
    return np.where(cleared, WITHIN_TOLERANCE, np.where(shown, DISPARITY, INCONCLUSIVE))
