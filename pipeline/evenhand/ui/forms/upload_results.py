"""Results made elsewhere: what the file holds, and its import."""

from typing import Any, NamedTuple

import streamlit as st

from evenhand import analysis, outcomes
from evenhand.config import OutcomeConfig
from evenhand.datasets.formats.table import Table
from evenhand.datasets.results.result_roles import layout_of
from evenhand.datasets.studies import sen2med
from evenhand.records import CLINICIANS, Bundle, Run
from evenhand.results.verdict import pairing
from evenhand.results.wording.terms import counted
from evenhand.review import grounds, versions
from evenhand.runs import importing
from evenhand.runs.asking import failures
from evenhand.runs.launching import first_audit, try_out
from evenhand.runs.planning import operator
from evenhand.store import connection, loading
from evenhand.ui.forms import outcome_form, run_fields, tried, upload_layout
from evenhand.ui.forms.upload_mapping import (
    by_people_field,
    forget,
    kept,
    lasting,
    uploaded,
)
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import access, address, context, text


class _Preview(NamedTuple):
    """What an import would be. `sample` is its run with the replies to a few cases."""

    sample: Bundle
    lead: str
    lines: list[str]
    warnings: list[str]
    doubted: list[str]


def form(audit: str) -> None:
    roles = layout_of(audit).roles
    needs = (
        "A row for each reply, with the case's id and the reply; or a column of replies for each "
        "group; or a file for each group, model or case."
    )
    _, table, key, _ = uploaded(roles, needs, several=True)
    layout: dict[str, Any] = {"audit": audit}
    if not sen2med.has_layout(table):
        layout |= upload_layout.fields(table, audit)
        layout["own"] = _outcomes(audit, table)

    own, how = layout.get("own", []), (key, layout)
    found = kept("read", how, lambda: _preview(table, **layout))
    if vouched := by_people_field(found.doubted, key):
        layout = layout | {"by_people": vouched}
        found = kept("vouched", (how, vouched), lambda: _preview(table, **layout))
    text.lead(found.lead)
    text.bullets(found.lines)
    for warning in found.warnings:
        text.warn(warning)
    run = found.sample.run
    stated = _grounds(run)
    if own:
        tried.show(found.sample, [each.name for each in own])
    if any(each.judge for each in own):
        tried.judge(own, operator.load())
        text.note("After the import, press “Judge” on the Runs tab to have the replies judged.")
    left, right = st.columns(2)
    name = left.text_input(
        "Name of the run", placeholder="After the file", **lasting("upload.import_name", "")
    ).strip()
    with right:
        product = run_fields.product_field("upload.import_product", "The run's name")
    free = _may_take(name or run.name, run)
    if st.button("Import", type="primary", key="upload.import", disabled=not free) and free:
        access.require_editor()
        store = context.store()
        with st.spinner("Importing"):
            run = importing.import_run(store, table, name=name or None, product=product, **layout)
            versions.record(store, grounds.state(store, run, stated))
        forget()
        address.go("overview", run=run.name)


def _preview(table: Table, **how: Any) -> _Preview:
    """Import into a store that is thrown away, and so say just what the real one will."""
    told: list[str] = []
    with connection.in_memory() as store:
        run = importing.import_run(store, table, tell=told.append, **how)
        data, cases = analysis.load(store, run), loading.load_cases(store, run.id)
        variants = loading.load_variants(store, run.id)
        sample = try_out.first_replies(store, run)
        reads = loading.load_judgments(store, run.id, model=CLINICIANS)
        warnings = failures.unread(store, run)
        warnings += [each.text for each in pairing.unpaired(data, analysis.View())]
    models = counted(len({*data.models} - {CLINICIANS}), "model")
    lead = f"{counted(run.planned, 'response')} of {models} to {counted(len(cases), 'case')}."
    asked = ", ".join(outcomes.of(question).label for question in run.design.questions)
    lines = [*told[0].splitlines(), f"Questions: {asked}."]
    if reads:
        lines.append(f"Clinicians' answers: {len(reads):,}.")
    lines += map(for_page, run.source.notes)
    doubted = (v.condition for v in variants if v.flags or v.checked == "unchecked")
    return _Preview(sample, lead, lines, warnings, list(dict.fromkeys(doubted)))


def _outcomes(audit: str, table: Table) -> list[OutcomeConfig]:
    text.heading("What is read from each reply")
    configured, _ = first_audit.configured(audit)
    return outcome_form.define(
        f"upload.results.{audit}",
        columns=table.columns,
        required=False,
        configured=configured.outcomes,
    )


def _may_take(name: str, new: Run) -> bool:
    """Whether the name is free, or the reader has agreed to take it from the run that has it."""
    holder = next((run for run in context.runs() if run.name == name), None)
    if holder is None:
        return True
    if holder.source.fingerprint == new.source.fingerprint:
        text.inform(f"This file is imported already, as “{name}”. Import opens that run.")
        return True
    text.warn(f"A run is already named “{name}”. Give this one another name, or rename that one.")
    label = f"Rename the earlier “{name}” by adding a number, and keep it"
    return st.checkbox(text.literal(label), key=f"upload.take.{holder.id}")


def _grounds(run: Run) -> dict[str, str]:
    """The factors that test another ground than their names suggest."""
    stated, choices = {}, [*grounds.GROUNDS, grounds.NONE]
    with st.container(horizontal=True):
        for factor in run.design.factors:
            usual = grounds.of(factor)
            chosen = st.selectbox(
                text.literal(f"Protected ground that “{factor.name}” tests"),
                choices,
                choices.index(usual),
                format_func=str.capitalize,
                key=f"upload.ground.{factor.name!a}.{usual}",
                width=320,
            )
            if chosen != usual:
                stated[factor.name] = chosen
    return stated
