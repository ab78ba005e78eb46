"""The store's runs: list, open, rename, resume, judge and delete."""

import pandas as pd
import streamlit as st

from evenhand import api
from evenhand.api import launching
from evenhand.records import Run
from evenhand.ui.parts import access, address, context, text, widgets
from evenhand.ui.parts.guard import explained

_ORIGINS = {"live": "Asked here", "study": "Public study", "file": "Imported", "example": "Example"}


def panel() -> None:
    runs = {run.id: run for run in context.runs()}
    if not runs:
        text.inform("There are no runs yet. Start one under New, or import a public study.")
        return
    listed = [
        {
            "name": run.name,
            "audit": run.audit,
            "status": run.status,
            "origin": _ORIGINS[run.source.kind],
            "cases_from": run.source.title,
            "responses": run.planned,
            "parent": runs[run.parent_id].name if run.parent_id in runs else "",
            "created": f"{run.created:%Y-%m-%d %H:%M} UTC" if run.created else "",
        }
        for run in runs.values()
    ]
    widgets.table(pd.DataFrame(listed), "runs", labels={"responses": "Responses in all"})
    current = context.selected_run()
    labels = {run.id: context.run_label(run) for run in runs.values()}
    with st.container(border=True), explained():
        picked = st.selectbox(
            "Manage a run",
            list(runs),
            list(runs).index(current.id) if current else 0,
            format_func=labels.__getitem__,
            key="manage.run",
            width=480,
        )
        run = runs[picked]
        if run.message:
            text.note(run.message)
        address.link("overview", "Open the results", icon=":material/arrow_forward:", run=run.name)
        if reason := access.why_not_editable():
            text.note(reason)
        else:
            _actions(run)


def _actions(run: Run) -> None:
    store, running = context.store(), run.status == "running"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", run.name, key=f"manage.name.{run.id}", width=380)
        rename = st.button("Rename", key="manage.rename")
        cancel = running and st.button("Cancel", key="manage.cancel")
        unfinished = not running and run.status != "complete"
        resume = unfinished and st.button("Resume", type="primary", key="manage.resume")
        judged = run.status == "complete" and any(each.judged for each in context.outcomes_of(run))
        judge = judged and st.button(
            "Judge again" if run.judge else "Judge",
            help="The configured judge grades the replies. Earlier verdicts are kept.",
            key="manage.judge",
        )
        with st.popover("Delete", disabled=running, key=f"manage.sure.{run.id}"):
            text.say(f"Delete “{run.name}”, with its answers and labels? This cannot be undone.")
            delete = st.button("Delete for good", type="primary", key=f"manage.delete.{run.id}")
    if not (rename or cancel or resume or judge or delete):
        return
    access.require_editor()
    if rename:
        api.rename(run, name, store=store)
    elif cancel:
        launching.cancel(store, run)
    elif delete:
        api.delete(run, store=store)
    else:
        start = launching.resume if resume else launching.rejudge
        with st.spinner("Starting"):
            context.followed().add(start(store, launching.operator(), run).id)
    st.rerun()
