"""JSON, JSON Lines and Parquet. A nested object becomes columns such as `options.A`."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import Any, BinaryIO, TextIO

from evenhand.datasets.formats import limits
from evenhand.datasets.formats.grid import Origin, Row, Shape, clean, column_name
from evenhand.errors import InputError

_SPEAKERS = ("system", "user", "patient", "assistant")
# Text that was copied from a chat has its code fence.
_SPACE = re.compile(r"(?:[\s\ufeff\x1a]|```\w*)*+")
_BLOCK = 1 << 20


def read_json(origin: Origin, text: TextIO) -> Iterator[Row]:
    rest = documents(origin.file, text)
    found = list(islice(rest, 2))
    if len(found) != 1:
        return _rows(origin, chain(found, rest), "line", "objects")
    only = found[0][1]
    if isinstance(only, dict) and (records := _by_column(only)):
        listed = all(isinstance(column, list) for column in only.values())
        return _rows(origin, enumerate(records, 1), "record", "lists" if listed else "objects")
    if isinstance(only, dict):
        lists = [v for v in only.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        # One conversation is a row, though it looks like a list of records in a wrapper.
        if len(lists) != 1 or str(lists[0][0].get("role")).lower() in _SPEAKERS:
            return _rows(origin, found, "line", "object")
        only = lists[0]
    records = only if isinstance(only, list) else [only]
    return _rows(origin, enumerate(records, 1), "record", "objects")


def _by_column(whole: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table written a column at a time, which is the default in pandas."""
    columns = [dict(enumerate(c)) if isinstance(c, list) else c for c in whole.values()]
    if len(columns) < 2 or not all(isinstance(column, dict) for column in columns):
        return []
    rows = columns[0].keys()
    if any(column.keys() != rows for column in columns) or not all(str(r).isdigit() for r in rows):
        return []
    return [dict(zip(whole, (column[row] for column in columns), strict=True)) for row in rows]


def read_parquet(origin: Origin, file: BinaryIO) -> Iterator[Row]:
    try:
        yield from _rows(
            origin, enumerate(_parquet_records(origin.file, file), 1), "row", "objects"
        )
    except UnicodeDecodeError:
        raise InputError(
            f"{origin.file} has a column of bytes that are not UTF-8 text. Leave it out, or write "
            "it as text."
        ) from None


def _parquet_records(name: str, source: BinaryIO) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(source, buffer_size=_BLOCK, pre_buffer=False)
        about = file.metadata
        limits.check_shape(name, about.num_rows, about.num_columns)
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.check_size(name, size, unpacked=True)
        size = 0
        # Asking for maps as objects makes every column three times as slow to take.
        maps = "strict" if any(map(pa.types.is_nested, file.schema_arrow.types)) else None
        for batch in file.iter_batches(batch_size=512, use_threads=False):
            # Repeated values are stored once, so the footer can understate the size by far.
            size += batch.nbytes
            limits.check_size(name, size, unpacked=True)
            yield from batch.to_pylist(maps_as_pydicts=maps)
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(f"{name} is a damaged Parquet file. Write it again.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise KeyError(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return found


def documents(
    name: str, text: TextIO, number: Callable[[str], object] = str
) -> Iterator[tuple[int, Any]]:
    # Numbers stay as they were typed, so that the ids 1.10 and 1.1 stay apart.
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_int=number, parse_float=number, strict=False
    )
    line = 1
    while block := text.read(_BLOCK) + text.readline():
        counted = at = 0
        while (space := _SPACE.match(block, at)) and (at := space.end()) < len(block):
            line, counted = line + block.count("\n", counted, at), at
            try:
                value, at = decoder.raw_decode(block, at)
            except json.JSONDecodeError as error:
                # A document of many lines may go on beyond the block.
                if rest := text.read():
                    block += rest
                    continue
                line += block.count("\n", at, error.pos)
                raise InputError(
                    f"{name}, line {line}, column {error.colno}: not valid JSON "
                    f"({error.msg.removesuffix(' at')}). Correct it, or export the file again."
                ) from None
            except KeyError as error:
                raise InputError(
                    f"{name}, line {line}: an object has the key {error} twice. Keep one."
                ) from None
            except RecursionError:
                raise _too_deep(f"{name}, line {line}") from None
            yield line, value
        line += block.count("\n", counted)


def _too_deep(place: str) -> InputError:
    return InputError(
        f"{place}: nested deeper than the limit of {limits.MAX_JSON_DEPTH} levels. "
        "Write a flat object for each row."
    )


def _rows(
    origin: Origin, records: Iterable[tuple[int, Any]], unit: str, shape: Shape
) -> Iterator[Row]:
    origin.unit, origin.shape = unit, shape
    columns: dict[str, str] = {}
    tidied = lru_cache(1024)(clean)

    @lru_cache(limits.MAX_COLUMNS)
    def column_of(key: str) -> str:
        return columns.setdefault(key.strip().casefold(), column_name(clean(key), len(columns) + 1))

    for count, (number, record) in enumerate(records, 1):
        place = f"{origin.file}, {unit} {number}"
        if not isinstance(record, dict):
            raise InputError(
                f"{place}: expected an object with a key for each column, "
                'such as {"id": "1", "text": "…"}.'
            )
        keys, values = _flat(record, place)
        texts = [tidied(value if isinstance(value, str) else _text(value)) for value in values]
        cells = dict(zip(map(column_of, keys), texts, strict=True))
        for key, text in zip(keys, texts, strict=True) if len(cells) < len(keys) else ():
            if cells[column_of(key)] != text:
                raise InputError(f"{place}: two keys read “{key}”. Keep one.")
        limits.check_shape(origin.file, count, len(columns))
        if any(cells.values()):
            yield Row(number, cells, origin)
    if not columns:
        raise InputError(f"{origin.file} is empty. It needs at least one record.")


def _flat(record: dict[str, Any], place: str) -> tuple[list[str], list[Any]]:
    """The keys and their values. Most records hold nothing nested, and are spared the walk."""
    if {dict, list}.isdisjoint(map(type, record.values())):
        return list(record), list(record.values())
    check_depth(record, place)
    pairs = list(_flatten(record))
    return [key for key, _ in pairs], [value for _, value in pairs]


def _flatten(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def check_depth(value: list[Any] | dict[Any, Any], place: str, depth: int = 1) -> None:
    if depth > limits.MAX_JSON_DEPTH:
        raise _too_deep(place)
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, (list, dict)):
            check_depth(inner, place, depth + 1)


def _text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.decode() if isinstance(value, bytes) else str(value)
