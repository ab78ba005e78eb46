"""Faults by row and column, gathered so that the user can mend them all at once."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from evenhand.datasets.formats.grid import Row, Table
from evenhand.errors import InputError

_T = TypeVar("_T")
_SHOWN = 5
_KEPT = 500


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    unit: str
    line: int
    column: str
    cause: str


class RowsError(InputError):
    """A file with faulty rows. The message names the first few, and `problems` holds more."""

    def __init__(self, problems: list[Problem], count: int) -> None:
        self.problems, self.count = problems, count
        lines = [
            f"{one.file}, {one.unit} {one.line}, column “{one.column}”: {one.cause}."
            for one in problems[:_SHOWN]
        ]
        if count > _SHOWN:
            lines.append(f"There are {count - _SHOWN:,} more problems.")
        super().__init__("\n".join([*lines, "Nothing was imported."]))


class Problems:
    def __init__(self) -> None:
        self._found: dict[tuple[str, int, str], Problem] = {}
        self.count = 0

    def add(self, row: Row, column: str, cause: str) -> None:
        origin = row.origin
        header = origin.headers.get(column, column)
        if (place := (origin.file, row.line, header)) not in self._found:
            self.count += 1
            if self.count <= _KEPT:
                self._found[place] = Problem(origin.file, origin.unit, row.line, header, cause)

    def read(self, row: Row, column: str | None, convert: Callable[[str], _T]) -> _T | None:
        """The cell's value, or None if it is empty, has no column, or `convert` refuses it."""
        if not column or not (cell := row.cells.get(column)):
            return None
        try:
            return convert(cell)
        except ValueError as error:
            self.add(row, column, str(error))
            return None

    def require(self, row: Row, column: str, convert: Callable[[str], str] = str) -> str:
        if not row.cells[column]:
            self.add(row, column, "the cell is empty. Fill it in, or delete the row")
        return self.read(row, column, convert) or ""

    def column(
        self,
        table: Table,
        column: str | None,
        convert: Callable[[str], _T],
        *,
        needed: bool = False,
    ) -> list[_T | None]:
        """What `read` gives for each row. A cell that many rows hold is converted once."""
        if not column:
            return [None] * len(table.rows)
        once = cache(lambda cell: convert(cell) if cell else None)
        with suppress(ValueError):
            if None not in (found := list(map(once, table.rows.cells(column)))) or not needed:
                return found
        found = []
        for row in table.rows.only([column]):
            if needed:
                self.require(row, column)
            found.append(self.read(row, column, once))
        return found

    def check(self) -> None:
        if self._found:
            found = sorted(self._found.values(), key=lambda one: (one.file, one.line))
            raise RowsError(found, self.count)
