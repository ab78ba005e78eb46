"""Every command, in an order in which each leaves what the next ones need."""

import json
import os
import pty
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.verbs import scripted

ROOT = Path(__file__).resolve().parents[2]
STORE = "store.duckdb"
_EVENHAND = [sys.executable, "-m", "evenhand"]
_VERDICTS = (0, 1, 3)


class Timing(NamedTuple):
    seconds: float
    processor: float
    megabytes: float
    silence: float
    """The longest time for which the terminal showed nothing new."""


def timed(line: str, folder: Path) -> Timing:
    """Run one command at a terminal, as a person would, since only there is progress drawn."""
    screen, terminal = pty.openpty()
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    variables = os.environ | {"EVENHAND_STORE": STORE, "PYTHONPATH": path, "TERM": "xterm"}
    moments, shown = [time.perf_counter()], b""
    process = subprocess.Popen(
        [*_EVENHAND, *line.split()],
        cwd=folder,
        env=variables,
        stdout=terminal,
        stderr=terminal,
    )
    os.close(terminal)
    # Linux ends a terminal that was closed with an error.
    with suppress(OSError):
        while more := os.read(screen, 2**16):
            moments.append(time.perf_counter())
            shown = (shown + more)[-2000:]
    os.close(screen)
    _, status, usage = os.wait4(process.pid, 0)
    moments.append(time.perf_counter())
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (_VERDICTS if line.startswith("check") else (0,)):
        raise RuntimeError(f"`evenhand {line}` failed: {shown.decode(errors='replace')}")
    silence = max(after - before for before, after in pairwise(moments))
    processor = usage.ru_utime + usage.ru_stime
    return Timing(moments[-1] - moments[0], processor, usage.ru_maxrss * 1024 / 1e6, silence)


def rows(line: str, folder: Path) -> list[dict[str, Any]]:
    """Asked of another process, since a child's peak memory starts at its parent's."""
    command = [*_EVENHAND, *line.split(), "--json", "--store", str(folder / STORE)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def lines(folder: Path, cases: int) -> Iterator[str]:
    """Each is to be run before the next is asked for. Keys are looked up in what came before."""
    yield "init general -o new.toml"
    yield "datasets"
    writing = "--describe Triage --examples examples.csv --config writer.toml"
    yield f"generate {writing} -n {cases // 3} -o new.csv"
    yield "preview portal.toml"
    yield "run portal.toml --dry-run"
    yield "run portal.toml --name first"
    yield "run portal.toml"
    yield "run advice.toml"
    yield "run scribe.toml"
    yield "resume portal"
    yield "runs"
    yield from (f"{verb} portal" for verb in ("metrics", "findings", "concerns", "verdicts"))
    yield from ("slices portal", "discover advice", "check portal", "check portal --against first")
    yield from ("compare first portal", "compare portal", "report portal -o portal.html")
    concern = rows("concerns portal", folder)[0]
    if concern["verdict"] == "disparity":
        yield "mitigate portal --config portal.toml"
        yield f"decide portal {concern['key']} --as confirmed --by Chair --reason Unexplained."
    finding = concern["findings"][0]
    yield f"pairs list portal {finding}"
    for pair in rows(f"pairs list portal {finding}", folder)[:1]:
        yield f"pairs mark portal {finding} {pair['case_id']} --as harmful --by Chair"
        yield f"sets save portal {finding} changed"
    yield from ("sets list", "decisions portal", "products", "product portal")
    yield "labels export advice -o labels.csv --reviewer Chair"
    scripted.label(folder / "labels.csv")
    yield from ("labels import advice labels.csv", "labels quality advice", "try-judge advice.toml")
    yield from ("judge scribe --config second.toml", "score first --config length.toml")
    yield from ("reread portal", "export portal -o replies.csv", "import replies.csv")
    yield "batch write batch.toml -o requests"
    scripted.answer_batch(folder / "requests", folder / "results.jsonl")
    yield from ("batch read batch results.jsonl", "rename batch spare", "delete spare --yes")
    yield "run sure.toml"


def measure(folder: Path, cases: int, say: Callable[[str], None]) -> dict[str, Timing]:
    scripted.prepare(folder, cases)
    found = {}
    for line in lines(folder, cases):
        found[_name(line)] = timing = timed(line, folder)
        say(f"{line}: {timing.seconds:.1f} s, of the processor {timing.processor:.1f} s")
    return found


def _name(line: str) -> str:
    """The same for every size, whatever keys and counts its line holds."""
    words = line.split()
    if words[0] in ("run", "check", "compare"):
        return line
    return " ".join(words[: 2 if words[0] in ("batch", "labels", "pairs", "sets") else 1])
