"""A histogram of the cases' numbers."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import theme


def histogram(
    bins: pd.DataFrame,
    sides: Mapping[str, tuple[str, str]],
    *,
    axis: str,
    title: str = "",
    tolerance: float | None = None,
) -> Any:
    """Draw `spread.bins`. A click reports `side`, `middle` and `width`.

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
    drawn = (
        alt.Chart()
        .mark_rect(cursor="pointer")
        .encode(
            x=alt.X("_left:Q", title=axis).scale(zero=False, padding=12).axis(tickCount=6),
            x2="_right:Q",
            y=alt.Y("n:Q", title="Cases").axis(tickMinStep=1, tickCount=5, format=",d"),
            y2="_zero:Q",
            color=alt.Color("_side:N", legend=theme.LEGEND).scale(domain=names, range=colours),
            opacity=theme.faded(0.45),
            tooltip=theme.tips({"_side": "Of", "words": "Values", "n": "Cases"}),
        )
        .add_params(theme.pick("side", "middle", "width"))
    )
    behind = theme.backdrop(float(tolerance)) if tolerance else []
    return alt.layer(*behind, drawn, data=bars, title=title, height=300, width="container")
