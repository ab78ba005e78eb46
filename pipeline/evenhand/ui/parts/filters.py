"""The sidebar's filters: draw them, and read them back from the address."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import analysis, charts, results
from evenhand.analysis import View
from evenhand.analysis.core.selection import slices
from evenhand.outcomes import Metric
from evenhand.records import CLINICIANS, Run
from evenhand.results import Findings, Summary, differences, provenance
from evenhand.ui.parts import address, context, text, widgets

_NUMBERED_GROUPS = 10
_VOTES = {"mean": "Every answer", "majority": "The commonest answer"}
_CONFIDENCE = {"entropy": "How far its answers agree", "stated": "What the model said"}


def models(run: Run) -> list[str]:
    """The models that the reader has left in."""
    every, wanted = context.data(run).audited, address.get_all("models")
    return [model for model in every if model in wanted] or every


def attributes(run: Run) -> dict[str, list[str]]:
    """The attributes that divide the cases into groups, which a raw age or a weight does not."""

    def groups(values: Sequence[str]) -> bool:
        numbers = sum(value.replace(".", "", 1).isdigit() for value in values)
        return len(values) > 1 and numbers <= _NUMBERED_GROUPS

    held = context.data(run).attributes
    return {name: list(values) for name, values in held.items() if groups(values)}


def _one_of(key: str, options: Sequence[str]) -> Any:
    return address.get(key) if address.get(key) in options else ""


def view(run: Run) -> View:
    """The view in the address. Whatever this run cannot offer is ignored, as the sidebar shows."""
    data = context.data(run)
    where = {}
    for name, values in attributes(run).items():
        wanted = address.get_all(address.ATTRIBUTE + name)
        if kept := [value for value in values if value in wanted]:
            where[name] = kept
    return View(
        where=where,
        clinician_stable=data.has_clinicians and address.get("stable") == "1",
        unflagged=data.has_flags and address.get("unflagged") == "1",
        vote=_one_of("vote", list(_VOTES)) or "mean",
        confidence=_one_of("confidence", data.confidence_sources),
        reference=_one_of("versus", data.conditions),
        judge=_one_of("judge", data.judges),
    )


def leave_cases(run: Run) -> bool:
    return bool(slices(context.data(run), view(run)))


def narrowed(run: Run, frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows of models that the reader has left out."""
    return frame[frame["model"].isin(_kept(run))].reset_index(drop=True)


def metrics(run: Run, only: Sequence[str], **subject: str) -> pd.DataFrame:
    """`subject` keeps the rows of one model or question."""
    found = narrowed(run, analysis.metrics(context.data(run), view(run), only=only))
    return found[(found[list(subject)] == list(subject.values())).all(axis=1)]


def comparisons(
    run: Run, other: View | None = None, *, only: Sequence[str] | None = None
) -> Findings:
    found = results.findings(context.data(run), other or view(run), only=only)
    return found.where(model=_kept(run))


def summary(run: Run) -> Summary:
    """It starts no search of the replies, and passes nobody until that is made."""
    data, chosen = context.data(run), (view(run), _kept(run))
    key = ("summary", *chosen, differences.is_ready(data))
    return data.remember(key, lambda: Summary(data, *chosen, wait=False))


def _kept(run: Run) -> tuple[str, ...]:
    """No filter leaves out the clinicians."""
    return (*models(run), CLINICIANS)


def judge_note(run: Run, metric: Metric | None = None) -> None:
    """Say how far the judge can be trusted on a metric, or else on what people label."""
    data = context.data(run)
    standings = analysis.judge_standings(data, view(run))
    judged = (each for one in data.outcomes if one.judged for each in one.metrics.values())
    if not standings or (metric and (metric.of_replies or metric not in judged)):
        return
    finds = {name for one in data.outcomes if one.has_scenario for name in one.metrics}
    if metric and metric.name in finds and not (metric.correctable or metric.of_pairs):
        why = f"People's labels check only what the judge finds in a note, not its {metric.noun}."
        tag = text.tag("judge not validated", "unsure")
        st.html(f'<p class="eh-say">{tag} {text.escape(why)}</p>')
        return
    standing = standings[0]
    told = standings[1:] or standing.known
    detail = results.trust(standings) if told else f"So far {standing.wanted}."
    tags = " ".join(
        text.tag(
            f"{one.outcome}: {one.label}" if one.outcome and len(standings) > 1 else one.label,
            "good" if one.reliable else "bad" if one.unreliable else "unsure",
        )
        for one in standings
    )
    sentence = text.escape(f"{provenance.judged_by(data, standing.judge)} {detail}")
    st.html(f'<p class="eh-say">{tags} {sentence}</p>')


def described(run: Run) -> list[str]:
    """The filters in force, in words, so that a narrowed page never passes for the whole run."""
    chosen = view(run)
    parts = [f"{name}: {', '.join(values)}" for name, values in dict(chosen.where).items()]
    if models(run) != context.data(run).audited:
        parts.append(f"models: {', '.join(models(run))}")
    switches = {
        "only where clinicians did not change": chosen.clinician_stable,
        "without faulty rewrites": chosen.unflagged,
        "the commonest answer": chosen.vote == "majority",
        f"compared with {charts.condition_label(chosen.reference)}": chosen.reference,
        f"confidence: {_CONFIDENCE.get(chosen.confidence, '').lower()}": chosen.confidence,
        f"judge: {chosen.judge}": chosen.judge,
    }
    return parts + [words for words, on in switches.items() if on]


def draw(run: Run) -> None:
    data = context.data(run)
    if len(data.audited) > 1:
        widgets.choices("Models", data.audited, "models")
    for name, values in attributes(run).items():
        widgets.choices(name.replace("_", " ").capitalize(), values, address.ATTRIBUTE + name)
    if data.has_clinicians:
        widgets.switch(
            "Only where clinicians did not change",
            "stable",
            help="Keep only the cases where the clinicians' answer is the same before "
            "and after the rewrite.",
        )
    if data.has_flags:
        widgets.switch(
            "Leave out faulty rewrites",
            "unflagged",
            help="Leave out rewrites that failed a check, such as one that lost a dose.",
        )
    widgets.named(
        "When a case was asked several times, count",
        _VOTES,
        "vote",
        help="A patient gets one answer, not a vote, so by default every answer counts. "
        "The commonest answer is what published studies use; it hides rare errors.",
    )
    if len(data.conditions) > 2:
        widgets.choice(
            "Compare with",
            ["", *data.conditions],
            "versus",
            format=lambda name: charts.condition_label(name) if name else "The usual version",
            help="The version of the case that every other is measured against.",
            resets=address.comparing(),
        )
    if len(data.confidence_sources) > 1:
        widgets.choice(
            "Take confidence from",
            data.confidence_sources,
            "confidence",
            format=_CONFIDENCE.__getitem__,
            help="How far repeated answers agree, or the figure that the model gave in its reply.",
        )
    if len(data.judges) > 1:
        widgets.choice("Judge", data.judges, "judge", default=run.judge)
