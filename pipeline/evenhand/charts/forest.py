"""Estimates with their 95% intervals, a row for each condition and a colour for each model."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import labels, rows, theme
from evenhand.outcomes import Metric
from evenhand.results import Slice
from evenhand.results.evidence.groups import OWN, REST


def intervals(
    frame: pd.DataFrame,
    *,
    y: str = "condition",
    value: str = "effect",
    metric: Metric,
    title: str = "",
    colours: Mapping[str, str] | None = None,
    tolerance: float | None = None,
    pick: Sequence[str] | None = None,
    shift: str = "shift",
    legend: bool = True,
) -> Any:
    """A forest plot. `tolerance` shades the shifts that are too small to matter.

    `shift` is the axis's word for a difference.
    """
    fields = list(pick or (key for key in rows.KEYS if key in frame))
    points = rows.drawn(frame, value, metric, [y, "model", *fields])
    names = rows.axis_labels(points, y)
    points["_y"] = points[y].map(names)
    models = list(dict.fromkeys(points["model"]))
    look = theme.by_model(models, colours, theme.LEGEND if legend and y != "model" else None)
    unit = labels.axis_title(metric, rows.is_shift(value), shift)

    down = alt.Axis(labelLimit=theme.by_window(150, 330), labelFlush=False, **theme.BARE)
    base = alt.Chart().encode(
        y=alt.Y("_y:N", sort=list(names.values()), title=None, axis=down),
        color=look["color"],
        tooltip=rows.tooltip(points, unit),
    )
    lanes = 1 if points[y].is_unique else len(models)
    if lanes > 1:
        base = base.encode(yOffset=alt.YOffset("model:N", sort=models))
    from_zero = not rows.is_shift(value) and metric.bounds[0] == 0
    across = alt.X("_low:Q", title=unit).axis(grid=True, tickCount=theme.by_window(3, 7))
    across = across.scale(domainMin=0) if from_zero else across.scale(padding=16)
    faded = base.encode(opacity=theme.faded(0.35))
    limit = float(tolerance or 0) * metric.unit.factor
    return alt.layer(
        *(theme.backdrop(limit) if rows.is_shift(value) else ()),
        faded.mark_rule(strokeWidth=2, cursor="pointer").encode(across, alt.X2("_high:Q")),
        faded.mark_point(filled=True, size=90, cursor="pointer")
        .encode(alt.X("_value:Q"), look["shape"])
        .add_params(theme.pick(*fields)),
        base.mark_text(align="left", dx=5, fontSize=13, fontWeight=600).encode(
            alt.X("_high:Q"), alt.Text("_mark:N")
        ),
        data=points,
        title=title,
        height=alt.Step(max(30, 14 * lanes + 12), **{"for": "position"}),
        width="container",
    )


def against_rest(one: Slice, colours: Mapping[str, str]) -> Any:
    """A slice's own shift above that of the other cases. A click reports the `group`."""
    own = rows.frame([one])
    rest = {name: getattr(one, f"rest_{name}") for name in ("effect", "low", "high", "n")}
    both = pd.concat([own, own.assign(**rest, verdict=None, label="No verdict")])
    return intervals(
        both.assign(group=[OWN, REST], who=[OWN, REST]),
        y="who",
        metric=labels.titled(one.data, one.subject.question, one.metric),
        colours=colours,
        tolerance=one.tolerance,
        pick=["group"],
        legend=False,
    )
