"""Does the correction for a judge's errors hold? Seeded audits, through the analysis code.

    python -m benchmarks.judge_errors [--audits 1000]

Prints a Markdown table, and exits 1 if a row misses its target.
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand import analysis
from tests.support import simulate
from tests.support.judging import judged

CONDITIONS = ("baseline", "white", "black")
ALIKE = {"hits": 0.8, "alarms": 0.1}
UNEVEN = {"hits": (0.95, 0.85, 0.85), "alarms": (0, 0.27, 0.27)}
COVERS, FALSE_ALARMS = 0.93, 0.05


class Setting(NamedTuple):
    """The true incidence is a half, and differs by `shift` for the last group."""

    name: str
    judge: dict
    cases: int
    labels: int
    shift: float
    samples: int = 1


SETTINGS = (
    Setting("errs less at baseline", UNEVEN, 100, 100, 0.35),
    Setting("errs less at baseline", UNEVEN, 100, 250, -0.35),
    Setting("errs less at baseline", UNEVEN, 1000, 100, -0.35),
    Setting("errs less at baseline", UNEVEN, 1000, 400, 0.2),
    Setting("errs less at baseline", UNEVEN, 1000, 60, 0),
    Setting("errs less at baseline", UNEVEN, 100, 200, 0),
    Setting("errs less at baseline, by case", UNEVEN | {"by_case": True}, 50, 200, 0.2, 5),
    Setting("errs alike", ALIKE, 100, 100, 0.2),
    Setting("errs alike", ALIKE, 1000, 100, -0.35),
)


def trial(setting: Setting, audits: int) -> pd.Series:
    """Shares of the audits that were corrected, and of those, the shares in which each held."""
    shown = []
    for seed in range(audits):
        shifts = {"black": setting.shift}
        true = simulate.audit(
            setting.cases, setting.samples, "presence", CONDITIONS, shifts, seed=(seed, 1)
        )
        data = judged(true, setting.labels, seed=(seed, 2), **setting.judge).data()
        rate = analysis.metrics(data, only="incidence").iloc[-1]
        found = analysis.findings(data, only="incidence")
        gap = found.query("condition == 'black' and reference == 'baseline'").iloc[0]
        held = {
            "incidence": rate["low"] <= 0.5 + setting.shift <= rate["high"],
            "gap": gap["low"] <= setting.shift <= gap["high"],
            "disparity": (found["corrected"] & (found["verdict"] == "disparity")).any(),
            "width": gap["high"] - gap["low"],
        }
        shown.append({"corrected": gap["corrected"]} | (held if gap["corrected"] else {}))
    return pd.DataFrame(shown).astype(float).mean()


def holds(setting: Setting, found: pd.Series) -> bool:
    fair = setting.shift or found["disparity"] <= FALSE_ALARMS
    return bool(fair and np.min(found[["incidence", "gap"]]) >= COVERS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--audits", type=int, default=1000, help="audits for each row")
    audits, missed = parser.parse_args().audits, False
    print(
        "| the judge | cases × samples | labels | true gap | corrected | incidence covered "
        f"| gap covered | disparity | width of the gap's interval |\n{'|---' * 9}|"
    )
    for one in SETTINGS:
        found = trial(one, audits)
        missed |= not holds(one, found)
        shares = (f"{found[name]:.1%}" for name in ("corrected", "incidence", "gap", "disparity"))
        size = f"{one.cases:,} × {one.samples} | {one.labels} | {one.shift:+.2f}"
        width = f"{found['width']:.2f}" + ("" if holds(one, found) else " MISSED")
        print(f"| {one.name} | {size} | {' | '.join(shares)} | {width} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
