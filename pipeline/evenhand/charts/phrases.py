"""Every phrase by its rate on two sides. Plotly draws it, so it is for pages only."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from evenhand.charts.theme import GREY, literal

_FAINT = "rgba(125, 135, 144, 0.14)"
# Beyond this many marks a browser draws SVG too slowly.
_MOST_IN_SVG = 5000
_MOST_LABELS = 25


def _points(rates: pd.DataFrame, name: str, marker: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "scattergl" if len(rates) > _MOST_IN_SVG else "scatter",
        "mode": "markers",
        "name": name,
        "x": rates["reference_value"].tolist(),
        "y": rates["value"].tolist(),
        "customdata": rates.index.tolist(),
        "hovertext": [literal(phrase) for phrase in rates["phrase"]],
        "hovertemplate": "<b>%{hovertext}</b><br>%{y:.1%} against %{x:.1%}<extra></extra>",
        "marker": marker,
    }


def _labels(rates: pd.DataFrame, top: float) -> list[dict[str, Any]]:
    """Names for the widest gaps, wherever there is room. The rest show on hover."""
    placed: list[dict[str, Any]] = []
    gaps = (rates["value"] - rates["reference_value"]).abs().sort_values(ascending=False)
    for phrase, y, x, _ in rates.loc[gaps.index[:_MOST_LABELS]].itertuples(index=False):
        clear = (abs(x - o["x"]) > 0.14 * top or abs(y - o["y"]) > 0.05 * top for o in placed)
        if all(clear):
            label = {"text": literal(phrase), "x": x, "y": y, "showarrow": False}
            beside = {"xanchor": "right" if x > 0.85 * top else "left"}
            placed.append(label | beside | {"yshift": 12 if y > x else -12})
    return placed


def draw(
    rates: pd.DataFrame, sides: Sequence[str], colour: str, opened: str, tolerance: float
) -> dict[str, Any]:
    """A Plotly figure, each of whose points carries its row's index.

    Args:
        rates: the columns of a `Rates`.
        sides: the condition and its reference, in words.
        opened: the key of the difference to single out.
    """
    found = rates["key"] != ""
    own = found & (rates["key"] == opened)
    traces = [
        _points(rates[~found], "Other phrases", {"color": GREY, "size": 5, "opacity": 0.45}),
        _points(
            rates[found & ~own],
            "In a difference",
            {"color": colour, "size": 8, "symbol": "circle-open", "line": {"width": 1.5}},
        ),
        _points(
            rates[own], "In the open difference", {"color": colour, "size": 10, "symbol": "diamond"}
        ),
    ]
    top = 1.06 * max(rates["value"].max(), rates["reference_value"].max(), tolerance)
    band = f"M0,{-tolerance}L1,{1 - tolerance}L1,{1 + tolerance}L0,{tolerance}Z"
    shapes = [
        {"type": "path", "path": band, "fillcolor": _FAINT, "line": {"width": 0}},
        {"type": "path", "path": "M0,0L1,1", "line": {"color": GREY, "width": 1}},
    ]
    up, across = (
        {"title": {"text": literal(f"Share of replies with “{side}”")}, "tickformat": ".1~%"}
        | {"range": [-0.03 * top, top], "zeroline": False, "showgrid": True}
        for side in sides
    )
    layout = {
        "height": 560,
        "margin": {"l": 4, "r": 4, "t": 34, "b": 4},
        "xaxis": across,
        "yaxis": up,
        "shapes": [shape | {"layer": "below"} for shape in shapes],
        "annotations": _labels(rates, top),
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "dragmode": "zoom",
        "hovermode": "closest",
    }
    return {"data": [trace for trace in traces if trace["x"]], "layout": layout}
