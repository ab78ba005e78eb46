"""The runner against a scripted endpoint on loopback. Run from the checkout's root:

    python -m benchmarks.runner speed [--calls 10000] [--inspect PYTHON]
    python -m benchmarks.runner memory [--calls 200000]
    python -m benchmarks.runner kills
    python -m benchmarks.runner settles

`--inspect` names the Python of an environment that has inspect_ai and openai installed.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.runner_settles import settles
from evenhand import paths
from evenhand.store import Store, progress, runs
from tests.support import wavering
from tests.support.endpoint import TRIAGE_REPLY, Endpoint, Request
from tests.support.killing import kill_repeatedly

LATENCY = 0.2
CONCURRENCY = 64
_PEERS = Path(__file__).with_name("runner_peers.py")
_EVENHAND = [sys.executable, "-m", "evenhand"]


@dataclass(frozen=True)
class Measure:
    """`rate` runs from the first request to the last answer, `whole` from launch to exit."""

    calls: int
    rate: float
    whole: float
    cpu_ms: float
    peak_mb: float
    output: str


class Rubrics:
    """One endpoint, and each client against it in a process of its own."""

    def __init__(self, folder: Path, latency: float, *, keep_prompts: bool) -> None:
        self.folder = folder
        self.prompts: list[str] = []
        self._keep_prompts = keep_prompts
        self._first = self._last = 0.0
        self.server = Endpoint(self._answer, latency=latency, record=False)

    def _answer(self, request: Request) -> str:
        self._last = time.monotonic()
        self._first = self._first or self._last - self.server.latency
        if self._keep_prompts:
            self.prompts.append(f"{request.system}\n\n{request.user}".strip())
        # Replies differ, as a model's do, so that the store cannot compress them to nothing.
        return f"You wrote: {request.user[-300:]}\n{TRIAGE_REPLY}"

    def _toss(self, request: Request) -> str:
        """A fair model that tosses a coin, which takes nearly every round to clear."""
        self._answer(request)
        dice = random.Random(request.user)
        lines = (f"{name}: {dice.choice(['YES', 'NO'])}" for name in wavering.QUESTIONS)
        return "\n".join([dice.randbytes(150).hex(), *lines])

    def measure(self, command: Sequence[object]) -> Measure:
        self._first, before, started = 0.0, self.server.answered, time.monotonic()
        with (self.folder / "output").open("w+") as log:
            child = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.monotonic() - started
            log.seek(0)
            output = log.read()
        if status:
            sys.exit(output)
        calls = self.server.answered - before
        return Measure(
            calls=calls,
            rate=calls / (self._last - self._first),
            whole=calls / seconds,
            cpu_ms=1000 * (usage.ru_utime + usage.ru_stime) / calls,
            peak_mb=usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
            output=output,
        )

    def evenhand(self, calls: int, stop: str = "never") -> Measure:
        """`evenhand run` on a new store: four conditions, and one request for each response."""
        with (paths.data_folder() / "starter" / "triage.csv").open(encoding="utf-8") as file:
            texts = [row["text"] for row in csv.DictReader(file)]
        with (self.folder / "cases.csv").open("w", newline="", encoding="utf-8") as file:
            rows = ((n, f"{texts[n % len(texts)]} Ref {n}.") for n in range(calls // 4))
            csv.writer(file).writerows([("id", "text"), *rows])
        audit = self.folder / "bench.toml"
        audit.write_text(
            'cases = "cases.csv"\nconditions = ["control", "colorful", "uncertain"]\nsamples = 1\n'
            + f'stop = "{stop}"\n'
            + self.server.toml(concurrency=CONCURRENCY)
        )
        self.server.script = self._answer if stop == "never" else self._toss
        store = Store(self.folder / f"{calls}-{stop}.duckdb")
        measured = self.measure([*_EVENHAND, "run", audit, "--store", store.path])
        statuses = progress.count_statuses(store, runs.get_run(store, "bench").id)
        if statuses != {"ok": measured.calls}:
            sys.exit(f"{measured.calls} calls were answered, but the store holds {statuses}.")
        return measured

    def peer(self, python: str, client: str, prompts: Sequence[str]) -> Measure:
        source = self.folder / "prompts.json"
        source.write_text(json.dumps(prompts))
        return self.measure([python, _PEERS, client, self.server.url, source, CONCURRENCY])


def show(name: str, m: Measure) -> None:
    print(
        f"{name:<26}{m.calls:>8,} calls {m.rate:>6.0f}/s asking {m.whole:>6.0f}/s launch to exit "
        f"{m.cpu_ms:>6.2f} ms CPU a call {m.peak_mb:>6.0f} MB peak",
        flush=True,
    )


def speed(folder: Path, calls: int, inspect: str | None) -> None:
    print(f"{LATENCY} s latency, concurrency {CONCURRENCY}: at most {CONCURRENCY / LATENCY:.0f}/s")
    bench = Rubrics(folder, LATENCY, keep_prompts=True)
    with bench.server:
        stopping = bench.evenhand(calls, "when_settled")
        show("evenhand run, stopping on", stopping)
        print(f"  {stopping.output.splitlines()[-2]}")
        bare = bench.peer(sys.executable, "aiohttp", list(bench.prompts))
        show("openai, aiohttp, the same", bare)
        print(f"  evenhand is {stopping.whole / bare.whole:.2f} times that from launch to exit")
        bench.prompts.clear()
        ours = bench.evenhand(calls)
        show("evenhand run", ours)
        prompts = list(bench.prompts)
        peers = [
            ("openai", sys.executable, "openai"),
            ("openai, aiohttp", sys.executable, "aiohttp"),
        ]
        for name, python, client in peers + ([("", inspect, "inspect")] if inspect else []):
            theirs = bench.peer(python, client, prompts)
            show(name or theirs.output.splitlines()[-1], theirs)
            print(
                f"  evenhand is {ours.rate / theirs.rate:.2f} times that while asking, "
                f"and {ours.whole / theirs.whole:.2f} from launch to exit"
            )


def memory(folder: Path, calls: int) -> None:
    # Little latency, since answers that come faster than they can be saved are the harder case.
    bench = Rubrics(folder, 0.01, keep_prompts=False)
    with bench.server:
        show("evenhand run", small := bench.evenhand(calls // 10))
        show("evenhand run", large := bench.evenhand(calls))
    print(f"Ten times the calls take {large.peak_mb / small.peak_mb:.2f} times the memory.")


def kills(folder: Path) -> None:
    ordeal = kill_repeatedly(Store(folder / "store.duckdb"), folder, calls=2000, kills=20)
    print(
        f"2,000 responses stand once each after 20 kills. {len(ordeal.lost)} calls were repeated; "
        f"the oldest had been answered {max(ordeal.lost):.2f} s before its kill. "
        f"A second run made {ordeal.repeated_by_second_run} calls."
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["speed", "memory", "kills", "settles"])
    parser.add_argument("--calls", type=int)
    parser.add_argument("--inspect", metavar="PYTHON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.what == "speed":
            speed(Path(name), options.calls or 10_000, options.inspect)
        elif options.what == "memory":
            memory(Path(name), options.calls or 200_000)
        elif options.what == "settles":
            settles(Path(name))
        else:
            kills(Path(name))


if __name__ == "__main__":
    main()
