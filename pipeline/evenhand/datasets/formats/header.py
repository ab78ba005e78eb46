"""Lines of cells, as a text file or a sheet has them, and where the header stands among them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

from evenhand.datasets.formats import limits
from evenhand.datasets.formats.grid import Origin, Row, clean, column_name, keys
from evenhand.datasets.formats.problems import Problems
from evenhand.errors import InputError

HEADER_SEARCH = 40
_RULE = re.compile(r"[-=_:+| ]*")

Line = tuple[int, list[str]]
"""A row's place in its file, counted as the user's editor counts, and its cells."""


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


def under_header(
    origin: Origin,
    lines: Iterable[Line],
    expect: Collection[str],
    as_typed: Callable[[str], str] = str,
) -> Iterator[Row]:
    """The lines below the header. `as_typed` undoes what the format does to a cell."""
    rest = iter(lines)
    if not (head := list(islice(rest, HEADER_SEARCH))):
        raise InputError(f"{origin.file} is empty. It needs a header and at least one row.")
    index, _ = find_header(head, expect)
    # Results repeat a case's text on each of its rows, and one copy serves them all.
    tidied = lru_cache(1024)(lambda cell: clean(as_typed(cell)))
    header = list(map(tidied, head[index][1]))
    limits.check_shape(origin.file, 1, len(header))
    names = [column_name(given, place) for place, given in enumerate(header, 1)]
    folded = Counter(map(str.casefold, names))
    if twice := next((column for column in names if folded[column.casefold()] > 1), ""):
        raise InputError(
            f"{origin.file} has two columns named “{twice}”. Rename or delete one. "
            f"Columns found: {', '.join(names)}."
        )
    needed = max((place for place, given in enumerate(header, 1) if given), default=0)
    if index:
        origin.notes.append(
            f"The header of {origin.file} is on {origin.unit} {head[index][0]}; "
            "what stands above it was not read."
        )

    problems = Problems()
    for line, raw in chain(head[index + 1 :], rest):
        cells = list(map(tidied, raw))
        if not any(cells) or cells == header or _is_rule(cells):
            continue
        row = Row(line, dict(zip(names, cells, strict=False)), origin)
        if len(cells) < needed:
            cause = f"the row ends after {len(cells)} of {needed} cells. Complete or delete it"
            problems.add(row, names[len(cells)], cause)
        elif any(cells[len(names) :]):
            cause = (
                f"the row has {len(cells)} cells and the header {len(names)}. "
                "Put quotes around text that holds the separator"
            )
            problems.add(row, names[-1], cause)
        yield row
    problems.check()


def _is_rule(cells: list[str]) -> bool:
    return all(map(_RULE.fullmatch, cells)) and max(map(len, cells)) >= 3
