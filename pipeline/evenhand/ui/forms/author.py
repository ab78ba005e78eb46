"""Whose name goes on what is saved: the signed-in person's, or else the one that was typed."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from evenhand.ui.parts import access, address
from evenhand.ui.parts.guard import explained

_NAME = "review.name"


def known() -> str:
    return access.user_name() or str(st.session_state.get(_NAME, ""))


def field() -> str:
    """The name, within a form. `saving` keeps it for the next one."""
    return access.user_name() or st.text_input("Your name", known(), max_chars=100).strip()


@contextmanager
def saving(name: str) -> Iterator[None]:
    """Save something in this name and draw the page again, or else say why it was refused."""
    with explained():
        access.require_editor()
        yield
        st.session_state[_NAME] = name
        st.rerun()


def ask() -> None:
    """A form of its own, which goes once answered: a field in focus would swallow shortcuts."""
    with st.form("reviewer", width=420):
        typed = st.text_input("Your name", max_chars=100).strip()
        if st.form_submit_button("Start", type="primary") and typed:
            st.session_state[_NAME] = typed
            address.put("reviewer", None)
            st.rerun()


def change(label: str) -> None:
    if not access.user_name() and st.button(label, type="tertiary"):
        st.session_state[_NAME] = ""
        address.put("item", None)
        st.rerun()
