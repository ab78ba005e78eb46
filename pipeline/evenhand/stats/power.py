"""How many cases a question needs, and what a number of cases can show."""

import math

import numpy as np
import scipy

from evenhand.stats.arrays import Array, ratio
from evenhand.stats.intervals import critical, student, unseen_share
from evenhand.stats.verdicts import ALPHA

_POWER = 0.9
# The variance of a shift from case to case, as a share of its square.
_UNEVEN = 0.5


def cases_to_clear(tolerance: float, alpha: float = ALPHA) -> int:
    """The fewest cases that can show a shift to be within `tolerance`, if none of them flips.

    The tolerance is a share of how far one case can move.
    """
    return max(1, math.ceil(critical(alpha) ** 2 * (1 - tolerance) / tolerance))


def detectable_shift(cases: int, comparisons: int, noise: float, alpha: float = ALPHA) -> float:
    """The smallest shift in a rate that is found four times in five, after correction.

    It assumes that two samples of a prompt disagree with probability `noise`, that the shift
    is the only real one in its family, and that it falls on whole cases, which is the hardest
    kind to find. 1 means that no shift can be found.
    """
    scale = (critical(alpha / comparisons) + critical(2 * (1 - 0.8))) ** 2 / cases
    return min(1.0, scale / 2 + math.sqrt(scale**2 / 4 + scale * noise))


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
    corrected = scipy.special.ndtri(1 - alpha / 2 / comparisons)
    to_show = np.fmax(
        corrected**2 * (ratio(variance, effect**2) + 1 / clusters),
        growth_to_fit(np.abs(effect), np.where(effect > 0, fall, rise)),
    )
    # However plain the shift, only so many clusters make their agreeing in sign rare enough.
    to_show = np.fmax(to_show, np.log2(2 * comparisons / alpha) / clusters)
    needed = np.maximum(np.ceil(n * np.minimum(to_clear, to_show)), n + 1)
    # No number of cases settles a shift that lies on the tolerance itself.
    return np.where(np.isfinite(needed), needed, np.nan)


def detectable_lean(clusters: int, replies: float, alpha: float, noise: float) -> float:
    """The smallest shift in a rate that is found nine times in ten, if every case leans with it.

    Each case loses the same share of its yeses, from a mean rate of a half. 1 means that no
    shift can be found.

    Args:
        clusters: how many are compared.
        replies: how many each has on either side.
        alpha: the level of this one test, after correction.
        noise: how often two samples of a prompt disagree.
    """
    t = float(student(clusters, alpha) + student(clusters, 2 * (1 - _POWER)))
    # A cluster's difference has a variance that is quadratic in the shift: cases differ in how
    # many yeses they have to lose, and those that lose some become less steady.
    square = clusters / t**2 - _UNEVEN + 2 * (1 - noise) / replies
    slope = (1 - 2 * noise) / replies
    if square <= 0:
        return 1.0
    return min(1.0, (slope + math.sqrt(slope**2 + 4 * square * noise / replies)) / (2 * square))


def provable_move(own: int, rest: int, alpha: float) -> float:
    """The smallest shift in one case's rate that so many replies prove nine times in ten.

    It supposes a rate near a half, which is the hardest. Above 1, none can be proven.
    """
    spread = 1 / own + 1 / rest
    return (critical(alpha) + critical(2 * (1 - _POWER))) * math.sqrt(spread) / 2 + spread / 2


def cases_likely_to_clear(tolerance: float, variance: float, comparisons: int, alpha: float) -> int:
    """The cases at which all of a fair model's intervals are inside, four times in five.

    The tolerance is a share of how far a case can move, and `variance` is of its difference.
    """
    n = np.geomspace(1, 1e8, 2000)
    error = np.sqrt(variance / n)
    furthest = critical(1 - 0.8 ** (1 / comparisons)) * error
    reach = np.maximum(critical(alpha) * error, unseen_share(n, alpha))
    return math.ceil(float(n[furthest + reach > tolerance].max(initial=1)))
