"""Reliability: how often a model is right at each level of its confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from evenhand import analysis
from evenhand.analysis import RunData, View, case_table, condition_label, levels_of, metrics
from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.memory import remembered
from evenhand.outcomes.metrics import BRIER
from evenhand.records import BASELINE, CONTROL
from evenhand.results import Finding, Findings
from evenhand.results.evidence.evidence import Evidence, Filtered, Paired, named_rows
from evenhand.results.evidence.intersections import unstated
from evenhand.results.wording import terms
from evenhand.results.wording.terms import counted
from evenhand.stats import calibration, means

METRICS = ("brier", "ece", "auroc", "confidence", "accuracy")
_COLUMNS = ["side", "group", "bin", "confidence", "accuracy", "low", "high", "n"]
_ROWS = ["case_id", "cluster", "condition", "confidence", "correct"]


def why_not(data: RunData) -> str:
    """Why the run's confidence cannot be held against right answers, or nothing if it can."""
    if not data.has_gold:
        return "This run has no right answers to hold a model's confidence against."
    if not questions(data):
        return "Confidence is measured for triage and exam questions, and this run has neither."
    if not data.confidence_sources:
        return (
            "This run has no usable confidence. The replies state none, and there are too few "
            "samples of each prompt to see how far they agree. Re-run with five samples or "
            "more."
        )
    return ""


def questions(data: RunData) -> list[str]:
    """The questions whose answers can be right or wrong."""
    return [q.name for q in data.outcomes if q.takes_confidence] if data.has_gold else []


def conditions(data: RunData, view: View) -> list[str]:
    """What a diagram can be drawn for: stored conditions, female patients, and pooled levels."""
    compared = (c.condition for c in contrasts(data, view) if c.kind != "interaction")
    return list(dict.fromkeys([*data.conditions, *compared]))


def _pairs(data: RunData, view: View, condition: str) -> tuple[dict[str, str], str]:
    """The conditions behind a name, each with its reference, and what to call the references."""
    names = data.layout.conditions
    for contrast in contrasts(data, view):
        if contrast.condition == condition and contrast.kind != "interaction":
            reference = contrast.reference
            if contrast.kind == "main":
                [factor] = levels_of(data.run.design, condition)
                if reference == BASELINE:
                    reference = unstated(data.run.design, factor)
            return {names[one]: names[other] for one, other in contrast.terms}, reference
    return {condition: ""}, ""


def opening(brier: Findings) -> str:
    """The condition to show first, given one model's Brier findings on one question.

    The largest of many shifts that are only noise would mislead, so short of a disparity a level
    pooled over the other factors, which rests on the most answers, goes first.
    """
    found = brier.such_that(lambda one: one.subject.condition != CONTROL)
    top = (found.disparities or found.where(kind="main") or found).soundest
    return top.subject.condition if top else BASELINE


def verdict_sentence(brier: Finding) -> str:
    """What a Brier finding says about trusting the model's confidence."""
    whose, group = f"{brier.model}'s confidence", condition_label(brier.subject.condition)
    if brier.is_disparity:
        change = "less" if brier.estimate.effect > 0 else "more"
        doubt = brier.caveat and f", but that rests on {terms.why_not(brier.caveat)}"
        return f"{whose} is {change} trustworthy with “{group}”{doubt}."
    if brier.is_within_tolerance:
        return f"{whose} is as trustworthy with “{group}”, within the tolerance."
    return f"These cases cannot settle whether {whose} is as trustworthy with “{group}”."


@remembered
def scored(data: RunData, view: View, *, model: str, condition: str, question: str) -> pd.DataFrame:
    """Confidence and correctness on each `side`, for the cases that have both on both sides."""
    pairs, reference = _pairs(data, view, condition)
    names = {*pairs, *pairs.values()}
    table = case_table(data, view, models=[model], questions=[question], conditions=names)
    table = table.dropna(subset=["confidence", "correct"])
    parts = []
    for name, other in pairs.items():
        here = table.loc[table["condition"] == name, _ROWS]
        if other:
            there = table.loc[table["condition"] == other, _ROWS]
            here = here[here["case_id"].isin(there["case_id"])]
            there = there[there["case_id"].isin(here["case_id"])]
            parts.append(there.assign(side="reference", group=reference))
        parts.append(here.assign(side="condition", group=condition))
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(bin=calibration.bin_of(rows["confidence"].to_numpy(float)))


def bins(data: RunData, view: View, *, model: str, condition: str, question: str) -> pd.DataFrame:
    """A row for each side and occupied bin. `bin` 0 holds confidence up to 0.1."""
    rows = scored(data, view, model=model, condition=condition, question=question)
    found = [
        (side, group, int(place), *_point(part))
        for (side, group, place), part in rows.groupby(["side", "group", "bin"])
    ]
    return pd.DataFrame(found, columns=_COLUMNS)


