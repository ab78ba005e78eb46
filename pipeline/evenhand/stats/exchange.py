"""Exact tests of whether a group's samples could be exchanged with the rest of their stratum.

With one stratum this is Fisher's test. With several it is the exact form of Cochran, Mantel and
Haenszel's: the group's hits are added over the strata, and each stratum keeps its totals.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from evenhand.stats.arrays import Array


@dataclass(frozen=True)
class Tables:
    """A group has `hits` in `size` samples, of its stratum's `all_hits` in `all_size`.

    The counts are by [test, stratum].
    """

    hits: Array
    size: Array
    all_hits: Array
    all_size: Array

    def __getitem__(self, tests: Array) -> "Tables":
        return Tables(*(counts[tests] for counts in vars(self).values()))

    def _ends(self) -> tuple[Array, Array]:
        """The fewest and the most hits that an exchange could give the group."""
        fewest = np.maximum(self.size + self.all_hits - self.all_size, 0)
        return fewest, np.minimum(self.size, self.all_hits)

    def _chance(self, hits: Array) -> Array:
        """Hypergeometric. `hits` are by [..., test, stratum], and within the ends."""
        factorials = scipy.special.gammaln(np.arange(self.all_size.max(initial=0) + 1) + 1)

        def ways(n: Array, k: Array) -> Array:
            return np.asarray(factorials[n] - factorials[k] - factorials[n - k])

        misses = ways(self.all_size - self.all_hits, self.size - hits)
        logs: Array = ways(self.all_hits, hits) + misses - ways(self.all_size, self.size)
        return np.exp(logs)

    def least_p(self) -> Array:
        """The smallest p that any exchange could give."""
        return np.asarray(2 * self._chance(np.array(self._ends())).prod(-1).min(0))

    def p(self) -> Array:
        """Twice the smaller tail."""
        fewest, most = self._ends()
        hits = fewest + np.arange((most - fewest).max(initial=0) + 1)[:, None, None]
        each = self._chance(np.minimum(hits, most)) * (hits <= most)
        # The distribution of a sum is a convolution, which is a product of Fourier transforms.
        length = (most - fewest).sum(-1).max(initial=0) + 1
        summed = np.fft.irfft(np.fft.rfft(each, length, axis=0).prod(-1), length, axis=0)
        beyond = np.arange(length)[:, None] - (self.hits - fewest).sum(-1)
        tails = (summed * (beyond <= 0)).sum(0), (summed * (beyond >= 0)).sum(0)
        return np.asarray(np.clip(2 * np.minimum(*tails), 0, 1))


def threshold(least_p: Array, alpha: float) -> float:
    """The p that a test must reach for the family to err with chance `alpha` (Tarone).

    It is Bonferroni's, but tests that could not reach it are not counted. Most cases get one
    answer every time, and so cost the others nothing.
    """
    ordered = np.append(np.sort(least_p), np.inf)
    counts = np.arange(1, len(ordered) + 1)
    enough = np.searchsorted(ordered, alpha / counts, side="right") <= counts
    return float(alpha / counts[enough.argmax()])


def above_middle(amounts: Array, times: Array) -> Array:
    """How many of each group's samples lie above the cut that best halves its stratum.

    Both arrays are by [different answer, ..., group]. The cut looks at no sample's group, so a
    test of these counts is still exact.
    """
    pooled, weights = (
        np.moveaxis(one, 0, -1).reshape(*one.shape[1:-1], -1) for one in (amounts, times)
    )
    order = pooled.argsort(-1)
    pooled, upto = np.take_along_axis(pooled, order, -1), np.take_along_axis(weights, order, -1)
    upto = upto.cumsum(-1)
    # Equal answers stay on one side.
    uneven = np.where(np.diff(pooled, append=np.inf) > 0, abs(2 * upto - upto[..., -1:]), np.inf)
    cut = np.take_along_axis(pooled, uneven.argmin(-1, keepdims=True), -1)
    return np.asarray((times * (amounts > cut)).sum(0))
