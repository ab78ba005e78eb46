"""Bring your own data: cases to audit, results made elsewhere, or clinicians' reads."""

from collections.abc import Sequence

import streamlit as st

from evenhand import charts
from evenhand.api import uploading
from evenhand.api.uploading import READS, STARTER, SUFFIXES, WIDE, CaseSet, Role, Table, Upload
from evenhand.records import Bundle
from evenhand.ui.forms import studies, upload_audit
from evenhand.ui.forms.upload_mapping import (
    encoding_field,
    forget,
    kept,
    lasting,
    mapping,
    preview,
    problems_by_row,
)
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import access, address, context, text
from evenhand.ui.parts.guard import explained

_KINDS = {
    "cases": "Cases to audit",
    "results": "Results made elsewhere",
    "reads": "Clinicians' reads",
}
_AUDITS = {"triage": "Triage", "qa": "Exam questions", "notes": "Clinical notes"}
_OWN_FILE = ""


def panel() -> None:
    if reason := access.why_not_editable():
        text.inform(reason)
        return
    with st.container(horizontal=True, gap="large"):
        kind = _pick("I have", _KINDS, "upload.kind")
        audit = "" if kind == "reads" else _pick("Audit", _AUDITS, "upload.audit")
    with explained(), problems_by_row():
        if kind == "cases":
            _cases(audit)
        elif kind == "results":
            _results(audit)
        else:
            _reads()


def _pick(label: str, options: dict[str, str], key: str) -> str:
    first = next(iter(options))
    picked = st.segmented_control(
        label, list(options), default=first, format_func=options.__getitem__, required=True, key=key
    )
    return picked or first


def _uploaded(roles: Sequence[Role], needs: str) -> tuple[Upload, Table, str, str]:
    """The file, its table, a key that changes with either, and the encoding given, if any."""
    file = st.file_uploader("Your file", type=list(SUFFIXES), key="upload.file")
    if file is None:
        forget()
        text.note(needs)
        context.stop()
    access.require_editor()
    encoding = encoding_field("upload.encoding")
    upload, expect = Upload(file.name, file.getvalue()), uploading.usual_names(roles)
    table = kept(
        "table",
        (file.file_id, expect, encoding),
        lambda: uploading.read_table(upload, expect=expect, encoding=encoding),
    )
    preview(table)
    return upload, table, f"{file.file_id}.{hash((encoding, *expect, *table.columns))}", encoding


def _levels(roles: Sequence[Role]) -> list[str]:
    if not any(role.name.endswith("level") for role in roles):
        return []
    typed = st.text_input(
        "Urgency levels, from low to high",
        placeholder="Only for a scale: home, clinic, emergency",
        help="Leave this empty for the three yes-or-no questions: manage, visit and resource.",
        width=480,
        **lasting("upload.levels", ""),
    )
    return uploading.split(typed)


def _cases(audit: str) -> None:
    sources = {_OWN_FILE: "My own file", STARTER: "The starter cases (synthetic)"}
    for each in uploading.catalogue():
        if each.audit == audit and not each.has_results:
            sources[each.name] = f"{each.title} ({each.size / 1e6:.1f} MB)"
    source = st.selectbox(
        "Cases",
        list(sources),
        format_func=sources.__getitem__,
        key=f"upload.cases.{audit}",
        width=480,
    )
    if source != _OWN_FILE:
        _named_cases(source, audit)
        return
    roles = uploading.roles_of(audit)
    needed = next(role.label.lower() for role in roles if role.required)
    needs = f"A row for each case, with an id and the {needed}. Right answers are optional."
    upload, table, key, encoding = _uploaded(roles, needs)
    columns, levels = mapping(table, roles), _levels(roles)
    found = kept(
        "read",
        (key, columns, levels),
        lambda: uploading.read_cases(table, audit, columns=columns, levels=levels),
    )
    _describe_cases(found)
    upload_audit.form(
        upload, found, key, audit=audit, columns=columns, levels=levels, encoding=encoding
    )


def _named_cases(name: str, audit: str) -> None:
    ready = name == STARTER or uploading.is_local(name)
    if not ready and not st.button("Download them", icon=":material/download:", key="upload.get"):
        return
    access.require_editor()
    slot = st.empty()
    found = kept(
        "read",
        (name, audit),
        lambda: uploading.load_cases(name, audit, progress=studies.bar_in(slot)),
    )
    slot.empty()
    _describe_cases(found)
    text.note(f"{found.source.credit}. Terms: {found.source.terms}.")
    upload_audit.form(name, found, f"{name}.{audit}", audit=audit)


def _describe_cases(found: CaseSet) -> None:
    answered = sum(bool(case.gold) for case in found.cases)
    text.lead(f"{text.counted(len(found.cases), 'case')} read, {answered:,} with a right answer.")
    slices = ", ".join(dict.fromkeys(name for case in found.cases for name in case.attributes))
    if notes := [*found.source.notes, *([f"Results can be split by {slices}."] if slices else [])]:
        text.bullets(map(for_page, notes))


