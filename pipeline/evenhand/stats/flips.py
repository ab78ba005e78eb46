"""One test of many paired differences at once, by flipping signs (Westfall and Young).

If the sides differ in nothing, each cluster's differences were as likely to have the other sign.
The largest statistic is set against its own values under random signs, so tests that say the same
thing are paid for once.
"""

from functools import cache, partial
from itertools import pairwise

import numpy as np

from evenhand.stats.arrays import Array
from evenhand.stats.means import ROUNDING, Clusters

# More clusters than this are dealt into so many blocks, whose signs are flipped in their place.
_MOST_BLOCKS = 512
_DRAWN = (0, 256, 512, 1024, 2048, 4096, 8192, 16384)
_ENOUGH = 64
# Single precision must not break a tie with the observed signs.
_TIE = 1e-4


def blocks(codes: Array) -> int:
    """How many signs a run needs, whose cases' clusters have these numbers."""
    return min(int(codes.max(initial=0)) + 1, _MOST_BLOCKS)


def _of_unit_length(totals: Array) -> Array:
    length = np.sqrt(np.vecdot(totals, totals))[..., None]
    return np.asarray(totals / np.where(length > 0, length, 1))


def scored(differences: Array, clusters: Clusters, block: Array, width: int) -> tuple[Array, Array]:
    """Each row's score, and by [..., block] what each sign adds to it.

    The score is the sum of the clusters' totals, over the root of their squares. `block` is each
    case's, among `width`: any two rows that are tested together must share their signs.
    """
    known = np.where(np.abs(differences) > ROUNDING, differences, 0)
    totals = np.apply_along_axis(partial(np.bincount, block, minlength=width), -1, known)
    return _of_unit_length(clusters.sums(known)).sum(-1), _of_unit_length(totals).astype(np.float32)


@cache
def _signs(start: int, end: int) -> Array:
    """By [block, draw], for these draws. Making them anew would take longer than the test."""
    drawn = np.random.default_rng(0).integers(0, 256, (_MOST_BLOCKS, _DRAWN[-1] // 8), np.uint8)
    return np.unpackbits(drawn[:, start // 8 : end // 8], 1).astype(np.float32) * 2 - 1


def statistics(score: Array, prior: Array, only_rise: Array) -> Array:
    """What is compared between rows. One with a tenth of the `prior` needs a tenth of the p."""
    return np.asarray(np.where(only_rise, np.maximum(score, 0), score) ** 2 + 2 * np.log(prior))


def largest(seen: Array, flipped: Array, family: Array, prior: Array, only_rise: Array) -> Array:
    """For each family, the chance of as large a statistic as its largest, if nothing differs.

    Draws stop once that is plainly no small chance (Besag and Clifford), and none is needed where
    Hoeffding's bound lies below what they could resolve.

    Args:
        seen: each row's `statistics`.
        flipped: what each sign adds to its score.
        family: the number of its family, counting from 0.
        prior: how much it counts, at most 1.
        only_rise: whether a fall in it is no evidence.
    """
    # A row in which nothing moved has the same statistic under all signs, so it is no test.
    moves, most = flipped.any(-1), np.full(family.max(initial=-1) + 1, -np.inf)
    np.maximum.at(most, family[moves], seen[moves])
    bound = 2 * np.bincount(family, prior * moves, len(most)) * np.exp(-np.maximum(most, 0) / 2)
    p = np.where(most > 0, np.minimum(bound, 1), 1.0)
    going, beaten = p > 1 / _DRAWN[-1], np.zeros(len(most))
    # The score at which a row's statistic would match its family's largest.
    bar = (np.sqrt(np.maximum(most[family] - 2 * np.log(prior), 0)) - _TIE).astype(np.float32)
    floor = np.where(only_rise & (bar > 0), -np.inf, -bar)
    order = np.argsort(family, kind="stable")
    for start, drawn in pairwise(_DRAWN):
        if not len(rows := order[(going[family] & moves)[order]]):
            break
        held, starts = np.unique(family[rows], return_index=True)
        each = flipped[rows] @ _signs(start, drawn)[: flipped.shape[-1]]
        beats = (each >= bar[rows, None]) | (each <= floor[rows, None])
        beaten[held] += [np.count_nonzero(own.any(0)) for own in np.split(beats, starts[1:])]
        p[held] = (beaten[held] + 1) / (drawn + 1)
        going &= beaten < _ENOUGH
    return p
