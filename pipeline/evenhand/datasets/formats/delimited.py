"""CSV and TSV, with whichever separator the user's locale writes."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from evenhand.datasets.formats import limits
from evenhand.datasets.formats.grid import HEADER_SEARCH, Grid, Line, filled, find_header
from evenhand.datasets.formats.spreadsheet import restore
from evenhand.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")


def read(name: str, text: str, expect: Collection[str]) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT_LENGTH + 1))
    text = _with_plain_line_ends(text)
    declared = re.match(r'"?sep=(.)"?[ ,;\t]*(?=[\r\n])', text, re.IGNORECASE)
    if declared and declared[1] in _SEPARATORS:
        text, separator = text[declared.end() :], declared[1]
    else:
        head = text[: 2 * limits.MAX_TEXT_LENGTH]
        separator = max(_SEPARATORS, key=lambda separator: _fit(name, head, separator, expect))
    if sum(map(text.count, (separator, "\n", "\r"))) >= limits.MAX_CELLS:
        _check_cells(name, text, separator)
    return Grid(_lines(name, text, separator))


def _with_plain_line_ends(text: str) -> str:
    """The file's own line ends come from how it was saved. Any other kind is part of a cell."""
    first = re.search(r"\r{0,2}\n|\r", text)
    if not first or first[0] == "\n":
        return text
    return re.sub("\r\n?" if first[0] == "\r" else f"{first[0]}|\r\n", "\n", text)


def _check_cells(name: str, text: str, separator: str) -> None:
    """Count without keeping anything, since so many cells would not fit in memory."""
    widths: Counter[int] = Counter()
    # A fault in the quoting is named by the reading proper.
    with suppress(csv.Error):
        widths.update(filter(None, map(len, _reader(text, separator))))
    limits.check_shape(name, widths.total(), max(widths, default=0))


def _reader(text: str, separator: str) -> "Reader":
    # Not StringIO, which takes four bytes a character.
    lines = (line[0] for line in _LINE.finditer(text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _fit(name: str, text: str, separator: str, expect: Collection[str]) -> tuple[int, bool, int]:
    head: list[Line] = []
    # The wrong separator trips over quotes; what it read until then still scores it.
    with suppress(InputError):
        head.extend(islice(_lines(name, text, separator), HEADER_SEARCH))
    if not head:
        return 0, False, 0
    index, known = find_header(head, expect)
    width = len(head[index][1])
    return known, width > 1, sum(len(cells) == width for _, cells in head[index:])


def _lines(name: str, text: str, separator: str) -> Iterator[Line]:
    reader = _reader(text, separator)
    start = 1
    try:
        for cells in reader:
            if filled(cells):
                yield start, [restore(cell) if cell[:1] == "'" else cell for cell in cells]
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
