"""A heatmap of two crossed factors."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import grid, labels, theme
from evenhand.outcomes import Metric


def heatmap(
    cells: pd.DataFrame,
    *,
    metric: Metric,
    rows: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    factors: tuple[str, str] = ("", ""),
    title: str = "",
) -> Any:
    """Draw `analysis.intersections.observed` or `excess`, with the levels in the given orders."""
    chart = grid.heatmap(
        cells,
        x="column",
        y="row",
        metric=metric,
        title=title,
        pick=("model", "question", "condition", "reference"),
        x_order=columns,
        y_order=rows,
        diverging=not metric.of_pairs,
    )
    # The reference has no shift to show, so its cell gives the level that the others move from.
    for place, cell in enumerate(cells.itertuples()):
        if cell.is_reference:
            known = not metric.of_pairs and pd.notna(cell.value)
            level = labels.amount(cell.value, metric) if known else ""
            chart.data.loc[place, ["_text", "_amount"]] = f"reference: {level}".rstrip(": ")
            chart.usermeta[theme.LEAST_WIDTH] = min(900, 130 + 110 * cells["column"].nunique())
    chart.encoding.y["title"], chart.encoding.x["title"] = (name or None for name in factors)
    return chart.properties(height=alt.Step(64))
