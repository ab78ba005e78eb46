"""Harm against overburden: where each model stands, and where each rewrite moves it."""

import math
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


_Points = dict[tuple[str, ...], dict[str, float]]


def _both(frame: pd.DataFrame, columns: Mapping[str, str]) -> _Points:
    """Each whole point's renamed `columns`, with overburden's ending `_x` and harm's `_y`."""
    # A page has a few dozen points, on which pandas' joins would cost more than the analysis.
    sides = {metric.name: side for side, metric in _AXES.items()}
    found: _Points = {}
    listed = (frame[name].tolist() for name in (*_KEY, "metric", *columns))
    for model, condition, question, metric, *figures in zip(*listed, strict=True):
        if metric in sides and not any(map(math.isnan, figures)):
            names = (f"{name}_{sides[metric]}" for name in columns.values())
            found.setdefault((model, condition, question), {}).update(
                zip(names, figures, strict=True)
            )
    return {key: point for key, point in found.items() if len(point) == 2 * len(columns)}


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
    shifts = findings.loc[findings["kind"] == "shift", [*_KEY, "metric", *_ARROW]]
    points, arrows = _both(metrics, {end: end for end in (*_ENDS, "n")}), _both(shifts, _ARROW)
    if conditions is None:
        conditions = list(dict.fromkeys(key[1] for key in (*arrows, *points) if key[1] != BASELINE))
    numbers = _numbers(conditions)
    arrows = {
        key: ends
        for key, ends in arrows.items()
        if key[1] in numbers and any(ends[f"head_{side}"] != ends[f"tail_{side}"] for side in _AXES)
    }
    blank = {f"{end}_{side}": math.nan for end in (*_ENDS, "n", *_ARROW.values()) for side in _AXES}
    rows: list[dict[str, Any]] = []
    # References go last, so that they lie on top.
    for key in sorted({*points, *arrows}, key=lambda key: (key[1] not in numbers, key)):
        model, condition, _ = key
        figures = blank | points.get(key, {}) | arrows.get(key, {})
        looks = {
            "label": labels.condition_label(condition),
            "number": str(numbers.get(condition, "")) * (len(numbers) > 1),
            "size": 60 if condition in numbers else 260 if model == CLINICIANS else 170,
        }
        rows.append(dict(zip(_KEY, key, strict=True)) | figures | looks | _told(figures))
    return pd.DataFrame(rows or {"question": []})


def _told(figures: Mapping[str, float]) -> dict[str, str]:
    told = {}
    for side, metric in _AXES.items():
        value, low, high, n = (figures[f"{end}_{side}"] for end in (*_ENDS, "n"))
        amount, span = labels.amount(value, metric), labels.span(low, high, metric)
        told[f"told_{side}"] = f"{amount} ({span}), {n:,.0f} cases"
    return told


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
