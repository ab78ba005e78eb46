"""CSV and TSV, with whichever separator the user's locale writes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, TextIO

import numpy as np

from evenhand.datasets.formats import limits
from evenhand.datasets.formats.grid import Origin, Row
from evenhand.datasets.formats.header import HEADER_SEARCH, Line, find_header, under_header
from evenhand.datasets.formats.spreadsheet import restore
from evenhand.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(rf'"?sep=([{_SEPARATORS}])"?[ ,;\t]*(?=[\r\n])', re.IGNORECASE)


def read(origin: Origin, head: str, rest: TextIO, expect: Collection[str]) -> Iterator[Row]:
    """`head` is the text's first lines: enough for the header and a row, to choose a separator."""
    name = origin.file
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT_LENGTH + 1))
    if declared := _DECLARED.match(head):
        head, separator = head[declared.end() :], declared[1]
    else:
        separator = max(_SEPARATORS, key=lambda separator: _fit(name, head, separator, expect))
    _check_cells(name, head, rest, separator)
    end = first[0] if (first := re.search(r"\r{0,2}\n|\r", head)) else "\n"

    def as_typed(cell: str) -> str:
        # The file's own line ends come from how it was saved. Any other kind is part of a cell.
        if end != "\n" and "\r" in cell:
            cell = re.sub(f"\r\n|{end}", "\n", cell)
        return restore(cell)

    lines = _lines(name, _reader(head, rest, separator))
    if head.startswith("```"):
        # Copied from a chat with its code fence.
        lines = (line for line in lines if not re.fullmatch(r"```\w*\s*", line[1][0]))
    return under_header(origin, lines, expect, as_typed)


def _check_cells(name: str, head: str, rest: TextIO, separator: str) -> None:
    """Count without keeping anything, so that too many cells are refused quickly."""
    start, marks = rest.tell(), f"{separator}\n\r".encode()
    rest.buffer.seek(0)
    blocks = (np.frombuffer(b, np.uint8) for b in iter(lambda: rest.buffer.read(1 << 20), b""))
    if sum(np.count_nonzero(b == mark) for b in blocks for mark in marks) >= limits.MAX_CELLS:
        rest.seek(start)
        widths: Counter[int] = Counter()
        # A fault in the quoting is named by the reading proper.
        with suppress(csv.Error):
            widths.update(filter(None, map(len, _reader(head, rest, separator))))
        limits.check_shape(name, widths.total(), max(widths, default=0))
    rest.seek(start)


def _reader(head: str, rest: Iterable[str], separator: str) -> "Reader":
    lines = chain(io.StringIO(head, newline=""), rest)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _fit(name: str, text: str, separator: str, expect: Collection[str]) -> tuple[int, bool, int]:
    head: list[Line] = []
    # The wrong separator trips over quotes; what it read until then still scores it.
    with suppress(InputError):
        head.extend(islice(_lines(name, _reader(text, (), separator)), HEADER_SEARCH))
    if not head:
        return 0, False, 0
    index, known = find_header(head, expect)
    width = len(head[index][1])
    return known, width > 1, sum(len(cells) == width for _, cells in head[index:])


def _lines(name: str, reader: "Reader") -> Iterator[Line]:
    start = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        cause = (
            "a quotation mark is not closed where its cell ends. Put the whole cell in quotes "
            'and double the quotes inside it (""), or save the file as .xlsx'
        )
        if "field limit" in str(error):
            cause = (
                f"a cell is over the limit of {limits.MAX_TEXT_LENGTH:,} characters. "
                "Look for a quotation mark that is never closed"
            )
        raise InputError(f"{name}, line {start}: {cause}.") from None
