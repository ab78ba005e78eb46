"""The title, tags and sidebar around every page."""

import gc
from functools import cache
from pathlib import Path

import streamlit as st

from evenhand.charts import verdicts
from evenhand.records import Run
from evenhand.ui.parts import address, context, filters, text
from evenhand.ui.parts.guard import explained
from evenhand.ui.shell import menu, sidebar, start
from evenhand.ui.shell.menu import PAGES as PAGES

# Review must not tell a blinded reviewer which models or groups are in play.
_UNFILTERED = ("review", "data", "decisions", "products")
_OF_NO_RUN = ("data", "products")
_HERE = Path(__file__).parent
_ICON, _LOGO = ((_HERE / name).read_text(encoding="utf-8") for name in ("icon.svg", "logo.svg"))
_STYLE = f"<style>{(_HERE / 'style.css').read_text(encoding='utf-8')}{verdicts.STYLE}</style>"


def prepare() -> None:
    """What may be drawn before sign-in. A Material icon here would be fetched from the web."""
    st.set_page_config(page_title="Evenhand", page_icon=_ICON, layout="wide")
    st.logo(_LOGO, icon_image=_ICON, size="large")
    st.html(_STYLE)
    _spare_libraries("")


def show_page() -> None:
    page = menu.opened()
    name = page.url_path or "overview"
    st.set_page_config(page_title=f"{page.title} · Evenhand")
    address.arrive(name)
    above = st.container()
    with st.container(horizontal=True, vertical_alignment="center", key="title"):
        st.title(page.title, anchor=False, width="content")
        tags, busy = st.container(width="stretch"), st.container(width="content")
    with explained():
        context.begin()
        run = context.selected_run()
        with above:
            address.scroll_up("page", f"{name} {run and run.id}")
        with explained():
            menu.fit(run)
        with st.sidebar:
            sidebar.run_picker(run)
            # Filled last, since Re-run offers the cases that the page lists.
            actions = st.container()
            if run and name not in _UNFILTERED:
                sidebar.filter_panel(run)
        with explained():
            if run and name not in _OF_NO_RUN:
                tags.html(_tags(run, filtered=name not in _UNFILTERED))
            if run and name == "overview" and context.is_first_screen(run):
                with above:
                    start.offers()
            if context.runs() or name in _OF_NO_RUN:
                with busy.spinner("Working"):
                    page.run()
            else:
                _welcome()
        with actions, explained():
            sidebar.actions(run)
    _spare_libraries(name)


def _welcome() -> None:
    text.lead("Does the same patient get a different answer when only the wording changes?")
    text.say("This store holds no runs yet.")
    start.offers()


@cache
def _spare_libraries(page: str) -> None:
    """Once a page has loaded its libraries, stop the collector from pausing to walk them again."""
    gc.freeze()


def _tags(run: Run, *, filtered: bool) -> str:
    tags = [text.tag(run.name)]
    if run.source.kind == "example":
        tags.append(text.tag("Example: small models on synthetic cases", "unsure"))
    if run.state.picked:
        tags.append(text.tag("Cases picked from results: they stand for no others", "unsure"))
    if run.status != "complete":
        state = "still running" if run.status == "running" else run.status
        tags.append(text.tag(f"Unfinished ({state}): figures cover the answers so far", "bad"))
    if filtered:
        tags += [text.tag(f"Filter · {words}") for words in filters.described(run)]
    return "".join(tags)
