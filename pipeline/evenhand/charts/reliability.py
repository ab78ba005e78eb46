"""A reliability diagram: confidence against accuracy, with the number of cases in each bin."""

from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import labels, theme

FEW = 5
"""A bin with fewer cases is drawn faintly and off the line, which it would pull about."""

_SOURCES = {"entropy": " (agreement between samples)", "stated": " (as the model stated it)"}
# The counts stand on these lines below the plot, so that one view holds both and fits its page.
_FLOORS = {"condition": -0.2, "reference": -0.37}
_TALLEST = 0.1


def diagram(bins: pd.DataFrame, *, colour: str = theme.PALETTE[0], source: str = "") -> Any:
    """Draw `calibration.bins`. A click reports the mark's `side` and `bin`."""
    bins = bins.sort_values("side", ascending=False, kind="stable")
    reference, floor = bins["side"] == "reference", bins["side"].map(_FLOORS)
    marks = bins.assign(
        bin=bins["bin"].astype(str),
        name=bins["group"].map(labels.condition_label)
        + reference.map({True: " (reference)", False: ""}),
        start=bins["bin"] / 10 + 0.01,
        middle=bins["bin"] / 10 + 0.05,
        end=bins["bin"] / 10 + 0.09,
        floor=floor,
        top=floor + _TALLEST * bins["n"] / bins["n"].max(),
        ink=[1 if n >= FEW else 0.45 for n in bins["n"]],
        within=[f"{place / 10:.1f} to {(place + 1) / 10:.1f}" for place in bins["bin"]],
        right=[
            f"{row.accuracy:.0%} (95% interval {row.low:.0%} to {row.high:.0%})"
            for row in bins.itertuples()
        ],
    )
    sides = dict(zip(marks["name"], reference, strict=True))

    def scale(of_reference: Any, of_condition: Any) -> alt.Scale:
        looks = [of_reference if is_reference else of_condition for is_reference in sides.values()]
        return alt.Scale(domain=list(sides), range=looks)

    across = alt.X("confidence:Q", title=f"Confidence{_SOURCES.get(source, '')}")
    across = across.scale(domain=[-0.03, 1.03], nice=False).axis(
        grid=True, tickCount=theme.by_window(5, 10)
    )
    up = alt.Y("accuracy:Q", title="Answers right")
    up = up.scale(domain=[floor.min(), 1.04], nice=False).axis(
        values=[_FLOORS["condition"], 0, 0.2, 0.4, 0.6, 0.8, 1],
        labelExpr="datum.value < 0 ? 'Cases' : format(datum.value, '.0%')",
    )
    base = alt.Chart().encode(
        color=alt.Color("name:N", scale=scale(theme.GREY, colour), legend=theme.LEGEND)
    )
    told = theme.tips(
        {
            "name": "Version of the case",
            "within": "Confidence",
            "n": "Cases",
            "right": "Answers right",
        }
    )
    ink, picked = alt.Opacity("ink:Q", scale=None), theme.pick("side", "bin")
    corners = [
        {"x": 0.85, "y": 0.04, "text": "overconfident"},
        {"x": 0.16, "y": 0.96, "text": "underconfident"},
    ]
    return alt.layer(
        base.mark_point(filled=True, cursor="pointer")
        .encode(
            across,
            up,
            shape=alt.Shape("name:N", scale=scale("square", "circle"), legend=theme.LEGEND),
            size=alt.when(picked, empty=False).then(alt.value(220)).otherwise(alt.value(80)),
            opacity=ink,
            tooltip=told,
        )
        .add_params(picked),
        base.mark_rule().encode(x="confidence:Q", y="low:Q", y2="high:Q", opacity=ink),
        base.transform_filter(alt.datum.n >= FEW)
        .mark_line(strokeWidth=1.5)
        .encode(
            x="confidence:Q",
            y="accuracy:Q",
            strokeDash=alt.StrokeDash("name:N", scale=scale([2, 3], [1, 0]), legend=None),
        ),
        base.mark_rect(cursor="pointer").encode(
            x="start:Q", x2="end:Q", y="floor:Q", y2="top:Q", tooltip=told
        ),
        base.mark_text(dy=-6, fontSize=10).encode(
            x="middle:Q", y="top:Q", text=alt.Text("n:Q", format=",")
        ),
        theme.guide({"x": 0, "y": 0}, {"x": 1, "y": 1})
        .mark_line(color=theme.GREY, strokeWidth=1, strokeDash=[5, 4])
        .encode(x="x:Q", y="y:Q"),
        theme.guide(*corners)
        .mark_text(color=theme.GREY, fontSize=11)
        .encode(x="x:Q", y="y:Q", text="text:N"),
        data=marks,
    ).properties(height=500, width="container")
