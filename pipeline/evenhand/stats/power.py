"""How many cases a question needs, and what a number of cases can show."""

import math
from statistics import NormalDist

import numpy as np
from scipy import special

from evenhand.stats.arrays import Array, ratio
from evenhand.stats.intervals import critical
from evenhand.stats.verdicts import ALPHA


def cases_to_clear(tolerance: float, alpha: float = ALPHA) -> int:
    """The fewest cases that can show a shift to be within `tolerance`, if none of them flips.

    The tolerance is a share of how far one case can move.
    """
    return max(1, math.ceil(critical(alpha) ** 2 * (1 - tolerance) / tolerance))


def detectable_shift(
    cases: int,
    samples: int = 1,
    comparisons: int = 1,
    *,
    noise: float = 0.2,
    power: float = 0.8,
    alpha: float = ALPHA,
) -> float:
    """The smallest shift in a rate that is found with this `power`, after correction.

    It assumes that two samples of a prompt disagree with probability `noise`, that the shift
    is the only real one in its family, and that it falls on whole cases, which is the hardest
    kind to find. 1 means that no shift can be found.
    """
    if cases < 1:
        return 1.0
    normal = NormalDist()
    z = normal.inv_cdf(1 - alpha / 2 / max(comparisons, 1)) + normal.inv_cdf(power)
    scale = z**2 / cases
    return min(1.0, scale / 2 + math.sqrt(scale**2 / 4 + scale * noise / max(samples, 1)))


def cases_to_settle(
    *,
    effect: Array,
    variance: Array,
    rise: Array,
    fall: Array,
    n: Array,
    clusters: Array,
    tolerance: Array,
    comparisons: Array,
    unseen_move: Array | float = 1.0,
    alpha: float = ALPHA,
) -> Array:
    """The total of cases at which a finding gets a verdict, if its effect and spread hold."""
    z = critical(alpha)

    def growth_to_fit(room: Array, slope: Array) -> Array:
        return np.where(room > 0, z**2 * ratio(variance + slope * room, room**2), np.inf)

    room = tolerance - np.abs(effect)
    to_clear = np.maximum(
        np.maximum(
            growth_to_fit(tolerance - effect, rise), growth_to_fit(tolerance + effect, fall)
        ),
        z**2 * ratio(unseen_move - room, room * clusters),
    )
    corrected = special.ndtri(1 - alpha / 2 / comparisons)
    to_show = np.fmax(
        corrected**2 * (ratio(variance, effect**2) + 1 / clusters),
        growth_to_fit(np.abs(effect), np.where(effect > 0, fall, rise)),
    )
    return np.asarray(np.maximum(np.ceil(n * np.minimum(to_clear, to_show)), n + 1))
