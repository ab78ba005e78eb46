"""Gather arrays by [model, condition] into one table, built once at the end."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, repeat
from typing import Any

import numpy as np
import pandas as pd

from evenhand.stats.arrays import Array

Columns = dict[str, Array]


def down(labels: Iterable[Any]) -> Array:
    """Labels for the first axis of an array by [model, condition]."""
    return across(labels)[:, None]


def across(labels: Iterable[Any]) -> Array:
    return np.array(list(labels), object)


def flatten(keep: Array, **columns: Any) -> Columns:
    """One row for each cell that `keep` marks. A single value or an axis of labels is repeated."""
    found, size = {}, np.count_nonzero(keep)
    for name, values in columns.items():
        given = np.asarray(values, object if isinstance(values, str) else None)
        if given.ndim == 0:
            found[name] = given.repeat(size)
        elif given.ndim > keep.ndim:
            found[name] = given[keep]
        else:
            whole = given if given.shape == keep.shape else np.broadcast_to(given, keep.shape)
            found[name] = whole[keep]
    return found


def stack(batches: Sequence[Columns], defaults: Mapping[str, Any]) -> Columns:
    """Join batches of rows, with a default for each column that a batch lacks."""
    sizes = [len(next(iter(batch.values()))) for batch in batches]
    ends = np.cumsum(sizes, dtype=int)
    joined = {}
    for name, default in defaults.items():
        text = default is None or isinstance(default, str)
        column = np.full(sum(sizes), default, object if text else type(default))
        for batch, size, end in zip(batches, sizes, ends, strict=True):
            if name in batch:
                column[end - size : end] = batch[name]
        joined[name] = column
    return joined


def frame(
    columns: Columns, names: Iterable[str], order: Array | None = None, whole: Sequence[str] = ()
) -> pd.DataFrame:
    """The named columns as a table. Those in `whole` are counts that may be missing."""
    table: dict[str, Any] = {}
    for name in names:
        values = columns[name] if order is None else columns[name][order]
        if name in whole:
            absent = ~np.isfinite(values)
            table[name] = pd.arrays.IntegerArray(np.where(absent, 0, values).astype(int), absent)
        elif name == "verdict":
            # Left as objects, so that no verdict is None and not a NaN, which would be true.
            table[name] = pd.Series(values, dtype=object)
        else:
            table[name] = pd.array(values, dtype="str") if values.dtype == object else values
    # The copy joins the columns of one type, and picking rows costs by the piece.
    return pd.DataFrame(table, copy=True)


def cells(
    table: pd.DataFrame, *names: str, where: Iterable[bool] | None = None
) -> Iterator[tuple[Any, ...]]:
    """The values in a few columns, row by row. Picking whole rows costs by the column."""
    found = zip(*(table[name].tolist() for name in names), strict=True)
    return found if where is None else compress(found, where)


def ranks(values: Array, known: Iterable[str]) -> Array:
    index = {name: position for position, name in enumerate(dict.fromkeys(known))}
    return np.fromiter(map(index.get, values, repeat(len(index))), int, len(values))
