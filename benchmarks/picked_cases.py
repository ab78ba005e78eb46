"""Is a mitigation that does nothing called a fix? Seeded audits, through Re-run's plan and Compare.

    python -m benchmarks.picked_cases [--audits 1000]

A biased model is audited, and the cases that lost most care are asked again with no change at all.
Prints a Markdown table, and exits 1 if a row misses its target.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.analysis.compare.gaps import compare
from evenhand.config import ModelConfig, OperatorConfig
from evenhand.records import Bundle
from evenhand.runs import rerun
from evenhand.runs.start import save_plan
from evenhand.store import Store, runs, writing
from tests.support import simulate

CASES, PICKED, MOST = 150, 25, 0.05
_OPERATOR = OperatorConfig(models=[ModelConfig(name="model", function="never:asked")])


def _called_a_fix(store: Store, seed: int) -> dict[str, bool]:
    both = simulate.audit(CASES, 2, shifts={"uncertain": -0.1}, seed=seed, spread=2)
    first, second = (replace(both, answers=half) for half in np.split(both.answers, 2, -1))
    before = writing.save_bundle(store, first.bundle("before"))
    baseline, uncertain = first.answers[0, 0, :, :, 0]
    worst = {f"c{case:06}" for case in np.argsort(uncertain - baseline, kind="stable")[:PICKED]}
    request = rerun.Request("model", before, case_ids=worst, mitigation="fairness_instruction")
    after = save_plan(store, rerun.plan_for(store, _OPERATOR, request), runs.new_id(), "complete")
    asked: Bundle = second.bundle()
    writing.add_records(
        store,
        after.id,
        responses=[one for one in asked.responses if one.case_id in worst],
        judgments=[one for one in asked.judgments if one.case_id in worst],
    )
    after = runs.get_run(store, after.id)
    unmarked = replace(after, config={**after.config, "picked": False})
    return {
        name: compare(store, before, run).gaps["status"].isin(["fixed", "reduced"]).any()
        for name, run in (("picked", after), ("unmarked", unmarked))
    }


def trial(audits: int) -> pd.Series:
    """How often it is `fixed` or `reduced`: as it is, and if the picking were `unmarked`."""
    found = []
    for seed in range(audits):
        with tempfile.TemporaryDirectory() as folder:
            store = Store(Path(folder, "store.duckdb"))
            with store.write():
                found.append(_called_a_fix(store, seed))
    return pd.DataFrame(found).mean()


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
