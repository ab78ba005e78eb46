"""Going through items one at a time. The place is kept in the address, and counts from 0 here."""

from collections.abc import Sequence

import streamlit as st

from evenhand.ui.parts import address, text, widgets


def go_to(place: int) -> None:
    address.put("item", str(place + 1))


def following(done: Sequence[bool], place: int) -> int:
    """The next place that is still to do, or else the end."""
    return next((at for at in range(place + 1, len(done)) if not done[at]), len(done))


def current(done: Sequence[bool], noun: str, finished: str, unfinished: str = "") -> int | None:
    """The place to show. Past the last there is none: an ending is shown, with the ways back."""
    first, left = following(done, -1), done.count(False)
    place = int(widgets.number("item", 1, len(done) + 1, default=first + 1)) - 1
    if place < len(done):
        return place
    unfinished = unfinished or f"That was the last {noun}, and you have {left:,} still to do."
    text.lead(unfinished if left else finished)
    if done:
        st.button(f"Back to the last {noun}", shortcut="Left", on_click=go_to, args=(place - 1,))
    if left:
        st.button("Back to those still to do", on_click=go_to, args=(first,))
    return None
