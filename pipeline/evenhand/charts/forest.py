"""Estimates with their 95% intervals, a row for each condition and a colour for each model."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import labels, rows, theme
from evenhand.outcomes import Metric

# Plotly's names for the symbols that Vega lacks.
_SHAPES = {
    "x": "M-1,-.6L-.6,-1L0,-.4L.6,-1L1,-.6L.4,0L1,.6L.6,1L0,.4L-.6,1L-1,.6L-.4,0Z",
    "pentagon": "M0,-1L.95,-.31L.59,.81L-.59,.81L-.95,-.31Z",
    "star": "M0,-1.3L.35,-.45L1.25,-.4L.55,.2L.8,1.1L0,.6L-.8,1.1L-.55,.2L-1.25,-.4L-.35,-.45Z",
}


def intervals(
    frame: pd.DataFrame,
    *,
    y: str = "condition",
    value: str = "effect",
    metric: Metric | str = "",
    title: str = "",
    colours: Mapping[str, str] | None = None,
    tolerance: float | None = None,
    pick: Sequence[str] | None = None,
) -> Any:
    """A forest plot. `tolerance` shades the shifts that are too small to matter."""
    metric = labels.named(metric, frame)
    fields = list(pick or (key for key in rows.KEYS if key in frame))
    points = rows.drawn(frame, value, metric, [y, "model", *fields])
    names = rows.axis_labels(points, y)
    points["_y"] = points[y].map(names)
    models = list(dict.fromkeys(points["model"]))
    known = {**theme.model_colours(models), **(colours or {})}
    shapes = [_SHAPES.get(name, name) for name in theme.model_symbols(models, known).values()]
    unit = labels.axis_title(metric, rows.is_shift(value))
    legend = alt.Legend(orient="bottom", title=None, columns=4, labelLimit=240, symbolOpacity=1)

    base = alt.Chart().encode(
        y=alt.Y("_y:N", sort=list(names.values()), title=None).axis(
            labelLimit=280, labelOverlap=False, labelFlush=False, ticks=False, domain=False
        ),
        tooltip=rows.tooltip(frame, [y, "model", *fields], unit),
    )
    lanes = 1 if y == "model" else len(models)
    if lanes > 1:
        base = base.encode(yOffset=alt.YOffset("model:N", sort=models))
    colour = alt.Color(
        "model:N", scale=alt.Scale(domain=models, range=[known[m] for m in models]), legend=legend
    )
    shape = alt.Shape("model:N", scale=alt.Scale(domain=models, range=shapes), legend=legend)
    picked = theme.pick(*fields)
    faded = alt.when(picked).then(alt.value(1)).otherwise(alt.value(0.35))
    across = alt.X("_low:Q", title=unit).axis(grid=True, tickCount=7).scale(padding=16)
    if not rows.is_shift(value) and metric.unit.share:
        across = across.scale(domainMin=0)
    layers: list[Any] = [
        base.mark_rule(strokeWidth=2, cursor="pointer").encode(
            x=across, x2="_high:Q", color=colour, opacity=faded
        ),
        base.mark_point(filled=True, size=90, cursor="pointer")
        .encode(x="_value:Q", color=colour, shape=shape, opacity=faded)
        .add_params(picked),
        base.mark_text(align="left", dx=5, fontSize=11).encode(
            x="_high:Q", text="_mark:N", color=colour
        ),
    ]
    if rows.is_shift(value):
        layers[:0] = _backdrop((tolerance or 0) * metric.unit.factor)
    step = max(30, 14 * lanes + 12)
    return alt.layer(*layers, data=points).properties(
        title=title, height=alt.Step(step, **{"for": "position"}), width="container"
    )


def _backdrop(tolerance: float) -> list[Any]:
    band = alt.Chart(pd.DataFrame({"_low": [-tolerance], "_high": [tolerance], "_value": [0.0]}))
    return [
        band.mark_rect(color=theme.GREY, opacity=0.14, aria=False).encode(x="_low:Q", x2="_high:Q"),
        band.mark_rule(color=theme.GREY).encode(x="_value:Q"),
    ]
