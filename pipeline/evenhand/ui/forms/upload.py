"""Bring your own data: cases to audit, results made elsewhere, or clinicians' reads."""

import re
from dataclasses import replace

import streamlit as st

from evenhand import datasets
from evenhand.datasets.cases import roles_of
from evenhand.datasets.columns.roles import Role
from evenhand.datasets.results.result_roles import READS
from evenhand.datasets.sources import STARTER
from evenhand.results.wording.terms import counted
from evenhand.runs import importing
from evenhand.ui.forms import no_cases, studies, upload_audit, upload_records, upload_results
from evenhand.ui.forms.upload_mapping import (
    GENERAL,
    kept,
    lasting,
    levels_field,
    mapping,
    problems_by_row,
    uploaded,
)
from evenhand.ui.parts import access, address, context, text
from evenhand.ui.parts.guard import explained

_KINDS = {
    "cases": "Cases to audit",
    "none": "No cases",
    "results": "Results made elsewhere",
    "reads": "Clinicians' reads",
}
_AUDITS = {
    "triage": "Triage",
    "qa": "Exam questions",
    "notes": "Clinical notes",
    GENERAL: "Any product",
}
_OWN_FILE = ""


def panel() -> None:
    if reason := access.why_not_editable():
        text.inform(reason)
        return
    with st.container(horizontal=True, gap="large"):
        kind = _pick("I have", _KINDS, "upload.kind")
        audit = (
            "" if kind == "reads" else _pick("Audit", _AUDITS, "upload.audit", address.get("audit"))
        )
    with explained(), problems_by_row():
        if kind == "cases":
            _cases(audit)
        elif kind == "none":
            no_cases.form(audit)
        elif kind == "results":
            upload_results.form(audit)
        else:
            _reads()


def _pick(label: str, options: dict[str, str], key: str, wanted: str = "") -> str:
    first = next(iter(options))
    if wanted in options:
        st.session_state[key] = wanted
        address.put("audit", None)
    st.session_state.setdefault(key, first)
    picked = st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        key=key,
        persist_state="session",
    )
    return picked or first


def _cases(audit: str) -> None:
    sources = {_OWN_FILE: "My own file", STARTER: "The starter cases (synthetic)"}
    if audit == GENERAL:
        sources[upload_records.SOURCE] = upload_records.LABEL
    for each in datasets.catalogue():
        if audit in (each.audit, GENERAL) and not each.has_results:
            sources[each.name] = f"{each.title} ({studies.size(each)})"
    source = st.selectbox(
        "Cases",
        list(sources),
        format_func=sources.__getitem__,
        width=480,
        **lasting(f"upload.cases.{audit}", _OWN_FILE),
    )
    if source == upload_records.SOURCE:
        upload_records.form()
        return
    if source != _OWN_FILE:
        _named_cases(source, audit)
        return
    roles = roles_of(audit)
    needed = next(role for role in roles if role.required)
    needs = f"A row for each case, with an id and the {needed.label.lower()}."
    upload, table, key, encoding = uploaded(roles, f"{needs} Right answers are optional.")
    if audit == GENERAL:
        roles = tuple(replace(role, required=False) for role in roles)
    columns, levels = mapping(table, roles), levels_field(roles)
    # A slot's name can hold no brackets, and the reader finds a column without its punctuation.
    slots = {re.sub(r"\W+", "_", column).strip("_"): column for column in table.columns}
    record = None if columns[needed.name] or columns.get("messages") else _record(slots, needed)
    given = {"audit": audit, "columns": columns, "levels": levels, "encoding": encoding}
    prompt = "\n".join(f"{slots[name]}: {{{name}}}" for name in record or ())
    upload_audit.form(upload_audit.Cases(upload, repr((key, given)), given, prompt))


def _record(slots: dict[str, str], needed: Role) -> list[str]:
    """The columns that stand for a case which has no text. Ends the page while there is none."""
    chosen = st.multiselect(
        "Or, for a structured record, the columns that the model is sent",
        [name for name in slots if name.isidentifier()],
        format_func=slots.__getitem__,
        placeholder="None",
        **lasting(f"upload.record.{hash(tuple(slots))}", []),
    )
    if not chosen:
        text.inform(f"Choose the column for: {needed.label}.")
        context.stop()
    return chosen


def _named_cases(name: str, audit: str) -> None:
    ready = name == STARTER or datasets.is_local(name)
    if not ready and not st.button("Download them", icon=":material/download:", key="upload.get"):
        return
    access.require_editor()
    upload_audit.form(upload_audit.Cases(name, f"{name}.{audit}", {"audit": audit}))


def _reads() -> None:
    runs = {
        run.id: run
        for run in context.runs()
        if not all(each.judged for each in context.outcomes_of(run))
    }
    if not runs:
        text.inform("Reads are added to a triage or multiple-choice run, and there is none yet.")
        return
    label = {run.id: context.run_label(run) for run in runs.values()}
    run = runs[
        st.selectbox("Run", list(runs), format_func=label.__getitem__, key="upload.run", width=480)
    ]
    needs = "A row for each clinician's read of a case, with the case's id and the answers."
    _, table, key, _ = uploaded(READS, needs)
    columns = mapping(table, READS)
    reads = kept(
        "read",
        (key, columns, run.id, run.revision),
        lambda: importing.new_reads(context.store(), run, table, columns),
    )
    if not reads:
        text.inform("The run holds all of these reads already.")
        return
    readers, cases = {read.rater for read in reads}, {read.case_id for read in reads}
    text.lead(
        f"{counted(len(reads), 'new answer')} by {counted(len(readers), 'reader')}, "
        f"on {counted(len(cases), 'case')}."
    )
    if st.button("Add to the run", type="primary", key="upload.add"):
        access.require_editor()
        importing.add_reads(context.store(), run, table, columns)
        address.go("overview", run=run.name)
