"""What a run that stops early has settled, and when. It keeps up while the run goes on."""

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.charts.narrowing import narrowing
from evenhand.records import Run
from evenhand.store import runs
from evenhand.ui.parts import context, filters, marks, text
from evenhand.ui.parts.guard import explained

_SECONDS = 2
_MARKS = {"cleared": "within_tolerance", "convicted": "disparity", "open": "inconclusive"}


def under_way(run: Run) -> None:
    if run.status == "running" and _in_rounds(run):
        _live(run)


def ended(run: Run) -> None:
    if run.status != "running" and _in_rounds(run):
        _show(run, "What was settled when")


def _in_rounds(run: Run) -> bool:
    rounds = run.state.schedule
    return bool(rounds and rounds.several)


@st.fragment(run_every=_SECONDS)
def _live(run: Run) -> None:
    with explained():
        _show(runs.get_run(context.store(), run.id), "What is settled so far")


def _show(run: Run, title: str) -> None:
    rounds, models = run.state.schedule, filters.models(run)
    assert rounds
    text.heading(title)
    text.say(run.message if rounds.ended and run.message else rounds.now)
    rows = []
    for model, name, (since, last) in rounds.decided():
        mark = charts.VERDICT_MARKS[_MARKS["open" if last.unjudged else last.state]]
        when = f", round {since + 1}" * (last.state != "open")
        row = f"{model} · {charts.condition_label(name)}: {mark} {last.label}{when}"
        rows += [
            {"row": row, "model": model, "round": at + 1, "latest": one is last}
            | {"cases": one.cases, "verdict": one.label, "told": one.told}
            | {end: getattr(one, end) / one.tolerance for end in ("effect", "low", "high")}
            for at, one in rounds.steps[model][name]
            if one.tolerance and model in models
        ]
    if rows:
        marks.chart(narrowing(pd.DataFrame(rows), context.colours(run)), "rounds")
        text.note(
            "Each row shows one change's deciding interval after every round, the latest at the "
            "bottom. It is within tolerance once that lies inside the grey band and no tenth of "
            "the cases could hide a large shift. Only the model filter applies here."
        )
