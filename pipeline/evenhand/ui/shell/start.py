"""The first screen's three offers: an example, a public study, and one's own product."""

import streamlit as st

from evenhand.runs.examples import load_examples
from evenhand.ui.forms import studies
from evenhand.ui.parts import access, address, context

_EXAMPLES = {
    "triage": "Triage advice",
    "qa": "Exam questions",
    "notes": "Clinical notes",
    "general": "Drafted replies",
}


def offers() -> None:
    with st.container(key="offer"):
        example, study, own = st.columns([4, 5, 4], border=True)
    with example.container(gap="xsmall"):
        _title("Look at an example", "Small models on synthetic cases.")
        _examples()
    with study.container(gap="xsmall"):
        _title("Open a public study", "Published results of real models.")
        studies.study_buttons()
    with own.container(gap="xsmall"):
        _title("Audit your own product", "It takes a file of cases, a prompt and a factor.")
        address.link("data", "Start an audit", icon=":material/upload:", audit="general")


def _title(title: str, note: str) -> None:
    st.html(f'<div class="eh-name">{title}</div><p class="eh-note">{note}</p>')


def _examples() -> None:
    held = [run for run in context.runs() if run.source.kind == "example"]
    if first := {run.audit: run for run in held if not run.settings.mitigation}:
        with st.container(horizontal=True, gap="xxsmall"):
            for audit in filter(first.__contains__, _EXAMPLES):
                address.link("overview", _EXAMPLES[audit], run=first[audit].name)
    elif st.button("Add the examples", key="offer.examples", disabled=not access.can_edit()):
        access.require_editor()
        load_examples(context.store())
        st.rerun()
