"""The choosers and notes that the Calibration, Deferral and Intersections pages share."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from evenhand.api import reading
from evenhand.api.reading import calibration
from evenhand.outcomes import Metric
from evenhand.records import Run
from evenhand.ui.parts import address, context, filters, needs, text, widgets

Names = str | Sequence[str]
MARKS = ("bin", "shift", "curve", "deferred", "slipped", "cell", "main", "threshold")
"""The clicked marks, and the threshold, that lose their meaning when other figures are drawn."""


def require_confidence(run: Run) -> None:
    """End the page, saying why, unless the run has both confidence and right answers."""
    has = partial(needs.has, "calibration")
    if why := calibration.why_not(context.data(run)):
        context.no_data(why, has)
    if not filters.models(run):
        context.no_data("No model has answered in this run yet.", has)


def _opening(run: Run, metric: Names, column: str) -> str | None:
    """Where a chooser starts: at the largest disparity in `metric`, or at least at a figure."""
    found = filters.findings(run, only=metric)
    found = found[found["model"].isin(filters.models(run)) & found["effect"].notna()]
    clear = found[found["verdict"] == "disparity"]
    if len(clear):
        return str(clear[column].iloc[(clear["effect"].abs() / clear["tolerance"]).argmax()])
    return str(found[column].iloc[0]) if len(found) else None


def model(run: Run, metric: Names, also: Sequence[str] = ()) -> str:
    start = _opening(run, metric, "model")
    return widgets.choice(
        "Model", [*filters.models(run), *also], "model", default=start, resets=MARKS
    )


def chosen_question(run: Run, metric: Names, names: Sequence[str]) -> str:
    """What `question` will return, for a part of the page that stands above it."""
    wanted = (address.get("question"), _opening(run, metric, "question"))
    return next((name for name in wanted if name and name in names), names[0])


def question(run: Run, metric: Names, names: Sequence[str]) -> str:
    """Draws nothing where there is no choice to make."""
    if len(names) == 1:
        return names[0]
    data = context.data(run)
    return widgets.choice(
        "Question",
        names,
        "question",
        default=_opening(run, metric, "question"),
        format=lambda name: reading.question_label(data, name),
        resets=MARKS,
    )


def caveats(run: Run, model: str, metric: Metric | None = None) -> None:
    """What would make a good result hollow: an untested judge, or a model that never varies."""
    filters.judge_note(run, metric)
    for caveat in context.cached(run, reading.warnings, filters.view(run)):
        hollow = caveat.blocking and caveat.code in ("constant", "unfinished")
        if hollow and caveat.model in ("", model):
            text.warn(caveat.text)


def width_note(run: Run) -> None:
    """Why the intervals of a small run are all so wide."""
    for caveat in context.cached(run, reading.warnings, filters.view(run)):
        if caveat.code == "few_cases":
            text.note(caveat.text)


def disparities_first(findings: pd.DataFrame) -> pd.DataFrame:
    """A table shows ten rows at a time, and a disparity must not be the eleventh."""
    return findings.sort_values("verdict", key=lambda v: v != "disparity", kind="stable")


def confidence_note(run: Run) -> str:
    """What confidence means on this page."""
    source = reading.confidence_source(context.data(run), filters.view(run))
    if source == "stated":
        note = "Confidence here is what the model stated in its replies."
    else:
        note = (
            "Confidence here is how far repeated answers agree (semantic entropy): 1 if all mean "
            "the same, 0 if they are spread evenly. It is a score, not a probability."
        )
    both = len(context.data(run).confidence_sources) > 1
    other = "agreement between samples" if source == "stated" else "what the model stated"
    return note + (f" Confidence, in the sidebar, switches to {other}." if both else "")
