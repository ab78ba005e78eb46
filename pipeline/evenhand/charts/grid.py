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
    x_order: Sequence[str] | None = None,
    y_order: Sequence[str] | None = None,
) -> Any:
    """One cell for each row of `frame`. A click reports its `rows.KEYS`.

    A cell with a `caption` says that in place of its figure.
    """
    fields = [key for key in rows.KEYS if key in frame]
    cells = rows.drawn(frame, value, metric, [x, y, *fields])
    orders = {}
    for axis, column, order in (("_x", x, x_order), ("_y", y, y_order)):
        names = rows.axis_labels(cells, column)
        cells[axis] = cells[column].map(names)
        orders[axis] = [names[n] for n in dict.fromkeys([*(order or ()), *names]) if n in names]
    if "caption" in frame:
        cells["_amount"] = frame["caption"].reset_index(drop=True).fillna(cells["_amount"])
    cells["_text"] = (cells["_amount"] + " " + cells["_mark"]).str.strip()
    cells["_count"] = "n = " + cells["_n"]

    # The scale reaches past the tolerance, so that a trivial shift never looks dramatic.
    floor = 3 * (metric.tolerance or 0.05 * metric.span) * metric.unit.factor
    reach = max([floor, *cells["_value"].abs().dropna()])
    colours = theme.DIVERGING if rows.is_shift(value) and not metric.of_pairs else theme.SEQUENTIAL
    stops = [-reach, -reach / 2, 0, reach / 2, reach][-len(colours) :]
    shade = alt.Color("_value:Q").scale(domain=stops, range=list(colours), interpolate="lab")
    cells["_ink"] = ["#ffffff" if abs(one) > 0.72 * reach else theme.INK for one in cells["_value"]]

    unit = labels.axis_title(metric, rows.is_shift(value))
    longest = max(map(len, orders["_x"]), default=0)
    crowded = longest * len(orders["_x"]) > 100
    names_width = min(150, 7 * max(map(len, orders["_y"]), default=0)) + 40
    cell = 56 if crowded else max(62, 7 * longest, 7 * max(map(len, cells["_text"]), default=0))
    legend = alt.Legend(orient="bottom", gradientLength=220, gradientThickness=8, titleLimit=400)
    return boxes(
        cells,
        x=alt.X("_x:N", sort=orders["_x"], title=None),
        y=alt.Y("_y:N", sort=orders["_y"], title=None),
        fill=shade.title(unit).legend(legend),
        tooltip=rows.tooltip(cells, unit),
        pick=fields,
        slanted=crowded,
        least_width=names_width + cell * len(orders["_x"]),
    )


def boxes(
    cells: pd.DataFrame,
    *,
    x: alt.X,
    y: alt.Y,
    fill: alt.Color,
    tooltip: list[alt.Tooltip],
    pick: Sequence[str],
    slanted: bool = False,
    least_width: int = 0,
) -> Any:
    """Boxes to click, each with its `_text` above its `_count`, in the colour `_ink`."""
    across = alt.Axis(orient="top", labelAngle=-35 * slanted, labelLimit=220, **theme.BARE)
    down = alt.Axis(labelLimit=theme.by_window(150, 280), **theme.BARE)
    outline = alt.StrokeWidthValue(0, condition={"param": theme.PICK, "empty": False, "value": 4})
    words = alt.Chart().encode(color=alt.Color("_ink:N", scale=None))
    return alt.layer(
        alt.Chart()
        .mark_rect(cornerRadius=4, cursor="pointer", stroke=theme.GREY)
        .encode(color=fill, strokeWidth=outline)
        .add_params(theme.pick(*pick)),
        words.mark_text(dy=-6, fontSize=13, fontWeight=600, cursor="pointer").encode(
            alt.Text("_text:N")
        ),
        words.mark_text(dy=10, fontSize=10, cursor="pointer").encode(alt.Text("_count:N")),
        data=cells,
        resolve={"scale": {"color": "independent"}},
        height=alt.Step(_ROW),
        width="container",
        usermeta={theme.LEAST_WIDTH: min(900, least_width)},
    ).encode(
        x=x.axis(across).scale(paddingInner=0.04),
        y=y.axis(down).scale(paddingInner=0.08),
        tooltip=tooltip,
    )
