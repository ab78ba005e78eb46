"""A heatmap whose cells state their figure, verdict and n, so colour is never the only cue."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import labels, rows, theme
from evenhand.outcomes import Metric

_ROW = 44


def heatmap(
    frame: pd.DataFrame,
    *,
    x: str,
    y: str,
    value: str = "effect",
    metric: Metric,
    title: str = "",
    pick: Sequence[str] | None = None,
    x_order: Sequence[str] | None = None,
    y_order: Sequence[str] | None = None,
    diverging: bool = True,
) -> Any:
    """One cell for each row of `frame`. A click reports the `pick` columns."""
    fields = list(pick or dict.fromkeys([x, y, *(key for key in rows.KEYS if key in frame)]))
    cells = rows.drawn(frame, value, metric, [x, y, *fields])
    orders = {}
    for axis, column, order in (("_x", x, x_order), ("_y", y, y_order)):
        names = rows.axis_labels(cells, column)
        cells[axis] = cells[column].map(names)
        orders[axis] = [names[n] for n in dict.fromkeys([*(order or ()), *names]) if n in names]
    cells["_text"] = (cells["_amount"] + " " + cells["_mark"]).str.strip()
    cells["_count"] = "n = " + cells["_n"]

    # The scale reaches past the tolerance, so that a trivial shift never looks dramatic.
    floor = 3 * (metric.tolerance or 0.05 * metric.span) * metric.unit.factor
    reach = max([floor, *cells["_value"].abs().dropna()])
    if diverging:
        stops = [-reach, -reach / 2, 0, reach / 2, reach]
        scale = alt.Scale(domain=stops, range=list(theme.DIVERGING), interpolate="lab")
    else:
        stops = [0, reach / 2, reach]
        scale = alt.Scale(domain=stops, range=list(theme.SEQUENTIAL), interpolate="lab")
    cells["_ink"] = ["#ffffff" if abs(v) > 0.72 * reach else "#1b2730" for v in cells["_value"]]

    unit = labels.axis_title(metric, rows.is_shift(value))
    longest = max(map(len, orders["_x"]), default=0)
    crowded = longest * len(orders["_x"]) > 100
    bare: dict[str, Any] = {"labelOverlap": False, "ticks": False, "domain": False}
    across = alt.Axis(orient="top", labelAngle=-35 if crowded else 0, labelLimit=220, **bare)
    down = alt.Axis(labelLimit=theme.by_window(150, 280), **bare)
    names_width = min(150, 7 * max(map(len, orders["_y"]), default=0)) + 40
    cell = 56 if crowded else max(62, 7 * longest)
    shared: dict[str, Any] = {
        "x": alt.X("_x:N", sort=orders["_x"], title=None, axis=across).scale(paddingInner=0.04),
        "y": alt.Y("_y:N", sort=orders["_y"], title=None, axis=down).scale(paddingInner=0.08),
        "tooltip": rows.tooltip(frame, [x, y, *fields], unit),
    }
    legend = alt.Legend(orient="bottom", gradientLength=220, gradientThickness=8, titleLimit=400)
    outline = {"param": theme.PICK, "empty": False, "value": 4}
    boxes = alt.Chart().mark_rect(cornerRadius=4, cursor="pointer", stroke=theme.GREY)
    boxes = boxes.encode(
        color=alt.Color("_value:Q", scale=scale, title=unit, legend=legend),
        strokeWidth=alt.StrokeWidthValue(0, condition=outline),
    )
    ink = alt.Color("_ink:N", scale=None)
    figures = alt.Chart().mark_text(dy=-6, fontSize=13, fontWeight=600, cursor="pointer")
    counts = alt.Chart().mark_text(dy=10, fontSize=10, cursor="pointer")
    # The data is given once, to the layered chart: Altair would print it to hash each layer.
    return theme.Layers(
        layer=[
            theme.picking(boxes, theme.pick(*fields)),
            figures.encode(text=alt.Text("_text:N"), color=ink),
            counts.encode(text=alt.Text("_count:N"), color=ink),
        ],
        data=cells,
        encoding=alt.SharedEncoding(**shared),
        resolve={"scale": {"color": "independent"}},
        title=title,
        height=alt.Step(_ROW),
        width="container",
        usermeta={theme.LEAST_WIDTH: min(900, names_width + cell * len(orders["_x"]))},
    )
