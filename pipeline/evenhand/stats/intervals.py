"""Intervals and exact tests for counts, where each cluster gives one observation.

Every interval is two-sided, and misses the truth with chance `alpha`.
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from evenhand.stats.arrays import Array, edge, floats, ratio
from evenhand.stats.verdicts import ALPHA


def critical(alpha: float = ALPHA) -> float:
    """How many standard errors a normal interval reaches on each side."""
    return float(-scipy.special.ndtri(alpha / 2))


def unseen_share(n: ArrayLike, alpha: float = ALPHA) -> Array:
    """How common something may be that none of `n` clusters showed: Wilson's bound for 0 of n."""
    z = critical(alpha)
    return z**2 / (floats(n) + z**2)


def student(n: ArrayLike, alpha: float = ALPHA) -> Array:
    """The two-sided critical value of Student's t for `n` clusters."""
    return floats(scipy.special.stdtrit(np.maximum(floats(n) - 1, 1), 1 - alpha / 2))


def wilson(k: ArrayLike, n: ArrayLike, alpha: float = ALPHA) -> tuple[Array, Array]:
    """Wilson's interval for `k` of `n`. With no observations it is 0 to 1."""
    hits, total, z = floats(k), floats(n), critical(alpha)
    centre = hits + z**2 / 2
    spread = np.maximum(hits * (total - hits), 0) / np.where(total > 0, total, 1)
    half = z * np.sqrt(spread + z**2 / 4)
    low = np.where(hits <= 0, 0, (centre - half) / (total + z**2))
    high = np.where(hits >= total, 1, (centre + half) / (total + z**2))
    return low[()], high[()]


def upper_bound(k: ArrayLike, n: ArrayLike, level: float = 0.95) -> Array:
    """Clopper and Pearson's one-sided upper bound for `k` of `n`."""
    hits, total = floats(k), floats(n)
    bound = scipy.special.betaincinv(hits + 1, np.maximum(total - hits, 1e-12), level)
    return np.where(hits >= total, 1.0, bound)[()]


def tango(
    up: ArrayLike, down: ArrayLike, n: ArrayLike, alpha: float = ALPHA
) -> tuple[Array, Array]:
    """Tango's score interval for a paired difference, from the two kinds of flip."""
    z = critical(alpha)
    # Each count stands twice, once for each end, since small arrays broadcast slowly.
    b, c, total = (np.stack([floats(one)] * 2) for one in np.broadcast_arrays(up, down, n))
    net, slope, cross = b - c, 2 * total - b + c, 8 * total * c

    def accepts(shift: Array) -> Array:
        linear, expected, rest = slope * shift - b - c, total * shift, 1 - shift
        root = np.sqrt(np.maximum(linear**2 + cross * shift * rest, 0))
        variance = (root - linear) / 2 + expected * rest
        return np.asarray((net - expected) ** 2 <= z**2 * variance)

    ends = np.stack([-np.ones_like(b[0]), np.ones_like(b[0])])
    low, high = edge(accepts, ratio(net, total), ends)
    return low, high


def mcnemar(up: ArrayLike, down: ArrayLike) -> Array:
    """The exact two-sided p-value for flips being as likely one way as the other."""
    fewer, more = np.minimum(floats(up), floats(down)), np.maximum(floats(up), floats(down))
    tail = scipy.special.betainc(np.maximum(more, 1), fewer + 1, 0.5)
    return np.where(more > fewer, np.minimum(2 * tail, 1), 1.0)[()]
