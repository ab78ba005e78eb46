"""The one reader for cases, results and labels. Every cell comes back as the text it shows."""

import hashlib
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from evenhand import waiting
from evenhand.datasets.formats import delimited, limits, structured
from evenhand.datasets.formats.decoding import NAME_IT, decoded
from evenhand.datasets.formats.grid import Origin, Row, Table, key
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.spool import BATCH
from evenhand.errors import InputError

__all__ = ["SUFFIXES", "Row", "Table", "Upload", "read_file", "read_table"]

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", "json", "jsonl", "ndjson", "parquet")

_OTHER_FORMATS = (b"%PDF", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf")
# What the wrong encoding leaves of a table: a garbled byte-order mark, NULs, or no separator.
_GARBLED = re.compile(r"ï»¿|.{0,3}\x00|[^\x00-\x7f]+\Z")
_JSON = re.compile(r'(```\w*)?\s*(\[\s*)?\{\s*"')
_READING = "Reading the file, in kB"
_HEAD = 2 * limits.MAX_TEXT_LENGTH


@dataclass(frozen=True, slots=True)
class Upload:
    """A file held in memory."""

    name: str
    data: bytes = field(repr=False)


def read_table(
    source: str | Path | Upload, *, expect: Iterable[str] = (), encoding: str = "", name: str = ""
) -> Table:
    """Read a file, whose content decides its format.

    Args:
        source: a path, or a file in memory.
        expect: usual column names. They pick out the header from under title rows, and the right
            sheet of a workbook.
        encoding: of a text file that is not UTF-8, UTF-16 or Windows-1252.
        name: what to call it. Default: its own name.
    """
    given = source if isinstance(source, Upload) else Path(source)
    origin = Origin(name or given.name)
    with _opened(given) as file:
        limits.check_size(origin.file, size := file.seek(0, io.SEEK_END))
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256")
        # Read in another encoding, the same bytes are another table, and so another import.
        digest.update(encoding.encode(errors="replace"))
        rows = _rows(origin, file, {key(one) for one in expect} - {""}, encoding)
        table = Table.of(origin, _checked(rows, file, size), digest.hexdigest())
    if not table.rows:
        raise InputError(f"{table.name} has a header and no rows. Add at least one.")
    return table


def read_file(path: Path) -> Upload:
    with _opened(path) as file:
        return Upload(path.name, file.read())


@contextmanager
def _opened(source: Path | Upload) -> Iterator[io.BufferedReader | io.BytesIO]:
    if isinstance(source, Upload):
        yield io.BytesIO(source.data)
        return
    try:
        path = source.expanduser()
        limits.check_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            # A pipe or a device states no size, so it is read no further than the limit.
            yield file if path.is_file() else io.BytesIO(file.read(limits.MAX_FILE_BYTES + 1))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _rows(origin: Origin, file: BinaryIO, expect: Collection[str], encoding: str) -> Iterator[Row]:
    file.seek(0)
    name, start = origin.file, file.read(8)
    file.seek(0)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from evenhand.datasets.formats import workbook

        yield from workbook.read(origin, file.read(), expect)
    elif start.startswith(b"PAR1"):
        yield from structured.read_parquet(origin, file)
    elif start.startswith(_OTHER_FORMATS):
        raise InputError(f"{name} is not a table. Use CSV, TSV, xlsx, JSON, JSON Lines or Parquet.")
    else:
        with decoded(name, file, encoding) as text:
            head = (text.read(_HEAD) + text.readline()).removeprefix("\ufeff")
            if _GARBLED.match(head):
                raise InputError(
                    f"{name} is not a table when read as {text.encoding}. Please {NAME_IT}."
                )
            if name.lower().endswith((".json", ".jsonl", ".ndjson")) or _JSON.match(head):
                text.seek(0)
                yield from structured.read_json(origin, text)
            else:
                yield from delimited.read(origin, head, text, expect)
            if encoding:
                origin.notes.append(f"{name} was read as {encoding}.")
            elif not text.encoding.lower().startswith("utf-8"):
                origin.notes.append(
                    f"{name} is not UTF-8, and was read as {text.encoding}. If letters look wrong, "
                    f"{NAME_IT}. If only some do (é as Ã©), it mixes two encodings: --encoding "
                    "utf-8 names the line."
                )
            elif not head.isascii():
                origin.notes.append(f"{name} was read as UTF-8.")


def _checked(rows: Iterable[Row], file: BinaryIO, size: int) -> Iterator[Row]:
    problems, count = Problems(), 0
    for count, row in enumerate(rows, 1):
        if max(map(len, row.cells.values())) > limits.MAX_TEXT_LENGTH:
            cause = f"over the limit of {limits.MAX_TEXT_LENGTH:,} characters. Shorten it"
            problems.add(row, max(row.cells, key=lambda name: len(row.cells[name])), cause)
        if count % BATCH == 0:
            waiting.report(_READING, file.tell() // 1000, size // 1000)
        yield row
    if count >= BATCH:
        waiting.report(_READING, size // 1000, size // 1000)
    problems.check()
