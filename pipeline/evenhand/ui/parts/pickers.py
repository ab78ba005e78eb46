"""The choosers and notes that the pages of figures share."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from evenhand import analysis, results
from evenhand.outcomes import Metric, Outcome
from evenhand.records import Run
from evenhand.results import Finding, Findings, Reason
from evenhand.ui.parts import address, context, filters, text, widgets

Names = str | Collection[str]
_SINGLE = ("shift", "gender", "main")
MARKS = ("bin", "shift", "curve", "deferred", "slipped", "cell", "main", "threshold")
"""The clicked marks, and the threshold, that lose their meaning when other figures are drawn."""


def shifts(run: Run, only: Sequence[str], **subject: Names) -> Findings:
    """The findings that a chart can draw. Unless `kind` is given, those of a single change."""
    found = filters.comparisons(run, only=only).where(**{"kind": _SINGLE} | subject)
    return found.such_that(lambda one: not math.isnan(one.estimate.effect))


def start(found: Findings, name: str) -> str | None:
    """Where the chooser of this part of a subject starts: at the soundest finding."""
    return getattr(top.subject, name) if (top := found.soundest) else None


def named(label: str, names: Mapping[str, str], key: str, **how: Any) -> str:
    """As `widgets.named`, but put in the address: a filter changes the options and `default`."""
    chosen = widgets.named(label, names, key, **how)
    if chosen and len(names) > 1 and not address.get(key):
        address.put(key, chosen)
    return chosen


def follow(picked: Mapping[str, str], key: str, resets: Sequence[str]) -> None:
    """Set a chooser further down to the clicked mark. It must reset that mark in turn."""
    if picked.get(key, "") not in ("", address.get(key)):
        address.update({key: picked[key]}, dropping=resets)


def model(
    run: Run, found: Findings, resets: Sequence[str] = MARKS, also: Sequence[str] = ()
) -> str:
    names = {name: name for name in (*filters.models(run), *also)}
    return named("Model", names, "model", default=start(found, "model"), resets=resets)


def question(
    run: Run, names: Iterable[str], found: Findings, label: str = "Question", **how: Any
) -> Outcome:
    """Draws nothing where there is no choice to make."""
    outcome = context.data(run).outcome
    offered = {name: outcome(name).label for name in names}
    if len(offered) == 1:
        return outcome(*offered)
    how = {"default": start(found, "question"), "resets": MARKS} | how
    return outcome(named(label, offered, "question", **how))


def measure(outcome: Outcome, names: Iterable[str], **how: Any) -> Metric:
    """One of an outcome's metrics."""
    offered = {name: outcome.metrics[name].label for name in names}
    how = {"help": explained(outcome.metrics[name] for name in offered), "resets": MARKS} | how
    return outcome.metrics[named("Measure", offered, "metric", **how)]


def narrowed(run: Run, found: Findings, opening: Finding | None = None, **how: Any) -> Findings:
    """The findings of one question and one measure: at first, those of `opening` if it has any."""
    asked = Findings([opening]) if opening else found
    outcome = question(run, found.each("question"), asked, **how)
    own = found.where(question=outcome.name)
    alike = own.where(metric=asked.where(question=outcome.name).each("metric"))
    metric = measure(outcome, own.each("metric"), default=start(alike or own, "metric"), **how)
    return own.where(metric=metric.name)


def explained(metrics: Iterable[Metric]) -> str:
    return "\n\n".join(f"{metric.label}. {metric.help}" for metric in metrics)


def warnings(run: Run, *codes: str) -> list[Reason]:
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
            "Confidence here is how far repeated answers agree: 1 if all mean the same, 0 if "
            "they are spread evenly. It is a score, not a probability."
        )
    both = len(context.data(run).confidence_sources) > 1
    return note + " The sidebar has the other kind." * both
