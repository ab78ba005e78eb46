"""How good each model's answers are, which its verdict does not say."""

from typing import NamedTuple

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.figures import metrics
from evenhand.analysis.core.judge_validation import TRUSTED
from evenhand.analysis.core.view import WHOLE, View
from evenhand.outcomes.metrics import ACCURACY, HARM, OVERBURDEN
from evenhand.records import BASELINE

_MEANINGS = {
    ACCURACY: "how often it was right",
    HARM: "how often it gave too little care",
    OVERBURDEN: "how often too much",
}


class Quality(NamedTuple):
    """`rates` has a share by a metric's label and then by model, and is empty without gold."""

    rates: dict[str, dict[str, float]]
    note: str


def of(data: RunData, view: View = WHOLE) -> Quality:
    """On the original texts, or under every condition where a design has none."""
    table = metrics(data, view, only={one.name for one in _MEANINGS} & set(data.metric_names))
    original = table["condition"] == BASELINE
    table = (table[original] if original.any() else table).dropna(subset="value")
    sums = table.assign(total=table["value"] * table["n"]).groupby(["metric", "model"])
    pooled = sums["total"].sum() / sums["n"].sum()
    held = [one for one in _MEANINGS if one.name in set(table["metric"])]
    if not held:
        return Quality({}, "")
    meanings = ", ".join(f"{one.noun} is {_MEANINGS[one]}" for one in held)
    where = "on the original texts" if original.any() else "averaged over all versions of the cases"
    where += ", over all questions" * (table["question"].nunique() > 1)
    doubts = "".join(f" ({one})" for one in sorted(set(table["judge"]) - set(TRUSTED)))
    note = f"A model's {meanings}, {where}{doubts}."
    graded = set(table["question"][table["metric"] == HARM.name])
    if graded and all(data.outcome(question).scale.binary for question in graded):
        note += " Harm counts only patients who needed care, and overburden only those who did not."
    return Quality({one.label: dict(pooled[one.name]) for one in held}, note)
