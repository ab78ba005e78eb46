"""The answers that each group drifts toward, for the Cases page."""

import streamlit as st

from evenhand import charts
from evenhand.api.reading import DRIFT, Mark, drift
from evenhand.records import Run
from evenhand.ui.parts import address, context, filters, listing, text, widgets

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


def show(run: Run) -> None:
    data, view = context.data(run), filters.view(run)
    models = filters.models(run)
    left, right = st.columns(2)
    with left:
        model = widgets.choice("Model", models, "drift.model", default=address.get("model"))
    with right:
        unit = widgets.choice(
            "Follow", _UNITS, "drift.unit", format=_UNITS.__getitem__, buttons=True
        )
    question, words = drift.questions(data)[0], unit == "words"
    drifts = context.remember(
        run,
        ("drift", view, model, words),
        lambda: drift.toward(
            context.store(), data, view, model=model, question=question, words=words
        ),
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
    shown = drifts[list(_LABELS)].assign(
        condition=drifts["condition"].map(charts.condition_label),
        beyond_chance=drifts["beyond_chance"].map({True: "Yes", False: "No"}),
    )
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
    rows = {f"{row.condition}: {row.toward}": row for row in drifts.itertuples()}
    explained = "Those in which more samples gave it come first, whatever the majority did."
    row = rows[
        widgets.choice(
            "List the cases behind", rows, "drift.row", help=explained, resets=["drift.cases"]
        )
    ]
    mark = Mark(DRIFT, model, str(row.condition), "", question, part=str(row.toward), unit=unit)
    listing.case_list(run, mark, key="drift.cases")
