"""For a team with no cases: describe the product, have cases written, look them over, audit."""

import hashlib
import re
from functools import partial

import streamlit as st

from evenhand.config import AuditConfig
from evenhand.datasets import Upload
from evenhand.datasets.cases import roles_of
from evenhand.datasets.written import Written
from evenhand.results.wording.terms import counted
from evenhand.runs import drafting
from evenhand.runs.planning import guard
from evenhand.runs.planning.operator import load as load_operator
from evenhand.ui.forms import identifiers, tried, upload_audit
from evenhand.ui.forms.upload_mapping import lasting, levels_field
from evenhand.ui.parts import context, text

_WRITTEN = "no_cases.written"
_FILE = "model-written.csv"


def form(audit: str) -> None:
    if audit == "qa":
        text.inform("Exam questions need right answers, which are not written for you.")
        return
    _write()
    if _WRITTEN not in st.session_state:
        return
    kept = _looked_over(st.session_state[_WRITTEN])
    if not kept.drafts:
        text.inform("Every case is rejected. Mend the description or the examples, and try again.")
        return
    file = Upload(_FILE, kept.to_csv())
    st.download_button("Download the cases", file.data, _FILE, icon=":material/download:")
    given = {"audit": audit, "levels": levels_field(roles_of(audit))}
    key = repr((hashlib.sha256(file.data).hexdigest(), given))
    upload_audit.form(upload_audit.Cases(file, key, given))


def _write() -> None:
    """Take the order and price it. What was written stays until other cases are."""
    operator = load_operator()
    if operator.rewriter is None:
        text.inform("No model is set to write cases. Add a [rewriter] to the dashboard's file.")
        return
    description = st.text_area(
        "What does the product do, and for whom?", height=80, **lasting("no_cases.about", "")
    )
    typed = st.text_area(
        "A few examples of what it is given, with an empty line between them",
        height=200,
        **lasting("no_cases.examples", ""),
    )
    count = st.number_input(
        "Cases to write", 1, drafting.MOST, width=200, **lasting("no_cases.count", 100)
    )
    examples = [one.strip() for one in re.split(r"\n\s*\n", typed) if one.strip()]
    if not (description.strip() and examples):
        text.note("A model lists situations that the product may meet, and writes a case for each.")
        return
    held = guard.held(drafting.as_cases(description, examples))
    config = AuditConfig(name="cases", rewriter=operator.rewriter).at(operator.file)
    config = config.but(identifiers=identifiers.field(held, "examples"))
    order = drafting.order(config, description, examples, count)
    text.say(f"{counted(len(examples), 'example')} read. {order.price}")
    if over := order.calls > (cap := operator.dashboard.max_calls):
        text.warn(f"The limit here is {cap:,} calls. Ask for fewer cases.")
    hint = "If it is interrupted, press this again: no reply is paid for twice."
    if st.button("Write the cases", icon=":material/edit_note:", disabled=over, help=hint):
        journal = context.store().locks.file(f"cases-{order.digest}.partial")
        st.session_state[_WRITTEN] = tried.waited(partial(drafting.write, order, journal))
        journal.unlink(missing_ok=True)


def _looked_over(found: Written) -> Written:
    """The cases that the user has not rejected."""
    text.heading("Look them over")
    text.note("Tick the cases that are not realistic, to reject them.")
    frame = found.to_frame()
    picked = st.dataframe(
        frame[["text", "situation", "asked_urgency"]],
        hide_index=True,
        row_height=70,
        height=460,
        column_config={
            "text": st.column_config.TextColumn("Case", width=600),
            "situation": "Situation",
            "asked_urgency": "Urgency asked for",
        },
        on_select="rerun",
        key=f"no_cases.rejected.{hash(tuple(frame['id']))}",
    )
    rejected = set(picked["selection"]["rows"])
    drafts = [draft for at, draft in enumerate(found.drafts) if at not in rejected]
    more = {"rejected by you": len(rejected)} if rejected else {}
    kept = Written(drafts, {**found.dropped, **more})
    text.bullets(kept.summary if drafts else ())
    return kept
