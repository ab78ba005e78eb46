"""Results go to stdout, and notices to stderr. Users' and models' text is never markup."""

import json
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas as pd

_LOG_INTERVAL = 5
_QUIET = 1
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
    with paused():
        _print(text, sys.stdout)


def note(text: str) -> None:
    with paused():
        _print(text, sys.stderr)


def as_json(frame: "pd.DataFrame") -> None:
    frame = frame.replace([float("inf"), float("-inf")], None)
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    with paused():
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


class _Bars:
    """A spinner with the time taken, and a bar for each stage, once a terminal has gone quiet."""

    shown: ClassVar["_Bars | None"] = None

    def __init__(self) -> None:
        from rich import progress

        self.lock = threading.RLock()
        self._bars = progress.Progress(
            progress.SpinnerColumn("line"),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[count]}"),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
        )
        self._tasks: dict[str, progress.TaskID] = {}
        self._bars.add_task("Working", total=None, count="")
        self.show_soon()

    def show_soon(self) -> None:
        from rich.console import Console
        from rich.live import Live

        # A display that is started again would erase as many lines as it last had.
        self._live = Live(
            self._bars, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._timer = threading.Timer(_QUIET, self._live.start)
        self._timer.start()

    def hide(self) -> None:
        self._timer.cancel()
        self._timer.join()
        self._live.stop()

    def draw(self, what: str, done: int, total: int) -> None:
        if what not in self._tasks:
            self._tasks[what] = self._bars.add_task(_plain(what), completed=done, count="")
        count = f"{done:,} of {total:,}" if total else f"{done:,}"
        self._bars.update(self._tasks[what], completed=done, total=total or None, count=count)


@contextmanager
def paused() -> Iterator[None]:
    """Leave the terminal to what is written or asked meanwhile."""
    if not (bars := _Bars.shown):
        yield
        return
    with bars.lock:
        bars.hide()
        try:
            yield
        finally:
            bars.show_soon()


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Bars in a terminal. In a log, a line at each tenth of a slow stage."""
    if sys.stderr.isatty():
        _Bars.shown = bars = _Bars()
        try:
            yield bars.draw
        finally:
            _Bars.shown = None
            bars.hide()
        return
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
