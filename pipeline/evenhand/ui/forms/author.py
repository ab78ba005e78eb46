"""Whose name goes on what is saved: the signed-in person's, or else the one that was typed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from evenhand.ui.parts import access, address, context, text
from evenhand.ui.parts.guard import explained

_NAME = "review.name"
_BEGUN = "review.begun"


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


def required(introduce: Callable[[], Sequence[str]]) -> str:
    """Whoever works through a queue. Until that is known, the page only asks.

    `introduce` says what the work is, and returns those who have done some.
    """
    if not (name := known()):
        _ask(introduce())
        raise context.PageEnded
    # A visit starts at the first item left to do: the place in an address may be someone else's.
    if st.session_state.get(_BEGUN) != name:
        st.session_state[_BEGUN] = name
        address.put("item", None)
    return name


def _ask(earlier: Sequence[str]) -> None:
    """A form of its own, which goes once answered: a field in focus would swallow shortcuts."""
    with st.form("reviewer", width=420):
        typed = field()
        picked = earlier and st.pills("Or carry on as", earlier, format_func=text.literal)
        place = address.get("item")
        there = place.isdecimal() and st.checkbox(f"Open at item {place}, where this link was made")
        if st.form_submit_button("Start", type="primary") and (typed or picked):
            # One person typing their name two ways must not count as two who agree.
            same = (name for name in earlier if _letters(name) == _letters(typed))
            st.session_state[_NAME] = next(same, typed) if typed else picked
            st.session_state[_BEGUN] = known() if there else ""
            address.put("reviewer", None)
            st.rerun()


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def change(label: str) -> None:
    if not access.user_name() and st.button(label, type="tertiary"):
        st.session_state[_NAME] = ""
        address.put("item", None)
        st.rerun()
