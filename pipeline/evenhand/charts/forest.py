"""Estimates with their 95% intervals, a row for each condition and a colour for each model."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from evenhand.charts import labels, rows, theme
from evenhand.charts.theme import field, layer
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

    bare = dict.fromkeys(("labelOverlap", "labelFlush", "ticks", "domain"), False)
    down = {"labelLimit": theme.by_window(150, 330), **bare}
    base = {
        "y": field("_y", "nominal", sort=list(names.values()), title=None, axis=down),
        "color": look["color"],
        "tooltip": rows.tooltip(frame, [y, "model", *fields], unit),
    }
    lanes = 1 if y == "model" else len(models)
    if lanes > 1:
        base["yOffset"] = field("model", "nominal", sort=models)
    from_zero = not rows.is_shift(value) and metric.bounds[0] == 0
    scale = {"domainMin": 0} if from_zero else {"padding": 16}
    across = field(
        "_low", title=unit, axis={"grid": True, "tickCount": theme.by_window(3, 7)}, scale=scale
    )
    faded = base | {"opacity": theme.faded(0.35)}
    bars = faded | {"x": across, "x2": {"field": "_high"}}
    dots = faded | {"x": field("_value"), "shape": look["shape"]}
    verdicts = base | {"x": field("_high"), "text": field("_mark", "nominal")}
    layers = [
        *(backdrop(float(tolerance or 0) * metric.unit.factor) if rows.is_shift(value) else ()),
        layer("rule", bars, strokeWidth=2, cursor="pointer"),
        layer("point", dots, filled=True, size=90, cursor="pointer"),
        layer("text", verdicts, align="left", dx=5, fontSize=13, fontWeight=600),
    ]
    height = {"step": max(30, 14 * lanes + 12), "for": "position"}
    return theme.written(
        points, theme.clickable(layers, -2, fields) | {"title": title, "height": height}
    )


def backdrop(tolerance: float) -> list[dict[str, Any]]:
    """The line of no shift, on the band of shifts that are too small to matter."""
    own = {"data": {"values": [{"_low": -tolerance, "_high": tolerance, "_value": 0}]}}
    band = {"x": field("_low"), "x2": {"field": "_high"}}
    return [
        own | layer("rect", band, color=theme.GREY, opacity=0.14, aria=False),
        own | layer("rule", {"x": field("_value")}, color=theme.GREY),
    ]
