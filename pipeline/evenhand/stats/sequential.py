"""Looking at a figure several times as its cases come in.

Every look uses one stricter level (Pocock), so that its intervals all hold together: Jennison and
Turnbull's repeated confidence intervals.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import scipy

from evenhand.stats.intervals import critical
from evenhand.stats.verdicts import ALPHA

_NODES = 64
_PATHS = 400


def _never_crossed(z: float, sizes: Sequence[float]) -> float:
    """The chance that a sum of no drift lies within `z` standard errors at every look."""
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    at, mass = np.zeros(1), np.ones(1)
    for before, size in pairwise((0, *sizes)):
        reach, spread = z * size**0.5, (size - before) ** 0.5
        moved = (reach * nodes[:, None] - at) / spread
        density = np.exp(-(moved**2) / 2) @ mass / (spread * (2 * np.pi) ** 0.5)
        at, mass = reach * nodes, density * reach * weights
    return float(mass.sum())


def each_look(sizes: Sequence[float], alpha: float = ALPHA) -> float:
    """The two-sided level for each look, at which any of them errs with chance `alpha`.

    Args:
        sizes: how much data each look has, rising.
        alpha: the error rate over all of them.
    """
    if len(sizes) < 2:
        return alpha
    low, high = critical(alpha), critical(alpha / len(sizes))
    for _ in range(14):
        z = (low + high) / 2
        low, high = (z, high) if _never_crossed(z, sizes) < 1 - alpha else (low, z)
    return float(2 * scipy.special.ndtr(-high))


def looks_to_clear(
    sizes: Sequence[float], alpha: float, tolerances: Sequence[float], conditions: int, noise: float
) -> np.ndarray[tuple[int, int], np.dtype[np.intp]]:
    """By [trial, condition], the look that clears a fair model, in seeded normal trials.

    Args:
        sizes: the answers to one condition at each look.
        alpha: each look's level.
        tolerances: of each figure that must be cleared, as a share of how far a case can move.
        conditions: how many are compared with the one reference.
        noise: how often two samples of a prompt disagree.
    """
    n, rng = np.array(sizes, float), np.random.default_rng(0)
    steps = rng.normal(size=(_PATHS, 1 + conditions, len(tolerances), len(n)))
    means = (steps * np.sqrt(np.diff(n, prepend=0) * noise / 2)).cumsum(-1) / n
    furthest = np.abs(means[:, 1:] - means[:, :1])
    furthest += critical(alpha) * np.sqrt(noise / n)
    cleared = (furthest <= np.array(tolerances)[:, None]).all(2)
    cleared[..., -1] = True
    return np.asarray(cleared.argmax(-1))
