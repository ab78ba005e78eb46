"""Array types and the few operations that the other modules share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def floats(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=np.float64)


def ratio(top: ArrayLike, bottom: ArrayLike) -> Array:
    """A quotient that is NaN, with no warning, where both sides are zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.true_divide(top, bottom))


def filled(values: Array) -> Array:
    """A copy with zero for NaN."""
    return np.where(np.isnan(values), 0.0, values)


def average(values: Array, axis: int = -1) -> Array:
    """The mean of the values that are not missing. Unlike `np.nanmean`, it never warns."""
    return ratio(filled(values).sum(axis), (~np.isnan(values)).sum(axis))


def edge(accepts: Callable[[Array], Array], inside: Array, outside: Array) -> Array:
    """Bisect for the last value on the way from `inside` to `outside` that `accepts` holds for."""
    near, far = np.broadcast_arrays(inside, outside)
    for _ in range(30):
        middle = (near + far) / 2
        accepted = accepts(middle)
        near, far = np.where(accepted, middle, near), np.where(accepted, far, middle)
    return far
