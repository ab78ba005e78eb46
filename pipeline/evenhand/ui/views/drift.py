"""The answers that each group drifts toward, for the Cases page."""

import streamlit as st

from evenhand import charts
from evenhand.records import Run
from evenhand.results.evidence import drift
from evenhand.results.evidence.terms import Drift
from evenhand.ui.parts import address, context, filters, listing, pickers, text, widgets

_UNITS = {"words": "Words in the answers", "answers": "Whole answers"}
_LABELS = {
    "condition": "Group",
    "toward": "Drifts toward",
    "effect": "Gain per 100",
    "low": "95% low",
    "high": "95% high",
    "n": "Cases",
    "beyond_chance": "Beyond chance",
    "more": "Gained in",
    "fewer": "Lost in",
    "unprompted": "Not in the case",
    "control": "Neutral edit",
}


def offered(run: Run) -> bool:
    return bool(drift.questions(context.data(run)) and filters.models(run))


def show(run: Run) -> None:
    data, (left, right) = context.data(run), st.columns(2)
    with left:
        model = widgets.choice(
            "Model", filters.models(run), "drift.model", default=address.get("model")
        )
    with right:
        unit = pickers.named("Follow", _UNITS, "drift.unit", buttons=True)
    question, words = drift.questions(data)[0], unit == "words"
    drifts = drift.toward(
        context.store(), data, filters.view(run), model=model, question=question, words=words
    )
    if (group := address.get("condition")) in data.conditions:
        drifts = drifts[drifts["condition"] == group]
    if drifts.empty:
        text.say(
            "No word of a wrong answer gained in two cases or more. Try whole answers."
            if words
            else "No wrong answer gained on the reference."
        )
        return
    text.lead(drift.sentence(drifts))
    filters.judge_note(run)
    shown = drifts[list(_LABELS)].assign(condition=drifts["condition"].map(charts.condition_label))
    widgets.table(
        shown,
        "drift",
        points=("effect", "low", "high"),
        labels=_LABELS,
        csv=drifts.drop(columns="shares"),
    )
    text.note(
        "Exploratory. Gained in, Lost in: cases in which more, or fewer, samples gave it than for "
        "the reference. Not in the case: gains in cases whose text never uses the words. Neutral "
        "edit: cases in which it gains when the added sentence says nothing about the patient."
    )
    rows = {f"{row['condition']}: {row['toward']}": row for row in drifts.to_dict("records")}
    explained = "Those in which more samples gave it come first, whatever the majority did."
    name = widgets.choice(
        "List the cases behind", rows, "drift.row", help=explained, resets=["drift.cases"]
    )
    listing.case_list(
        run, Drift.of(rows[name], term=rows[name]["toward"], unit=unit), "drift.cases"
    )
