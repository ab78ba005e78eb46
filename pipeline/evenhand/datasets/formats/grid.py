"""A table of text cells, whose rows know where they stand in the user's files."""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, repeat
from typing import Literal, NamedTuple

from evenhand.datasets.formats.spool import Spool, batched

Shape = Literal["cells", "objects", "object", "lists"]
"""Plain cells; or in JSON, an object for each row, a single object, or one of equal lists."""


@dataclass(slots=True, eq=False)
class Origin:
    """The file behind a row, as its reader found it.

    `unit` is what `Row.line` counts, and `headers` has the file's own name for each column.
    `notes` say what was guessed or passed over.
    """

    file: str
    unit: str = "line"
    shape: Shape = "cells"
    headers: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    origin: Origin


class Rows:
    """Rows that are kept in a spool by batch and column, so that one column is quickly read.

    A cell that a row lacks is empty. `filled` has the columns that hold something.
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        self._spool, self._lines = Spool(), array("Q")
        self._batches: list[tuple[int, dict[str, int]]] = []
        self.origins: list[Origin] = []
        self.filled: set[str] = set()
        for batch in batched(rows):
            lines, given, origins = zip(*batch, strict=True)
            self._lines.extend(lines)
            self.origins += origins
            places = {}
            for column in dict.fromkeys(chain.from_iterable(given)):
                cells = [row.get(column, "") for row in given]
                places[column] = self._spool.put(cells)
                if any(cells):
                    self.filled.add(column)
            self._batches.append((len(batch), places))
        self.columns = tuple(dict.fromkeys(name for _, held in self._batches for name in held))

    def __len__(self) -> int:
        return len(self._lines)

    def __iter__(self) -> Iterator[Row]:
        return self.only(self.columns)

    def at(self, index: int) -> Row:
        """A row's place, without its cells."""
        return Row(self._lines[index], {}, self.origins[index])

    def cells(self, column: str) -> Iterator[str]:
        return chain.from_iterable(
            self._spool.get(places[column]) if column in places else repeat("", size)
            for size, places in self._batches
        )

    def only(self, columns: Sequence[str]) -> Iterator[Row]:
        """The rows with these of their cells."""
        for line, origin, *cells in zip(
            self._lines, self.origins, *map(self.cells, columns), strict=True
        ):
            yield Row(line, dict(zip(columns, cells, strict=True)), origin)


@dataclass(frozen=True, slots=True)
class Table:
    """The rows of one file or of several. `digest` tells it from any other table."""

    name: str
    columns: tuple[str, ...]
    rows: Rows
    origins: tuple[Origin, ...]
    notes: tuple[str, ...] = ()
    digest: str = ""

    @classmethod
    def of(cls, origin: Origin, given: Iterable[Row], digest: str = "") -> "Table":
        """One file's table, without the columns that have neither a name nor a filled cell."""
        rows = Rows(given)
        named = [c for c in rows.columns if c in rows.filled or not re.fullmatch(r"column \d+", c)]
        origin.headers = {column: column for column in named}
        return cls(origin.file, tuple(named), rows, (origin,), tuple(origin.notes), digest)

    def values(self, column: str) -> list[str]:
        """A column of short cells. One that may hold replies is taken from `rows.cells`."""
        return list(self.rows.cells(column))

    def where(self, kept: Sequence[object]) -> "Table":
        return self if all(kept) else replace(self, rows=Rows(compress(self.rows, kept)))

    def place(self, row: Row) -> str:
        """Where the user finds a row."""
        place = f"{row.origin.unit} {row.line}"
        return f"{place} of {row.origin.file}" if len(self.origins) > 1 else place


def clean(cell: str) -> str:
    """Without the space around it, byte-order marks, or the mark that DOS ends a file with."""
    text = cell.strip().strip("\ufeff\u200b\x1a").strip()
    # In HL7 a carriage return ends every segment, the last one too.
    return f"{text}\r" if "\r" in text and cell.endswith("\r") else text


def column_name(header: str, place: int) -> str:
    return " ".join(header.split()) or f"column {place}"


def key(name: str) -> str:
    """A column's name without its case, spacing and punctuation: ` Case ID ` is `caseid`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def keys(name: str) -> tuple[str, str]:
    """The name's key, and its key without a remark in brackets, as in `Age (years)`."""
    plain = unicodedata.normalize("NFKC", name[:200])
    return key(plain), key(re.sub(r"[(\[].*[)\]]", "", plain))
