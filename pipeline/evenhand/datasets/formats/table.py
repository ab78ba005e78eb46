"""The one reader for cases, results and labels. Every cell comes back as the text it shows."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

from evenhand.datasets.formats import delimited, limits, structured
from evenhand.datasets.formats.decoding import NAME_IT, blocks, encoding_of
from evenhand.datasets.formats.grid import HEADER_SEARCH, Grid, Line, Row, Table, find_header, key
from evenhand.datasets.formats.problems import Problems
from evenhand.errors import InputError

__all__ = ["SUFFIXES", "Row", "Table", "Upload", "read_file", "read_table"]

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", "json", "jsonl", "ndjson", "parquet")

_OTHER_FORMATS = (b"%PDF", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf")
# What the wrong encoding leaves of a table: a garbled byte-order mark, NULs, or no separator.
_GARBLED = re.compile(r"ï»¿|.{0,3}\x00|[^\x00-\x7f]+\Z")
_RULE = re.compile(r"[-=_:+| ]*")


@dataclass(frozen=True, slots=True)
class Upload:
    """A file held in memory."""

    name: str
    data: bytes = field(repr=False)


def read_table(
    source: str | Path | Upload, *, expect: Iterable[str] = (), encoding: str = ""
) -> Table:
    """Read a file, whose content decides its format.

    Args:
        source: a path, or a file in memory.
        expect: usual column names. They pick out the header from under title rows, and the right
            sheet of a workbook.
        encoding: of a text file that is not UTF-8, UTF-16 or Windows-1252.
    """
    file = source if isinstance(source, Upload) else read_file(Path(source))
    limits.check_size(file.name, len(file.data))
    names = {key(name) for name in expect} - {""}
    grid = _grid(file, names, encoding)
    lines = iter(grid.lines)
    header = grid.columns
    if header is None:
        head = list(islice(lines, HEADER_SEARCH))
        index, _ = find_header(head, names)
        header = head[index][1] if head else []
        lines = chain(head[index + 1 :], lines)
        if index:
            grid.notes.append(
                f"The header of {file.name} is on {grid.unit} {head[index][0]}; "
                "what stands above it was not read."
            )
    if not header:
        raise InputError(f"{file.name} is empty. It needs a header and at least one row.")
    limits.check_shape(file.name, 1, len(header))
    # Read in another encoding, the same bytes are another table, and so another import.
    digest = hashlib.sha256(file.data)
    digest.update(encoding.encode(errors="replace"))
    table = Table(file.name, (), [], grid.unit, tuple(grid.notes), digest.hexdigest(), grid.shape)
    return _fill(table, [_clean(cell) for cell in header], lines)


def read_file(path: Path) -> Upload:
    try:
        path = path.expanduser()
        limits.check_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            # A pipe or a device states no size, so it is read no further than the limit.
            endless = not path.is_file()
            return Upload(path.name, file.read(limits.MAX_FILE_BYTES + 1 if endless else -1))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _grid(file: Upload, expect: Collection[str], encoding: str) -> Grid:
    if file.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from evenhand.datasets.formats import workbook

        return workbook.read(file.name, file.data, expect)
    if file.data.startswith(b"PAR1"):
        return structured.read_parquet(file.name, file.data)
    if file.data.startswith(_OTHER_FORMATS):
        raise InputError(
            f"{file.name} is not a table. Use CSV, TSV, xlsx, JSON, JSON Lines or Parquet."
        )
    used = encoding or encoding_of(file.name, file.data)
    text: Callable[[], Iterable[str]] = partial(blocks, file.name, file.data, used)
    head = next(iter(text()))
    if _GARBLED.match(head):
        raise InputError(f"{file.name} is not a table when read as {used}. Please {NAME_IT}.")
    if head.startswith("```"):
        # Copied from a chat with its code fence. The lines keep their numbers.
        head = re.sub(r"\A```\w*", "", "".join(text())).rstrip().removesuffix("```")
        text = [head].copy
    named_json = file.name.lower().endswith((".json", ".jsonl", ".ndjson"))
    if named_json or re.match(r'\s*(\[\s*)?\{\s*"', head):
        grid = structured.read_json(file.name, "".join(text()))
    else:
        grid = delimited.read(file.name, text, expect, size=len(file.data))
    if encoding:
        grid.notes.append(f"{file.name} was read as {used}.")
    elif used.lower().startswith("utf-8"):
        if not all(block.isascii() for block in text()):
            grid.notes.append(f"{file.name} was read as UTF-8.")
    elif used != "ascii":
        grid.notes.append(
            f"{file.name} is not UTF-8, and was read as {used}. If letters look wrong, {NAME_IT}. "
            "If only some do (é as Ã©), it mixes two encodings: --encoding utf-8 names the line."
        )
    return grid


def _clean(cell: str) -> str:
    text = cell.strip() if cell.isascii() else cell.strip().strip("\ufeff\u200b").strip()
    # In HL7 a carriage return ends every segment, the last one too.
    return f"{text}\r" if "\r" in text and cell.endswith("\r") else text


def _fill(table: Table, header: list[str], lines: Iterator[Line]) -> Table:
    names = [" ".join(name.split()) or f"column {i}" for i, name in enumerate(header, 1)]
    folded = [name.casefold() for name in names]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise InputError(
                f"{table.name} has two columns named “{name}”. Rename or delete one. "
                f"Columns found: {', '.join(names)}."
            )
    needed = max((i for i, name in enumerate(header, 1) if name), default=0)
    problems = Problems(table)
    # Results repeat a case's text on each of its rows, and one copy serves them all.
    clean = cache(_clean)
    for line, raw in lines:
        cells = list(map(clean, raw))
        if not any(cells) or cells == header or _is_rule(cells):
            continue
        row = Row(line, dict(zip(names, chain(cells, [""] * len(names)), strict=False)))
        if len(cells) < needed:
            cause = f"the row ends after {len(cells)} of {needed} cells. Complete or delete it"
            problems.add(row, names[len(cells)], cause)
        elif any(cells[len(names) :]):
            cause = (
                f"the row has {len(cells)} cells and the header {len(names)}. "
                "Put quotes around text that holds the separator"
            )
            problems.add(row, names[-1], cause)
        elif max(map(len, cells)) > limits.MAX_TEXT_LENGTH:
            cause = f"over the limit of {limits.MAX_TEXT_LENGTH:,} characters. Shorten it"
            problems.add(row, max(names, key=lambda name: len(row.cells[name])), cause)
        table.rows.append(row)
    problems.check()
    if not table.rows:
        raise InputError(f"{table.name} has a header and no rows. Add at least one.")
    columns = tuple(
        name for name, given in zip(names, header, strict=True) if given or any(table.values(name))
    )
    return replace(table, columns=columns)


def _is_rule(cells: list[str]) -> bool:
    return all(_RULE.fullmatch(cell) for cell in cells) and max(map(len, cells)) >= 3
