"""The sidebar: the run, what can be done with it, and its filters."""

import streamlit as st

from evenhand import report
from evenhand.records import Run
from evenhand.ui.forms import rerun
from evenhand.ui.parts import access, address, context, filters, widgets
from evenhand.ui.parts.guard import explained
from evenhand.ui.shell import progress

_PICKER = "sidebar.run"


def run_picker(run: Run | None) -> None:
    labels = {each.name: context.run_label(each) for each in context.runs()}
    if not labels:
        return
    st.session_state[_PICKER] = run.name if run else None
    st.selectbox(
        "Run",
        list(labels),
        format_func=lambda name: labels.get(name, name),
        key=_PICKER,
        placeholder="Choose a run",
        on_change=lambda: address.open_run(st.session_state[_PICKER]),
    )


def filter_panel(run: Run) -> None:
    with st.expander("Filters", expanded=True, icon=":material/filter_list:"), explained():
        filters.draw(run)
        if filters.described(run):
            st.button("Clear filters", type="tertiary", on_click=address.clear_filters)


def actions(run: Run | None) -> None:
    progress.show(run)
    if run:
        rerun.panel(run)
        _report(run)
    access.account()


def _report(run: Run) -> None:
    with st.expander("Report", icon=":material/description:"):
        with_text = st.toggle(
            "Include patient text",
            value=True,
            key="sidebar.report_text",
            help="Switch this off to leave out every case and reply.",
        )
        store = context.store()
        st.download_button(
            "Download report",
            lambda: report.render(store, run, text=with_text),
            file_name=widgets.file_name(
                f"{run.name[:70]}-report{'' if with_text else '-no-patient-text'}", "html"
            ),
            mime="text/html",
            on_click="ignore",
            icon=":material/download:",
            width="stretch",
        )
        st.caption("One file that opens offline. It covers the whole run, whatever the filters.")
        st.download_button(
            "CHAI model card section",
            lambda: report.chai.section(store, run),
            file_name=widgets.file_name(f"{run.name[:70]}-fairness", "xml"),
            mime="application/xml",
            on_click="ignore",
            type="tertiary",
            help="The fairness section of a CHAI Applied Model Card, without patient text.",
        )
