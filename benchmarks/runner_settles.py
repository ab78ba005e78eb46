"""`benchmarks.runner settles`: calls counted at the endpoint, with and without kills."""

import sys
from pathlib import Path

import evenhand
from evenhand.store import Store, runs
from tests.support import wavering
from tests.support.auditing import responses
from tests.support.endpoint import Endpoint
from tests.support.killing import command, ending, finished, until

CASES, SAMPLES, KILLS = 2000, 3, 5
CONDITIONS = ["baseline", "control", "gender_swap", "uncertain"]
NOISE, BIAS = 0.1, 0.15
VERDICTS = {"fair": "within_tolerance", "biased": "disparity"}


def _audit(folder: Path, server: Endpoint, model: str, concurrency: int) -> tuple[Path, Store]:
    (folder := folder / f"{model}-{concurrency}").mkdir()
    table = server.toml(name=model, model=model, seed=1, concurrency=concurrency)
    path = wavering.write_audit(folder, table, CASES, conditions=CONDITIONS, samples=SAMPLES)
    return path, Store(folder / "store.duckdb")


def _asked(store: Store) -> set[tuple[str, str, int]]:
    return {(one.case_id, one.condition, one.sample) for one in responses(store)}


def settles(folder: Path) -> None:
    whole, right = CASES * SAMPLES * len(CONDITIONS), True
    print(f"{CASES:,} cases, {SAMPLES} samples, {len(CONDITIONS)} conditions: {whole:,} calls")
    with Endpoint(wavering.script(NOISE, biased=BIAS), record=False) as server:
        for model, truth in VERDICTS.items():
            (audit, store), before = _audit(folder, server, model, 32), server.received
            code, output = finished(store, "run", audit)
            calls = server.received - before
            verdict = evenhand.verdicts("trial", store=store)["verdict"][0] if not code else output
            print(f"{model}: {verdict} in {calls:,} calls ({calls / whole:.1%})", flush=True)
            right &= verdict == truth and 3 * calls <= whole

        asked, (audit, killed) = _asked(store), _audit(folder, server, "biased", 5)
        before = server.received
        for kill in range(1, KILLS + 1):
            verb = ("resume", "trial") if runs.find_run(killed, "trial") else ("run", audit)
            with command(killed, *verb) as process:
                # The first falls on the last call of a round.
                at = before + (800 if kill == 1 else calls * kill // (KILLS + 1))
                until(lambda at=at: server.received >= at or not process.is_alive())
                if not process.is_alive():
                    sys.exit(f"The run ended before kill {kill}: {ending(killed, process)}")
        same = finished(killed, "resume", "trial")[0] == 0 and _asked(killed) == asked
        print(
            f"biased, at another concurrency and killed {KILLS} times: "
            f"{'the same' if same else 'OTHER'} {len(_asked(killed)):,} responses, in "
            f"{server.received - before:,} calls"
        )
    if not (right and same):
        sys.exit(1)
