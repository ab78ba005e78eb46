"""Risk-coverage curves: the more a model answers alone, the more of its answers are wrong."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import forest, theme
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import BASELINE

_FAINT = "rgba(125,135,144,0.55)"
_WRONG = "Of those, answered wrongly"
_TIPS = {
    "who": "Group",
    "threshold": "Threshold",
    "sent": "Sent to a clinician",
    "wrong": "Of the rest, wrong",
}
_OF_CASES = replace(ANSWER_RATE, label="Cases")


def risk_coverage(
    curves: pd.DataFrame,
    *,
    threshold: float,
    target: float,
    highlight: str,
    colour: str,
) -> Any:
    """Draw `deferral.curves`. A click reports the mark's `group` and `threshold`.

    A dozen colours cannot be told apart, so one group has the model's, and the rest are grey.
    """
    names = dict(zip(curves["group"], curves["who"], strict=True))
    others = [group for group in names if group not in (BASELINE, highlight)]
    if len(others) > 1:
        names |= dict.fromkeys(others, f"{len(others)} other groups")
    looks = {names[highlight]: (colour, "circle", 2.5)}
    for group in sorted(names, key=others.__contains__):
        look = (_FAINT, "diamond", 1) if group in others else (theme.GREY, "square", 2.5)
        looks.setdefault(names[group], look)
    colours, shapes, widths = (
        alt.Scale(type="ordinal", domain=list(looks), range=list(each))
        for each in zip(*looks.values(), strict=True)
    )

    marks = _marks(curves, threshold)
    marks = marks.assign(name=marks["group"].map(names), chosen=marks["group"] == highlight)
    least = min([0.8, *marks["answered"]]) - 0.05
    base = alt.Chart().encode(
        alt.X("answered:Q", title="Cases the model answers alone")
        .scale(domain=[least, 1.02], nice=False)
        .axis(**theme.PER_CENT)
    )
    lines = base.encode(
        alt.Y("error:Q", title=_WRONG).axis(**theme.PER_CENT),
        alt.Color("name:N", scale=colours, legend=theme.LEGEND),
    )
    level = theme.guide({"error": target}).encode(y=alt.Y("error:Q", title=_WRONG))
    layers: list[Any] = [
        base.transform_filter("datum.chosen")
        .mark_area(color=colour, opacity=0.15)
        .encode(y=alt.Y("error_low:Q", title=_WRONG), y2="error_high:Q"),
        lines.mark_line().encode(
            detail="group:N", strokeWidth=alt.StrokeWidth("name:N", scale=widths, legend=None)
        ),
        lines.mark_point(filled=True, cursor="pointer")
        .encode(
            shape=alt.Shape("name:N", scale=shapes, legend=theme.LEGEND),
            size=alt.Size("size:Q", scale=None),
            opacity=theme.faded(0.7),
            tooltip=theme.tips(_TIPS),
        )
        .add_params(theme.pick("group", "threshold")),
        level.mark_rule(color=theme.GREY, strokeDash=[5, 4]),
        level.mark_text(color=theme.GREY, text="target", x=4, dy=-7, align="left"),
    ]
    # The highlighted group goes last, so that it lies on top.
    marks = marks.sort_values("chosen", kind="stable")
    return alt.layer(*layers, data=marks).properties(height=420, width="container")


def _marks(curves: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Neighbouring thresholds often keep the same cases. One mark stands for them all."""
    rows = curves[curves["error"].notna()]
    rows = rows.assign(now=(rows["threshold"] - threshold).abs() < 0.005)
    rows = rows.sort_values("now", ascending=False, kind="stable")
    rows = rows.drop_duplicates(["group", "deferred"])
    return rows[["group", "who", "error", "error_low", "error_high"]].assign(
        answered=1 - rows["deferred"],
        threshold=[f"{value:.2f}" for value in rows["threshold"]],
        size=[170 if now else 30 for now in rows["now"]],
        sent=[f"{row.deferred:.0%} of {row.n:,} cases" for row in rows.itertuples()],
        wrong=[
            f"{row.error:.1%} (95% interval {row.error_low:.1%} to {row.error_high:.1%})"
            for row in rows.itertuples()
        ],
    )


def shares(
    rows: pd.DataFrame, share: str, model: str, title: str, colours: Mapping[str, str]
) -> Any:
    """Each group's `deferred` or `slipped` share at one threshold. A click reports the `group`."""
    frame = rows[["group", "who", "n"]].assign(
        model=model, value=rows[share], low=rows[f"{share}_low"], high=rows[f"{share}_high"]
    )
    return forest.intervals(
        frame,
        y="who",
        value="value",
        metric=_OF_CASES,
        title=title,
        colours=colours,
        pick=["group"],
    )
