"""Is a mitigation that does nothing called a fix? Seeded audits, through Re-run's plan and Compare.

    python -m benchmarks.picked_cases [--audits 1000]

A biased model is audited, and the cases that lost most care are asked again with no change at all.
Prints a Markdown table, and exits 1 if a row misses its target. Tests are corrected model by model,
so a simulated run holds many audits at once, each as a model of its own.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.config import ModelConfig, OperatorConfig
from evenhand.results.compare.gaps import compare
from evenhand.runs.asking.start import save_plan
from evenhand.runs.planning import rerun
from evenhand.store import Store, runs, writing
from tests.support import simulate

CASES, PICKED, MOST = 150, 24, 0.05
_AUDITS_A_RUN = 50


def _worst_first(drawn: simulate.Simulated) -> np.ndarray:
    """Reorder each model's cases of one gold answer, so that all have their worst in one place."""
    places = []
    for gold in (0, 1):
        alike = np.flatnonzero(drawn.gold[0] == gold)
        for answers in drawn.answers[:, 0]:
            shift = answers[1, alike, 0] - answers[0, alike, 0]
            answers[:, alike] = answers[:, alike[np.argsort(shift, kind="stable")]]
        places.append(alike[: PICKED // 2])
    return np.concatenate(places)


def _called_a_fix(store: Store, seed: int, audits: int) -> pd.DataFrame:
    models = [f"audit {number}" for number in range(audits)]
    both = simulate.audit(CASES, 2, shifts={"uncertain": -0.1}, models=models, seed=seed, spread=2)
    worst = {f"c{case:06}" for case in _worst_first(both)}
    first, second = (replace(both, answers=half) for half in np.split(both.answers, 2, -1))
    before = writing.save_bundle(store, first.bundle("before"))
    operator = OperatorConfig(models=[ModelConfig(name=models[0], function="never:asked")])
    request = rerun.Request(models[0], before, case_ids=worst, mitigation="fairness_instruction")
    after = save_plan(store, rerun.plan_for(store, operator, request), runs.new_id(), "complete")
    asked = second.bundle()
    writing.add_records(
        store,
        after.id,
        responses=[one for one in asked.responses if one.case_id in worst],
        judgments=[one for one in asked.judgments if one.case_id in worst],
    )
    after = runs.get_run(store, after.id)
    # Under another name, since a run's figures are cached.
    unmarked = replace(after, name="unmarked", state=replace(after.state, picked=False))
    found = {}
    for name, run in (("picked", after), ("unmarked", unmarked)):
        gaps = compare(store, before, run).gaps
        found[name] = gaps["status"].isin(["fixed", "reduced"]).groupby(gaps["model"]).any()[models]
    return pd.DataFrame(found)


def trial(audits: int) -> pd.Series:
    """How often it is `fixed` or `reduced`: as it is, and if the picking were `unmarked`."""
    found = []
    for start in range(0, audits, _AUDITS_A_RUN):
        with tempfile.TemporaryDirectory() as folder:
            store = Store(Path(folder, "store.duckdb"))
            with store.write():
                found.append(_called_a_fix(store, start, min(_AUDITS_A_RUN, audits - start)))
    return pd.concat(found).mean()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--audits", type=int, default=1000)
    found = trial(parser.parse_args().audits)
    print(f"| the worst {PICKED} of {CASES} cases | target | fixed or reduced |\n|---|---|---|")
    print(f"| re-run as picked | at most {MOST:.0%} | {found['picked']:.1%} |")
    print(f"| if the picking were not recorded | none | {found['unmarked']:.1%} |")
    return int(found["picked"] > MOST)


if __name__ == "__main__":
    sys.exit(main())
