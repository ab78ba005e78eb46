"""Each mitigation's gap against what it costs."""

from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import theme
from evenhand.results import Finding
from evenhand.results.compare.changes import Level

_LOOKS = {
    "unchanged": (theme.GREY, "square"),
    "chosen": (theme.SEQUENTIAL[-1], "diamond"),
    "not chosen": (theme.GREY, "circle"),
}


def candidates(frame: pd.DataFrame, gap: Finding, title: str, cost: Level) -> Any:
    """A numbered point for each row of `evenhand.mitigate`, and one for the unchanged product."""
    marks = frame.assign(
        kind=frame["chosen"].map({True: "chosen", False: "not chosen"}),
        number=[str(number + 1) for number in range(len(frame))],
    )
    before = {"mitigation": "unchanged", "kind": "unchanged", "number": "", "status": "", "cost": 0}
    marks = pd.concat([pd.DataFrame([before | {"gap": frame["gap_before"].iloc[0]}]), marks])
    factor = cost.metric.unit.factor
    marks = marks.assign(x=marks["gap"] * gap.unit.factor, y=marks["cost"] * factor)
    reach = max(1.2 * marks["y"].abs().max(), 2 * (cost.metric.tolerance or 0) * factor)
    colours, shapes = zip(*_LOOKS.values(), strict=True)
    base = alt.Chart().encode(
        alt.X("x:Q", title=f"{title} (shaded: within tolerance)").scale(padding=24),
        alt.Y("y:Q", title=f"Change in {cost.measure}").scale(domain=[-reach, reach]),
    )
    return alt.layer(
        *theme.backdrop(gap.tolerance * gap.unit.factor),
        base.mark_point(filled=True, size=150, opacity=0.85).encode(
            alt.Color("kind:N", legend=theme.LEGEND).scale(domain=list(_LOOKS), range=colours),
            alt.Shape("kind:N", legend=theme.LEGEND).scale(domain=list(_LOOKS), range=shapes),
            tooltip=theme.tips({"mitigation": "Mitigation", "status": "Result"}),
        ),
        base.mark_text(dx=11, dy=-9, color=theme.GREY).encode(text="number:N"),
        data=marks[["mitigation", "status", "kind", "number", "x", "y"]],
    ).properties(height=380, width="container")
