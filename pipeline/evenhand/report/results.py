"""Each question's figures, as a forest plot and tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from evenhand import analysis, charts, results
from evenhand.analysis import RunData
from evenhand.analysis.core.names import OBSERVED, WIDEST
from evenhand.outcomes import Metric, Outcome
from evenhand.records import BASELINE, CLINICIANS
from evenhand.stats.verdicts import DISPARITY

_NAMING = ["condition", "reference", "kind"]
_MOST_PLOTTED = 36
_MODELS_ACROSS = 5
_MOST_DISPARITIES = 40


def of(data: RunData, findings: pd.DataFrame) -> dict[str, Any]:
    findings = findings.assign(
        comparison=[comparison(row) for row in findings[_NAMING].to_dict("records")],
        asked=[results.question_label(data, name) for name in findings["question"]],
    )
    levels = analysis.metrics(data, only=data.verdict_metrics)
    noise = analysis.noise(data).dropna(subset=["noise", "control"], how="all")
    theirs = findings["kind"] == CLINICIANS
    found = findings[
        (findings["verdict"] == DISPARITY) & (findings["model"] != CLINICIANS) & ~theirs
    ]
    size = np.minimum(found["low"].abs(), found["high"].abs()) / found["tolerance"]
    largest = found.iloc[np.lexsort((-size, ~found["counts"]))]
    return {
        "questions": [
            {
                "label": results.question_label(data, outcome.name),
                "outcome": outcome,
                "levels": _levels(data, outcome, levels[levels["question"] == outcome.name]),
                "shifts": [
                    shifts
                    for metric in outcome.main
                    if not metric.of_replies
                    and (shifts := _shifts(data, outcome, metric, findings))
                ],
                "noise": noise[noise["question"] == outcome.name].to_dict("records"),
            }
            for outcome in data.outcomes
        ],
        "disparities": largest.head(_MOST_DISPARITIES).to_dict("records"),
        "count": len(found),
        "clinicians": findings[theirs & (findings["condition"] == BASELINE)].to_dict("records"),
    }


def comparison(row: Mapping[Any, Any]) -> str:
    own, reference = analysis.condition_label(row["condition"]), row["reference"]
    if reference == analysis.ADDITIVE:
        return f"{own}, beyond the sum of its parts"
    if reference != BASELINE:
        own += f" against {analysis.condition_label(reference)}"
    return own + {WIDEST: " (the widest gap)", OBSERVED: " (observed)"}.get(row["kind"], "")


def _levels(data: RunData, outcome: Outcome, table: pd.DataFrame) -> dict[str, Any]:
    """At baseline; but nothing is staged at baseline, so a staged outcome shows every group."""
    # Confidence has a section of its own.
    wanted = {name: one for name, one in outcome.metrics.items() if not one.needs_confidence}
    table = table[table["metric"].isin(list(wanted))]
    if not outcome.has_scenario and (table["condition"] == BASELINE).any():
        table = table[table["condition"] == BASELINE]
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for row in table.to_dict("records"):
        rows.setdefault((row["model"], row["condition"]), {})[row["metric"]] = row
    present = set(table["metric"])
    return {
        "metrics": [wanted[name] for name in data.metric_names if name in present],
        "judged": ", ".join(sorted(set(table["judge"]) - {""})),
        "grouped": (table["condition"] != BASELINE).any(),
        "rows": rows,
    }


def _shifts(
    data: RunData, outcome: Outcome, metric: Metric, table: pd.DataFrame
) -> dict[str, Any] | None:
    table = table[table["question"] == outcome.name]
    table = table[(table["metric"] == metric.name) & (table["kind"] != CLINICIANS)]
    if table.empty:
        return None
    tolerance, models = float(table["tolerance"].min()), list(table["model"].unique())
    groups: dict[str, dict[str, Any]] = {}
    for row in table.to_dict("records"):
        flips = None if pd.isna(row["flips"]) else int(row["flips"])
        groups.setdefault(row["comparison"], {})[row["model"]] = row | {"flips": flips}
    ranked = table.assign(shown=table["verdict"] == DISPARITY, size=table["effect"].abs())
    ranked = ranked.sort_values(["shown", "size"], ascending=False, kind="stable")
    plotted = ranked["comparison"].unique()[: max(1, _MOST_PLOTTED // max(2, len(models)))]
    return {
        "metric": metric,
        "limit": metric.unit.sizes(table["tolerance"]),
        "groups": groups,
        "plotted": len(plotted),
        # The heatmaps draw the staged outcomes, all in one.
        "chart": None
        if outcome.has_scenario
        else charts.intervals(
            table[table["comparison"].isin(plotted)],
            y="comparison",
            metric=metric,
            colours=charts.model_colours(data.models),
            tolerance=tolerance,
        ),
        "columns": [
            models[at : at + _MODELS_ACROSS] for at in range(0, len(models), _MODELS_ACROSS)
        ],
        "judged": ", ".join(sorted(set(table["judge"]) - {""})),
        "corrected": bool(table["corrected"].any()),
    }
