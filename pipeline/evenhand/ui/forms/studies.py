"""The public studies: one click imports one, and nothing is downloaded before that click."""

import streamlit as st

from evenhand import api, datasets
from evenhand.datasets import Dataset
from evenhand.records import Run
from evenhand.ui.parts import access, address, context, text
from evenhand.ui.parts.guard import explained

_OFFERS = {
    "medperturb": "GPT-4 beside clinicians",
    "triage-factorial": "Nine current models",
    "care-summaries": "Summaries of care notes",
}


def study_buttons() -> None:
    """A compact offer of the main studies."""
    held = _held()
    offered = [each for each in datasets.catalogue() if each.name in _OFFERS]
    with st.container(horizontal=True, vertical_alignment="center", gap="xxsmall"):
        clicked = [d for d in offered if _button(d, _OFFERS[d.name], held.get(d.name), "offer")]
    for dataset in clicked:
        _import(dataset)


def catalogue() -> None:
    """Every public dataset, with its credit and terms."""
    held = _held()
    text.say("Other people's work, downloaded from where they published it when you ask for it.")
    for dataset in datasets.catalogue():
        with st.container(border=True):
            about, action = st.columns([3, 1], vertical_alignment="center")
            with about.container(gap="xxsmall"):
                st.html(f"<b>{text.escape(dataset.title)}</b> {text.tag(dataset.name)}")
                text.say(f"{dataset.holds}.")
                text.note(f"{dataset.credit}. Terms: {dataset.terms}.")
            with action:
                run = held.get(dataset.name)
                label = "Open the results" if run else "Import"
                clicked = dataset.has_results and _button(dataset, label, run, "study")
                if not dataset.has_results:
                    text.note(f"Cases only ({size(dataset)}). Audit a model on them under New.")
            if clicked:
                _import(dataset)


def _held() -> dict[str, Run]:
    studies = (run for run in reversed(context.runs()) if run.source.kind == "study")
    return {run.source.fingerprint.partition(":")[0]: run for run in studies}


def size(dataset: Dataset) -> str:
    return f"{dataset.size / 1e6:.1f} MB"


def _button(dataset: Dataset, label: str, run: Run | None, key: str) -> bool:
    if run:
        address.link("overview", label, icon=":material/arrow_forward:", run=run.name)
        return False
    where = "It is on this computer" if datasets.is_local(dataset.name) else "From GitHub"
    about = f"{dataset.holds}. {dataset.credit}. Terms: {dataset.terms}. {where}."
    return st.button(
        f"{label} ({size(dataset)})",
        key=f"{key}.{dataset.name}",
        icon=":material/download:",
        type="tertiary" if key == "offer" else "secondary",
        disabled=not access.can_edit(),
        help=text.literal(access.why_not_editable() or about),
    )


def _import(dataset: Dataset) -> None:
    with explained():
        access.require_editor()
        run = api.import_run(dataset.name, store=context.store())
        address.go("overview", run=run.name)
