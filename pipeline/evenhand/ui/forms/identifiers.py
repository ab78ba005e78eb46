"""What to do about the patients' identifiers that cases hold."""

from collections.abc import Sequence

import streamlit as st

from evenhand.records import Run
from evenhand.runs.planning import guard
from evenhand.ui.forms.upload_mapping import kept, lasting
from evenhand.ui.parts import context, text

_CHOICES = {
    guard.REPLACE: "Replace them with stand-ins, such as “name A”",
    guard.KEEP: "Keep them: the models are sent them as they are",
}


def field(found: Sequence[str], key: str) -> str:
    """The choice, or nothing where there is none to make. `key` changes with the cases."""
    if not found:
        return ""
    text.warn("These cases hold details that identify patients.")
    text.bullets(f"{each}." for each in found)
    chosen = st.radio(
        "Identifiers",
        list(_CHOICES),
        format_func=_CHOICES.__getitem__,
        **lasting(f"identifiers.{key}", guard.REPLACE),
    )
    text.note("Only plain forms are found. A name in a sentence or a street address stays in.")
    return str(chosen)


def field_for_run(run: Run) -> str:
    """The choice for a re-run, unless it was made for the run."""
    if run.settings.identifiers:
        return ""
    return field(kept("held", run.id, lambda: guard.held_in_run(context.store(), run)), run.id)
