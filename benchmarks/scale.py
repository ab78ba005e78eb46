"""Speed and memory at the size of the largest study, and at ten times that. Linux only.

    python -m benchmarks.scale [--times 1 10] [--folder DIR] [--only cold pages browser help]

Prints a Markdown table. Stores are built in `--folder`, and reused if they are there already.
Each measurement starts in a new process, so no result is cached; the disk's cache is warm.
"""

import argparse
import itertools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmarks import scale_store
from benchmarks.scale_store import NAME
from evenhand import analysis, results
from evenhand.store import Store
from evenhand.store.runs import get_run

REPEATS = 3
FILTERED_PAGES = ("overview", "triage", "cases")
_EVENHAND = [sys.executable, "-m", "evenhand"]
# A locator would look only twice a second.
_SHOWN = "words => document.body?.textContent.includes(words)"

Figures = dict[str, str]


def _apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _seconds(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def _command(*words: str) -> str:
    run = [*_EVENHAND, *words]
    times = [_seconds(subprocess.run, run, check=True, capture_output=True) for _ in range(REPEATS)]
    return f"{statistics.median(times):.2f} s"


def _findings(path: Path) -> float:
    store = Store(path)
    return _seconds(lambda: analysis.findings(analysis.load(store, get_run(store, NAME))))


def _verdict(path: Path) -> tuple[float, float, float]:
    """Seconds, and the peak memory with the findings alone and then with the verdict."""
    store, start = Store(path), time.perf_counter()
    data = analysis.load(store, get_run(store, NAME))
    analysis.findings(data)
    before = _peak_memory(os.getpid())
    results.concerns(data).to_frame()
    return time.perf_counter() - start, before, _peak_memory(os.getpid())


def cold(path: Path, cases: int) -> Figures:
    median = statistics.median(_apart(_findings, path) for _ in range(REPEATS))
    # The first also searches the replies' wording, which the store then keeps.
    first, _, peak = _apart(_verdict, path)
    verdicts = zip(*(_apart(_verdict, path) for _ in range(REPEATS)), strict=True)
    seconds, before, after = map(statistics.median, verdicts)
    return {
        "the concerns and verdicts, with their search for slices, cold": f"{seconds:.2f} s",
        "its peak memory (and that of the findings alone)": f"{after:,.0f} MB ({before:,.0f})",
        "the first time, with the search of replies": f"{first:.1f} s, {peak:,.0f} MB",
        "all findings with intervals, cold": f"{median:.2f} s",
        "the same as `evenhand findings --json`, with Python's start and imports": _command(
            "findings", NAME, "--json", "--store", str(path)
        ),
    }


def filters() -> Iterator[dict[str, Any]]:
    """Each setting of the sidebar once. Switches keep every case, so they are the slowest."""
    yield from ({"only.source": source} for source in scale_store.SOURCES)
    yield from ({"only.age": list(ages)} for ages in itertools.combinations(scale_store.AGES, 2))
    yield from ({"only.gender": gender} for gender in ("female", "male"))
    yield from ({"vote": "majority"}, {"stable": "1"}, {"unflagged": "1"}, {"versus": "uncertain"})
    yield {"models": list(scale_store.MODELS[:3])}


def _reruns(path: Path, page: str, queries: list[dict[str, Any]]) -> list[float]:
    """The time that the server takes over the whole page, for each change to its address."""
    from tests.support.pages import render

    at, times = render(page, path, run=NAME), []
    for query in queries:
        at.query_params.clear()
        at.query_params.update({"run": NAME} | query)
        times.append(_seconds(at.run))
        if at.exception or not all(key in at.query_params for key in query):
            raise RuntimeError(f"{page} did not draw with {query}: {at.exception}")
    return times


def _spread(times: list[float]) -> str:
    top = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"{top:.2f} s (median {statistics.median(times):.2f})"


def pages(path: Path, cases: int) -> Figures:
    changes = {page: _apart(_reruns, path, page, list(filters())) for page in FILTERED_PAGES}
    opened = [{"case": scale_store.case_id(number)} for number in range(0, cases, -(-cases // 30))]
    return {
        f"a filter change on {page}, 95th percentile": _spread(times)
        for page, times in changes.items()
    } | {"opening a case, 95th percentile": _spread(_apart(_reruns, path, "cases", opened))}


def _peak_memory(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def _visit(path: Path, tour: bool) -> tuple[float, float, float]:
    """Seconds from the launch to the findings and to the verdicts, and then the peak memory."""
    from tests.support.browser import browser
    from tests.support.endpoint import free_port

    port = free_port()
    with browser(f"http://127.0.0.1:{port}") as tab:
        start = time.perf_counter()
        command = [*_EVENHAND, "dashboard", "--port", str(port), "--store", str(path)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=path.parent) as server:
            try:
                while b"Evenhand is at" not in (line := server.stdout.readline()):
                    if not line:
                        raise RuntimeError("The dashboard did not start.")
                tab.page.goto(line.split()[3].decode(), wait_until="commit")
                tab.page.wait_for_function(_SHOWN, arg="This run has", polling=50)
                drawn = time.perf_counter() - start
                tab.page.wait_for_function(_SHOWN, arg="Gate:", polling=50)
                decided = time.perf_counter() - start
                tab.settle()
                for page, query in itertools.product(FILTERED_PAGES, filters()) if tour else ():
                    if not {"only.source", "only.age"} & query.keys():
                        tab.open(f"{page}?{urlencode({'run': NAME} | query, doseq=True)}")
                tab.assert_clean()
                return drawn, decided, _peak_memory(server.pid)
            finally:
                server.terminate()


def in_browser(path: Path, cases: int) -> Figures:
    visits = [_visit(path, tour=turn == 0) for turn in range(REPEATS)]
    drawn, decided, peaks = zip(*visits, strict=True)
    return {
        "launch to the overview's grid, in a browser": f"{statistics.median(drawn):.1f} s",
        "and on to its gate": f"{statistics.median(decided):.1f} s",
        "dashboard's peak memory, over three pages and their filters": f"{max(peaks):,.0f} MB",
    }


def start(path: Path, cases: int) -> Figures:
    return {"`evenhand --help`": _command("--help")}


PARTS = {"cold": cold, "pages": pages, "browser": in_browser, "help": start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--times", type=float, nargs="+", default=[1, 10], help="sizes to measure")
    parser.add_argument("--folder", type=Path, help="keep the stores here")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options, columns = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        for times in options.times:
            cases = round(scale_store.CASES * times)
            path = (options.folder or Path(scratch)).resolve() / f"scale-{cases}.duckdb"
            if not path.exists():
                scale_store.build(Store(path), cases)
            size = f"{get_run(Store(path), NAME).planned:,} responses"
            columns[size] = {}
            for part in options.only:
                print(f"{size}: {part}", file=sys.stderr)
                columns[size] |= PARTS[part](path, cases)
    print(f"| on {len(os.sched_getaffinity(0))} cores | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[size]:
        print(f"| {name} | {' | '.join(column[name] for column in columns.values())} |")


if __name__ == "__main__":
    main()
