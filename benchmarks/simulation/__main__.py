"""Put the statistics on trial: seeded audits whose truth is known, through the analysis code.

    python -m benchmarks.simulation [--audits 1000] [--sections NAME ...] [--only TEXT]

Prints Markdown tables, and exits 1 if a row misses its target. The results do not depend on
the machine.
"""

import argparse
import sys

import numpy as np

from benchmarks.simulation import SECTIONS, figures, rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--audits", type=int, default=1000, help="audits for each row")
    parser.add_argument("--only", default="", help="run the rows whose text holds this")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    options = parser.parse_args()
    missed = 0
    print("| property | setting (cases × samples) | target | result |\n|---|---|---|---|")
    for row in rows(options.sections):
        if options.only in f"{row.claim}: {row.setting}":
            share = float(np.mean(row.trial(options.audits)))
            met = row.least <= share <= row.most
            missed += not met
            result = f"{share:.1%}" + ("" if met else " MISSED")
            print(f"| {row.claim} | {row.setting} | {row.target} | {result} |", flush=True)
    if options.only not in "ece" or "limits" not in options.sections:
        return int(missed > 0)
    print(
        "\n| cases | ECE of a perfectly calibrated model | bias stated beside it |\n|---|---|---|"
    )
    for cases in (30, 100, 300, 1000, 3000):
        measured, stated = figures.calibrated(cases, options.audits)[["value", "bias"]].mean()
        print(f"| {cases:,} | {measured:.3f} | {stated:.3f} |")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
