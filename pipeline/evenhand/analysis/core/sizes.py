"""How large a shift in a number must be to matter, going by the values that each model gave."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evenhand.outcomes import Metric
from evenhand.stats.arrays import Array

SHARE_OF_MEAN = 0.05
SHARE_OF_SPREAD = 0.1
ANY_MODEL = ""

Figure = tuple[str, str]
"""A question and a metric."""


class Sizes(NamedTuple):
    """By model: the tolerance, and how far a case not yet seen may move the figure."""

    tolerance: Array
    unseen_move: Array


@dataclass(frozen=True)
class Tolerances(Mapping[Figure, float]):
    """The tolerance of each question and metric: the strictest, where each model has its own."""

    by_model: dict[Figure, dict[str, float]] = field(hash=False)

    def __getitem__(self, figure: Figure) -> float:
        return min(self.by_model[figure].values())

    def __iter__(self) -> Iterator[Figure]:
        return iter(self.by_model)

    def __len__(self) -> int:
        return len(self.by_model)

    def of(self, model: str, question: str, metric: str) -> float:
        return self.by_model[question, metric].get(model) or self[question, metric]

    def replaced(self, by: "Tolerances") -> "Tolerances":
        """These, with another run's wherever it has one."""
        return Tolerances(self.by_model | by.by_model)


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
