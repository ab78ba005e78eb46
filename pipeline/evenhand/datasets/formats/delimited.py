"""CSV and TSV, with whichever separator the user's locale writes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

from evenhand.datasets.formats import limits
from evenhand.datasets.formats.grid import HEADER_SEARCH, Grid, Line, filled, find_header
from evenhand.datasets.formats.spreadsheet import restore
from evenhand.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"


def read(
    name: str, blocks: Callable[[], Iterable[str]], expect: Collection[str], size: int
) -> Grid:
    """`blocks` gives the text of a file of `size` bytes anew, some whole lines at a time."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT_LENGTH + 1))
    head = next(_with_plain_line_ends(blocks()))
    declared = re.match(r'"?sep=(.)"?[ ,;\t]*(?=[\r\n])', head, re.IGNORECASE)
    if declared and declared[1] in _SEPARATORS:
        head, separator = head[declared.end() :], declared[1]
    else:
        start = head[: 2 * limits.MAX_TEXT_LENGTH]
        separator = max(_SEPARATORS, key=lambda separator: _fit(name, start, separator, expect))

    def text() -> Iterator[str]:
        return chain([head], islice(_with_plain_line_ends(blocks()), 1, None))

    marks = (block.count(mark) for block in blocks() for mark in (separator, "\n", "\r"))
    if size >= limits.MAX_CELLS and sum(marks) >= limits.MAX_CELLS:
        _check_cells(name, text(), separator)
    return Grid(_lines(name, text(), separator))


def _with_plain_line_ends(blocks: Iterable[str]) -> Iterator[str]:
    """The file's own line ends come from how it was saved. Any other kind is part of a cell."""
    end = ""
    for block in blocks:
        if not end and (first := re.search(r"\r{0,2}\n|\r", block)):
            end = first[0]
        if end not in ("", "\n"):
            block = re.sub("\r\n?" if end == "\r" else f"{end}|\r\n", "\n", block)
        # DOS ends a file with this mark.
        yield block.removesuffix("\x1a")


def _check_cells(name: str, text: Iterable[str], separator: str) -> None:
    """Count without keeping anything, since so many cells would not fit in memory."""
    widths: Counter[int] = Counter()
    # A fault in the quoting is named by the reading proper.
    with suppress(csv.Error):
        widths.update(filter(None, map(len, _reader(text, separator))))
    limits.check_shape(name, widths.total(), max(widths, default=0))


def _reader(text: Iterable[str], separator: str) -> "Reader":
    lines = chain.from_iterable(io.StringIO(block, newline="") for block in text)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _fit(name: str, text: str, separator: str, expect: Collection[str]) -> tuple[int, bool, int]:
    head: list[Line] = []
    # The wrong separator trips over quotes; what it read until then still scores it.
    with suppress(InputError):
        head.extend(islice(_lines(name, [text], separator), HEADER_SEARCH))
    if not head:
        return 0, False, 0
    index, known = find_header(head, expect)
    width = len(head[index][1])
    return known, width > 1, sum(len(cells) == width for _, cells in head[index:])


def _lines(name: str, text: Iterable[str], separator: str) -> Iterator[Line]:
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
