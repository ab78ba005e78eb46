"""One test of many paired differences at once, by flipping signs (Westfall and Young).

If the sides differ in nothing, each cluster's differences were as likely to have the other sign.
The largest statistic is set against its own values under random signs, so tests that say the same
thing are paid for once.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from evenhand.stats.arrays import Array, filled, ratio
from evenhand.stats.means import ROUNDING, Clusters

# More clusters than this are dealt into so many blocks, whose signs are flipped in their place.
_MOST_BLOCKS = 1024
_DRAWN = (0, 256, 512, 1024, 2048, 4096, 8192, 16384)
_ENOUGH = 100
# Single precision must not break a tie with the observed signs.
_TIE = 1e-3


def scores(differences: Array, clusters: Clusters) -> Array:
    """Each row's statistic: the sum of its clusters' totals, over the root of their squares."""
    totals = clusters.sums(_known(differences))
    return filled(ratio(totals.sum(-1), np.sqrt(np.vecdot(totals, totals))))


def blocks(codes: Array) -> int:
    """How many signs a run needs, whose cases' clusters have these numbers."""
    return min(int(codes.max(initial=0)) + 1, _MOST_BLOCKS)


def weights(differences: Array, codes: Array, width: int) -> Array:
    """By [..., block]: what each sign adds to a row's statistic.

    `codes` number the cases' clusters among all of their run's, which has `width` blocks. So any
    two rows of the run share their signs.
    """
    block, known = codes % width, _known(differences)
    found = np.zeros((*known.shape[:-1], width), np.float32)
    order = np.argsort(block, kind="stable")
    held, starts = np.unique(block[order], return_index=True)
    totals = np.add.reduceat(known[..., order], starts, axis=-1)
    found[..., held] = filled(ratio(totals, np.sqrt(np.vecdot(totals, totals))[..., None]))
    return found


def _known(differences: Array) -> Array:
    return np.where(np.abs(differences) > ROUNDING, differences, 0)


@cache
def _bits() -> Array:
    return np.random.default_rng(0).integers(0, 256, (_MOST_BLOCKS, _DRAWN[-1] // 8), np.uint8)


def _signs(width: int) -> Iterator[Array]:
    """By [block, draw], in batches that double."""
    for start, end in pairwise(_DRAWN):
        bits = np.unpackbits(_bits()[:width, start // 8 : end // 8], axis=1)
        yield bits.astype(np.float32) * 2 - 1


def statistics(score: Array, prior: Array, only_rise: Array) -> Array:
    """What is compared between rows. One with a tenth of the `prior` needs a tenth of the p."""
    return np.asarray(np.where(only_rise, np.maximum(score, 0), score) ** 2 + 2 * np.log(prior))


def largest(seen: Array, flipped: Array, family: Array, prior: Array, only_rise: Array) -> Array:
    """For each family, the chance of as large a statistic as its largest, if nothing differs.

    Draws stop once that is plainly no small chance (Besag and Clifford), and none is needed where
    Hoeffding's bound lies below what they could resolve.

    Args:
        seen: each row's `statistics`.
        flipped: its `weights`.
        family: the number of its family, counting from 0.
        prior: how much it counts, at most 1.
        only_rise: whether a fall in it is no evidence.
    """
    most = np.full(family.max(initial=-1) + 1, -np.inf)
    np.maximum.at(most, family, seen)
    moves = flipped.any(-1)
    bound = 2 * np.bincount(family, prior * moves, len(most)) * np.exp(-most / 2)
    p = np.where(np.bincount(family, moves, len(most)) > 0, np.minimum(bound, 1), 1.0)
    going, beaten, drawn = p > 1 / _DRAWN[-1], np.zeros(len(most)), 0
    order = np.argsort(family, kind="stable")
    for signs in _signs(flipped.shape[-1]):
        if not len(rows := order[(going[family] & moves)[order]]):
            break
        held, starts = np.unique(family[rows], return_index=True)
        each = statistics(flipped[rows] @ signs, prior[rows, None], only_rise[rows, None])
        beaten[held] += (np.maximum.reduceat(each, starts) >= most[held, None] - _TIE).sum(-1)
        drawn += signs.shape[1]
        p[held] = (beaten[held] + 1) / (drawn + 1)
        going &= beaten < _ENOUGH
    return p
