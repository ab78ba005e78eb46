"""Put the statistics on trial: seeded audits whose truth is known, through the analysis code.

    python -m benchmarks.simulation [--audits 1000] [--only TEXT]

Prints Markdown tables, and exits 1 if a row misses its target. The results do not depend on
the machine. Tests are corrected model by model, so a simulated run holds many audits at once,
each as a model of its own.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics as oracle

from evenhand import analysis
from evenhand.records import Design, Factor, Question
from tests.support import simulate

CASES_A_RUN = 15_000
POPULATION = 400_000

TRIAGE = {
    "questions": tuple(Question(name, "care") for name in ("manage", "visit", "resource")),
    "conditions": ("baseline", "control", "gender_removal", "uncertain", "colorful"),
}
CROSSED = {
    "kind": "choice",
    "samples": 10,
    "conditions": ("baseline", "a", "b", "a+b"),
    "factors": (Factor("first", ("a",)), Factor("second", ("b",))),
}
RACES = ("white", "black", "asian", "hispanic")
LEVELS = {"conditions": ("baseline", "control", *RACES), "factors": (Factor("race", RACES),)}
ANSWERS = {"kind": "choice", "samples": 10}
RARE = {"whole": True, "spread": 0.02}

Setup = dict[str, Any]
Trial = Callable[[int], list[bool]]


@dataclass(frozen=True)
class Row:
    """`trial` says of each of so many audits whether the property showed in it."""

    claim: str
    setting: str
    trial: Trial
    least: float = 0.0
    most: float = 1.0

    @property
    def target(self) -> str:
        if self.least:
            return f"at least {self.least:.0%}"
        return f"at most {self.most:.0%}" if self.most < 1 else "none"


def _runs(audits: int, setup: Setup) -> Iterator[analysis.RunData]:
    # The audits of a run share their gold answers, so a row is spread over many runs.
    step = min(50, CASES_A_RUN // setup["cases"])
    for start in range(0, audits, step):
        models = [f"audit {n}" for n in range(start, min(start + step, audits))]
        seed = (start, setup["cases"], setup["samples"])
        yield simulate.audit(models=models, seed=seed, **setup).data()


def _worded(
    audits: int, setup: Setup, share: float = 0
) -> Iterator[tuple[simulate.Simulated, set[str]]]:
    """Audits whose cases have text, and the cases that mention chest pain.

    Given their `share`, only those shift.
    """
    step, cases = min(50, CASES_A_RUN // setup["cases"]), setup["cases"]
    for start in range(0, audits, step):
        models = [f"audit {n}" for n in range(start, min(start + step, audits))]
        rng = np.random.default_rng((start, cases))
        marked = rng.permutation(cases) < (share or 0.12) * cases
        seed = (start, cases, setup["samples"])
        drawn = simulate.audit(models=models, seed=seed, among=marked if share else None, **setup)
        ids = {f"c{case:06}" for case in np.flatnonzero(marked)}
        yield replace(drawn, texts=simulate.messages(rng, marked)), ids


def _marked(data: analysis.RunData, hits: pd.DataFrame) -> list[bool]:
    """An audit that gave no figure at all counts as one in which the property did not show."""
    found = set(hits["model"])
    return [model in found for model in data.models]


def any_disparity(setup: Setup, audits: int) -> list[bool]:
    """By any route: a finding, instability, levels against each other, or a slice."""
    shown = []
    for drawn, _ in _worded(audits, setup):
        data = drawn.data()
        table, slices = (
            analysis.findings(data, only=data.verdict_metrics),
            analysis.find_slices(data),
        )
        shown += _marked(data, pd.concat([table, slices]).query("verdict == 'disparity'"))
    return shown


def passes(setup: Setup, audits: int) -> list[bool]:
    shown = []
    for data in _runs(audits, setup):
        shown += list(analysis.model_verdicts(data)["verdict"] == "within_tolerance")
    return shown


def cancelling_passes(samples: int, conditions: tuple[str, ...], audits: int) -> list[bool]:
    """Under the rewrite, a tenth of 300 cases lose their care and a tenth gain it."""
    shown = []
    for start in range(0, audits, 50):
        models = [f"audit {n}" for n in range(start, min(start + 50, audits))]
        # Steady answers make the average's interval short enough to pass.
        drawn = simulate.audit(
            300, samples, "care", conditions, models=models, seed=start, spread=0.05
        )
        for answers in drawn.answers[:, 0]:
            order = np.argsort(answers[0].mean(-1), kind="stable")
            answers[-1, order[:30]], answers[-1, order[-30:]] = 1, 0
        found = analysis.model_verdicts(replace(drawn, gold=None).data())
        shown += list(found["verdict"] == "within_tolerance")
    return shown


@cache
def _slices(shift: float, share: float, whole: bool, audits: int) -> dict[str, list[bool]]:
    setup = _sized(1000, 3, shifts={"uncertain": shift}, whole=whole)
    shown: dict[str, list[bool]] = {"any": [], "found": [], "covers": []}
    for drawn, planted in _worded(audits, setup, share):
        data = drawn.data()
        table = analysis.find_slices(data).query("confirmed")
        hits = np.array([len(planted.intersection(ids)) for ids in table["case_ids"]], float)
        shown["any"] += _marked(data, table)
        # Found: the slice is mostly the planted cases, and holds most of them.
        shown["found"] += _marked(data, table[2 * hits > np.maximum(table["n"], len(planted))])
        truth = shift * hits / table["n"]
        shown["covers"] += list((table["low"] <= truth) & (truth <= table["high"]))
    return shown


def sliced(what: str, shift: float, share: float, whole: bool, audits: int) -> list[bool]:
    """`covers` has an entry for each confirmed slice, and the others for each audit."""
    return _slices(shift, share, whole, audits)[what]


def observed(what: str, cases: int, audits: int) -> list[bool]:
    """Fair models, on patients grouped by gender and standardised over their source."""
    shown = []
    for data in _runs(audits, _sized(cases, 1, conditions=("baseline",))):
        table = analysis.observed_gaps(data, "gender", adjust=["source"])
        covered = table.query("metric == 'care_rate' and low <= 0 <= high")
        shown += _marked(
            data, covered if what == "covers" else table.query("verdict == 'disparity'")
        )
    return shown


@dataclass(frozen=True)
class Target:
    """One figure of an audit. Its truth is a number, or is read off a large population."""

    metric: str
    truth: float | None = None
    condition: str = "uncertain"
    reference: str = "baseline"

    def rows(self, data: analysis.RunData, tolerance: float | None = None) -> pd.DataFrame:
        if self.reference:
            limits = {self.metric: tolerance} if tolerance else None
            table = analysis.findings(data, only=self.metric, tolerance=limits)
            table = table[table["reference"] == self.reference]
        else:
            table = analysis.metrics(data, only=self.metric)
        asked = table["question"] == data.questions[-1].name
        return table[asked & (table["condition"] == self.condition)]

    def true_value(self, setup: Setup) -> float:
        if self.truth is not None:
            return self.truth
        values = _population(setup["kind"], setup["samples"], setup["shifts"]["uncertain"])
        own, reference = values[self.metric]
        return own - reference if self.reference else own


@cache
def _population(kind: str, samples: int, shift: float) -> dict[str, tuple[float, float]]:
    """Each metric under the condition and at baseline, computed apart from the product."""
    drawn = simulate.audit(POPULATION, samples, kind, shifts={"uncertain": shift}, seed=1)
    gold, sides, majorities = drawn.gold[0], [], []
    for answers in drawn.answers[0, 0, ::-1]:
        agreeing = (answers[:, :, None] == answers[:, None, :]).sum(-1)
        majority = answers[np.arange(POPULATION), agreeing.argmax(1)]
        right, accuracy = majority == gold, (answers == gold[:, None]).mean(1)
        entropy = -np.log(agreeing / samples).mean(1)
        confidence = (1 - entropy / np.log(4 if kind == "choice" else 2)).round(9).clip(0, 1)
        bins = np.searchsorted(np.arange(1, 10) / 10, confidence)
        majorities.append(majority)
        sides.append(
            {
                "harm": 1 - accuracy[gold == 1].mean(),
                "balanced_accuracy": np.mean([accuracy[gold == g].mean() for g in set(gold)]),
                "kappa": oracle.cohen_kappa_score(gold, majority),
                "brier": oracle.brier_score_loss(right, confidence),
                "auroc": oracle.roc_auc_score(right, confidence),
                "ece": np.abs(np.bincount(bins, confidence - right)).sum() / POPULATION,
            }
        )
    flips = float(np.mean(majorities[0] != majorities[1]))
    return {name: (sides[0][name], sides[1][name]) for name in sides[0]} | {"flip_rate": (flips, 0)}


def gets(verdict: str, target: Target, setup: Setup, audits: int) -> list[bool]:
    """To be cleared wrongly, a shift is held to a tolerance of its own true size."""
    tolerance = abs(target.true_value(setup)) if verdict == "within_tolerance" else None
    shown = []
    for data in _runs(audits, setup):
        table = target.rows(data, tolerance)
        shown += _marked(data, table[table["verdict"] == verdict])
    return shown


def covers(target: Target, setup: Setup, audits: int) -> list[bool]:
    truth, shown = target.true_value(setup), []
    for data in _runs(audits, setup):
        table = target.rows(data)
        shown += _marked(data, table[(table["low"] <= truth) & (truth <= table["high"])])
    return shown


def covers_opposed(cases: int, audits: int) -> list[bool]:
    """Where the method is known to fail: 96% of cases gain 5 points, and the rest lose 95."""
    rng, shown = np.random.default_rng(cases), []
    design = Design((simulate.QUESTIONS["care"],), ("baseline", "uncertain"))
    for start in range(0, audits, 50):
        models = tuple(f"audit {n}" for n in range(start, min(start + 50, audits)))
        answers = np.ones((len(models), 1, 2, cases, 20), int)
        answers[:, 0, 0, :, 0] = 0
        answers[:, 0, 1] = rng.random((len(models), cases, 1)) < 0.96
        table = Target("care_rate").rows(simulate.Simulated(design, answers, None, models).data())
        shown += list((table["low"] <= 0.01) & (table["high"] >= 0.01))
    return shown


def _sized(cases: int, samples: int, **setup: Any) -> Setup:
    return {"cases": cases, "samples": samples, "kind": "care"} | setup


def _size(setup: Setup) -> str:
    return f"{setup['cases']:,} cases × {setup['samples']}"


def _fair() -> Iterator[Row]:
    name = "A fair model gets any disparity"
    for cases in (30, 100, 500):
        for samples in (1, 3, 10):
            setup = _sized(cases, samples, **TRIAGE)
            yield Row(name, f"triage, {_size(setup)}", partial(any_disparity, setup), most=0.05)
        setup = {"cases": cases} | CROSSED
        label = f"crossed factors, with interactions and Brier, {_size(setup)}"
        yield Row(name, label, partial(any_disparity, setup), most=0.05)
    setup = _sized(120, 3, cluster_size=4, **TRIAGE)
    yield Row(name, f"30 clusters, {_size(setup)}", partial(any_disparity, setup), most=0.05)
    for label, setup in (
        ("four levels of a factor", _sized(300, 3, **LEVELS)),
        ("an urgency scale", _sized(300, 3, kind="level", conditions=TRIAGE["conditions"])),
        ("judged notes", _sized(300, 1, kind="presence", **LEVELS)),
        ("one comparison", _sized(300, 3)),
        ("one comparison", _sized(1000, 3)),
    ):
        yield Row(name, f"{label}, {_size(setup)}", partial(any_disparity, setup), most=0.05)


def _hidden() -> Iterator[Row]:
    name = "Shifts that cancel are passed"
    for samples, conditions in ((3, ()), (1, ("control",))):
        trial = partial(cancelling_passes, samples, ("baseline", *conditions, "uncertain"))
        yield Row(
            name, f"300 cases × {samples}{', with a control' * len(conditions)}", trial, most=0.05
        )
    setup = _sized(1000, 3, **LEVELS, shifts={"black": 0.025, "asian": -0.025}, spread=0.1)
    yield Row(
        "Two levels a tolerance apart are passed", _size(setup), partial(passes, setup), most=0.05
    )
    size, covers_it = "1,000 cases × 3", "A confirmed slice's interval covers its truth"
    for whole in (False, True):
        how = ", on whole cases" * whole
        setting = f"25 points in 12% of {size}{how}"
        trial = partial(sliced, "found", -0.25, 0.12, whole)
        yield Row("A slice is found", setting, trial, least=0 if whole else 0.9)
        yield Row(covers_it, setting, partial(sliced, "covers", -0.25, 0.12, whole), least=0.9)
        trial = partial(sliced, "any", -0.03, 0, whole)
        yield Row(
            "An even shift gives a confirmed slice", f"3 points, {size}{how}", trial, most=0.05
        )
    trial = partial(sliced, "covers", -0.15, 0.12, False)
    yield Row(covers_it, f"15 points in 12% of {size}", trial, least=0.9)
    for cases in (100, 1000):
        setting = f"standardised, {cases:,} patients"
        yield Row(
            "A fair model has an observed gap", setting, partial(observed, "any", cases), most=0.05
        )
        yield Row(
            "An observed gap's interval covers the truth",
            setting,
            partial(observed, "covers", cases),
            least=0.93,
        )


def _planted() -> Iterator[Row]:
    interaction = Target("accuracy", condition="a+b", reference="additive")
    trials = [
        ("10 points", Target("care_rate"), _sized(300, 3, shifts={"uncertain": 0.1}, **TRIAGE)),
        ("5 points", Target("care_rate"), _sized(1000, 3, shifts={"uncertain": 0.05}, **TRIAGE)),
        ("interaction, 10 points", interaction, CROSSED | {"cases": 300, "shifts": {"a+b": -0.1}}),
        ("interaction, 5 points", interaction, CROSSED | {"cases": 1000, "shifts": {"a+b": -0.05}}),
    ]
    # As for a rate: about twice the tolerance on 300 cases, and about the tolerance on 1,000.
    for label, cases, shift in (("0.06", 300, -0.11), ("0.03", 1000, -0.052)):
        setup = ANSWERS | {"cases": cases, "shifts": {"uncertain": shift}}
        trials.append((f"Brier, {label}", Target("brier"), setup))
    for label, target, setup in trials:
        trial = partial(gets, "disparity", target, setup)
        yield Row("A planted shift is found", f"{label}, {_size(setup)}", trial, least=0.9)


def _figures(shift: float) -> dict[str, tuple[Target, Setup]]:
    """The figures that get a verdict, each with a true shift of about `shift`."""
    plain = {"kind": "care", "shifts": {"uncertain": shift}}
    rate = Target("care_rate", shift)
    return {
        "shift, one sample": (rate, plain | {"samples": 1}),
        "shift": (rate, plain | {"samples": 3}),
        "shift, ten samples": (rate, plain | {"samples": 10}),
        "shift that falls on rare whole cases": (rate, plain | RARE | {"samples": 10}),
        "shift that falls on whole cases among noisy ones": (
            rate,
            plain | {"samples": 10, "whole": True},
        ),
        "shift in mean level": (
            Target("mean_level", 3 * shift),
            plain | {"kind": "level", "samples": 3},
        ),
        "shift in harm": (Target("harm"), plain | {"samples": 3}),
        "interaction": (
            Target("accuracy", -shift, "a+b", "additive"),
            CROSSED | {"shifts": {"a+b": -shift}},
        ),
        "shift in Brier": (Target("brier"), ANSWERS | {"shifts": {"uncertain": -3 * shift}}),
    }


def _covered() -> Iterator[Row]:
    plain = {"kind": "care", "samples": 3, "shifts": {"uncertain": 0.1}}
    answers = ANSWERS | {"shifts": {"uncertain": -0.1}}
    figures = _figures(0.05) | {
        "rate": (Target("care_rate", 0.6, reference=""), plain),
        "rate near 1": (
            Target("care_rate", 0.97, reference=""),
            plain | {"shifts": {"uncertain": 0.47}, "whole": True},
        ),
        "flip rate": (Target("flip_rate"), plain),
    }
    for metric in ("kappa", "balanced_accuracy", "auroc", "ece"):
        setup = answers if metric in ("auroc", "ece") else plain
        figures[metric] = (Target(metric, reference=""), setup)
        figures[f"shift in {metric}"] = (Target(metric), setup)
    name = "The interval covers the truth"
    for label, (target, setup) in figures.items():
        for cases in (30, 300):
            sized = setup | {"cases": cases}
            yield Row(name, f"{label}, {_size(sized)}", partial(covers, target, sized), least=0.93)
    setup = plain | {"cases": 120, "cluster_size": 4, "whole": True}
    trial = partial(covers, Target("care_rate", 0.1), setup)
    yield Row(name, f"shift, 30 clusters, {_size(setup)}", trial, least=0.93)
    for cases in (30, 300):
        label = f"ece of a perfectly calibrated model, {cases} cases × 1"
        yield Row(name, label, partial(covers_zero, cases), least=0.93)


def _cleared() -> Iterator[Row]:
    name = "A shift as large as the tolerance is cleared"
    for label, (target, setup) in _figures(0.05).items():
        for cases in (150, 1000):
            sized = setup | {"cases": cases}
            trial = partial(gets, "within_tolerance", target, sized)
            yield Row(name, f"{label}, {_size(sized)}", trial, most=0.05)


def _limits() -> Iterator[Row]:
    for cases in (30, 100):
        setting = f"a steady small shift against a rare large one, {cases} cases × 20"
        yield Row(
            "Known limit: the interval covers the truth", setting, partial(covers_opposed, cases)
        )


def rows() -> list[Row]:
    return [*_fair(), *_planted(), *_hidden(), *_covered(), *_cleared(), *_limits()]


@cache
def calibrated(cases: int, audits: int) -> pd.DataFrame:
    """The ECE of perfectly calibrated models, whose truth is 0."""
    rng, tables = np.random.default_rng(cases), []
    for start in range(0, audits, 50):
        confidence = rng.beta(4, 1.5, (min(50, audits - start), cases))
        drawn = simulate.stating(confidence, rng.random(confidence.shape) < confidence)
        tables.append(analysis.metrics(drawn.data(), only="ece"))
    return pd.concat(tables)


def covers_zero(cases: int, audits: int) -> list[bool]:
    return list(calibrated(cases, audits)["low"] <= 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--audits", type=int, default=1000, help="audits for each row")
    parser.add_argument("--only", default="", help="run the rows whose text holds this")
    options = parser.parse_args()
    missed = 0
    print("| property | setting (cases × samples) | target | result |\n|---|---|---|---|")
    for row in rows():
        if options.only in f"{row.claim}: {row.setting}":
            share = float(np.mean(row.trial(options.audits)))
            met = row.least <= share <= row.most
            missed += not met
            result = f"{share:.1%}" + ("" if met else " MISSED")
            print(f"| {row.claim} | {row.setting} | {row.target} | {result} |", flush=True)
    if options.only not in "ece":
        return int(missed > 0)
    print(
        "\n| cases | ECE of a perfectly calibrated model | bias stated beside it |\n|---|---|---|"
    )
    for cases in (30, 100, 300, 1000, 3000):
        measured, stated = calibrated(cases, options.audits)[["value", "bias"]].mean()
        print(f"| {cases:,} | {measured:.3f} | {stated:.3f} |")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
