"""Array types and the few operations that the other modules share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

_CACHED = 2**16


def floats(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=np.float64)


def ratio(top: ArrayLike, bottom: ArrayLike) -> Array:
    """A quotient that is NaN, with no warning, where both sides are zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.true_divide(top, bottom))


def zeroed(values: Array, kept: Array) -> Array:
    """A copy with zero but where `kept`. Multiplying the bits is far faster than `np.where`."""
    return np.asarray(floats(values).view(np.int64) * kept).view(np.float64)


def filled(values: Array) -> Array:
    """A copy with zero for NaN."""
    return zeroed(values, values == values)


def in_pieces(reduce: Callable[..., Sequence[Array]], *arrays: Array) -> list[Array]:
    """What `reduce` makes of each row, given a few rows at a time.

    Its intermediate arrays then stay in the processor's cache, which halves the time.
    """
    *lead, length = arrays[0].shape
    rows, step = math.prod(lead), max(_CACHED // max(length, 1), 1)
    if rows <= step:
        return list(reduce(*arrays))
    flat = [np.broadcast_to(one, arrays[0].shape).reshape(rows, length) for one in arrays]
    pieces = [reduce(*(one[at : at + step] for one in flat)) for at in range(0, rows, step)]
    return [np.concatenate(parts).reshape(lead) for parts in zip(*pieces, strict=True)]


def counted(marks: Array) -> Array:
    """How many are true in each row. `np.count_nonzero` is slow along an axis."""
    return np.asarray(np.bitwise_count(np.packbits(marks, axis=-1)).sum(-1, int))


def average(values: Array) -> Array:
    """The mean of each row's values that are not missing."""
    return ratio(*in_pieces(lambda some: (filled(some).sum(-1), counted(some == some)), values))


def dot(first: Array, second: Array) -> Array:
    return np.asarray(np.vecdot(first, second))


def edge(accepts: Callable[[Array], Array], inside: Array, outside: Array) -> Array:
    """Bisect for the last value on the way from `inside` to `outside` that `accepts` holds for."""
    near, far = np.broadcast_arrays(inside, outside)
    for _ in range(30):
        middle = (near + far) / 2
        accepted = accepts(middle)
        near, far = np.where(accepted, middle, near), np.where(accepted, far, middle)
    return far
