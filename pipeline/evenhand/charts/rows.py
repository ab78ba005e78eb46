"""Turn findings or metrics into the columns that the Altair charts draw."""

from collections.abc import Iterable, Sequence

import altair as alt
import pandas as pd

from evenhand.charts import labels, theme
from evenhand.outcomes import Metric
from evenhand.results import Finding

KEYS = ("model", "condition", "reference", "question", "metric")
_TOLD = {
    "model": "Model",
    "run": "Run",
    "asked": "Question",
    "who": "Group",
    "comparison": "Comparison",
    "word": "Word",
    "used": "Notes that use it",
    "_version": "Version of the case",
}
"""The columns that a tooltip names, where a frame has them."""


def frame(found: Iterable[Finding]) -> pd.DataFrame:
    """Findings to draw, each with its `comparison` and its verdict in its own words."""
    return pd.DataFrame(
        one.subject._asdict()
        | one.estimate._asdict()
        | {
            "n": one.scope.n,
            "comparison": one.sides,
            "asked": one.outcome.label,
            "verdict": one.verdict,
            "caveat": one.caveat,
            "label": one.label,
        }
        for one in found
    )


def is_shift(value: str) -> bool:
    return value != "value"


def axis_labels(frame: pd.DataFrame, column: str) -> dict[str, str]:
    """Each value's label, or the values as typed if two would then read the same."""
    names = list(dict.fromkeys(frame[column].astype(str)))
    shown = {
        name: labels.condition_label(name) if column == "condition" else name for name in names
    }
    return shown if len(set(shown.values())) == len(names) else {name: name for name in names}


def drawn(frame: pd.DataFrame, value: str, metric: Metric, keep: Sequence[str]) -> pd.DataFrame:
    """The `keep` columns, the figure in the units shown, and the text of labels and tooltips."""
    scale = metric.unit.factor
    signed = is_shift(value)
    rows = frame[[name for name in frame if name in (*keep, *_TOLD)]].astype(str)
    if "condition" in rows and not {"comparison", "who"} & set(rows):
        rows["_version"] = rows["condition"].map(labels.condition_label)
    numbers = frame.reindex(columns=[value, "low", "high", "n"]).astype(float)
    verdicts = frame.reindex(columns=["verdict", "caveat", "label"], fill_value="")
    return rows.assign(
        _value=numbers[value] * scale,
        _low=numbers["low"] * scale,
        _high=numbers["high"] * scale,
        _amount=[labels.amount(number, metric, signed) for number in numbers[value]],
        _span=[
            labels.span(low, high, metric, signed)
            for low, high in zip(numbers["low"], numbers["high"], strict=True)
        ],
        _n=["–" if pd.isna(n) else f"{n:,.0f}" for n in numbers["n"]],
        _mark=list(map(labels.mark, verdicts["verdict"], verdicts["caveat"])),
        _verdict=list(verdicts["label"]),
    ).reset_index(drop=True)


def tooltip(marks: pd.DataFrame, title: str) -> list[alt.Tooltip]:
    """For the rows of `drawn`, whose figure has this `title`."""
    titles = {name: words for name, words in _TOLD.items() if name in marks}
    titles |= {"_amount": title, "_span": "95% interval", "_n": "Cases"}
    if marks["_verdict"].any():
        titles["_verdict"] = "Verdict"
    return theme.tips(titles)
