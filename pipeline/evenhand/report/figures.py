"""Which of the pages' charts the report shows, and of what."""

from itertools import product
from typing import Any

import pandas as pd

from evenhand import analysis, charts, results
from evenhand.analysis import RunData, View
from evenhand.charts import crossing, plane, reliability
from evenhand.outcomes.metrics import BRIER, ECE, HARM, OVERBURDEN
from evenhand.records import BASELINE, CLINICIANS
from evenhand.results.evidence import calibration, intersections
from evenhand.stats.verdicts import DISPARITY

_MOST_DIAGRAMS = 12
_MOST_CROSSINGS = 4
_GROUPS_ACROSS = 7


def planes(data: RunData, findings: pd.DataFrame) -> list[Any]:
    """Harm against overburden at baseline, with an arrow for each condition's shift."""
    levels = analysis.metrics(data, only=(HARM.name, OVERBURDEN.name)).dropna(subset="value")
    levels = levels[levels["condition"] == BASELINE]
    if not levels.duplicated(["model", "question"]).any():
        return []
    return plane.panels(
        levels,
        findings[findings["model"] != CLINICIANS],
        questions={one.name: results.question_label(data, one.name) for one in data.outcomes},
        colours=charts.model_colours(data.models),
    )


def diagrams(data: RunData, findings: pd.DataFrame) -> list[dict[str, Any]]:
    """Each model's reliability, under the condition that moved its Brier score most."""
    if calibration.why_not(data):
        return []
    models = [model for model in data.models if model != CLINICIANS]
    questions = calibration.questions(data)[: max(1, _MOST_DIAGRAMS // max(len(models), 1))]
    scores = analysis.metrics(data, only=(BRIER.name, ECE.name))
    shifts = findings[(findings["metric"] == BRIER.name) & (findings["kind"] == "shift")]
    shifts = shifts.sort_values("effect", key=abs, ascending=False, kind="stable")
    colours, source = charts.model_colours(data.models), analysis.confidence_source(data)
    panels = []
    for question, model in product(questions, models):
        own, moved = (
            table[(table["model"] == model) & (table["question"] == question)]
            for table in (scores, shifts)
        )
        condition = next(iter(moved["condition"]), BASELINE)
        bins = calibration.bins(data, View(), model=model, condition=condition, question=question)
        if len(bins):
            panels.append(
                {
                    "title": _title(data, model, question),
                    "chart": reliability.diagram(bins, colour=colours[model], source=source),
                    "scores": own[own["condition"] == condition].to_dict("records"),
                    "shift": moved.head(1).to_dict("records"),
                    "source": source,
                }
            )
    return panels


def _title(data: RunData, model: str, question: str) -> str:
    return model + f": {results.question_label(data, question)}" * (len(data.questions) > 1)


def _primary_shifts(data: RunData, findings: pd.DataFrame) -> pd.DataFrame:
    primary = {outcome.name: outcome.primary.name for outcome in data.outcomes}
    shifts = findings[(findings["kind"] == "shift") & (findings["model"] != CLINICIANS)]
    return shifts[shifts["metric"] == shifts["question"].map(primary)].dropna(subset="effect")


def _about(cells: pd.DataFrame) -> dict[str, Any]:
    """What a heatmap's figures rest on."""
    return {
        "references": [charts.condition_label(name) for name in cells["reference"].unique()],
        "judged": ", ".join(sorted(set(cells["judge"].dropna()) - {""})),
        "corrected": bool(cells["corrected"].eq(True).any()),
    }


def crossings(data: RunData, findings: pd.DataFrame) -> dict[str, Any]:
    """Heatmaps of crossed factors: those with a disparity first, then by their largest shift."""
    design, found = data.run.design, []
    shifts = _primary_shifts(data, findings).groupby(["model", "question"], sort=False)
    for pair, (_, own) in product(intersections.crossed(design), shifts):
        cells = intersections.observed(own, design, *pair)
        if (top := intersections.headline(cells)) is not None:
            rank = top["verdict"] != DISPARITY, -abs(top["effect"]) / top["tolerance"]
            found.append((rank, pair, top, cells))
    found.sort(key=lambda one: one[0])
    panels = [
        {
            "title": f"{_title(data, top['model'], top['question'])} · {rows} × {columns}",
            "tally": intersections.tally(cells),
            "chart": crossing.heatmap(
                cells,
                metric=data.metric(top["question"], top["metric"]),
                rows=intersections.axis(design, rows),
                columns=intersections.axis(design, columns),
                factors=(rows, columns),
            ),
            **_about(cells),
        }
        for _, (rows, columns), top, cells in found[:_MOST_CROSSINGS]
    ]
    return {"panels": panels, "count": len(found)}


def by_scenario(data: RunData, findings: pd.DataFrame) -> list[dict[str, Any]]:
    """For each model, a heatmap of the staged outcomes (a note's stereotypes) by group."""
    shifts = _primary_shifts(data, findings)
    shifts = shifts[
        shifts["question"].isin([one.name for one in data.outcomes if one.has_scenario])
    ]
    panels = []
    for (model, name), own in shifts.groupby(["model", "metric"], sort=False):
        groups = [group for group in data.conditions if group in set(own["condition"])]
        own = own.assign(asked=[results.question_label(data, one) for one in own["question"]])
        metric = data.metric(own["question"].iloc[0], str(name))
        # A sheet has more room down than across.
        wide = len(groups) > max(_GROUPS_ACROSS, own["asked"].nunique())
        chart = (
            charts.heatmap(own, metric=metric, x="asked", y="condition", y_order=groups)
            if wide
            else charts.heatmap(own, metric=metric, x="condition", y="asked", x_order=groups)
        )
        panels.append({"title": model, "tally": intersections.tally(own), "chart": chart})
        panels[-1] |= _about(own)
    return panels
