"""Runs under way, shown in the sidebar while the reader browses."""

import streamlit as st

from evenhand.records import Run
from evenhand.runs.launching import launch
from evenhand.runs.planning import operator
from evenhand.store import runs
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import access, address, context, text
from evenhand.ui.parts.guard import explained

_SECONDS = 2
_DISMISSED = "progress.dismissed"
_WITH_PAGE = "progress.with_page"


def show(current: Run | None) -> None:
    running = [run for run in context.runs() if run.status == "running"]
    followed = context.followed()
    followed.update(run.id for run in running)
    if running:
        st.session_state[_WITH_PAGE] = True
        _under_way([run.id for run in running])
    for run in context.runs():
        is_open = bool(current and current.id == run.id)
        # A reload forgets what was followed, and an unfinished re-run must still offer Resume.
        waiting = current and run.parent_id == current.id and run.status != "complete"
        if waiting and run.id not in st.session_state.get(_DISMISSED, ()):
            followed.add(run.id)
        if run.status == "complete" and is_open:
            followed.discard(run.id)
        elif run.status != "running" and (is_open or run.id in followed):
            _ended(run, is_open)


@st.fragment(run_every=_SECONDS)
def _under_way(ids: list[str]) -> None:
    with_page = st.session_state.pop(_WITH_PAGE, False)
    with explained():
        store = context.store()
        running = [
            run for run in runs.list_runs(store) if run.id in ids and run.status == "running"
        ]
        # Starting a page again as it draws would wipe what it says only once.
        if len(running) < len(ids) and not with_page:
            st.rerun()
        for run in running:
            done, share = launch.progress(store, run)
            with st.container(border=True, gap="xsmall"):
                cancelling = launch.cancelling(store, run)
                _title(run, "Cancelling" if cancelling else "Running", "plain")
                counted = f"{done:,} of {run.planned:,} answers"
                early = f"{done:,} answers, and still writing the variants"
                st.progress(share, counted if run.planned else early)
                if run.message:
                    text.note(for_page(run.message))
                with st.container(horizontal=True, vertical_alignment="center"):
                    address.link("overview", "Results so far", run=run.name)
                    if access.can_edit() and not cancelling:
                        st.button("Cancel", key=f"cancel.{run.id}", on_click=_cancel, args=(run,))


def _cancel(run: Run) -> None:
    access.require_editor()
    launch.cancel(context.store(), run)


def _dismiss(run: Run) -> None:
    context.followed().discard(run.id)
    st.session_state.setdefault(_DISMISSED, set()).add(run.id)


def _ended(run: Run, is_open: bool) -> None:
    with st.container(border=True, gap="xsmall"), explained():
        finished = run.status == "complete"
        _title(
            run,
            "Finished" if finished else f"Unfinished: {run.status}",
            "good" if finished else "bad",
        )
        if run.message:
            text.note(for_page(run.message))
        if not is_open:
            address.link("overview", "Open the results", run=run.name)
        parent = next((other for other in context.runs() if other.id == run.parent_id), None)
        if finished and parent:
            address.link(
                "compare", "Compare with its parent", run=run.name, a=parent.name, b=run.name
            )
        with st.container(horizontal=True, vertical_alignment="center"):
            resume = not finished and access.can_edit()
            resume = resume and st.button("Resume", type="primary", key=f"resume.{run.id}")
            if not is_open:
                key = f"dismiss.{run.id}"
                st.button("Dismiss", type="tertiary", key=key, on_click=_dismiss, args=(run,))
        if resume:
            access.require_editor()
            with st.spinner("Resuming"):
                context.followed().add(launch.resume(context.store(), operator.load(), run).id)
            st.rerun()


def _title(run: Run, state: str, tone: str) -> None:
    st.html(f'<div class="eh-label">{text.escape(run.name)}</div>{text.tag(state, tone)}')
