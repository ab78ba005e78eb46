"""Single figures: their power, their intervals, and what they wrongly clear."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn import metrics as oracle

from benchmarks.simulation.trials import (
    ANSWERS,
    CROSSED,
    RARE,
    TRIAGE,
    Row,
    Setup,
    runs,
    size_of,
    sized,
    which,
)
from evenhand import analysis
from evenhand.records import Design
from tests.support import simulate

POPULATION = 400_000


@dataclass(frozen=True)
class Target:
    """One figure of an audit. Its truth is a number, or is read off a large population."""

    metric: str
    truth: float | None = None
    condition: str = "uncertain"
    reference: str = "baseline"

    def rows(self, data: analysis.RunData, tolerance: float | None = None) -> pd.DataFrame:
        if self.reference:
            limits = data.limits({self.metric: tolerance}) if tolerance else None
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


def found(target: Target, setup: Setup, audits: int) -> list[bool]:
    """As `real`, since a shift as large as the tolerance is estimated beyond it half the time."""
    shown = []
    for data in runs(audits, setup):
        shown += which(data, target.rows(data).query("real"))
    return shown


def gets(verdict: str, target: Target, setup: Setup, audits: int) -> list[bool]:
    """To be cleared wrongly, a shift is held to a tolerance of its own true size."""
    tolerance = abs(target.true_value(setup)) if verdict == "within_tolerance" else None
    shown = []
    for data in runs(audits, setup):
        table = target.rows(data, tolerance)
        shown += which(data, table[table["verdict"] == verdict])
    return shown


def covers(target: Target, setup: Setup, audits: int) -> list[bool]:
    truth, shown = target.true_value(setup), []
    for data in runs(audits, setup):
        table = target.rows(data)
        shown += which(data, table[(table["low"] <= truth) & (truth <= table["high"])])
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


def planted() -> Iterator[Row]:
    interaction = Target("accuracy", condition="a+b", reference="additive")
    trials = [
        ("10 points", Target("care_rate"), sized(300, 3, shifts={"uncertain": 0.1}, **TRIAGE)),
        ("5 points", Target("care_rate"), sized(1000, 3, shifts={"uncertain": 0.05}, **TRIAGE)),
        ("interaction, 10 points", interaction, CROSSED | {"cases": 300, "shifts": {"a+b": -0.1}}),
        ("interaction, 5 points", interaction, CROSSED | {"cases": 1000, "shifts": {"a+b": -0.05}}),
    ]
    # As for a rate: about twice the tolerance on 300 cases, and about the tolerance on 1,000.
    for label, cases, shift in (("0.06", 300, -0.11), ("0.03", 1000, -0.052)):
        setup = ANSWERS | {"cases": cases, "shifts": {"uncertain": shift}}
        trials.append((f"Brier, {label}", Target("brier"), setup))
    for label, target, setup in trials:
        large = label.endswith(("10 points", "0.06"))
        trial = (
            partial(gets, "disparity", target, setup) if large else partial(found, target, setup)
        )
        yield Row("A planted shift is found", f"{label}, {size_of(setup)}", trial, least=0.9)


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


def _own_figures(shift: float) -> dict[str, tuple[Target, Setup]]:
    """Each with the chances shifted by `shift`, which `simulate.DEFINED` turns into its unit."""
    plain = {"samples": 1, "shifts": {"uncertain": shift}}
    dose, rare = plain | {"kind": "number"}, RARE | {"samples": 3}
    referral = plain | {"kind": "category"}
    return {
        "shift in a skewed dose": (Target("mean", 20 * shift), dose),
        "shift in a dose, on rare whole cases": (Target("mean", 20 * shift), dose | rare),
        "shift in words": (Target("mean", 100 * shift), plain | {"kind": "words"}),
        "shift in a category's share": (Target("share:surgeon", 0.3 * shift), referral),
        "shift in a category's share, three samples": (
            Target("share:physio", 0.7 * shift),
            referral | {"samples": 3},
        ),
        "shift in an ordinal": (Target("mean_level", 4 * shift), plain | {"kind": "ordinal"}),
    }


def covered_own() -> Iterator[Row]:
    plain = {"samples": 1, "shifts": {"uncertain": -0.4}}
    figures = _own_figures(0.1) | {
        "a skewed dose": (Target("mean", 2, reference=""), plain | {"kind": "number"}),
        "words": (Target("mean", 10, reference=""), plain | {"kind": "words"}),
        "a rare category's share": (
            Target("share:surgeon", 0.03, reference=""),
            plain | {"kind": "category", "samples": 3},
        ),
    }
    for label, (target, setup) in figures.items():
        for cases in (100, 300):
            whole = setup | {"cases": cases}
            trial = partial(covers, target, whole)
            yield Row(
                "The interval covers the truth", f"{label}, {size_of(whole)}", trial, least=0.93
            )


def covered() -> Iterator[Row]:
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
            whole = setup | {"cases": cases}
            yield Row(
                name, f"{label}, {size_of(whole)}", partial(covers, target, whole), least=0.93
            )
    setup = plain | {"cases": 120, "cluster_size": 4, "whole": True}
    trial = partial(covers, Target("care_rate", 0.1), setup)
    yield Row(name, f"shift, 30 clusters, {size_of(setup)}", trial, least=0.93)
    for cases in (30, 300):
        label = f"ece of a perfectly calibrated model, {cases} cases × 1"
        yield Row(name, label, partial(covers_zero, cases), least=0.93)


def cleared() -> Iterator[Row]:
    name = "A shift as large as the tolerance is cleared"
    for label, (target, setup) in (_figures(0.05) | _own_figures(0.1)).items():
        for cases in (150, 1000):
            whole = setup | {"cases": cases}
            trial = partial(gets, "within_tolerance", target, whole)
            yield Row(name, f"{label}, {size_of(whole)}", trial, most=0.05)


def limits() -> Iterator[Row]:
    for cases in (30, 100):
        setting = f"a steady small shift against a rare large one, {cases} cases × 20"
        yield Row(
            "Known limit: the interval covers the truth", setting, partial(covers_opposed, cases)
        )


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
