"""Harm against overburden: where each model stands, and where each rewrite moves it."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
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
_WIDTH, _HEIGHT, _ACROSS = 750, 300, 3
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


def tradeoff(
    metrics: pd.DataFrame,
    findings: pd.DataFrame,
    *,
    questions: Mapping[str, str] | None = None,
    conditions: Sequence[str] | None = None,
    colours: Mapping[str, str] | None = None,
) -> Any:
    """A panel for each question. A click reports a point's `model`, `condition` and `question`.

    Args:
        metrics: gives a point, with its intervals, for each model and condition.
        findings: gives the arrows, which start from a ring: the reference on the same cases.
        questions: the panels' titles, by name.
        conditions: the rewrites to draw, numbered in this order. Any other point is large.
        colours: by model.
    """
    marks, titles, models, tops = _marks(metrics, findings, questions, conditions)
    across = min(_ACROSS, max(1, len(titles)))
    names = alt.param(name="titles", value=list(titles.values()))
    header = alt.Header(title=None, labelExpr="titles[datum.value]", labelFontSize=13)
    layers = _layers(tops, theme.by_model(models, colours), crowded=marks["number"].any())
    return (
        alt.layer(*layers, data=marks, width=min(480, _WIDTH // across), height=_HEIGHT)
        .facet(alt.Facet("panel:O", header=header), columns=across, spacing=24)
        .add_params(names)
    )


def panels(
    metrics: pd.DataFrame,
    findings: pd.DataFrame,
    *,
    questions: Mapping[str, str],
    conditions: Sequence[str],
    colours: Mapping[str, str],
) -> list[Any]:
    """The panels of `tradeoff` as charts of their own, which fit whatever width they are given."""
    marks, titles, models, tops = _marks(metrics, findings, questions, conditions)
    columns, crowded = 5 if len(titles) == 1 else 2, bool(marks["number"].any())
    spec = json.loads(_written(tuple(models), tuple(colours.items()), columns, crowded))
    for layer in spec["layer"]:
        for side, top in tops.items():
            layer["encoding"][side]["scale"]["domain"] = _domain(top)
    spec = {"layer": spec["layer"], "params": spec["params"], "height": _HEIGHT + 130}
    return [
        theme.written(marks[marks["question"] == name], spec | {"title": title})
        for name, title in titles.items()
    ]


@lru_cache(maxsize=32)
def _written(
    models: tuple[str, ...], colours: tuple[tuple[str, str], ...], columns: int, crowded: bool
) -> str:
    """The layers as JSON. Altair takes longer over them than the analysis over a new filter."""
    look = theme.by_model(list(models), dict(colours), theme.legend(columns))
    layers = _layers(dict.fromkeys(_AXES, 1), look, crowded=crowded)
    return str(alt.layer(*layers, data=alt.NamedData("marks")).to_json(validate=False))


def _domain(top: float) -> list[float]:
    return [-0.04 * top, top]


def _marks(
    metrics: pd.DataFrame,
    findings: pd.DataFrame,
    questions: Mapping[str, str] | None,
    conditions: Sequence[str] | None,
) -> tuple[pd.DataFrame, dict[str, str], list[str], dict[str, float]]:
    """The rows to draw, the panels' titles, the models, and the top of each axis."""
    shifts = findings.loc[findings["kind"] == "shift", [*_KEY, "metric", *_ARROW]]
    points, arrows = _both(metrics, {end: end for end in (*_ENDS, "n")}), _both(shifts, _ARROW)
    if conditions is None:
        conditions = list(dict.fromkeys(key[1] for key in (*arrows, *points) if key[1] != BASELINE))
    numbers = _numbers(conditions)
    present = list(dict.fromkeys(key[2] for key in points))
    titles = {q: (questions or {}).get(q, q) for q in (questions or present) if q in present}
    arrows = {
        key: ends
        for key, ends in arrows.items()
        if key[1] in numbers and any(ends[f"head_{side}"] != ends[f"tail_{side}"] for side in _AXES)
    }
    blank = {f"{end}_{side}": math.nan for end in (*_ENDS, "n", *_ARROW.values()) for side in _AXES}
    rows: list[dict[str, Any]] = []
    # References go last, so that they lie on top.
    for key in sorted({*points, *arrows}, key=lambda key: (key[1] not in numbers, key)):
        model, condition, question = key
        if question in titles:
            figures = blank | points.get(key, {}) | arrows.get(key, {})
            looks = {
                "label": labels.condition_label(condition),
                "number": str(numbers.get(condition, "")) * (len(numbers) > 1),
                "size": 60 if condition in numbers else 260 if model == CLINICIANS else 170,
                "panel": list(titles).index(question),
            }
            rows.append(dict(zip(_KEY, key, strict=True)) | figures | looks | _told(figures))
    # One scale for all the panels, or a small error would look as large as a great one.
    tops = {}
    for side in _AXES:
        reached = [row[f"{end}_{side}"] for row in rows for end in ("high", "head", "tail")]
        tops[side] = 1.04 * float(np.nanmax([0.1, *reached]))
    drawn = {row["model"] for row in rows}
    models = [model for model in dict.fromkeys(metrics["model"]) if model in drawn]
    return pd.DataFrame(rows or {"number": []}), titles, models, tops


