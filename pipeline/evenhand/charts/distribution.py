"""Counts of cases: a histogram of numbers, and a table of which answer became which."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import forest, theme


def histogram(
    bins: pd.DataFrame,
    sides: Mapping[str, tuple[str, str]],
    *,
    axis: str,
    title: str = "",
    tolerance: float | None = None,
) -> Any:
    """Draw `analysis.views.spread.bins`. A click reports `side`, `middle` and `width`.

    Args:
        sides: the label and colour of each side to draw. They stand in this order within a bin.
        axis: what the numbers are, with their unit.
        tolerance: shades the changes that are too small to matter, in the unit shown.
    """
    bars = bins[bins["side"].isin(list(sides))]
    each = 0.9 * bars["width"] / len(sides)
    left = bars["middle"] - 0.45 * bars["width"] + each * bars["side"].map(list(sides).index)
    names, colours = zip(*sides.values(), strict=True)
    bars = bars.assign(_left=left, _right=left + each, _zero=0)
    bars["_side"] = [sides[side][0] for side in bars["side"]]
    picked = theme.pick("side", "middle", "width")
    layer = (
        alt.Chart()
        .mark_rect(cursor="pointer", strokeWidth=1)
        .encode(
            x=alt.X("_left:Q", title=axis).scale(zero=False, padding=12).axis(tickCount=6),
            x2="_right:Q",
            y=alt.Y("n:Q", title="Cases").axis(tickMinStep=1, tickCount=5, format=",d"),
            y2="_zero:Q",
            color=alt.Color("_side:N", legend=theme.LEGEND).scale(domain=names, range=colours),
            opacity=theme.faded(picked, 0.45),
            tooltip=[
                alt.Tooltip("_side:N", title="Of"),
                alt.Tooltip("words:N", title="Values"),
                alt.Tooltip("n:Q", title="Cases"),
            ],
        )
    )
    behind = forest.backdrop(tolerance) if tolerance else []
    return theme.Layers(
        layer=[*behind, theme.picking(layer, picked)],
        data=bars,
        title=title,
        height=300,
        width="container",
    )


def from_to(moves: pd.DataFrame, *, before: str, after: str) -> Any:
    """Draw `analysis.views.spread.moves`, under these names for its sides.

    A click reports `before` and `after`. Only the cases that changed are coloured.
    """
    order, changed = list(dict.fromkeys(moves["from"])), moves["before"] != moves["after"]
    most = max(5, int(moves["n"][changed].max()))
    cells = moves.assign(
        _moved=moves["n"].where(changed, 0),
        _text=[
            f"{n:,}{'' if moved else ' same'}" for n, moved in zip(moves["n"], changed, strict=True)
        ],
    )
    cells["_ink"] = ["#ffffff" if n > 0.72 * most else "#1b2730" for n in cells["_moved"]]
    bare: dict[str, Any] = {"labelOverlap": False, "ticks": False, "domain": False}
    crowded = max(map(len, order)) * len(order) > 70
    base = alt.Chart().encode(
        x=alt.X("to:N", sort=order, title=after)
        .axis(orient="top", labelAngle=-35 * crowded, labelLimit=180, **bare)
        .scale(paddingInner=0.04),
        y=alt.Y("from:N", sort=order, title=before)
        .axis(labelLimit=theme.by_window(110, 280), **bare)
        .scale(paddingInner=0.08),
        tooltip=["from:N", "to:N", alt.Tooltip("n:Q", title="Cases")],
    )
    shade = alt.Scale(domain=[0, most / 2, most], range=list(theme.SEQUENTIAL), interpolate="lab")
    boxes = base.mark_rect(cornerRadius=4, cursor="pointer", stroke=theme.GREY).encode(
        color=alt.Color("_moved:Q", scale=shade, legend=None),
        strokeWidth=alt.StrokeWidthValue(
            0, condition={"param": theme.PICK, "empty": False, "value": 4}
        ),
    )
    counts = base.mark_text(fontSize=13, fontWeight=600, cursor="pointer").encode(
        text="_text:N", color=alt.Color("_ink:N", scale=None)
    )
    return (
        theme.Layers(
            layer=[theme.picking(boxes, theme.pick("before", "after")), counts], data=cells
        )
        .resolve_scale(color="independent")
        .properties(
            height=alt.Step(44),
            width="container",
            usermeta={theme.LEAST_WIDTH: min(900, 150 + 76 * len(order))},
        )
    )
