"""The one reader for cases, results and labels. Every cell comes back as the text it shows."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from evenhand.datasets.formats import delimited, limits, structured
from evenhand.datasets.formats.decoding import decode
from evenhand.datasets.formats.grid import HEADER_SEARCH, Grid, Line, find_header, key
from evenhand.datasets.formats.problems import Problems
from evenhand.errors import InputError

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", "json", "jsonl", "ndjson", "parquet")

_RULE = re.compile(r"[-=_:+| ]*")


@dataclass(frozen=True, slots=True)
class Upload:
    """A file held in memory."""

    name: str
    data: bytes = field(repr=False)


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


@dataclass(frozen=True, slots=True)
class Table:
    """`unit` is what `Row.line` counts. `notes` say what was guessed or passed over."""

    name: str
    columns: tuple[str, ...]
    rows: list[Row]
    unit: str = "line"
    notes: tuple[str, ...] = ()
    digest: str = ""

    def values(self, column: str) -> list[str]:
        return [row.cells[column] for row in self.rows]


def read_table(source: str | Path | Upload, *, expect: Iterable[str] = ()) -> Table:
    """Read a file, whose content decides its format.

    `expect` holds usual column names. They pick out the header from under title rows, and the
    right sheet of a workbook.
    """
    file = source if isinstance(source, Upload) else read_file(Path(source))
    limits.check_size(file.name, len(file.data))
    names = {key(name) for name in expect} - {""}
    grid = _grid(file, names)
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
    table = Table(
        file.name, (), [], grid.unit, tuple(grid.notes), hashlib.sha256(file.data).hexdigest()
    )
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


def _grid(file: Upload, expect: Collection[str]) -> Grid:
    if file.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from evenhand.datasets.formats import workbook

        return workbook.read(file.name, file.data, expect)
    if file.data.startswith(b"PAR1"):
        return structured.read_parquet(file.name, file.data)
    text, notes = decode(file.name, file.data)
    if text.startswith("```"):
        # Copied from a chat with its code fence. The lines keep their numbers.
        text = re.sub(r"\A```\w*", "", text).rstrip().removesuffix("```")
    named_json = file.name.lower().endswith((".json", ".jsonl", ".ndjson"))
    if named_json or re.match(r'\s*(\[\s*)?\{\s*"', text):
        grid = structured.read_json(file.name, text)
    else:
        grid = delimited.read(file.name, text.removesuffix("\x1a"), expect)
    grid.notes += notes
    return grid


def _clean(cell: str) -> str:
    if "\r" in cell:
        cell = cell.replace("\r\n", "\n").replace("\r", "\n")
    return cell.strip() if cell.isascii() else cell.strip().strip("\ufeff\u200b").strip()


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
    for line, raw in lines:
        cells = [_clean(cell) for cell in raw]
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
    return Table(table.name, columns, table.rows, table.unit, table.notes, table.digest)


def _is_rule(cells: list[str]) -> bool:
    return all(_RULE.fullmatch(cell) for cell in cells) and max(map(len, cells)) >= 3
