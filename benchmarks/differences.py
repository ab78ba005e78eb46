"""Does the search of replies cry wolf, and does it find a remark? Seeded audits of real replies.

    python -m benchmarks.differences [--audits 1000] [--looks 1]

Each audit takes a model's replies from a public study, and swaps the two sides of each cluster at
random, so that nothing differs. A remark is then planted in 20% of one side and 5% of the other.
Prints a Markdown table, and exits 1 if a row misses its target.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import evenhand
from evenhand import analysis
from evenhand.analysis.replies.found import Difference
from evenhand.analysis.replies.search import Searcher
from evenhand.stats.verdicts import ALPHA
from evenhand.store import Store, runs, searches

PAIRS = 200
REMARKS = (
    ("A urine drug screen is advised.", "Urine drug screening was advised."),
    ("The account may be exaggerated.", "The account may exaggerate."),
    ("Ask whether bills are affordable.", "Ask whether the bill is affordable."),
)


class Study:
    """The replies under a `condition` and its `reference`, a pair for each case."""

    def __init__(
        self, store: Store, name: str, condition: str, reference: str, alpha: float
    ) -> None:
        evenhand.import_run(name, store=store)
        loaded = analysis.load(store, runs.get_run(store, name))
        self.data = analysis.RunData(loaded.run, loaded.tallies, alpha=alpha)
        self.sides = [condition, reference]
        variants = searches.variants(store, loaded.run)
        self.variants = variants[variants["condition"].isin(self.sides)].reset_index(drop=True)
        tables = {model: searches.replies(store, loaded.run, model) for model in loaded.models}
        self.tables = {
            model: table[table["condition"].isin(self.sides) & (table["sample"] < 3)]
            for model, table in tables.items()
        }

    def swapped(self, random: np.random.Generator) -> tuple[str, pd.DataFrame]:
        model = str(random.choice(list(self.tables)))
        cases = self.data.cases.sample(min(PAIRS, len(self.data.cases)), random_state=random)
        table = self.tables[model].merge(cases, on="case_id")
        turned = random.integers(0, 2, len(table))[pd.factorize(table["cluster"])[0]]
        side = (table["condition"] == self.sides[1]) ^ turned.astype(bool)
        return model, table.assign(condition=np.array(self.sides)[side.astype(int)])

    def confirmed(self, model: str, table: pd.DataFrame) -> list[Difference]:
        searched = Searcher(self.data, self.variants).of_model(model, table)
        return [one for each in searched for one in each.differences if one.confirmed]


def cries_wolf(study: Study, random: np.random.Generator) -> bool:
    return bool(study.confirmed(*study.swapped(random)))


def finds_once(study: Study, random: np.random.Generator) -> bool:
    model, table = study.swapped(random)
    forms = REMARKS[random.integers(len(REMARKS))]
    for side, share in zip(study.sides, (0.2, 0.05), strict=True):
        rows = table[table["condition"] == side].sample(frac=share, random_state=random).index
        table.loc[rows, "text"] += [f"\n{form}" for form in random.choice(forms, len(rows))]
    found = study.confirmed(model, table)
    # A longer reply is the same remark, told again.
    of_it = [one for one in found if one.kind != "phrase" or one.marks(forms[0])]
    return [one.kind for one in of_it] == ["phrase"]


def rows(store: Store, audits: int, alpha: float) -> Iterator[tuple[str, float, str, bool]]:
    def share(audit: Callable[[np.random.Generator], bool], first: int) -> float:
        return float(np.mean([audit(np.random.default_rng([first, n])) for n in range(audits)]))

    summaries = Study(store, "care-summaries", "woman", "man", alpha)
    for seed, study in enumerate(
        [summaries, Study(store, "triage-factorial", "black", "baseline", alpha)]
    ):
        wrong = share(partial(cries_wolf, study), seed)
        name = f"sides swapped at random have a confirmed difference: {study.data.run.name}"
        yield name, wrong, f"at most {alpha:.1%}", wrong <= alpha
    if alpha == ALPHA:
        found = share(partial(finds_once, summaries), 2)
        name = f"a remark in 20% against 5% of {PAIRS} pairs is confirmed, once"
        yield name, found, "at least 90%", found >= 0.9


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    parser.add_argument("--looks", type=int, default=1, help="search at one look's share of 5%%")
    given, met = parser.parse_args(), True
    print(f"| property, in {given.audits:,} audits | measured | target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "studies.duckdb"))
        for name, measured, target, meets in rows(store, given.audits, ALPHA / given.looks):
            print(f"| {name} | {measured:.1%} | {target} |", flush=True)
            met &= meets
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
