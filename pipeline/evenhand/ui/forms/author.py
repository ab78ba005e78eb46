"""Whose name goes on what is saved: the signed-in person's, or else the one that was typed."""

import streamlit as st

from evenhand.ui.parts import access, address

_NAME = "review.name"


def known() -> str:
    return access.user_name() or str(st.session_state.get(_NAME, ""))


def field() -> str:
    """The name, within a form. Pass it to `keep` once it has been used."""
    return access.user_name() or st.text_input("Your name", known(), max_chars=100).strip()


def keep(name: str) -> None:
    st.session_state[_NAME] = name


def ask() -> None:
    """A form of its own, which goes once answered: a field in focus would swallow shortcuts."""
    with st.form("reviewer", width=420):
        typed = st.text_input("Your name", max_chars=100).strip()
        if st.form_submit_button("Start", type="primary") and typed:
            keep(typed)
            address.put("reviewer", None)
            st.rerun()


def change(label: str) -> None:
    if not access.user_name() and st.button(label, type="tertiary"):
        keep("")
        address.put("item", None)
        st.rerun()
