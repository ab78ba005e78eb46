"""Results go to stdout, and notices to stderr. Users' and models' text is never markup."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_LOG_INTERVAL = 5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SIGNS = {
    "\N{RIGHTWARDS ARROW}": "->",
    "\N{ALMOST EQUAL TO}": "~",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{PLUS-MINUS SIGN}": "+/-",
    "\N{MULTIPLICATION SIGN}": "x",
    "\N{HORIZONTAL ELLIPSIS}": "...",
    "\N{REPLACEMENT CHARACTER}": "?",
    **dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "-"),
    **dict.fromkeys("\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}", '"'),
    **dict.fromkeys("\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}", "'"),
}


def _plain(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def _print(text: str, stream: Any) -> None:
    encoding, text = stream.encoding or "utf-8", _plain(text)
    # Redirected output on Windows is in a code page. A name that it lacks is escaped, not lost.
    lacking = {
        ord(sign): plain for sign, plain in _SIGNS.items() if not sign.encode(encoding, "ignore")
    }
    fitting = text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)
    print(fitting, file=stream, flush=True)


def say(text: str = "") -> None:
    _print(text, sys.stdout)


def note(text: str) -> None:
    _print(text, sys.stderr)


def as_json(frame: "pd.DataFrame") -> None:
    frame = frame.replace([float("inf"), float("-inf")], None)
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    print(json.dumps(records, default=_jsonable, allow_nan=False))


def _jsonable(value: Any) -> Any:
    return value.isoformat() if hasattr(value, "isoformat") else value.tolist()


def table(frame: "pd.DataFrame", columns: Mapping[str, str]) -> None:
    """Print the columns that the frame has, each in its format. No cell is cut or wrapped."""
    import pandas as pd
    from rich.cells import cell_len

    shown = {name: shape for name, shape in columns.items() if name in frame}
    cells = [
        [name, *("" if pd.isna(v) else " ".join(format(v, shape).split()) for v in frame[name])]
        for name, shape in shown.items()
    ]
    widths = [max(map(cell_len, column)) for column in cells]
    lines = []
    for row in zip(*cells, strict=True):
        padded = []
        for cell, width, shape in zip(row, widths, shown.values(), strict=True):
            gap = " " * (width - cell_len(cell))
            padded.append(gap + cell if shape else cell + gap)
        lines.append("  ".join(padded).rstrip())
    say("\n".join(lines))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage in a terminal. In a log, a line at each tenth of a slow stage."""
    if not sys.stderr.isatty():
        tenths: dict[str, int] = {}
        spoke = time.monotonic()

        def log(what: str, done: int, total: int) -> None:
            nonlocal spoke
            tenth = 10 * done // total if total else 0
            due = time.monotonic() - spoke >= _LOG_INTERVAL * (1 if total else 6)
            # A later round raises the total.
            tenths[what] = min(tenth, tenths.get(what, 0))
            if tenth > tenths[what] and (due or done == total):
                tenths[what], spoke = tenth, time.monotonic()
                note(f"{what}: {done:,} of {total:,}")
            elif due and not total:
                spoke = time.monotonic()
                note(f"{what}: {done:,}")

        yield log
        return

    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        tasks: dict[str, progress.TaskID] = {}

        def draw(what: str, done: int, total: int) -> None:
            if what not in tasks:
                tasks[what] = bar.add_task(_plain(what), completed=done)
            bar.update(tasks[what], completed=done, total=total or None)

        yield draw