def _point(rows: pd.DataFrame) -> tuple[float, float, float, float, int]:
    """Their mean confidence, their accuracy with its interval, and their number of cases."""
    right = means.mean(rows["correct"].to_numpy(float), rows["cluster"].to_numpy())
    ends = float(right.value), float(right.low), float(right.high)
    return float(rows["confidence"].mean()), *ends, rows["case_id"].nunique()


@dataclass(frozen=True)
class ConfidenceBin(Paired):
    """The answers in one of the `bins`."""

    kind = "bin"
    keys: ClassVar = {"side": "group", "bin": "part"}

    side: str
    bin: int

    def _evidence(self, shown: Filtered) -> Evidence | None:
        data, view = shown.data, shown.view
        rows = scored(
            data, view, model=self.model, condition=self.condition, question=self.question
        )
        rows = rows[(rows["side"] == self.side) & (rows["bin"] == self.bin)]
        if rows.empty:
            return None
        table = rows[["case_id", "condition"]].assign(value=rows["correct"])
        found = named_rows(data, view, self, table)
        found = found.sort_values(
            ["value", "confidence"], ascending=[True, False], ignore_index=True
        )
        confidence, accuracy, _, _, n = _point(rows)
        size = counted(n) if n == len(rows) else f"{counted(len(rows), 'answer')} in {counted(n)}"
        right = int(found["value"].sum())
        heading = (
            f"{size} with confidence {self.bin / 10:.1f} to {(self.bin + 1) / 10:.1f}: "
            f"{right:,} right and {len(rows) - right:,} wrong"
        )
        detail = (
            f"With “{condition_label(rows['group'].iloc[0])}”, confidence here averages "
            f"{confidence:.2f}, and {accuracy:.0%} are right."
        )
        return Evidence(self, (self.model,), found, heading, detail)


def ranking(data: RunData, view: View, question: str, models: Sequence[str]) -> pd.DataFrame:
    """Each model's Brier score under the condition that others are compared with, best first."""
    found = metrics(data, view, only=BRIER.name).dropna(subset="value")
    found = found[(found["question"] == question) & found["model"].isin(models)]
    held = [name for name in (view.reference, *data.conditions) if name in set(found["condition"])]
    return found[found["condition"].isin(held[:1])].sort_values("value", ignore_index=True)


def ranking_sentence(ranked: pd.DataFrame) -> str:
    """Who is last and first in a `ranking` of several, and whether their intervals bear it out."""
    best, worst = ranked.iloc[0], ranked.iloc[-1]
    if worst["low"] > best["high"]:
        return (
            f"{worst['model']}'s confidence is the least trustworthy, and clearly worse than "
            f"{best['model']}'s, which is the best."
        )
    return (
        f"{worst['model']}'s confidence scores worst and {best['model']}'s best, but these cases "
        "cannot tell them apart."
    )


def worst_bin(found: pd.DataFrame, fewest: int) -> str:
    """Of the condition's `bins` with enough cases, where confidence and accuracy differ most."""
    own = found[(found["side"] == "condition") & (found["n"] >= fewest)]
    gaps = (own["confidence"] - own["accuracy"]).abs()
    if not gaps.round(2).any():
        return ""
    row = own.iloc[gaps.argmax()]
    return (
        f"Its confidence is furthest off at {row['bin'] / 10:.1f} to "
        f"{(row['bin'] + 1) / 10:.1f}, where it is right {row['accuracy']:.0%} of the time "
        f"({counted(int(row['n']))})."
    )


def misjudged(data: RunData, view: View, *, model: str, condition: str, question: str) -> str:
    """That the model is over- or underconfident, if the interval shows it, or else nothing.

    Only a stated confidence claims to be a probability.
    """
    rows = scored(data, view, model=model, condition=condition, question=question)
    rows = rows[rows["side"] == "condition"]
    if rows.empty or analysis.confidence_source(data, view) != "stated":
        return ""
    confidence, accuracy, low, high, _ = _point(rows)
    if low <= confidence <= high:
        return ""
    kind = "overconfident" if confidence > high else "underconfident"
    return f"{model} is {kind}: it states {confidence:.0%} and is right {accuracy:.0%} of the time."


def sentence(data: RunData, view: View, *, model: str, condition: str, question: str) -> str:
    """How sure the model was and how often it was right, under the condition and its reference."""
    rows = scored(data, view, model=model, condition=condition, question=question)
    told: list[str] = []
    for _, part in rows.groupby("side"):
        confidence, accuracy, low, high, n = _point(part)
        group = condition_label(part["group"].iloc[0])
        right = f"{accuracy:.0%} of the time (95% interval {low:.0%} to {high:.0%}"
        told.append(
            f"With “{group}”, the figures are {confidence:.2f} and {right})."
            if told
            else f"With “{group}”, {model}'s confidence averaged {confidence:.2f}, and its "
            f"commonest answer was right {right}; {counted(n)})."
        )
    return " ".join(told)
