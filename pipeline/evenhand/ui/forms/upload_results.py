"""Results made elsewhere: what the file holds, and its import."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from evenhand import analysis, outcomes
from evenhand.config import OutcomeConfig
from evenhand.datasets.formats.table import Table
from evenhand.datasets.results.result_roles import layout_of
from evenhand.datasets.studies import sen2med
from evenhand.records import Bundle
from evenhand.results.verdict import pairing
from evenhand.results.wording.terms import counted
from evenhand.review import grounds, versions
from evenhand.runs import importing
from evenhand.runs.asking.failures import unread_in
from evenhand.runs.launching import first_audit
from evenhand.runs.planning import operator
from evenhand.store import connection, writing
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


def form(audit: str) -> None:
    roles = layout_of(audit).roles
    needs = (
        "A row for each reply, with the case's id and the reply; or a column of replies for each "
        "group; or a file for each group, model or case."
    )
    _, table, key, _ = uploaded(roles, needs, several=True)
    layout: dict[str, Any] = {}
    if not sen2med.has_layout(table):
        layout = upload_layout.fields(table, audit)
        layout["own"] = _outcomes(audit, table)

    def read(by_people: Sequence[str] = ()) -> Bundle:
        with st.spinner("Reading the replies"):
            found = importing.read(table, audit=audit, **layout)
            return importing.complete(found, by_people=by_people)

    own, how = layout.get("own", []), (key, layout)
    bundle = kept("read", how, read)
    unpaired = kept("unpaired", how, lambda: _unpaired(bundle))
    doubted = (v.condition for v in bundle.variants if v.flags or v.checked == "unchecked")
    if vouched := by_people_field(list(dict.fromkeys(doubted)), key):
        bundle = kept("vouched", (how, vouched), lambda: read(vouched))
    _describe_results(bundle)
    for loss in unpaired:
        text.warn(loss)
    stated = _grounds(bundle)
    if own:
        tried.show(bundle, [each.name for each in own])
    if any(each.judge for each in own):
        tried.judge(own, operator.load())
        text.note("After the import, press “Judge” on the Runs tab to have the replies judged.")
    left, right = st.columns(2)
    name = left.text_input(
        "Name of the run", placeholder="After the file", **lasting("upload.import_name", "")
    )
    with right:
        product = run_fields.product_field("upload.import_product", "After the run")
    free = _may_take(name.strip() or bundle.run.name, bundle)
    if st.button("Import", type="primary", key="upload.import", disabled=not free) and free:
        access.require_editor()
        with st.spinner("Saving"):
            named = replace(bundle, run=replace(bundle.run, product=product))
            run = importing.save(context.store(), named, name.strip() or None)
            versions.record(context.store(), grounds.state(context.store(), run, stated))
        forget()
        address.go("overview", run=run.name)


def _unpaired(bundle: Bundle) -> list[str]:
    """What the run would say of the cases that fail to pair, were `bundle` imported."""
    with connection.in_memory() as store:
        run = writing.save_bundle(store, replace(bundle, run=replace(bundle.run, name="upload")))
        return [each.text for each in pairing.unpaired(analysis.load(store, run), analysis.View())]


def _outcomes(audit: str, table: Table) -> list[OutcomeConfig]:
    text.heading("What is read from each reply")
    return outcome_form.define(
        f"upload.results.{audit}",
        columns=table.columns,
        required=False,
        configured=first_audit.configured(audit).outcomes,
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


def _grounds(bundle: Bundle) -> dict[str, str]:
    """The factors that test another ground than their names suggest."""
    stated, choices = {}, [*grounds.GROUNDS, grounds.NONE]
    with st.container(horizontal=True):
        for factor in bundle.run.design.factors:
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


def _describe_results(bundle: Bundle) -> None:
    models = dict.fromkeys(response.model for response in bundle.responses)
    text.lead(
        f"{counted(len(bundle.responses), 'response')} of "
        f"{counted(len(models), 'model')} to {counted(len(bundle.cases), 'case')}."
    )
    asked = ", ".join(outcomes.of(question).label for question in bundle.run.design.questions)
    lines = [*importing.understood(bundle), f"Questions: {asked}."]
    if reads := sum(judgment.kind == "clinician" for judgment in bundle.judgments):
        lines.append(f"Clinicians' answers: {reads:,}.")
    text.bullets([*lines, *map(for_page, bundle.run.source.notes)])
    for line in unread_in(bundle):
        text.warn(line)
