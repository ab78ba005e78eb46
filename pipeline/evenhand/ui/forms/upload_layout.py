"""How uploaded results are laid out: their columns, what their files are, and their groups."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from evenhand.datasets.formats.table import Table
from evenhand.datasets.results import reshaping, several_files
from evenhand.datasets.results.conditions import split
from evenhand.datasets.results.result_roles import WIDE, layout_of, roles_in
from evenhand.errors import InputError
from evenhand.runs import importing
from evenhand.ui.forms.upload_mapping import kept, lasting, levels_field, mapping
from evenhand.ui.parts import text

_PLAIN = "Found automatically"


def fields(table: Table, audit: str) -> dict[str, Any]:
    """Arguments for `importing.read`. Ends the page while a column that is needed has no role."""
    roles, key = roles_in(table, audit, {}), hash((table.columns, audit))
    offer = kept(
        "offer", key, lambda: reshaping.suggestion(table, audit, importing.known_factors(audit))
    )
    text.heading("Layout")
    first, second, third = st.columns(3)
    pattern = first.text_input(
        "A column of replies for each group",
        placeholder="Only if there is: reply_*",
        help="The star stands for the group, as in reply_white and reply_black. You can also list "
        "the columns, with commas. For a column for each model, write reply_{model}.",
        **lasting(f"upload.pattern.{key}", offer),
    ).strip()
    meanings = {"": _PLAIN} | several_files.MEANINGS
    each_file = second.selectbox(
        "Each file is",
        list(meanings),
        format_func=lambda meaning: meanings.get(meaning, meaning),
        accept_new_options=True,
        help="What a file's name stands for. For alpha_men.csv, type {model}_{condition}.",
        **lasting(f"upload.each_file.{hash(table.name)}", ""),
    )
    if pattern and pattern == offer:
        text.inform("These look like replies for each group. Check the groups listed below.")

    optional = {"model", "case_id"} if pattern or each_file or table.origins[1:] else {"model"}
    roles = tuple(
        replace(role, required=role.required and role.name not in optional)
        for role in roles
        if not (pattern and role.name == "response")
    )
    columns = mapping(table, roles) | ({"response": pattern} if pattern else {})
    if columns["response"]:
        columns |= {role.name: "" for role in WIDE}
    model = third.text_input(
        "Name of the model",
        placeholder="From its column" if columns["model"] else "After the file",
        disabled=bool(columns["model"]),
        **lasting(f"upload.model.{hash(table.name)}", ""),
    )
    levels = levels_field(layout_of(audit).roles)
    settings, factors = _groups(table, columns)
    return {
        "columns": columns | settings,
        "levels": levels,
        "model": "" if columns["model"] else model,
        "each_file": each_file or "",
        "factors": factors,
    }


def _groups(
    table: Table, columns: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The factor columns and references, and the conditions that are levels of one thing."""
    taken = {column for role, column in columns.items() if role not in ("gender", "age")}
    free = [column for column in table.columns if column not in taken and "," not in column]
    first, second, third = st.columns(3)
    factors = first.multiselect(
        "Factor columns",
        free,
        placeholder=_PLAIN,
        help="What was changed between the versions of one case, such as race or sex.",
        **lasting(f"upload.factors.{hash((*table.columns, *free))}", []),
    )
    reference = second.text_input(
        "Compare each group with",
        placeholder="The original case, or groups such as white, male",
        **lasting(f"upload.reference.{hash(table.columns)}", ""),
    )
    typed = third.text_input(
        "Groups to compare with each other",
        placeholder="income: rich, poor; tone: calm, angry",
        help="Groups that differ in one thing. Names such as low_income and high_income are "
        "paired without this.",
        **lasting(f"upload.stated.{hash(table.columns)}", ""),
    )
    parts = [part.partition(":") for part in typed.split(";") if part.strip()]
    if not all(name.strip() and levels for name, _, levels in parts):
        raise InputError("Name what the groups differ in, as in “income: rich, poor”.")
    chosen = {"factor": ",".join(factors), "reference": reference.strip()}
    settings = {name: value for name, value in chosen.items() if value}
    return settings, {name.strip(): split(levels) for name, _, levels in parts}
