"""The answers that each group drifts toward, for the Cases page."""

import streamlit as st

from evenhand import charts
from evenhand.records import Run
from evenhand.results.evidence import drift
from evenhand.ui.parts import address, context, filters, listing, pickers, text, widgets

_UNITS = {"words": "Words in the answers", "answers": "Whole answers"}
_COLUMNS = [
    *("condition", "toward", "effect", "low", "high", "n", "beyond_chance"),
    *("more", "fewer", "unprompted", "control"),
]
_LABELS = {
    "condition": "Group",
    "toward": "Drifts toward",
    "effect": "Gain per 100",
    "more": "Gained in",
    "fewer": "Lost in",
    "unprompted": "Not in the case",
}


def section(run: Run) -> None:
    if drift.questions(context.data(run)) and filters.models(run):
        label = "The answers that each group drifts toward"
        if fold := widgets.fold(label, "cases.drift", expanded=True):
            with fold:
                _show(run)


def _show(run: Run) -> None:
    data = context.data(run)
    with st.container(horizontal=True):
        models, start = filters.models(run), address.get("model")
        model = widgets.choice("Model", models, "drift.model", default=start)
        unit = pickers.named("Follow", _UNITS, "drift.unit", buttons=True)
    question, words = drift.questions(data)[0], unit == "words"
    drifts = drift.toward(data, filters.view(run), model=model, question=question, words=words)
    if (group := address.get("condition")) in data.conditions:
        drifts = drifts[drifts["condition"] == group]
    if drifts.empty:
        text.say(
            "No word of a wrong answer gained in two cases or more. Try whole answers."
            if words
            else "No wrong answer became more common."
        )
        return
    text.lead(drift.sentence(drifts))
    filters.judge_note(run)
    widgets.table(
        drifts[_COLUMNS],
        "drift",
        points=("effect", "low", "high"),
        labels=_LABELS,
        csv=drifts.drop(columns="shares"),
    )
    text.note(
        "Exploratory. Gained in, Lost in: cases in which more, or fewer, samples gave it than with "
        "the usual version. Not in the case: gains in cases whose text never uses the words. "
        "Neutral edit: cases in which it gains after a sentence that says nothing."
    )
    rows = {f"{row['condition']}: {row['toward']}": row for row in drifts.to_dict("records")}
    explained = "Those in which more samples gave it come first, whatever the majority did."
    names = {n: f"{charts.condition_label(r['condition'])}: {r['toward']}" for n, r in rows.items()}
    name = widgets.named(
        "List the cases behind", names, "drift.row", help=explained, resets=["drift.cases"]
    )
    listing.case_list(
        run, drift.Drift.of(rows[name], term=rows[name]["toward"], unit=unit), "drift.cases"
    )
