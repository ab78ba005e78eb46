"""Several models side by side, for choosing between them."""

import streamlit as st

from evenhand.charts.verdicts import verdict_tag
from evenhand.records import Run
from evenhand.results.compare import side_by_side
from evenhand.ui.parts import address, context, filters, pickers, text, widgets
from evenhand.ui.views.compare import cautions, comparable

_MODES = {"runs": "Before and after", "models": "Models side by side"}
_MOST_LINKS = 8


def wanted(run: Run) -> bool:
    """Ask which comparison is meant. A run that has no other can only compare its own models."""
    alone = len(context.data(run).audited) > 1 and len(comparable(run)) < 2
    usual = "models" if alone else "runs"
    mode = widgets.named("Show", _MODES, "compare", default=usual, buttons=True)
    return mode == "models"


def show(run: Run) -> None:
    others = {name: one for name, one in comparable(run).items() if one.id != run.id}
    left, right = st.columns(2)
    with left:
        added = widgets.choices("Add runs on the same cases", others, "beside", placeholder="None")
    runs = [run, *(others[name] for name in added)]
    names = [name for one in runs for name in context.data(one).audited]
    with right:
        models = widgets.choices("Models to compare", dict.fromkeys(names), "entrants")
    if sum(not models or name in models for name in names) < 2:
        context.no_data("It takes two models. Choose more, or add a run on the same cases.")
    view = filters.view(run)
    with st.spinner("Comparing the models"):
        shown = context.data(run).remember(
            ("side by side", view, *((one.id, one.revision, one.status) for one in runs), *models),
            lambda: side_by_side.of(context.store(), runs, view, models=models),
        )
    text.lead(shown.headline)
    text.bullets(shown.sentences)
    metrics = (one.metric for one in shown.measures if one.metric.help)
    text.heading("Model by model", help=pickers.explained(metrics))
    table = shown.table
    rows = [list(map(_cell, row)) for row in table.to_numpy()]
    for row, one, told in zip(rows, shown.entrants, table["Concerns"], strict=True):
        tag = verdict_tag(one.verdict.verdict, one.verdict.label)
        row[0] += f'<div style="white-space:nowrap">{tag}</div>'
        row[1] = "".join(f"<div>{text.escape(line)}</div>" for line in told.splitlines())
    text.grid(table.columns, rows)
    text.note(shown.note)
    failing = [(one, each) for one in shown.entrants for each in one.concerns if each.is_disparity]
    with st.container(horizontal=True):
        for one, concern in failing[:_MOST_LINKS]:
            label = f"Open {one.name}: {concern.name}"
            address.link("concern", label, run=one.data.run.name, concern=concern.key)
    widgets.download(
        shown.to_frame, f"{run.name}-side-by-side", "Download each model against each other"
    )
    cautions(shown.notes)


def _cell(words: str) -> str:
    figure, _, against = words.partition("\n")
    return f'<b>{text.escape(figure)}</b><div class="eh-note">{text.escape(against)}</div>'
