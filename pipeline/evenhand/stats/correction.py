"""Rates and gaps corrected for the errors of the judge that measured them.

People's labels are a random sample of each group's notes. A labelled note counts as its label.
Any other counts as the share of yes among its own group's labelled notes with the same verdict,
so nothing is assumed about how the judge errs elsewhere. Those values get the usual interval
and test, which are then widened by the doubt about the shares.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from evenhand.stats.arrays import Array, edge, filled, ratio
from evenhand.stats.intervals import critical

_Z = critical()
_LEAST_Z, _MOST_Z = 1e-6, 38.0


@dataclass(frozen=True)
class Doubt:
    """What the labels leave open. Arrays are by [verdict, ..., group].

    `share` of yes is as sure as so many independent `labels` make it, and moves the figure by
    `weight` times its own error.
    """

    share: Array
    labels: Array
    weight: Array

    def slack(self, z: Array | float = _Z) -> tuple[Array, Array]:
        """How far below and above its estimate the figure may lie, from Wilson's intervals."""
        square, n = np.square(z)[..., None], self.labels
        shift = square * (0.5 - self.share) / (n + square)
        half = np.sqrt(square * (n * self.share * (1 - self.share) + square / 4)) / (n + square)
        lean, reach = self.weight * shift, np.abs(self.weight) * half
        return _quadrature(reach - lean), _quadrature(reach + lean)

    def widen(self, value: Array, low: Array, high: Array) -> tuple[Array, Array]:
        below, above = self.slack()
        return value - np.hypot(value - low, below), value + np.hypot(high - value, above)

    def weaken(self, effect: Array, p: Array) -> Array:
        """The p-value of a gap: the level at which its widened interval would reach zero."""
        score = np.clip(-scipy.special.ndtri(p / 2), _LEAST_Z, _MOST_Z)

        def excludes_zero(z: Array) -> Array:
            toward_zero = np.where(effect > 0, *self.slack(z))
            return np.asarray(np.hypot(effect * z / score, toward_zero) < np.abs(effect))

        z = edge(excludes_zero, np.full_like(score, _LEAST_Z), score)
        return np.where(self.slack()[0] + self.slack()[1] > 0, 2 * scipy.special.ndtr(-z), p)


def _quadrature(parts: Array) -> Array:
    return np.asarray(np.sqrt(np.square(parts).sum((0, -1))))


def impute(notes: Array, labelled: Array, present: Array, clusters: Array) -> tuple[Array, Doubt]:
    """Each case's corrected value by [..., group, case], and the doubt about each group's mean.

    Args:
        notes: how many the judge ruled on, by [verdict (no, yes), ..., group, case].
        labelled: how many of those people labelled.
        present: how many of those they said yes to.
        clusters: how many each group's notes come from.
    """
    size, labels, total = notes.sum(-1), labelled.sum(-1), notes.sum(0)
    verdict = np.arange(2).reshape(2, *[1] * (size.ndim - 1))
    share = np.where(labels > 0, ratio(present.sum(-1), labels), verdict)
    values = ratio((present + (notes - labelled) * share[..., None]).sum(0), total)
    part = filled(ratio(filled(ratio(notes, total)).sum(-1), np.count_nonzero(total, axis=-1)))
    # The notes of a cluster may all be misjudged together, which imputed values cannot show.
    together = 1 / np.maximum(clusters, 1) - 1 / np.maximum(size.sum(0), 1)
    worth = labels / (1 + labels * together / np.where(part > 0, part, 1))
    # The spread of the values already holds the square of the labelled fraction of this variance.
    unseen = np.sqrt(1 - filled(ratio(labels, size)) ** 2)
    return values, Doubt(share, worth, part * unseen)
