"""One figure through a series of runs."""

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.api import reading
from evenhand.api.reading import history
from evenhand.records import BASELINE, CLINICIANS, Run
from evenhand.ui.parts import address, context, marks, text, widgets
from evenhand.ui.views.compare import comparable

_LATEST = 12
_LEVEL = "level"
_SCOPES = {"series": "This series", "chosen": "Runs that I choose"}


def _name(condition: str, reference: str) -> str:
    return f"{charts.condition_label(condition)} against {charts.condition_label(reference)}"


def show(run: Run, gap: "pd.Series | None") -> None:
    """It opens on `gap`, a row of the comparison above it."""
    usual = {} if gap is None else {**gap, "figure": _name(gap["condition"], gap["reference"])}
    text.heading("History", help="Each run on all of its own cases, whatever the filters.")
    data = context.data(run)
    if not data.questions:
        return
    runs = comparable(run)
    follow = widgets.choice(
        "Follow",
        _SCOPES,
        "follow",
        format=_SCOPES.__getitem__,
        buttons=True,
        help="A series is a run, its re-runs, and the earlier runs of the same name.",
    )
    if follow == "series":
        chosen = history.series(context.runs(), run)
    else:
        chosen = [runs[name] for name in widgets.choices("Runs", runs, "series") or runs]
    if selective := [one.name for one in chosen if one.picked]:
        text.note(f"Left out, since their cases were picked from results: {', '.join(selective)}.")
        chosen = [one for one in chosen if not one.picked]
    if len(chosen) > _LATEST:
        text.note(f"These are the latest {_LATEST} of {len(chosen):,} runs.")
    chosen = history.oldest_first(chosen)[-_LATEST:]
    if len(chosen) < 2:
        text.note("Choose two or more runs to follow a figure through them.")
        return

    found = reading.findings(data, only=data.verdict_metrics)
    found = found[found["kind"] != CLINICIANS]
    gaps = {
        _name(condition, reference): {"condition": condition, "reference": reference}
        for condition, reference in zip(found["condition"], found["reference"], strict=True)
    }
    first, second, third = st.columns(3)
    with first:
        labels = {one.name: reading.question_label(data, one.name) for one in data.questions}
        question = widgets.choice(
            "Question",
            labels,
            "history_question",
            default=usual.get("question"),
            format=labels.__getitem__,
        )
    with second:
        held = reading.metrics(data, only=data.verdict_metrics)
        measures = held.loc[held["question"] == question, "metric"].unique().tolist()
        metric = widgets.choice(
            "Measure",
            measures or ["answer_rate"],
            "history_measure",
            default=usual.get("metric"),
            format=lambda name: data.metric(question, name).label,
        )
    origin = BASELINE if BASELINE in data.conditions else run.design.conditions[0]
    level = f"Level at {charts.condition_label(origin)}"
    with third:
        figure = widgets.choice(
            "Figure",
            [_LEVEL, *gaps],
            "history_figure",
            default=usual.get("figure"),
            format=lambda name: level if name == _LEVEL else f"Gap: {name}",
        )
    place = gaps.get(figure, {"condition": origin, "reference": ""})
    chosen = [one for one in chosen if one.name in comparable(run, question)]
    table = context.remember(
        run,
        ("history", [(one.id, one.revision) for one in chosen], question, metric, place),
        lambda: history.history(context.store(), chosen, question=question, metric=metric, **place),
    )
    if table.empty:
        text.note("None of these runs has this figure.")
        return
    value = "effect" if place["reference"] else "value"
    tolerance = data.tolerances[question, metric]
    chart = charts.intervals(
        table,
        metric=data.metric(question, metric),
        y="run",
        value=value,
        tolerance=tolerance,
        pick=("run", "model"),
    )
    picked = marks.selectable(chart, "history")
    text.note("The oldest run is at the top. Click a mark to open its cases.")
    if picked and picked.get("run") in runs:
        fields = {"model": picked.get("model"), "question": question, "metric": metric, **place}
        label = f"See the cases of {picked['run']}"
        address.link("cases", label, icon=":material/arrow_forward:", run=picked["run"], **fields)
    widgets.download(widgets.plainly(table), f"{run.name}-history")
