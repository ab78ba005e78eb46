"""Counts of cases: a histogram of numbers, and a table of which answer became which."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from evenhand.charts import forest, rows, theme
from evenhand.charts.theme import field, layer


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
    encoding = {
        "x": field(
            "_left", title=axis, scale={"zero": False, "padding": 12}, axis={"tickCount": 6}
        ),
        "x2": {"field": "_right"},
        "y": field("n", title="Cases", axis={"tickMinStep": 1, "tickCount": 5, "format": ",d"}),
        "y2": {"field": "_zero"},
        "color": field(
            "_side", "nominal", legend=theme.LEGEND, scale={"domain": names, "range": colours}
        ),
        "opacity": theme.faded(0.45),
        "tooltip": rows.tips({"_side": "Of", "words": "Values", "n": "Cases"}),
    }
    behind = forest.backdrop(float(tolerance)) if tolerance else []
    layers = [*behind, layer("rect", encoding, cursor="pointer")]
    spec = theme.clickable(layers, -1, ("side", "middle", "width"))
    return theme.written(bars, spec | {"title": title, "height": 300})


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
    bare = dict.fromkeys(("labelOverlap", "ticks", "domain"), False)
    crowded = max(map(len, order)) * len(order) > 70
    across = {"orient": "top", "labelAngle": -35 * crowded, "labelLimit": 180, **bare}
    down = {"labelLimit": theme.by_window(110, 280), **bare}
    placed = {"sort": order, "scale": {"paddingInner": 0.06}}
    base = {
        "x": field("to", "nominal", title=after, axis=across, **placed),
        "y": field("from", "nominal", title=before, axis=down, **placed),
        "tooltip": rows.tips({"from": "From", "to": "To", "n": "Cases"}),
    }
    shade = {"domain": [0, most / 2, most], "range": theme.SEQUENTIAL, "interpolate": "lab"}
    boxes = base | {
        "color": field("_moved", scale=shade, legend=None),
        "strokeWidth": {"value": 0, "condition": {"param": theme.PICK, "empty": False, "value": 4}},
    }
    counts = base | {
        "text": field("_text", "nominal"),
        "color": field("_ink", "nominal", scale=None),
    }
    layers = [
        layer("rect", boxes, cornerRadius=4, cursor="pointer", stroke=theme.GREY),
        layer("text", counts, fontSize=13, fontWeight=600, cursor="pointer"),
    ]
    size = {"height": {"step": 44}, "resolve": {"scale": {"color": "independent"}}}
    spec = theme.clickable(layers, 0, ("before", "after")) | size
    return theme.written(cells, spec, least_width=min(900, 150 + 76 * len(order)))
