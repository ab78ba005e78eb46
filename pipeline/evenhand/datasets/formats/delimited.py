"""CSV and TSV, with whichever separator the user's locale writes."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from evenhand.datasets.formats import limits
from evenhand.datasets.formats.grid import HEADER_SEARCH, Grid, Line, filled, find_header
from evenhand.datasets.formats.spreadsheet import restore
from evenhand.errors import InputError

_SEPARATORS = ",;\t|"


def read(name: str, text: str, expect: Collection[str]) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT_LENGTH + 1))
    declared = re.match(r'"?sep=(.)"?[ ,;\t]*(?=[\r\n])', text, re.IGNORECASE)
    if declared and declared[1] in _SEPARATORS:
        return Grid(_lines(name, text[declared.end() :], declared[1]))
    head = text[: 2 * limits.MAX_TEXT_LENGTH]
    separator = max(_SEPARATORS, key=lambda separator: _fit(name, head, separator, expect))
    return Grid(_lines(name, text, separator))


def _fit(name: str, text: str, separator: str, expect: Collection[str]) -> tuple[int, bool, int]:
    head: list[Line] = []
    # The wrong separator trips over quotes; what it read until then still scores it.
    with suppress(InputError):
        for line in _lines(name, text, separator):
            head.append(line)
            if len(head) == HEADER_SEARCH:
                break
    if not head:
        return 0, False, 0
    index, known = find_header(head, expect)
    width = len(head[index][1])
    return known, width > 1, sum(len(cells) == width for _, cells in head[index:])


def _lines(name: str, text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
    )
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
