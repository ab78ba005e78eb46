"""The geometry of the report's square plots. The templates draw them, as SVG."""

from itertools import product
from typing import Any

import pandas as pd

from evenhand import analysis
from evenhand.analysis import RunData, View
from evenhand.analysis.views import calibration
from evenhand.records import BASELINE, CLINICIANS
from evenhand.report.axis import Axis

_ACROSS, _UP = (38, 228), (196, 12)
_ERRORS = ("overburden", "harm")
_MOST_DIAGRAMS = 12


def _both(table: pd.DataFrame, keys: list[str]) -> list[dict[str, Any]]:
    """A row for each point, with overburden's columns ending `_x` and harm's `_y`."""
    across, up = (table[table["metric"] == metric] for metric in _ERRORS)
    return list(across.merge(up, on=keys).to_dict("records"))


def planes(data: RunData, findings: pd.DataFrame) -> list[dict[str, Any]]:
    """Harm against overburden at baseline, with a line for each condition's shift."""
    levels = analysis.metrics(data, only=_ERRORS)
    shifts = findings[(findings["kind"] == "shift") & (findings["model"] != CLINICIANS)]
    panels = []
    for question in data.questions:
        own = (levels["question"] == question.name) & (levels["condition"] == BASELINE)
        if not (points := _both(levels[own], ["model"])):
            continue
        arrows = _both(shifts[shifts["question"] == question.name], ["model", "condition"])
        axes = {
            side: Axis.around(
                [point[f"high_{side}"] for point in points]
                + [one[f"{end}_{side}"] for one in arrows for end in ("value", "reference_value")],
                *ends,
            )
            for side, ends in (("x", _ACROSS), ("y", _UP))
        }
        title = analysis.question_label(data, question.name)
        panels.append({"title": title, "points": points, "arrows": arrows, **axes})
    return panels


def diagrams(data: RunData, findings: pd.DataFrame) -> list[dict[str, Any]]:
    """Each model's reliability, under the condition that moved its Brier score most."""
    if calibration.why_not(data):
        return []
    models = [model for model in data.models if model != CLINICIANS]
    questions = calibration.questions(data)[: max(1, _MOST_DIAGRAMS // max(len(models), 1))]
    scores = analysis.metrics(data, only=("brier", "ece"))
    shifts = findings[(findings["metric"] == "brier") & (findings["kind"] == "shift")]
    shifts = shifts.sort_values("effect", key=abs, ascending=False, kind="stable")
    panels = []
    for question, model in product(questions, models):
        own, moved = (
            table[(table["model"] == model) & (table["question"] == question)]
            for table in (scores, shifts)
        )
        condition = next(iter(moved["condition"]), BASELINE)
        bins = calibration.bins(data, View(), model=model, condition=condition, question=question)
        about = f": {analysis.question_label(data, question)}" * (len(data.questions) > 1)
        if len(bins):
            panels.append(
                {
                    "title": model + about,
                    "model": model,
                    "condition": condition,
                    "bins": bins.to_dict("records"),
                    "scores": own[own["condition"] == condition].to_dict("records"),
                    "shift": moved.head(1).to_dict("records"),
                    "source": analysis.confidence_source(data),
                    "x": Axis.around([1], *_ACROSS),
                    "y": Axis.around([1], *_UP),
                }
            )
    return panels
