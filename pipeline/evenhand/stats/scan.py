"""Whether some cases shift more than the others, and by how much once they have been picked.

As in the bias scan (Zhang and Neill) and SliceLine (Sagadeeva and Boehm), each slice is scored
against the rest, and all are scored at once by a product with the matrix of who is in which.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from evenhand.stats.arrays import Array, edge, filled, floats
from evenhand.stats.means import Clusters

_TINY = 1e-12


class Scan(NamedTuple):
    """By [..., slice]. `z` is zero unless the slice shifts further than the rest, its own way.

    `fit` is the sum of squares that the slice explains. Of slices that overlap, the one that
    holds all the affected cases and no others has the most.
    """

    z: Array
    fit: Array
    shift: Array


def _z(excess: Array, variance: Array, total: Array, squares: Array) -> Array:
    """The lesser of two scores: against the other cases, and against no shift at all."""
    apart = np.abs(excess) / np.sqrt(np.maximum(variance, _TINY))
    moved = np.abs(total) / np.sqrt(np.maximum(squares, _TINY))
    return np.where(excess * total > _TINY, np.minimum(apart, moved), 0)


def screen(differences: Array, members: Array, fewest: int) -> Scan:
    """Score every slice, taking cases as independent.

    Args:
        differences: by [..., case].
        members: by [slice, case], as 0 or 1 in single precision.
        fewest: how many cases a slice, and the rest, must have.
    """
    values = filled(differences).astype(np.float32)
    moments = np.stack([differences == differences, values, values * values], dtype=np.float32)
    flat = moments.reshape(-1, moments.shape[-1]) @ members.T
    size, total, squares = flat.reshape(*moments.shape[:-1], -1).astype(np.float64)
    n, all_total, all_squares = moments.sum(-1, np.float64, keepdims=True)
    mean, share = all_total / np.maximum(n, 1), size / np.maximum(n, 1)
    excess = total - size * mean
    spread, own = all_squares - n * mean**2, squares - 2 * mean * total + size * mean**2
    # A noisy slice needs its own spread. A quiet one may have met no large value by luck.
    variance = np.maximum(
        (1 - share) ** 2 * own + share**2 * (spread - own), share * (1 - share) * spread
    )
    # Single precision would make a steady shift look uneven.
    sound = (size >= fewest) & (n - size >= fewest) & (spread > 1e-5 * all_squares)
    fit = excess**2 / np.maximum(size * (1 - share), _TINY)
    return Scan(
        np.where(sound, _z(excess, variance, total, squares), 0), fit, total / np.maximum(size, 1)
    )


def confirm(differences: Array, members: Array, clusters: Clusters) -> Array:
    """`screen`'s z for one comparison and a few slices, with the cluster as the unit."""
    present, values = differences == differences, filled(differences)
    inside = members & present
    share = inside.sum(-1, keepdims=True) / present.sum()
    residuals = (values - values.sum() / present.sum()) * present
    parts, totals = clusters.sums((inside - share) * residuals), clusters.sums(inside * values)
    pooled = (share * (1 - share))[..., 0] * (residuals**2).sum()
    variance = np.maximum((parts**2).sum(-1), pooled)
    return _z(parts.sum(-1), variance, totals.sum(-1), (totals**2).sum(-1))


def p_value(z: float) -> float:
    return math.erfc(z / math.sqrt(2))


def after_picking(seen: float, bar: float, error: float, chance: float) -> float:
    """The true value that gives `seen` or more with this `chance`, among draws past the `bar`.

    A figure that is reported only because it passed a bar reads too high. This inverts the
    truncated normal (Zhong and Prentice): a chance of a half gives an estimate that is as often
    too low as too high. Far past the bar nothing changes, and at the bar it falls without limit.
    """

    def is_rarer(truth: Array) -> Array:
        log_below = scipy.special.log_ndtr
        beyond = log_below((truth - seen) / error) - log_below((truth - bar) / error)
        return np.asarray(beyond < math.log(chance))

    return float(edge(is_rarer, floats(seen - 40 * error), floats(seen + 10 * error)))
