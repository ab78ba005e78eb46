"""One figure through a series of runs."""

from dataclasses import replace

import streamlit as st

from evenhand import analysis, charts, results
from evenhand.records import BASELINE, Run
from evenhand.results.compare import history
from evenhand.results.compare.changes import Gap
from evenhand.results.wording.phrases import setting
from evenhand.results.wording.terms import title
from evenhand.ui.parts import address, context, marks, text, widgets
from evenhand.ui.views.compare import comparable, series

_LATEST = 12
_LEVEL = "level"
_SCOPES = {"series": "This product", "chosen": "Runs that I choose"}


def _name(finding: results.Finding) -> str:
    return address.pair(finding.subject.condition, finding.subject.reference)


def show(run: Run, gap: Gap | None) -> None:
    """It opens on `gap`, of the comparison above it."""
    text.heading("History", help="Each run on all of its own cases, whatever the filters.")
    data, runs = context.data(run), comparable(run)
    follow = widgets.named("Follow", _SCOPES, "follow", buttons=True)
    if follow == "series":
        chosen = series(run)
    else:
        named = widgets.choices("Runs", runs, "series") or list(runs)
        chosen = [runs[name] for name in reversed(named)]
    if selective := [one.name for one in chosen if one.state.picked]:
        text.note(f"Left out, since their cases were picked from results: {', '.join(selective)}.")
        chosen = [one for one in chosen if not one.state.picked]
    if len(chosen) > _LATEST:
        text.note(f"These are the latest {_LATEST} of {len(chosen):,} runs.")
    chosen = chosen[-_LATEST:]
    if len(chosen) < 2:
        text.note("Choose two or more runs to follow a figure through them.")
        return

    gaps = {_name(one): one for one in results.findings(data) if not one.against_clinicians}
    first, second, third = st.columns(3)
    with first:
        labels = {one.name: one.label for one in data.outcomes}
        question = widgets.named(
            "Question", labels, "history_question", default=gap.question if gap else None
        )
    with second:
        held = analysis.metrics(data, only=data.verdict_metrics)
        measures = held.loc[held["question"] == question, "metric"].unique().tolist()
        metric = widgets.choice(
            "Measure",
            measures or ["answer_rate"],
            "history_measure",
            default=gap.metric.name if gap else None,
            format=lambda name: title(data, question, data.metric(question, name)),
        )
    origin = BASELINE if BASELINE in data.conditions else run.design.conditions[0]
    level = f"The measure itself, {setting(run.design, origin)}"
    with third:
        figure = widgets.choice(
            "Figure",
            [_LEVEL, *gaps],
            "history_figure",
            default=_name(gap.finding) if gap else None,
            format=lambda name: level if name == _LEVEL else f"Gap: {gaps[name].sides}",
        )
    place = {"condition": origin, "reference": ""}
    if figure in gaps:
        place = {name: getattr(gaps[figure].subject, name) for name in place}
    chosen = [one for one in chosen if one.name in comparable(run, question)]
    table = data.remember(
        ("history", question, metric, figure, *((one.id, one.revision) for one in chosen)),
        lambda: history.history(context.store(), chosen, question=question, metric=metric, **place),
    )
    if table.empty:
        text.note("None of these runs has this figure.")
        return
    measure = data.metric(question, metric)
    chart = charts.intervals(
        table,
        metric=replace(measure, label=title(data, question, measure)),
        y="run",
        value="effect" if place["reference"] else "value",
        tolerance=data.tolerances[question, metric],
        pick=("run", "model"),
        shift="gap",
    )
    picked = marks.selectable(chart, "history")
    text.note("The oldest run is at the top. Click a mark to open its cases.")
    if picked and picked.get("run") in runs:
        fields = {"model": picked.get("model"), "question": question, "metric": metric, **place}
        label = f"See the cases of {picked['run']}"
        address.link("cases", label, icon=":material/arrow_forward:", run=picked["run"], **fields)
    widgets.download(widgets.plainly(table), f"{run.name}-history")
