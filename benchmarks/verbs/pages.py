"""The server's time over every page, without the browser's drawing."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.verbs.commands import ROOT, STORE, rows

_RUNS = {
    "notes": "scribe",
    **dict.fromkeys(["calibration", "deferral"], "sure"),
    **dict.fromkeys(["differences", "intersections", "outcomes"], "advice"),
    **dict.fromkeys(["judge_quality", "review"], "advice"),
}
"""The run that has the data for each page. The others open `portal`."""


def _opened(store: Path, page: str, query: dict[str, str]) -> tuple[float, float]:
    """Seconds for a first visit to the run, and for the same page again."""
    from tests.support.pages import render

    # A running dashboard has imported its libraries, and an empty store holds nothing to keep.
    render(page, store.with_name("empty.duckdb"))
    start = time.perf_counter()
    drawn = render(page, store, **query)
    first = time.perf_counter()
    drawn.run()
    return first - start, time.perf_counter() - first


def measure(folder: Path, say: Callable[[str], None]) -> dict[str, tuple[float, float]]:
    store, found = folder / STORE, {}
    further = {
        "concern": {"concern": rows("concerns portal", folder)[0]["key"]},
        "compare": {"a": "first", "b": "portal"},
    }
    for page in sorted(file.stem for file in (ROOT / "pages").glob("*.py")):
        query = {"run": _RUNS.get(page, "portal")} | further.get(page, {})
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            found[page] = first, again = pool.submit(_opened, store, page, query).result()
        say(f"{page}: {first:.2f} s, then {again:.2f} s")
    return found
