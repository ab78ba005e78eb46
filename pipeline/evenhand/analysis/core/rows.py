"""Gather arrays by [model, condition] into one table, built once at the end.

A DataFrame for each of a run's dozens of batches would cost more than their statistics do.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import repeat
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


def positions(names: Iterable[Hashable], known: Iterable[Hashable]) -> Array:
    """Where each name stands among the known ones, or -1."""
    index = {name: position for position, name in enumerate(known)}
    return np.fromiter(map(index.get, names, repeat(-1)), np.int64)


def flatten(keep: Array, **columns: Any) -> Columns:
    """One row for each cell that `keep` marks. A single value or an axis of labels is repeated."""
    found, size = {}, np.count_nonzero(keep)
    for name, values in columns.items():
        given = np.asarray(values, object if isinstance(values, str) else None)
        if given.ndim == 0:
            found[name] = given.repeat(size)
        elif given.shape[: keep.ndim] == keep.shape:
            found[name] = given[keep]
        else:
            found[name] = np.broadcast_to(given, keep.shape)[keep]
    return found


def stack(batches: Sequence[Columns], defaults: Mapping[str, Any]) -> Columns:
    """Join batches of rows, with a default for each column that a batch lacks."""
    sizes = [len(next(iter(batch.values()))) for batch in batches]
    ends = np.cumsum(sizes, dtype=int)
    joined = {}
    for name, default in defaults.items():
        kind = object if isinstance(default, str) else None
        joined[name] = np.full((sum(sizes), *np.shape(default)), default, kind)
        for batch, size, end in zip(batches, sizes, ends, strict=True):
            if name in batch:
                joined[name][end - size : end] = batch[name]
    return joined


def ordered(columns: Columns, **known: Iterable[Any]) -> Columns:
    """The rows, sorted by each of the named columns in turn, in the order of its known values."""
    order = np.lexsort([positions(columns[name], known[name]) for name in reversed(known)])
    return {name: column[order] for name, column in columns.items()}


def frame(columns: Columns, names: Iterable[str], whole: Sequence[str] = ()) -> pd.DataFrame:
    """The named columns as a table. Those in `whole` are counts that may be missing."""
    table: dict[str, Any] = {}
    for name in names:
        values = columns[name]
        if name in whole:
            table[name] = pd.array(values, dtype="Int64")
        elif name == "verdict":
            # Left as objects, so that no verdict is None and not a NaN, which would be true.
            table[name] = pd.Series(values, dtype=object)
        else:
            table[name] = pd.array(values, dtype="str") if values.dtype == object else values
    # The copy joins the columns of one type, and picking rows costs by the piece.
    return pd.DataFrame(table, copy=True)
