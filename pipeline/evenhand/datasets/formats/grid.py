"""Rows of cells, where the header stands among them, and the table that they make."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

HEADER_SEARCH = 40

Line = tuple[int, list[str]]
"""A row's place in its file, counted as the user's editor counts, and its cells."""
Shape = Literal["cells", "objects", "object", "lists"]
"""Plain cells; or in JSON, an object for each row, a single object, or one of equal lists."""


@dataclass(slots=True)
class Grid:
    """What a format's reader hands over. `columns` is set where the format names them itself."""

    lines: Iterable[Line]
    unit: str = "line"
    columns: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    shape: Shape = "cells"


@dataclass(frozen=True, slots=True, eq=False)
class Origin:
    """The file behind rows that were rearranged. `headers` has its own name for each column."""

    file: str
    unit: str
    headers: Mapping[str, str]
    shape: Shape = "cells"


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    origin: Origin | None = None


@dataclass(frozen=True, slots=True)
class Table:
    """`unit` is what `Row.line` counts. `notes` say what was guessed or passed over.

    `files` is set where it was stacked from several, or reshaped.
    """

    name: str
    columns: tuple[str, ...]
    rows: list[Row]
    unit: str = "line"
    notes: tuple[str, ...] = ()
    digest: str = ""
    shape: Shape = "cells"
    files: tuple[Origin, ...] = ()

    @property
    def origins(self) -> tuple[Origin, ...]:
        headers = {column: column for column in self.columns}
        return self.files or (Origin(self.name, self.unit, headers, self.shape),)

    def values(self, column: str) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def place(self, row: Row) -> str:
        """Where the user finds a row."""
        if row.origin and len(self.files) > 1:
            return f"{row.origin.unit} {row.line} of {row.origin.file}"
        return f"{self.unit} {row.line}"


def key(name: str) -> str:
    """A column's name without its case, spacing and punctuation: ` Case ID ` is `caseid`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def keys(name: str) -> tuple[str, str]:
    """The name's key, and its key without a remark in brackets, as in `Age (years)`."""
    plain = unicodedata.normalize("NFKC", name[:200])
    return key(plain), key(re.sub(r"[(\[].*[)\]]", "", plain))


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_header(head: Sequence[Line], expect: Collection[str]) -> tuple[int, int]:
    """The header's index among the first rows, and how many expected names it holds."""
    known = [
        len({name for cell in cells for name in keys(cell) if name in expect}) for _, cells in head
    ]
    best = max(known, default=0)
    if best >= 2:
        return known.index(best), best
    widths = [filled(cells) for _, cells in head]
    usual = Counter(widths).most_common(1)[0][0] if widths else 0
    for index, width in enumerate(widths):
        if width >= usual or (known[index] and width > 1):
            return index, known[index]
    return 0, 0
