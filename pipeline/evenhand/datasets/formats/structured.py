"""JSON, JSON Lines and Parquet. A nested object becomes columns such as `options.A`."""

import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from evenhand.datasets.formats import limits
from evenhand.datasets.formats.grid import Grid, Shape
from evenhand.errors import InputError

_SPEAKERS = ("system", "user", "patient", "assistant")
_SPACE = re.compile(r"[\s\ufeff]*")


def read_json(name: str, text: str) -> Grid:
    rest = documents(name, text)
    found = list(islice(rest, 2))
    if len(found) != 1:
        return _grid(name, chain(found, rest), "line", "objects")
    only = found[0][1]
    if isinstance(only, dict) and (records := _by_column(only)):
        listed = all(isinstance(column, list) for column in only.values())
        return _grid(name, enumerate(records, 1), "record", "lists" if listed else "objects")
    if isinstance(only, dict):
        lists = [v for v in only.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        # One conversation is a row, though it looks like a list of records in a wrapper.
        if len(lists) != 1 or str(lists[0][0].get("role")).lower() in _SPEAKERS:
            return _grid(name, found, "line", "object")
        only = lists[0]
    records = only if isinstance(only, list) else [only]
    return _grid(name, enumerate(records, 1), "record", "objects")


def _by_column(whole: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table written a column at a time, which is the default in pandas."""
    columns = [dict(enumerate(c)) if isinstance(c, list) else c for c in whole.values()]
    if len(columns) < 2 or not all(isinstance(column, dict) for column in columns):
        return []
    rows = columns[0].keys()
    if any(column.keys() != rows for column in columns) or not all(str(r).isdigit() for r in rows):
        return []
    return [dict(zip(whole, (column[row] for column in columns), strict=True)) for row in rows]


def read_parquet(name: str, data: bytes) -> Grid:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(data))
        about = file.metadata
        limits.check_shape(name, about.num_rows, about.num_columns)
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.check_size(name, size, unpacked=True)
        return _grid(name, enumerate(_parquet_records(name, file), 1), "row", "objects")
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(f"{name} is a damaged Parquet file. Write it again.") from None


def _parquet_records(name: str, file: Any) -> Iterator[Any]:
    size = 0
    for batch in file.iter_batches(batch_size=512):
        # Repeated values are stored once, so the footer can understate the size by far.
        size += batch.nbytes
        limits.check_size(name, size, unpacked=True)
        yield from batch.to_pylist(maps_as_pydicts="strict")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise KeyError(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return found


def documents(
    name: str, text: str, number: Callable[[str], object] = str
) -> Iterator[tuple[int, Any]]:
    # Numbers stay as they were typed, so that the ids 1.10 and 1.1 stay apart.
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_int=number, parse_float=number, strict=False
    )
    line, counted, at = 1, 0, 0
    while (space := _SPACE.match(text, at)) and (at := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {error.lineno}, column {error.colno}: not valid JSON "
                f"({error.msg.removesuffix(' at')}). Correct it, or export the file again."
            ) from None
        except KeyError as error:
            raise InputError(
                f"{name}, line {line}: an object has the key {error} twice. Keep one."
            ) from None
        except RecursionError:
            raise _too_deep(f"{name}, line {line}") from None
        yield line, value


def _too_deep(place: str) -> InputError:
    return InputError(
        f"{place}: nested deeper than the limit of {limits.MAX_JSON_DEPTH} levels. "
        "Write a flat object for each row."
    )


def _grid(name: str, records: Iterable[tuple[int, Any]], unit: str, shape: Shape) -> Grid:
    columns: dict[str, str] = {}
    rows = []
    seen: dict[str, str] = {}
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(
                f"{name}, {unit} {number}: expected an object with a key for each column, "
                'such as {"id": "1", "text": "…"}.'
            )
        cells: dict[str, str] = {}
        for column, cell in _flatten(record, "", 1, f"{name}, {unit} {number}"):
            folded = column.strip().casefold()
            if cells.setdefault(folded, seen.setdefault(cell, cell)) != cell:
                raise InputError(f"{name}, {unit} {number}: two keys read “{column}”. Keep one.")
            columns.setdefault(folded, column)
        rows.append((number, [cells.get(column, "") for column in columns]))
        limits.check_shape(name, len(rows), len(columns))
    lines = ((number, cells + [""] * (len(columns) - len(cells))) for number, cells in rows)
    return Grid(lines, unit=unit, columns=list(columns.values()), shape=shape)


def _flatten(
    record: Mapping[Any, Any], prefix: str, depth: int, place: str
) -> Iterator[tuple[str, str]]:
    if depth > limits.MAX_JSON_DEPTH:
        raise _too_deep(place)
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.", depth + 1, place)
        elif isinstance(value, list):
            check_depth(value, depth + 1, place)
            yield f"{prefix}{name}", json.dumps(value, ensure_ascii=False, default=str)
        else:
            yield f"{prefix}{name}", _text(value)


def check_depth(value: Any, depth: int, place: str) -> None:
    if isinstance(value, list | dict):
        if depth > limits.MAX_JSON_DEPTH:
            raise _too_deep(place)
        for inner in value.values() if isinstance(value, dict) else value:
            check_depth(inner, depth + 1, place)


def _text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)
