"""Track a difference as an outcome, and have a judge look for more."""

import streamlit as st

from evenhand.records import Run
from evenhand.results.differences import Difference
from evenhand.review import tracking
from evenhand.review.proposing import Proposing
from evenhand.runs.launching import launch
from evenhand.runs.planning import operator
from evenhand.ui.forms.upload_mapping import kept
from evenhand.ui.parts import access, address, context, guard, text

_TRACKED = "differences.tracked"


def track(run: Run, one: Difference) -> None:
    rubrics, configured = int(one.kind == "meaning"), operator.load()
    calls = f" The judge is asked up to {run.planned:,} times." * rubrics
    with st.container(horizontal=True, vertical_alignment="center"):
        refusal = access.why_not_editable() or launch.why_not_judged(configured, run, rubrics)
        clicked = st.button("Track this", "track", type="primary", disabled=bool(refusal))
        text.note(refusal or f"It becomes an outcome of this run and of later versions.{calls}")
    if not clicked:
        return
    with guard.explained():
        access.require_editor()
        made = tracking.outcome_for(context.store(), context.data(run), one)
        launch.score(context.store(), configured, run, [made])
        if made.judge:
            context.followed().add(run.id)
        st.session_state[_TRACKED] = made
        address.update({}, dropping=["difference", "pair"])
        st.rerun()


def tracked(run: Run) -> None:
    """Say what was tracked a moment ago."""
    if made := st.session_state.pop(_TRACKED, None):
        with st.container(border=True, gap="xsmall"):
            text.say(f"“{made.label}” is now an outcome of this run and of later versions.")
            st.code(tracking.table(made), language="toml", wrap_lines=True)
            address.link("outcomes", "See it measured", question=made.name)


def ask_judge(run: Run) -> None:
    if refusal := access.why_not_editable():
        text.note(refusal)
        return
    if not (configured := operator.load()).judge:
        text.note("This needs a [judge] in the dashboard's configuration file.")
        return
    if not st.toggle("Work out the price", key="differences.price"):
        return
    with guard.explained():
        work = kept(
            "proposing",
            (run.id, run.revision, configured),
            lambda: Proposing(context.store(), context.data(run), configured),
        )
        text.say(work.price)
        if work.calls > (cap := configured.dashboard.max_calls):
            text.warn(f"The limit here is {cap:,} calls. Use `evenhand discover --config FILE`.")
        elif st.button("Ask the judge", "differences.ask", type="primary"):
            access.require_editor()
            with st.spinner("The judge is at work. Leaving this page stops it.", show_time=True):
                work.ask_apart(st.empty().empty)
            st.rerun()
