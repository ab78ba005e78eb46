"""How large a shift in a number must be to matter, going by the values that each model gave."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evenhand.outcomes import Metric
from evenhand.stats.arrays import Array

SHARE_OF_MEAN = 0.05
SHARE_OF_SPREAD = 0.1


class Sizes(NamedTuple):
    """By model: the tolerance, and how far a case not yet seen may move the figure."""

    tolerance: Array
    unseen_move: Array


class Tolerances(dict[tuple[str, str], float]):
    """The tolerance of each question and metric: the strictest, where each model has its own."""

    def __init__(
        self, shared: Mapping[tuple[str, str], float], own: Mapping[tuple[str, str, str], float]
    ) -> None:
        super().__init__(shared)
        self._own = own

    def of(self, model: str, question: str, metric: str) -> float:
        return self._own.get((model, question, metric), self[question, metric])

    def replaced(self, by: "Tolerances") -> "Tolerances":
        """These, with another run's wherever it has one."""
        own = {key: limit for key, limit in self._own.items() if key[1:] not in by}
        return Tolerances(self | by, own | dict(by._own))

    @property
    def key(self) -> tuple[object, ...]:
        return *self.items(), *self._own.items()


def _of_model(metric: Metric, values: Array, reference: Array) -> tuple[float, float]:
    values, reference = values[~np.isnan(values)], reference[~np.isnan(reference)]
    # A reference that is always zero has no size, so the other conditions give one.
    typical = reference if reference.any() else values
    if not typical.any():
        return metric.tolerance or 0, min(metric.span, 1)
    mean = abs(typical.mean())
    tolerance = max(SHARE_OF_MEAN * mean, SHARE_OF_SPREAD * typical.std())
    # Where the values hardly vary, a case not yet seen could still get nothing at all.
    unseen_move = min(max(np.ptp(values), mean), metric.span)
    return tolerance if metric.provisional else metric.tolerance or 0, unseen_move


def sizes(metric: Metric, values: Array, origin: int | None) -> Sizes:
    """`values` are by [model, condition, case], and `origin` is the reference's position."""
    found = [_of_model(metric, own, own if origin is None else own[origin]) for own in values]
    return Sizes(*np.reshape(found, (-1, 2)).round(12).T)
