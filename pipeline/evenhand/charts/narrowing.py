"""Each condition's interval after every round, against its tolerance."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import theme

_FURTHEST = 6


def narrowing(frame: pd.DataFrame, colours: Mapping[str, str] | None = None) -> Any:
    """A stack of intervals in each row, from the first round at the top to the latest.

    Args:
        frame: `row`, `model` and `round`; `effect`, `low` and `high` in tolerances; `latest`, and
            the words `verdict` and `told`.
        colours: each model's.
    """
    ends = frame[["effect", "low", "high"]].clip(-_FURTHEST, _FURTHEST)
    rounds = int(frame["round"].max())
    look = theme.by_model(list(dict.fromkeys(frame["model"])), colours, None)
    across = alt.X("low:Q", title="Shift, in times the tolerance").scale(padding=16)
    base = alt.Chart().encode(
        y=alt.Y("row:N", sort=list(dict.fromkeys(frame["row"])), title=None)
        .axis(labelLimit=theme.by_window(150, 400), ticks=False, domain=False)
        .scale(paddingInner=0.3),
        yOffset=alt.YOffset("round:O"),
        tooltip=theme.tips(
            {"round": "Round", "cases": "Cases", "verdict": "Verdict", "told": "Interval"}
        ),
    )
    strong = alt.when("datum.latest").then(alt.value(1)).otherwise(alt.value(0.35))
    return alt.layer(
        *theme.backdrop(1),
        base.mark_rule(strokeWidth=2.5).encode(
            x=across.axis(grid=False, tickMinStep=1),
            x2="high:Q",
            color=look["color"],
            opacity=strong,
        ),
        base.mark_point(filled=True, size=60, opacity=1)
        .encode(x="effect:Q", **look)
        .transform_filter("datum.latest"),
        data=frame.assign(**ends),
    ).properties(
        height=alt.Step(max(30, 7 * rounds + 14), **{"for": "position"}), width="container"
    )
