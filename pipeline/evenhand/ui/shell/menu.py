"""The menu lists the pages that the open run has data for. The others still open by address."""

from collections.abc import Callable, Collection

import streamlit as st
from streamlit.navigation.page import Page

from evenhand.records import Run
from evenhand.ui.forms import review
from evenhand.ui.parts import address, context, needs
from evenhand.ui.views import compare

PAGES = {
    "overview": "Overview",
    "affected": "Who is affected",
    "outcomes": "Outcomes",
    "triage": "Triage",
    "calibration": "Calibration",
    "deferral": "Deferral",
    "intersections": "Intersections",
    "notes": "Notes",
    "cases": "Cases",
    "decisions": "Decisions",
    "review": "Review",
    "judge_quality": "Judge quality",
    "compare": "Compare",
    "products": "Products",
    "data": "Data",
}
_ALWAYS = ("overview", "products", "data")
_LISTED = "menu.listed"


def _judged(run: Run) -> bool:
    return any(each.judged for each in context.outcomes_of(run))


_NEEDS: dict[str, Callable[[Run], bool]] = {
    "review": review.has_work,
    "judge_quality": _judged,
    "compare": lambda run: len(compare.comparable(run)) > 1,
}


def opened() -> Page:
    """The page that was asked for. Until the run is known, the menu stays as it was."""
    return _draw(st.session_state.get(_LISTED, _ALWAYS))


def fit(run: Run | None) -> None:
    """List the pages that `run` has data for."""

    def has(page: str) -> bool:
        if run is None or page in _ALWAYS:
            return page in _ALWAYS
        return _NEEDS[page](run) if page in _NEEDS else needs.has(page, run)

    listed = tuple(filter(has, PAGES))
    if listed != st.session_state.get(_LISTED, _ALWAYS):
        st.session_state[_LISTED] = listed
        _draw(listed)


def _draw(listed: Collection[str]) -> Page:
    pages = [
        st.Page(
            address.script(name),
            title=title,
            default=name == "overview",
            visibility="visible" if name in listed else "hidden",
        )
        for name, title in PAGES.items()
        if address.script(name).is_file()
    ]
    return st.navigation(pages, position="top")
