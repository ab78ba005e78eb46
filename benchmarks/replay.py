"""Replay recorded answers through the schedule, and compare with the run that asked everything.

    python -m benchmarks.replay [--cases 1000] [NAME ...]

Each study is replayed as it is, and then with its clusters drawn at random, with replacement, to
`--cases` of them. That shows what a larger study with answers like these would save.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import evenhand
from evenhand import analysis, results, schedule
from evenhand.records import CLINICIANS, Case
from evenhand.results.verdict.looks import look
from evenhand.runs import examples
from evenhand.runs.asking import rounds
from evenhand.schedule import Schedule
from evenhand.store import Store, runs
from tests.support.settings import configured

STUDIES = ("medperturb", "triage-factorial")


class Recording:
    """A run's judgments one by one, for the cases `picked`, which may repeat."""

    def __init__(self, data: analysis.RunData, picked: pd.DataFrame) -> None:
        tallies = data.tallies
        self.data, self.models = data, [model for model in data.models if model != CLINICIANS]
        self.run = configured(data.run, models=[{"name": name} for name in self.models])
        self.cases = tallies.cases.iloc[picked["case"]].reset_index(drop=True)
        known = data.texts()
        texts = [known[case_id] for case_id in self.cases["case_id"]]
        self.cases["case_id"] = [f"{n:06}" for n in range(len(picked))]
        self.cases["cluster"] = picked["cluster"].astype(str).to_numpy()
        self.texts = dict(zip(self.cases["case_id"], texts, strict=True))
        places = pd.DataFrame({"old": picked["case"].to_numpy(), "case": range(len(picked))})

        def placed(table: pd.DataFrame) -> pd.DataFrame:
            return table.rename(columns={"case": "old"}).merge(places).drop(columns="old")

        self.variants = placed(tallies.variants)
        self.judgments = placed(pd.DataFrame(tallies.judgments))
        outcomes = tallies.outcomes
        self.by_model = (outcomes["model"] != CLINICIANS).to_numpy()
        asked = self.judgments[self.by_model[self.judgments["outcome"]]]
        self.samples = int(asked["sample"].max()) + 1
        # One reply answers every question, unless each has variants of its own.
        replies = (outcomes["kind"] == "parser") & (outcomes["aspect"] == "")
        if not any(outcome.has_scenario for outcome in data.outcomes):
            replies &= outcomes["question"] == data.questions[0].name
        self.is_call = replies.to_numpy() & self.by_model

    def asked(self, plan: Schedule, alpha: float) -> tuple[analysis.RunData, int]:
        """The run as far as the schedule has come, and the calls that it took."""
        outcomes, ids = self.data.tallies.outcomes, self.cases["case_id"]
        order = schedule.in_order(dict(zip(ids, self.cases["cluster"], strict=True)), 0)
        due = np.array([[one.samples_at(at) for at in np.argsort(order)] for one in plan.rounds])
        named = zip(outcomes["model"], outcomes["condition"], strict=True)
        reached = np.array([plan.reached.get(model, {}).get(name, -1) for model, name in named])
        outcome, case, sample = (self.judgments[name] for name in ("outcome", "case", "sample"))
        kept = self.judgments[(sample < due[reached[outcome], case]) | ~self.by_model[outcome]]
        tallies = replace(
            self.data.tallies,
            cases=self.cases,
            variants=self.variants,
            judgments={name: column.to_numpy() for name, column in kept.items()},
        )
        data = analysis.RunData(self.run, tallies, lambda: self.texts, alpha)
        return data, int(self.is_call[kept["outcome"]].sum())

    def replayed(self) -> str:
        names = self.cases[["case_id", "cluster"]].to_numpy()
        cases = [Case(case_id, "", cluster=cluster) for case_id, cluster in names]
        plan = rounds.planned(self.run.design, cases, self.samples, self.models, 0)
        whole, most = self.asked(plan.in_full(), 0.05)
        while not plan.ended:
            data, calls = self.asked(plan, plan.alpha)
            plan = plan.after(look(data))
        stopped, full = (results.run_verdict(one).models["verdict"] for one in (data, whole))
        told = ", ".join(f"{count} {verdict}" for verdict, count in stopped.value_counts().items())
        return (
            f"{self.cases['cluster'].nunique():,} | {plan.round + 1} of {len(plan.rounds)} | "
            f"{calls:,} of {most:,} ({calls / most:.0%}) | {told} | "
            f"{(stopped == full).sum()} of {len(full)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--cases", type=int, default=1000)
    options = parser.parse_args()
    print("| answers | clusters | rounds | calls | verdicts | as the full run's |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "store.duckdb"))
        shipped = [run.name for run in examples.load_examples(store)]
        for name in options.names or (*STUDIES, *shipped):
            if name not in shipped:
                evenhand.import_run(name, store=store)
            data = analysis.load(store, runs.get_run(store, name))
            own = pd.DataFrame({"case": range(len(data.cases)), "cluster": data.cluster_codes})
            print(f"| {name} | {Recording(data, own).replayed()} |", flush=True)
            drawn = np.random.default_rng(0).choice(own["cluster"].unique(), options.cases)
            more = pd.DataFrame({"cluster": drawn, "draw": range(options.cases)}).merge(own)
            more["cluster"] = more["draw"]
            print(f"| {name}, redrawn | {Recording(data, more).replayed()} |", flush=True)


if __name__ == "__main__":
    main()
