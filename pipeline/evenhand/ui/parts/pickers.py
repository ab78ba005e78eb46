"""The choosers and notes that the pages of figures share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from evenhand import analysis, results
from evenhand.charts import labels
from evenhand.outcomes import Metric, Outcome
from evenhand.records import Run
from evenhand.results import Caveat
from evenhand.results.evidence import calibration
from evenhand.ui.parts import context, filters, needs, text, widgets

Names = str | Sequence[str]
MARKS = ("bin", "shift", "curve", "deferred", "slipped", "cell", "main", "threshold")
"""The clicked marks, and the threshold, that lose their meaning when other figures are drawn."""


def require_models(run: Run, has: Callable[[Run], bool] | None = None) -> None:
    if not filters.models(run):
        context.no_data("No model has answered in this run yet.", has)


def require_confidence(run: Run) -> None:
    """End the page, saying why, unless the run has both confidence and right answers."""
    has = partial(needs.has, "calibration")
    if why := calibration.why_not(context.data(run)):
        context.no_data(why, has)
    require_models(run, has)


def opening(run: Run, metric: Names, column: str) -> str | None:
    """Where a chooser starts: at the largest disparity in `metric`, or at least at a figure."""
    found = filters.findings(run, only=metric)
    found = found[found["model"].isin(filters.models(run)) & found["effect"].notna()]
    clear = found[found["verdict"] == "disparity"]
    if len(clear):
        return str(clear[column].iloc[(clear["effect"].abs() / clear["tolerance"]).argmax()])
    return str(found[column].iloc[0]) if len(found) else None


def named(label: str, names: Mapping[str, str], key: str, **how: Any) -> str:
    """One of the keys of `names`, each shown in its words. `how` goes to `widgets.choice`."""
    return widgets.choice(label, names, key, format=names.__getitem__, **how)


def model(models: Sequence[str], default: str | None, resets: Sequence[str] = MARKS) -> str:
    return widgets.choice("Model", models, "model", default=default, resets=resets)


def question(
    run: Run, names: Iterable[str], default: str | None, label: str = "Question", **how: Any
) -> str:
    """Draws nothing where there is no choice to make."""
    labels = {name: results.question_label(context.data(run), name) for name in names}
    if len(labels) == 1:
        return next(iter(labels))
    return named(label, labels, "question", default=default, **{"resets": MARKS} | how)


def measure(outcome: Outcome, names: Iterable[str], **how: Any) -> Metric:
    """One of an outcome's metrics, under a label that names the outcome."""
    offered = {name: outcome.metrics[name].label for name in names}
    return labels.of_outcome(
        outcome, named("Measure", offered, "metric", **{"resets": MARKS} | how)
    )


def warnings(run: Run, *codes: str) -> list[Caveat]:
    every = results.warnings(context.data(run), filters.view(run))
    return [caveat for caveat in every if caveat.code in codes]


def caveats(run: Run, model: str, metric: Metric | None = None) -> None:
    """What would make a good result hollow: an untested judge, or a model that never varies."""
    filters.judge_note(run, metric)
    for caveat in warnings(run, "constant", "unfinished"):
        if caveat.blocking and caveat.model in ("", model):
            text.warn(caveat.text)


def width_note(run: Run) -> str:
    """Why the intervals of a small run are all so wide."""
    return " ".join(caveat.text for caveat in warnings(run, "few_cases"))


def confidence_note(run: Run) -> str:
    """What confidence means on this page."""
    source = analysis.confidence_source(context.data(run), filters.view(run))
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