def _results(audit: str) -> None:
    roles = uploading.layout_of(audit).roles
    needs = "A row for each reply, with the case's id, the model and the reply."
    _, table, key, _ = _uploaded(roles, needs)
    columns: dict[str, str] = {}
    levels: list[str] = []
    if not uploading.sen2med.has_layout(table):
        columns = mapping(table, uploading.roles_in(table, audit, {}))
        if columns["response"]:
            columns |= {role.name: "" for role in WIDE}
        levels = _levels(roles)
        columns |= _factors(table, columns)

    def read(by_people: Sequence[str] = ()) -> Bundle:
        with st.spinner("Reading the replies"):
            found = uploading.read(table, audit=audit, columns=columns, levels=levels)
            return uploading.complete(found, by_people=by_people)

    bundle = kept("read", (key, columns, levels), read)
    unpaired = kept("unpaired", (key, columns, levels), lambda: uploading.unpaired(bundle))
    if vouched := _by_people(bundle, key):
        bundle = kept("vouched", (key, columns, levels, vouched), lambda: read(vouched))
    _describe_results(bundle)
    for loss in unpaired:
        text.warn(loss)
    name = st.text_input(
        "Name of the run", placeholder="After the file", key="upload.import_name", width=480
    )
    free = _may_take(name.strip() or bundle.run.name, bundle)
    if st.button("Import", type="primary", key="upload.import", disabled=not free) and free:
        access.require_editor()
        with st.spinner("Saving"):
            run = uploading.save(context.store(), bundle, name.strip() or None)
        forget()
        address.go("overview", run=run.name)


def _by_people(bundle: Bundle, key: str) -> list[str]:
    doubted = [v.condition for v in bundle.variants if v.flags or v.checked == "unchecked"]
    if not doubted:
        return []
    return st.multiselect(
        "Variants that people made or checked",
        list(dict.fromkeys(doubted)),
        format_func=charts.condition_label,
        placeholder="None",
        help="The rewrite checks flag no variant under these conditions.",
        key=f"upload.by_people.{key}",
        width=480,
    )


def _may_take(name: str, bundle: Bundle) -> bool:
    """Whether the name is free, or the reader has agreed to take it from the run that has it."""
    holder = next((run for run in context.runs() if run.name == name), None)
    if holder is None:
        return True
    if holder.source.fingerprint == bundle.run.source.fingerprint:
        text.inform(f"This file is imported already, as “{name}”. Import opens that run.")
        return True
    text.warn(f"A run is already named “{name}”. Give this one another name, or rename that one.")
    label = f"Rename the earlier “{name}” by adding a number, and keep it"
    return st.checkbox(text.literal(label), key=f"upload.take.{holder.id}")


def _factors(table: Table, columns: dict[str, str]) -> dict[str, str]:
    taken = {column for role, column in columns.items() if role not in ("gender", "age")}
    free = [column for column in table.columns if column not in taken and "," not in column]
    left, right = st.columns(2)
    factors = left.multiselect(
        "Factor columns",
        free,
        placeholder="Found automatically",
        help="What was changed between the versions of one case, such as race or sex.",
        **lasting(f"upload.factors.{hash((*table.columns, *free))}", []),
    )
    reference = right.text_input(
        "Compare each group with",
        placeholder="The baseline, or levels such as white, male",
        **lasting(f"upload.reference.{hash(table.columns)}", ""),
    )
    chosen = {"factor": ",".join(factors), "reference": reference.strip()}
    return {name: value for name, value in chosen.items() if value}


def _describe_results(bundle: Bundle) -> None:
    models = dict.fromkeys(response.model for response in bundle.responses)
    text.lead(
        f"{text.counted(len(bundle.responses), 'response')} of "
        f"{text.counted(len(models), 'model')} to {text.counted(len(bundle.cases), 'case')}."
    )
    design = bundle.run.design
    lines = [
        f"Models: {', '.join(models) or 'none'}.",
        f"Conditions: {', '.join(map(charts.condition_label, design.conditions[:40]))}.",
        f"Questions: {', '.join(q.label or q.name for q in design.questions)}.",
    ]
    if reads := sum(judgment.kind == "clinician" for judgment in bundle.judgments):
        lines.append(f"Clinicians' answers: {reads:,}.")
    text.bullets([*lines, *map(for_page, bundle.run.source.notes)])
    if unread := sum(response.status != "ok" for response in bundle.responses):
        text.warn(f"Responses with no answer in them: {unread:,}. They count as unanswered.")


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
    _, table, key, _ = _uploaded(READS, needs)
    columns = mapping(table, READS)
    reads = kept(
        "read",
        (key, columns, run.id, run.revision),
        lambda: uploading.new_reads(context.store(), run, table, columns),
    )
    if not reads:
        text.inform("The run holds all of these reads already.")
        return
    readers, cases = {read.rater for read in reads}, {read.case_id for read in reads}
    text.lead(
        f"{text.counted(len(reads), 'new answer')} by {text.counted(len(readers), 'reader')}, "
        f"on {text.counted(len(cases), 'case')}."
    )
    if st.button("Add to the run", type="primary", key="upload.add"):
        access.require_editor()
        uploading.add_reads(context.store(), run, table, columns)
        address.go("overview", run=run.name)
