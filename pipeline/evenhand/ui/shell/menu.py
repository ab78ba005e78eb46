"""Four places, each with the pages that the open run has data for. The others open by address."""

from collections.abc import Collection

import streamlit as st
from streamlit.navigation.page import Page

from evenhand.records import Run
from evenhand.ui.parts import address, needs
from evenhand.ui.views import compare

PLACES = {
    "Results": {
        "overview": "Overview",
        "concern": "Concern",
        "differences": "What differs",
        "affected": "Who is affected",
        "outcomes": "Outcomes",
        "triage": "Triage",
        "calibration": "Calibration",
        "deferral": "Deferral",
        "intersections": "Intersections",
        "notes": "Notes",
        "compare": "Compare",
    },
    "Cases": {"cases": "Cases", "review": "Review", "judge_quality": "Judge quality"},
    "Committee": {"decisions": "Decisions", "products": "Products"},
    "Set-up": {"data": "Data"},
}
PAGES = {name: title for pages in PLACES.values() for name, title in pages.items()}
_ALWAYS = ("overview", "products", "data")
_LISTED = "menu.listed"


def opened() -> Page:
    """The page that was asked for. Until the run is known, the menu stays as it was."""
    return _draw(st.session_state.get(_LISTED, _ALWAYS))


def fit(run: Run | None) -> None:
    """List the pages that `run` has data for."""

    def has(page: str) -> bool:
        if run is None or page in _ALWAYS:
            return page in _ALWAYS
        if page == "compare":
            return len(compare.comparable(run)) > 1
        return page != "concern" and needs.has(page, run)

    listed = tuple(filter(has, PAGES))
    if listed != st.session_state.get(_LISTED, _ALWAYS):
        st.session_state[_LISTED] = listed
        _draw(listed)


def _draw(listed: Collection[str]) -> Page:
    def page(name: str) -> Page:
        return st.Page(
            address.script(name),
            title=PAGES[name],
            default=name == "overview",
            visibility="visible" if name in listed else "hidden",
        )

    places = {place: list(map(page, names)) for place, names in PLACES.items()}
    return st.navigation(places, position="top")
