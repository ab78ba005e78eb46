"""Which of the pages' charts the report shows, and of what."""

from itertools import product
from typing import Any

import pandas as pd

from evenhand import analysis, charts
from evenhand.analysis import RunData, View
from evenhand.charts import crossing, plane, reliability
from evenhand.outcomes.metrics import BRIER, ECE, HARM, OVERBURDEN
from evenhand.records import BASELINE
from evenhand.report.results import judged
from evenhand.results import Findings
from evenhand.results.evidence import calibration, intersections

_MOST_DIAGRAMS = 12
_MOST_CROSSINGS = 4
_GROUPS_ACROSS = 7


def planes(data: RunData, findings: Findings) -> list[Any]:
    """Harm against overburden at baseline, with an arrow for each condition's shift."""
    levels = analysis.metrics(data, only=(HARM.name, OVERBURDEN.name)).dropna(subset="value")
    levels = levels[levels["condition"] == BASELINE]
    if not levels.duplicated(["model", "question"]).any():
        return []
    return plane.panels(
        levels,
        findings.of_models.to_frame(),
        questions={one.name: one.label for one in data.outcomes},
        colours=charts.model_colours(data.models),
    )


def diagrams(data: RunData, findings: Findings) -> list[dict[str, Any]]:
    """Each model's reliability, under the condition that most surely moved its Brier score."""
    if calibration.why_not(data):
        return []
    models = data.audited
    questions = calibration.questions(data)[: max(1, _MOST_DIAGRAMS // max(len(models), 1))]
    scores = analysis.metrics(data, only=(BRIER.name, ECE.name))
    shifts = findings.where(metric=BRIER.name, kind="shift").ranked()
    colours, source = charts.model_colours(data.models), analysis.confidence_source(data)
    panels = []
    for question, model in product(questions, models):
        own = scores[(scores["model"] == model) & (scores["question"] == question)]
        moved = shifts.where(model=model, question=question).head(1)
        condition = next(iter(moved.each("condition")), BASELINE)
        bins = calibration.bins(data, View(), model=model, condition=condition, question=question)
        if len(bins):
            panels.append(
                {
                    "title": _title(data, model, question),
                    "chart": reliability.diagram(bins, colour=colours[model], source=source),
                    "scores": own[own["condition"] == condition].to_dict("records"),
                    "shift": moved,
                    "source": source,
                }
            )
    return panels


def _title(data: RunData, model: str, question: str) -> str:
    return model + f": {data.outcome(question).label}" * (len(data.questions) > 1)


def _primary_shifts(findings: Findings) -> Findings:
    return findings.of_models.where(kind="shift").such_that(
        lambda one: one.subject.metric == one.outcome.primary.name and pd.notna(one.estimate.effect)
    )


def _about(cells: Findings) -> dict[str, Any]:
    """What a heatmap's figures rest on."""
    return {
        "references": list(map(charts.condition_label, cells.each("reference"))),
        "judged": judged(cells),
        "tally": intersections.tally(cells),
    }


def crossings(data: RunData, findings: Findings) -> dict[str, Any]:
    """Heatmaps of crossed factors, in the order of each one's soundest finding."""
    design, shifts, found = data.run.design, _primary_shifts(findings), []
    for pair, model, question in product(
        intersections.crossed(design), shifts.each("model"), shifts.each("question")
    ):
        factors = intersections.Crossing(design, *pair)
        cells = factors.observed(shifts.where(model=model, question=question))
        if top := cells.soundest:
            found.append((top, factors, cells))
    found.sort(key=lambda one: one[0].rank)
    panels = [
        {
            "title": f"{_title(data, top.model, top.subject.question)} · "
            f"{factors.rows} × {factors.columns}",
            "chart": crossing.heatmap(factors, crossing.cells(factors, cells), top.metric),
            **_about(cells),
        }
        for top, factors, cells in found[:_MOST_CROSSINGS]
    ]
    return {"panels": panels, "count": len(found)}


def by_scenario(data: RunData, findings: Findings) -> list[dict[str, Any]]:
    """For each model, a heatmap of the staged outcomes (a note's stereotypes) by group."""
    shifts = _primary_shifts(findings).such_that(lambda one: one.outcome.has_scenario)
    panels = []
    for model, name in product(shifts.each("model"), shifts.each("metric")):
        own = shifts.where(model=model, metric=name)
        if not (top := own.soundest):
            continue
        groups = [group for group in data.conditions if group in own.each("condition")]
        cells = charts.frame(own)
        # A sheet has more room down than across.
        wide = len(groups) > max(_GROUPS_ACROSS, len(own.each("question")))
        chart = (
            charts.heatmap(cells, metric=top.metric, x="asked", y="condition", y_order=groups)
            if wide
            else charts.heatmap(cells, metric=top.metric, x="condition", y="asked", x_order=groups)
        )
        panels.append({"title": model, "chart": chart, **_about(own)})
    return panels