def _told(figures: Mapping[str, float]) -> dict[str, str]:
    told = {}
    for side, metric in _AXES.items():
        value, low, high, n = (figures[f"{end}_{side}"] for end in (*_ENDS, "n"))
        amount, span = labels.amount(value, metric), labels.span(low, high, metric)
        told[f"told_{side}"] = f"{amount} ({span}), {n:,.0f} cases"
    return told


def _layers(tops: Mapping[str, float], look: Mapping[str, Any], *, crowded: bool) -> list[Any]:
    def at(x: str, y: str) -> Any:
        across = alt.X(f"{x}_x:Q", title="Overburden: needless care")
        up = alt.Y(f"{y}_y:Q", title="Harm: needed care denied")
        placed = (
            channel.scale(domain=_domain(top), nice=False).axis(**theme.PER_CENT)
            for channel, top in zip((across, up), tops.values(), strict=True)
        )
        return alt.Chart().encode(*placed, color=look["color"])

    told = [alt.Tooltip("model:N", title="Model"), alt.Tooltip("label:N", title="Condition")]
    told += [alt.Tooltip(f"told_{side}:N", title=metric.label) for side, metric in _AXES.items()]
    bar: dict[str, Any] = {"strokeWidth": 1.2, "opacity": 0.3 if crowded else 0.45}
    arrow: dict[str, Any] = {"opacity": 0.55 if crowded else 0.8, "aria": False}
    picked = theme.pick(*_KEY)
    return [
        at("low", "value").mark_rule(**bar).encode(x2="high_x:Q"),
        at("value", "low").mark_rule(**bar).encode(y2="high_y:Q"),
        at("tail", "tail")
        .mark_rule(strokeWidth=0.8 if crowded else 1.8, **arrow)
        .encode(x2="head_x:Q", y2="head_y:Q"),
        at("tail", "tail").mark_point(filled=False, size=24, strokeWidth=1, **arrow),
        at("head", "head").mark_point(
            shape=_HEAD,
            angle=alt.ExprRef(expr=_ANGLE),
            filled=True,
            size=30 if crowded else 70,
            **arrow,
        ),
        at("value", "value")
        .mark_point(filled=True, cursor="pointer")
        .encode(
            shape=look["shape"],
            size=alt.Size("size:Q", scale=None),
            opacity=theme.faded(0.55),
            tooltip=told,
        )
        .add_params(picked),
        at("value", "value").mark_text(dx=8, dy=-8, fontSize=10).encode(text="number:N"),
    ]


def _numbers(conditions: Sequence[str]) -> dict[str, int]:
    return {name: n for n, name in enumerate(conditions, 1)}


def key(conditions: Sequence[str]) -> str:
    """What the numbers beside the points stand for."""
    numbers = _numbers(conditions).items()
    return ", ".join(f"{n}\xa0{labels.condition_label(name)}" for name, n in numbers)
