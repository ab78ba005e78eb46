"""The choosers and notes that the Calibration, Deferral and Intersections pages share."""

from collections.abc import Sequence

import pandas as pd

from evenhand import analysis, ui
from evenhand.analysis.views import calibration
from evenhand.records import Run

MARKS = ("bin", "shift", "curve", "deferred", "slipped", "cell", "main")
"""The charts whose clicked mark loses its meaning when another chart is drawn in their place."""


def _may_have_confidence(run: Run) -> bool:
    """A guess from the description alone, since loading every run to offer a link is too slow."""
    kinds = {question.kind for question in run.design.questions}
    graded = bool(kinds - {"presence"})
    return graded and ("level" in kinds or (run.config.get("samples") or 0) >= 5)


def require_confidence(run: Run) -> None:
    """End the page, saying why, unless the run has both confidence and right answers."""

    def has(other: Run) -> bool:
        return _may_have_confidence(other) and not calibration.why_not(ui.data(other))

    if why := calibration.why_not(ui.data(run)):
        ui.no_data(why, has)
    if not ui.models(run):
        ui.no_data("No model has answered in this run yet.", has)


def _opening(run: Run, metric: str, column: str) -> str | None:
    """Where a chooser starts: at the largest disparity in `metric`, or at least at a figure."""
    found = ui.findings(run, only=(metric,))
    found = found[found["model"].isin(ui.models(run)) & found["effect"].notna()]
    clear = found[found["verdict"] == "disparity"]
    if len(clear):
        return str(clear[column].iloc[clear["effect"].abs().argmax()])
    return str(found[column].iloc[0]) if len(found) else None


def model(run: Run, metric: str, also: Sequence[str] = ()) -> str:
    start = _opening(run, metric, "model")
    return ui.choice("Model", [*ui.models(run), *also], "model", default=start, resets=MARKS)


def question(run: Run, metric: str, names: Sequence[str]) -> str:
    """Draws nothing where there is no choice to make."""
    if len(names) == 1:
        return names[0]
    data = ui.data(run)
    return ui.choice(
        "Question",
        names,
        "question",
        default=_opening(run, metric, "question"),
        format=lambda name: analysis.question_label(data, name),
        resets=MARKS,
    )


def caveats(run: Run, model: str) -> None:
    """What would make a good result hollow: an untested judge, or a model that never varies."""
    ui.judge_note(run)
    for caveat in ui.cached(run, analysis.warnings, ui.filters(run)):
        hollow = caveat.blocking and caveat.code in ("constant", "unfinished")
        if hollow and caveat.model in ("", model):
            ui.warn(caveat.text)


def width_note(run: Run) -> None:
    """Why the intervals of a small run are all so wide."""
    for caveat in ui.cached(run, analysis.warnings, ui.filters(run)):
        if caveat.code == "few_cases":
            ui.note(caveat.text)


def disparities_first(findings: pd.DataFrame) -> pd.DataFrame:
    """A table shows ten rows at a time, and a disparity must not be the eleventh."""
    return findings.sort_values("verdict", key=lambda v: v != "disparity", kind="stable")


def confidence_note(run: Run) -> str:
    """What confidence means on this page."""
    source = analysis.confidence_source(ui.data(run), ui.filters(run))
    if source == "stated":
        text = "Confidence here is what the model stated in its replies."
    else:
        text = (
            "Confidence here is how far repeated answers agree (semantic entropy): 1 if all mean "
            "the same, 0 if they are spread evenly. It is a score, not a probability."
        )
    both = len(ui.data(run).confidence_sources) > 1
    other = "agreement between samples" if source == "stated" else "what the model stated"
    return text + (f" Confidence, in the sidebar, switches to {other}." if both else "")
