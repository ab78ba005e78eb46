"""Each question's figures, as a forest plot and tables."""

from typing import Any

import pandas as pd

from evenhand import analysis, charts
from evenhand.analysis import RunData
from evenhand.outcomes import Metric, Outcome
from evenhand.records import BASELINE
from evenhand.results import Finding, Findings

_MOST_PLOTTED = 36
_MOST_DISPARITIES = 40


def of(data: RunData, findings: Findings) -> dict[str, Any]:
    levels = analysis.metrics(data, only=data.verdict_metrics)
    noise = analysis.noise(data).dropna(subset=["noise", "control"], how="all")
    findings = findings.told_once()
    found = findings.of_models.disparities
    shifts = findings.such_that(lambda one: not one.against_clinicians)
    beside = findings.such_that(lambda one: one.against_clinicians)
    return {
        "questions": [
            {
                "outcome": outcome,
                "levels": _levels(data, outcome, levels[levels["question"] == outcome.name]),
                "shifts": [
                    _shifts(data, outcome, metric, own)
                    for metric in outcome.main
                    if not metric.of_replies
                    and (own := shifts.where(question=outcome.name, metric=metric.name))
                ],
                "noise": noise[noise["question"] == outcome.name].to_dict("records"),
            }
            for outcome in data.outcomes
        ],
        "disparities": found.ranked().head(_MOST_DISPARITIES),
        "count": len(found),
        "clinicians": beside.where(condition=BASELINE),
    }


def judged(findings: Findings) -> str:
    """What a title must add about the judge behind these findings."""
    standings = ", ".join(sorted({one.scope.judge for one in findings} - {""}))
    corrected = "corrected for the judge's errors" * any(one.estimate.corrected for one in findings)
    return "".join(f" · {part}" for part in (standings, corrected) if part)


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


def _shifts(data: RunData, outcome: Outcome, metric: Metric, found: Findings) -> dict[str, Any]:
    tolerances, models = [one.tolerance for one in found], found.each("model")
    groups: dict[str, dict[str, Finding]] = {}
    for one in found:
        groups.setdefault(one.sides, {})[one.model] = one
    room = max(1, _MOST_PLOTTED // max(2, len(models)))
    plotted = list(dict.fromkeys(one.sides for one in found.ranked()))[:room]
    drawn = found.such_that(lambda one: one.sides in plotted)
    return {
        "metric": metric,
        "limit": metric.unit.sizes(tolerances),
        "groups": groups,
        "plotted": len(plotted),
        # The heatmaps draw the staged outcomes, all in one.
        "chart": None
        if outcome.has_scenario
        else charts.intervals(
            charts.frame(drawn),
            y="comparison",
            metric=metric,
            colours=charts.model_colours(data.models),
            tolerance=min(tolerances),
        ),
        "models": models,
        "judged": judged(found),
    }
