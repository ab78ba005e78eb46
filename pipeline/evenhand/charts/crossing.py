"""A heatmap of two crossed factors."""

from collections import Counter
from typing import Any

import altair as alt
import pandas as pd

from evenhand.analysis import name_label
from evenhand.charts import grid, labels, rows
from evenhand.outcomes import Metric
from evenhand.results import Findings
from evenhand.results.evidence.intersections import Crossing


def cells(factors: Crossing, found: Findings) -> pd.DataFrame:
    """Its `observed` or `excess` findings to draw, each in its `row` and `column`.

    The cell that the others are compared with has no shift to show. Its `caption` gives the level
    that they move from, on the cases that it shares with the condition `compared`.
    """
    drawn = rows.frame(found).assign(compared="")
    reference = Counter(drawn["reference"]).most_common(1)[0][0]
    if reference in factors.conditions():
        fullest = max(found.where(reference=reference), key=lambda one: one.scope.n)
        level = labels.amount(fullest.estimate.reference_value, fullest.metric)
        corner = fullest.subject._asdict() | {
            "condition": reference,
            "comparison": labels.condition_label(reference),
            "asked": fullest.outcome.label,
            "compared": fullest.subject.condition,
            "effect": 0.0,
            "n": fullest.scope.n,
            "caption": "reference" if fullest.metric.of_pairs else f"reference: {level}",
            "label": "No verdict",
        }
        others = drawn[drawn["condition"] != reference]
        drawn = pd.concat([pd.DataFrame([corner]), others], ignore_index=True)
    row, column = zip(*map(factors.place, drawn["condition"]), strict=True)
    return drawn.assign(row=row, column=column)


def heatmap(factors: Crossing, drawn: pd.DataFrame, metric: Metric) -> Any:
    """Draw `cells`."""
    down, across = (list(map(name_label, factors.axis(n))) for n in (factors.rows, factors.columns))
    drawn = drawn.assign(row=drawn["row"].map(name_label), column=drawn["column"].map(name_label))
    chart = grid.heatmap(drawn, x="column", y="row", metric=metric, x_order=across, y_order=down)
    chart.encoding.y["title"], chart.encoding.x["title"] = factors.rows, factors.columns
    return chart.properties(height=alt.Step(64))
