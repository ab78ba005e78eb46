"""The gap between two groups of different cases."""

from typing import NamedTuple

import numpy as np
import scipy

from evenhand.stats import means
from evenhand.stats.arrays import Array, filled, ratio
from evenhand.stats.verdicts import ALPHA


class Gap(NamedTuple):
    own: means.Estimate
    reference: means.Estimate
    low: Array
    high: Array
    p: Array


def standardised(present: Array, strata: Array) -> Array:
    """Weights by [group, row, case] that give both groups the mix of strata of the two together.

    A stratum that either group lacks gets no weight.
    """
    weights = np.zeros(present.shape)
    for row in range(present.shape[1]):
        counts = np.array([np.bincount(strata, group) for group in present[:, row]])
        each = counts.sum(0) * counts.all(0) / np.maximum(counts, 1)
        # Averaging 1 within a group, so that with one stratum they change nothing.
        each *= (counts * counts.all(0)).sum(1, keepdims=True)
        each /= max((counts * counts.all(0)).sum(), 1)
        weights[:, row] = each[:, strata] * present[:, row]
    return weights


def _beyond(z: Array, skew: Array) -> Array:
    """The chance of a score past `z`, by the gamma with this skew where its tail is the longer."""
    shape = 4 / np.maximum(skew, 1e-3) ** 2
    return np.asarray(
        np.fmax(scipy.special.ndtr(-z), scipy.special.gammaincc(shape, shape + z * shape**0.5))
    )


def gap(
    values: Array,
    groups: Array,
    strata: Array,
    clusters: means.Clusters,
    bounds: tuple[float, float] = (0, 1),
    alpha: float = ALPHA,
    unseen_move: Array | float = np.inf,
) -> Gap:
    """One group's mean less another's, with Newcombe's interval from the two means' own.

    Args:
        values: by [row, case].
        groups: by [2, case], who is in the group and who in its reference.
        strata: each case's stratum, numbered from zero.
        clusters: which cases belong together.
        bounds: what the values lie within.
        alpha: the chance that the interval misses.
        unseen_move: by row, how far from its group's mean a case not yet seen may lie.
    """
    # A group of one has no spread of its own to say how far its next patient might lie.
    seen = (
        np.fmin.reduce(values, None, initial=np.inf),
        np.fmax.reduce(values, None, initial=-np.inf),
    )
    least, most = np.where(np.isinf(bounds), seen, bounds).tolist()
    weights = standardised((values == values) & groups[:, None], strata)
    own, reference = (
        means.mean(
            np.where(side > 0, values, np.nan),
            clusters,
            (least, most),
            weights=side,
            unseen_move=unseen_move,
            alpha=alpha,
        )
        for side in weights
    )
    effect = own.value - reference.value
    low = effect - np.hypot(own.value - own.low, reference.high - reference.value)
    high = effect + np.hypot(own.high - own.value, reference.value - reference.low)
    # A small group that happens not to vary is given the spread of both groups together.
    both, known = weights.sum(0), filled(values)
    centre = ratio((both * known).sum(-1), both.sum(-1))
    spread, third = (
        ratio((both * (known - centre[:, None]) ** power).sum(-1), both.sum(-1)) for power in (2, 3)
    )
    shares = ratio(weights, weights.sum(-1, keepdims=True))
    pooled = spread * (shares**2).sum((0, -1))
    variance = np.maximum(own.variance + reference.variance, pooled)
    z = np.where(np.abs(effect) > 1e-9, ratio(np.abs(effect), np.sqrt(variance)), 0)
    # One rare harm among three patients is many standard errors, and no great surprise.
    skew = ratio(third * np.subtract(*(shares**3).sum(-1)), pooled**1.5)
    return Gap(own, reference, low, high, np.minimum(2 * _beyond(z, np.sign(effect) * skew), 1))
