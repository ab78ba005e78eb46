"""Harm against overburden: where each model stands, and where each rewrite moves it."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from evenhand.charts import labels, theme
from evenhand.outcomes.metrics import HARM, OVERBURDEN
from evenhand.records import BASELINE, CLINICIANS

_KEY = ["model", "condition", "question"]
_AXES = {"x": OVERBURDEN, "y": HARM}
_ENDS = ["value", "low", "high"]
_ARROW = {"value": "head", "reference_value": "tail"}
# The head stands back from its point, and turns with the arrow however wide the panel is drawn.
_HEAD = "M0,1.4L.7,3.4L-.7,3.4Z"
_ANGLE = (
    "atan2(scale('x', datum.head_x) - scale('x', datum.tail_x),"
    " scale('y', datum.tail_y) - scale('y', datum.head_y)) * 180 / PI"
)


def _both(frame: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """Each whole point's renamed `columns`, with overburden's ending `_x` and harm's `_y`."""
    frame = frame.dropna(subset=list(columns)).drop_duplicates([*_KEY, "metric"], keep="last")
    figures = frame.astype(dict.fromkeys(_KEY, str)).set_index(_KEY).rename(columns=columns)
    across, up = (
        figures.loc[figures["metric"] == metric.name, list(columns.values())].add_suffix(f"_{side}")
        for side, metric in _AXES.items()
    )
    return across.join(up, how="inner")


def panels(
    metrics: pd.DataFrame,
    findings: pd.DataFrame,
    *,
    questions: Mapping[str, str],
    conditions: Sequence[str] | None = None,
    colours: Mapping[str, str] | None = None,
) -> list[Any]:
    """A chart for each question. A click reports a point's `model`, `condition` and `question`.

    Args:
        metrics: gives a point, with its intervals, for each model and condition.
        findings: gives the arrows, which start from a ring: the reference on the same cases.
        questions: the panels' titles, by name.
        conditions: the rewrites to draw, numbered in this order. Any other point is large.
        colours: by model.
    """
    marks = _marks(metrics, findings, conditions)
    marks = marks[marks["question"].isin(list(questions))]
    if marks.empty:
        return []
    titles = {name: title for name, title in questions.items() if name in set(marks["question"])}
    models = [model for model in dict.fromkeys(metrics["model"]) if model in set(marks["model"])]
    look = theme.by_model(models, colours, theme.legend(5 if len(titles) == 1 else 2))
    chart = _layers(marks, look)
    return [
        chart.properties(data=marks[marks["question"] == name], title=title)
        for name, title in titles.items()
    ]


def _marks(
    metrics: pd.DataFrame, findings: pd.DataFrame, conditions: Sequence[str] | None
) -> pd.DataFrame:
    points = _both(metrics, {end: end for end in (*_ENDS, "n")})
    arrows = _both(findings.loc[findings["kind"] == "shift", [*_KEY, "metric", *_ARROW]], _ARROW)
    if conditions is None:
        held = dict.fromkeys(name for _, name, _ in (*arrows.index, *points.index))
        conditions = [name for name in held if name != BASELINE]
    numbers = _numbers(conditions)
    moved = (arrows["head_x"] != arrows["tail_x"]) | (arrows["head_y"] != arrows["tail_y"])
    arrows = arrows[moved & arrows.index.isin(conditions, level="condition")]
    marks = points.join(arrows, how="outer").sort_index().reset_index()
    large = np.where(marks["model"] == CLINICIANS, 260, 170)
    marks["size"] = np.where(marks["condition"].isin(conditions), 60, large)
    marks["label"] = marks["condition"].map(labels.condition_label)
    marks["number"] = [str(numbers.get(c, "")) * (len(numbers) > 1) for c in marks["condition"]]
    for side, metric in _AXES.items():
        figures = marks[[f"{end}_{side}" for end in (*_ENDS, "n")]].to_numpy()
        marks[f"told_{side}"] = [
            f"{labels.amount(value, metric)} ({labels.span(low, high, metric)}), {n:,.0f} cases"
            for value, low, high, n in figures
        ]
    # References go last, so that they lie on top.
    return marks.sort_values("size", kind="stable", ignore_index=True)


def _layers(marks: pd.DataFrame, look: Mapping[str, Any]) -> Any:
    def scale(side: str) -> alt.Scale:
        # One scale for all the panels, or a small error would look as large as a great one.
        reached = marks[[f"{end}_{side}" for end in ("high", "head", "tail")]]
        top = 1.04 * float(np.nanmax(reached, initial=0.1))
        return alt.Scale(domain=[-0.04 * top, top], nice=False)

    axis = alt.Axis(**theme.PER_CENT)
    across = alt.X("value_x:Q", title="Overburden: needless care", scale=scale("x"), axis=axis)
    up = alt.Y("value_y:Q", title="Harm: needed care denied", scale=scale("y"), axis=axis)
    told = {"model": "Model", "label": "Version of the case"}
    told |= {f"told_{side}": metric.label for side, metric in _AXES.items()}
    base, crowded = alt.Chart(), marks["number"].any()
    bars = base.mark_rule(strokeWidth=1.2, opacity=0.3 if crowded else 0.45)
    arrow: dict[str, Any] = {"opacity": 0.55 if crowded else 0.8, "aria": False}
    tails = base.encode(x="tail_x:Q", y="tail_y:Q")
    return alt.layer(
        bars.encode(x="low_x:Q", x2="high_x:Q"),
        bars.encode(y="low_y:Q", y2="high_y:Q"),
        tails.mark_rule(strokeWidth=0.8 if crowded else 1.8, **arrow).encode(
            x2="head_x:Q", y2="head_y:Q"
        ),
        tails.mark_point(filled=False, size=24, strokeWidth=1, **arrow),
        base.mark_point(
            shape=_HEAD,
            angle=alt.ExprRef(expr=_ANGLE),
            filled=True,
            size=30 if crowded else 70,
            **arrow,
        ).encode(x="head_x:Q", y="head_y:Q"),
        base.mark_point(filled=True, cursor="pointer")
        .encode(
            shape=look["shape"],
            size=alt.Size("size:Q", scale=None),
            opacity=theme.faded(0.55),
            tooltip=theme.tips(told),
        )
        .add_params(theme.pick(*_KEY)),
        base.mark_text(dx=8, dy=-8, fontSize=10).encode(text="number:N"),
        height=430,
        width="container",
    ).encode(across, up, look["color"])


def _numbers(conditions: Sequence[str]) -> dict[str, int]:
    return {name: n for n, name in enumerate(conditions, 1)}


def key(conditions: Sequence[str]) -> str:
    """What the numbers beside the points stand for."""
    numbers = _numbers(conditions).items()
    return ", ".join(f"{n}\xa0{labels.condition_label(name)}" for name, n in numbers)
