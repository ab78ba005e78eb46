"""The store's runs: list, open, rename, resume, judge, score and delete."""

import pandas as pd
import streamlit as st

from evenhand import api
from evenhand.records import Run
from evenhand.runs.launching import launch
from evenhand.runs.planning.operator import load as load_operator
from evenhand.ui.forms import add_outcome
from evenhand.ui.forms.upload_mapping import problems_by_row
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import access, address, context, text, widgets
from evenhand.ui.parts.guard import explained

_CHOSEN = "manage.chosen"
_DONE = "manage.done"
_ORIGINS = {"live": "Asked here", "study": "Public study", "file": "Imported", "example": "Example"}


def panel() -> None:
    runs = {run.id: run for run in context.runs()}
    done = st.session_state.pop(_DONE, "")
    if not runs:
        _confirm(done)
        text.inform("There are no runs yet. Start one under New, or import a public study.")
        return
    listed = [
        {
            "name": run.name,
            "audit": run.audit,
            "status": run.status,
            "kind": "Trial" if run.trial else "Version",
            "origin": _ORIGINS[run.source.kind],
            "cases_from": run.source.title,
            "responses": run.planned,
            "parent": runs[run.parent_id].name if run.parent_id in runs else "",
            "created": f"{run.created:%Y-%m-%d %H:%M} UTC" if run.created else "",
        }
        for run in runs.values()
    ]
    widgets.table(pd.DataFrame(listed), "runs", labels={"responses": "Responses in all"})
    with st.container(border=True), explained(), problems_by_row():
        _confirm(done)
        if not (run := _chosen(runs)):
            return
        if run.status != "complete":
            stopping = launch.cancelling(context.store(), run)
            text.note(f"“{run.name}” is {'cancelling' if stopping else run.status}.")
        if run.message:
            text.note(for_page(run.message))
        address.link("overview", "Open the results", icon=":material/arrow_forward:", run=run.name)
        if reason := access.why_not_editable():
            text.note(reason)
        else:
            _actions(run)
            if run.status == "complete":
                _further(run)


def _further(run: Run) -> None:
    key = f"manage.further.{run.id}.{run.revision}"
    if section := widgets.fold("Add an outcome", key, icon=":material/add:"):
        with section:
            if done := add_outcome.form(run):
                st.session_state[_DONE] = done
                st.rerun()


def _confirm(done: str) -> None:
    if done:
        st.success(text.literal(done), icon=":material/check:")


def _chosen(runs: dict[str, Run]) -> Run | None:
    """The run to act on: at first the open one, and none once it has been deleted."""
    current = context.selected_run()
    held = st.session_state.get(_CHOSEN, current and current.id)
    names = {run.id: run.name for run in runs.values()}
    # The browser knows an option by its label, so new names need a new box.
    st.session_state[_CHOSEN] = picked = st.selectbox(
        "Manage a run",
        list(runs),
        list(runs).index(held) if held in runs else None,
        format_func=names.__getitem__,
        key=f"manage.run.{hash(tuple(names.items()))}",
        placeholder="Choose a run",
        width=480,
    )
    return runs.get(picked or "")


def _actions(run: Run) -> None:
    store, running = context.store(), run.status == "running"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", run.name, key=f"manage.name.{run.id}", width=380)
        rename = st.button("Rename", key=f"manage.rename.{run.id}")
        cancel = running and st.button("Cancel", key=f"manage.cancel.{run.id}")
        unfinished = not running and run.status != "complete"
        resume = unfinished and st.button("Resume", type="primary", key=f"manage.resume.{run.id}")
        judged = run.status == "complete" and any(each.judged for each in context.outcomes_of(run))
        judge = judged and st.button(
            "Judge again" if run.judge else "Judge",
            help="The configured judge grades the replies. Earlier verdicts are kept.",
            key=f"manage.judge.{run.id}",
        )
        with st.popover("Delete", disabled=running, key=f"manage.sure.{run.id}"):
            text.say(f"Delete “{run.name}”, with its answers and labels? This cannot be undone.")
            text.note(
                "Its marked pairs and regression sets go too. Decisions on it are kept. A "
                "version's disparities stay on the product's record, and any that it closed "
                "are open again."
            )
            delete = st.button("Delete for good", type="primary", key=f"manage.delete.{run.id}")
    if not (rename or cancel or resume or judge or delete):
        return
    access.require_editor()
    if rename:
        done = f"Renamed “{run.name}” to “{api.rename(run, name, store=store).name}”."
    elif cancel:
        launch.cancel(store, run)
        done = f"Cancelling “{run.name}”. Its answers so far are kept, and it can be resumed."
    elif delete:
        api.delete(run, store=store)
        done = f"Deleted “{run.name}”."
    else:
        start = launch.resume if resume else launch.rejudge
        with st.spinner("Starting"):
            context.followed().add(start(store, load_operator(), run).id)
        done = f"{'Resumed' if resume else 'Judging'} “{run.name}”."
    st.session_state[_DONE] = done
    st.rerun()
