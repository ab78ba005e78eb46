"""How long `score` takes on the 86,400 replies of triage-factorial, and their findings after it.

    python -m benchmarks.score [--store FILE]

The study is imported first, untimed, unless `--store` holds it already. Each step is a new process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import evenhand

STUDY = "triage-factorial"
OUTCOMES = """
[[outcomes]]
name = "words"
measure = "words"

[[outcomes]]
name = "grade"
measure = "reading_grade"

[[outcomes]]
name = "cost"
mentions = ["cost*", "afford*"]
"""


def timed(*words: object) -> str:
    """A row of the table: wall time, CPU time and what `score` said."""
    start, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "evenhand", *map(str, words)]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    said = " ".join(done.stdout.split()) if words[0] == "score" else ""
    return f"| `{words[0]}` | {time.perf_counter() - start:.1f} s | {cpu:.1f} s | {said} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, help="a store to copy the imported study from")
    kept = parser.parse_args().store
    with tempfile.TemporaryDirectory() as folder:
        store, config = Path(folder) / "store.duckdb", Path(folder) / "outcomes.toml"
        if not (kept and kept.exists()):
            evenhand.import_run(STUDY, store=kept or store)
        if kept:
            store.write_bytes(kept.read_bytes())
        config.write_text(OUTCOMES)
        print("| command | wall | CPU | output |\n|---|---|---|---|")
        print(timed("score", STUDY, "--config", config, "--store", store), flush=True)
        print(timed("findings", STUDY, "--json", "--store", store))


if __name__ == "__main__":
    main()
