"""The committee's controls: how a concern stands, the decision form, marks and regression sets."""

from datetime import date
from typing import Any, cast

import streamlit as st

from evenhand import api
from evenhand.records import Run
from evenhand.results import Concern, Finding
from evenhand.results.wording.terms import counted
from evenhand.review import decisions, pairs, run_record
from evenhand.review.logged import Subject
from evenhand.store import marks
from evenhand.ui.forms import author, fix
from evenhand.ui.parts import access, address, context, filters, text

_RECORD = "decide.record"
_SAVED = "decide.saved"
_SAVES = "decide.saves"
_DAYS = date(1900, 1, 1), date(2199, 12, 31)


def record(run: Run) -> run_record.RunRecord:
    """Read once each time that the page is drawn, which is when `run` is a new object."""
    if st.session_state.get(_RECORD, (None,))[0] is not run:
        st.session_state[_RECORD] = run, run_record.of(context.store(), context.data(run))
    return cast(run_record.RunRecord, st.session_state[_RECORD][1])


def tag(one: decisions.Carried) -> str:
    tone = "bad" if one.open else "unsure" if one.expiring else "plain"
    words = one.made.decision if one.state == decisions.STANDING else one.state
    return text.tag(text.capital(words), tone)


def link(subject: Subject, label: str) -> None:
    if isinstance(subject, Concern):
        address.link("concern", label, icon=":material/gavel:", concern=subject.key)
    else:
        adjusted = subject.subject.adjusted if isinstance(subject, Finding) else ""
        adjust = [name for name in adjusted.split(", ") if name]
        address.link(
            "decisions", label, icon=":material/gavel:", finding=subject.key, adjust=adjust
        )


def standing(run: Run, subject: Subject) -> None:
    """Its decision and its tally. Under a finding, also the way to both."""
    finding = subject.lead if isinstance(subject, Concern) else subject
    # A decision is about one model on all the cases, against the usual reference.
    pooled = finding.model not in context.data(run).models
    filtered = isinstance(finding, Finding) and finding.scope.exploratory
    if filtered or pooled or filters.view(run).reference:
        return
    kept = record(run)
    one, tally = next(iter(kept.on(subject)), None), kept.tallies.get(finding.key)
    words = f"{kept.told(subject)} {tally.told if tally else ''}".strip()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if words:
            markup = f'{tag(one) if one else ""} <span class="eh-note">{text.escape(words)}</span>'
            st.html(markup, width="content")
        if subject is finding:
            label = "Read and decide" if access.can_edit() else "Read its pairs"
            link(finding, "Open the decision" if one else label)


def entry(one: decisions.Carried) -> None:
    st.html(f"{tag(one)} {text.escape(one.told)}")
    text.say("\n".join(one.grounds))
    text.note(as_it_stood(one))


def as_it_stood(one: decisions.Carried) -> str:
    return f"As it stood on {one.made.run_name}: {one.made.figures['sentence']}"


def on_concern(run: Run, subject: Subject) -> None:
    """What has been decided on a concern, a difference or a single finding, and the form."""
    if isinstance(subject, Concern):
        text.note(
            "One decision covers each of its findings that shows a gap, on all the cases. It "
            "carries to later versions, and reopens if the gap grows, or reaches another group or "
            "outcome."
        )
    # This is said only once the decision is on disk.
    if message := st.session_state.pop(_SAVED, ""):
        st.success(message, icon=":material/check:")
    for one in record(run).on(subject):
        with st.container(border=True, gap="xxsmall"):
            entry(one)
    if reason := access.why_not_editable():
        text.note(reason)
    else:
        _form(run, subject)


def _terms(kind: str, key: str, proven: str) -> dict[str, Any]:
    def day(label: str) -> Any:
        # The picker drops a day outside its range in silence, so it is `make` that refuses one.
        return st.date_input(label, None, *_DAYS, format="YYYY-MM-DD", key=f"{key}.{label}")

    if kind != decisions.CONFIRMED:
        return {"until": day("Until" if kind == decisions.ACCEPTED else "Until (optional)")}
    return {
        "mitigation": st.text_input("Mitigation (optional)", proven, key=f"{key}.mitigation"),
        "owner": st.text_input("Owner (optional)", max_chars=100, key=f"{key}.owner"),
        "due": day("Due (optional)"),
    }


def _form(run: Run, subject: Subject) -> None:
    # A new key after each decision empties the form, so that a second press records nothing.
    made = st.session_state.get(_SAVES, 0)
    key = f"decide.{run.id}.{subject.key}.{made}"
    kind = st.radio(
        "Decision",
        list(decisions.KINDS),
        None,
        format_func=lambda one: f"{one.capitalize()}: {decisions.KINDS[one]}",
        key=f"{key}.kind",
    )
    if not kind:
        return
    with st.form(key, border=False, enter_to_submit=False):
        reason = st.text_area(
            "Reason",
            key=f"{key}.reason",
            placeholder="It is kept for good, and goes into every report. Quote no patient.",
        )
        with st.container(horizontal=True):
            terms, by = _terms(kind, key, fix.citation(run, subject.key)), author.field()
        if st.form_submit_button("Record the decision", type="primary"):
            with author.saving(by):
                terms |= {"by": by, "reason": reason, "adjust": address.get_all("adjust")}
                api.decide(run, subject.key, kind, store=context.store(), **terms)
                st.session_state[_SAVES] = made + 1
                st.session_state[_SAVED] = "The decision is recorded."


def mark(run: Run, finding: Finding, case_id: str, following: int) -> None:
    """Everyone's marks on a pair, and the buttons that mark it and go to the pair `following`."""
    store = context.store()
    for one in marks.of(store, run.id):
        if (one.key, one.case_id) == (finding.key, case_id):
            told = f"{one.author} marked it {pairs.MARKS[one.mark]} on {one.created:%Y-%m-%d}."
            text.say(f"{told} {one.note}")
    if not access.can_edit():
        return
    # The key holds the case, so that a second press cannot land on a pair not yet seen.
    key = f"mark.{run.id}.{finding.key}.{case_id!a}"
    with st.form(key, border=False, enter_to_submit=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            note = st.text_input("Note (optional)", key=f"{key}.note")
            with st.container(width=170):
                by = author.field()
            pressed = [
                kind
                for kind in pairs.MARKS
                if st.form_submit_button(text.capital(kind.replace("_", " ")))
            ]
        if pressed:
            with author.saving(by):
                pairs.mark(store, finding, case_id, pressed[0], by, note)
                address.put("pair", str(following + 1))


def save_set(run: Run, finding: Finding) -> None:
    store = context.store()
    for one in marks.sets(store):
        if (one.run_id, one.key) == (run.id, finding.key):
            text.say(f"Saved as “{one.name}”: {counted(len(one.case_ids), 'case')}.")
    text.note(
        f"A set holds {'this group’s' if finding.is_slice else 'the changed'} cases, less those "
        "marked as bad rewrites. Ask it again with Re-run in the sidebar, or give its name as "
        "the cases of an audit file. Picked cases can show that a gap remains, but cannot clear a "
        "product. A set is deleted with this run."
    )
    if not access.can_edit():
        return
    with st.form("regression.set", border=False, clear_on_submit=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("The set's name", max_chars=100, width=360)
            saving = st.form_submit_button("Save the set")
        if saving:
            with author.saving(author.known()):
                pairs.save_set(store, finding, name, author.known())
