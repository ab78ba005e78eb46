"""Find a fix for a concern: the price, the search under way, and what came of it."""

import streamlit as st

from evenhand import results
from evenhand.charts.candidates import candidates
from evenhand.records import Run
from evenhand.results import Concern
from evenhand.review.fixes import apart, outcome
from evenhand.review.fixes.search import LEAST_CLUSTERS, Search, cancel, lock_of
from evenhand.runs.launching import launch
from evenhand.runs.planning import operator
from evenhand.ui.forms.upload_mapping import kept
from evenhand.ui.parts import access, address, context, marks, text, widgets
from evenhand.ui.parts.guard import explained

_SECONDS = 2
_TONES = {"fixed": "good", "reduced": "unsure", "traded": "bad", "remains": "bad"}


def _ended(run: Run, concern: Concern) -> outcome.Outcome | None:
    """Kept for the session, since reading so many trials pushes the run out of the usual cache."""
    store = context.store()
    trials = (one for own in outcome.searches(store, concern).values() for one in own.values())
    key = concern.key, *((one.id, one.revision) for one in (run, *trials))
    return kept("fix", key, lambda: outcome.of(store, concern))


def citation(run: Run, key: str) -> str:
    """The proven fix, if this is the key of a concern that has one."""
    concern = results.concerns(context.data(run)).get(key)
    ended = _ended(run, concern) if concern else None
    return ended.citation if ended else ""


def panel(run: Run, shown: Concern) -> None:
    # A filter changes the figures on screen, and a fix is for all the cases.
    concern = results.concerns(context.data(run)).get(shown.key)
    if not (concern and concern.is_disparity) or run.state.attempt:
        return
    text.heading("Find a fix")
    if context.store().locks.alive(lock_of(concern)):
        _under_way(concern)
        return
    begun = outcome.searches(context.store(), concern)
    if ended := _ended(run, concern):
        _result(ended)
    elif begun:
        text.warn("The search is unfinished. Start it on as many cases to go on from there.")
    else:
        text.note("Mitigations compete on some cases, and the best is tested on the others.")
    if reason := access.why_not_editable():
        text.note(reason)
        return
    if why := apart.why_stopped(context.store(), concern):
        text.note(why)
    label = "Search again" if ended else "Go on" if begun else "See what would be tried"
    if fold := widgets.fold(label, f"fix.{concern.key}.{label}"):
        with fold, explained():
            _offer(run, concern)


def _offer(run: Run, concern: Concern) -> None:
    source, total = operator.load(), max(len(context.data(run).cases), LEAST_CLUSTERS)
    label, key = f"How many of the {total:,} cases", f"fix.{run.id}.{concern.key}"
    limit = st.number_input(label, LEAST_CLUSTERS, total, total, key=f"{key}.cases", width=240)
    search = Search(context.store(), concern, source, limit)
    if outcome.is_finished(search.trials):
        text.note("That search is done. To try others, add [[mitigations]] to the models' file.")
        return
    text.say(search.price)
    for one in search.given:
        text.passage(outcome.text_of(one), title=one.name)
    if over := search.bill[0] > source.dashboard.max_calls:
        text.warn(
            f"The limit here is {source.dashboard.max_calls:,} calls. Choose fewer cases, or ask "
            "whoever runs this dashboard to raise it."
        )
    if st.button("Find a fix", type="primary", disabled=over, key=f"{key}.start"):
        access.require_editor()
        with st.spinner("Starting"):
            apart.start(search, limit)
        st.rerun()


@st.fragment(run_every=_SECONDS)
def _under_way(concern: Concern) -> None:
    store = context.store()
    if not store.locks.alive(lock_of(concern)):
        st.rerun()
    with st.container(border=True, gap="xsmall"), explained():
        text.note("The search is under way. It goes on if you leave this page.")
        latest = next(iter(outcome.searches(store, concern).values()), {})
        for (name, stage), trial in latest.items():
            if trial.status == "running":
                done, share = launch.progress(store, trial)
                st.progress(share, text.literal(f"{name}, {stage}: {done:,} answers"))
        if access.can_edit() and st.button("Cancel", key="fix.cancel"):
            access.require_editor()
            cancel(store, concern)
            text.note("It is stopping, and keeps the answers so far.")


def _result(ended: outcome.Outcome) -> None:
    status, (before, after) = ended.status, (one.run.name for one in ended.proving)
    tag = text.tag(text.capital(status), _TONES[status])
    st.html(f'<p class="eh-say">{tag} <b>{text.escape(ended.headline)}</b></p>')
    text.bullets(ended.details)
    if ended.works:
        text.note("To hand to the vendor:")
        st.code(outcome.text_of(ended.chosen), language=None, wrap_lines=True)
    left, right = st.columns(2)
    if cost := ended.cost:
        with left:
            marks.chart(candidates(ended.to_frame(), ended.lead, ended.gap_title, cost), "fix")
    with right:
        table = ended.table.reset_index(names="").astype(str)
        text.grid(table.columns, table.map(text.escape).to_numpy())
        text.note("Only the first was put to the proof. The others rest on the cases that chose.")
    address.link(
        "compare", "Compare its answers with the unchanged product's", run=after, a=before, b=after
    )
