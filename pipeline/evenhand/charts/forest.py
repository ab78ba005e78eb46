"""Estimates with their 95% intervals, a row for each condition and a colour for each model."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import labels, rows, theme
from evenhand.outcomes import Metric


def intervals(
    frame: pd.DataFrame,
    *,
    y: str = "condition",
    value: str = "effect",
    metric: Metric,
    title: str = "",
    colours: Mapping[str, str] | None = None,
    tolerance: float | None = None,
    pick: Sequence[str] | None = None,
    shift: str = "shift",
    legend: bool = True,
) -> Any:
    """A forest plot. `tolerance` shades the shifts that are too small to matter.

    `shift` is the axis's word for a difference.
    """
    fields = list(pick or (key for key in rows.KEYS if key in frame))
    points = rows.drawn(frame, value, metric, [y, "model", *fields])
    names = rows.axis_labels(points, y)
    points["_y"] = points[y].map(names)
    models = list(dict.fromkeys(points["model"]))
    look = theme.by_model(models, colours, theme.LEGEND if legend and y != "model" else None)
    unit = labels.axis_title(metric, rows.is_shift(value), shift)

    base = alt.Chart().encode(
        y=alt.Y("_y:N", sort=list(names.values()), title=None).axis(
            labelLimit=theme.by_window(150, 330),
            labelOverlap=False,
            labelFlush=False,
            ticks=False,
            domain=False,
        ),
        tooltip=rows.tooltip(frame, [y, "model", *fields], unit),
    )
    lanes = 1 if y == "model" else len(models)
    if lanes > 1:
        base = base.encode(yOffset=alt.YOffset("model:N", sort=models))
    picked = theme.pick(*fields)
    colour, faded = look["color"], theme.faded(picked, 0.35)
    across = (
        alt.X("_low:Q", title=unit)
        .axis(grid=True, tickCount=theme.by_window(3, 7))
        .scale(padding=16)
    )
    if not rows.is_shift(value) and metric.bounds[0] == 0:
        across = across.scale(domainMin=0)
    dots = base.mark_point(filled=True, size=90, cursor="pointer")
    layers: list[Any] = [
        base.mark_rule(strokeWidth=2, cursor="pointer").encode(
            x=across, x2="_high:Q", color=colour, opacity=faded
        ),
        theme.picking(dots.encode(x="_value:Q", opacity=faded, **look), picked),
        base.mark_text(align="left", dx=5, fontSize=13, fontWeight=600).encode(
            x="_high:Q", text="_mark:N", color=colour
        ),
    ]
    if rows.is_shift(value):
        layers[:0] = backdrop((tolerance or 0) * metric.unit.factor)
    step = max(30, 14 * lanes + 12)
    return theme.Layers(
        layer=layers,
        data=points,
        title=title,
        height=alt.Step(step, **{"for": "position"}),
        width="container",
    )


def backdrop(tolerance: float) -> list[Any]:
    """The line of no shift, on the band of shifts that are too small to matter."""
    band = theme.guide({"_low": -tolerance, "_high": tolerance, "_value": 0})
    return [
        band.mark_rect(color=theme.GREY, opacity=0.14, aria=False).encode(x="_low:Q", x2="_high:Q"),
        band.mark_rule(color=theme.GREY).encode(x="_value:Q"),
    ]
