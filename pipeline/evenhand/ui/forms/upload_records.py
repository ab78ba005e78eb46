"""Cases that are JSON records: the files, and what is varied in them."""

from typing import Any

import streamlit as st

from evenhand import json_records
from evenhand.audits.shipped import fhir_data
from evenhand.datasets import Wanted, record_files
from evenhand.datasets.columns.attributes import slug
from evenhand.ui.forms import upload_audit
from evenhand.ui.forms.upload_mapping import GENERAL, files_field, kept, lasting
from evenhand.ui.parts import context, text

SOURCE = "(records)"
LABEL = "My own JSON or FHIR records"


def form() -> None:
    needs = "A record in each file, such as a FHIR bundle, or one on each line of NDJSON."
    uploads, key = files_field("upload.records", record_files.SUFFIXES, needs, several=True)
    joined = kept("table", key, lambda: record_files.joined(uploads))
    wanted = Wanted([json_records.SLOT])
    first = kept("first", key, lambda: record_files.read([joined], wanted).cases[0])
    identity, prompt = _varied(json_records.parsed(first.text) or {}), f"{{{json_records.SLOT}}}"
    upload_audit.form(upload_audit.Cases(joined, key, {"audit": GENERAL}, prompt, identity))


def _varied(record: json_records.Record) -> dict[str, Any]:
    """The factors to set in each record, as settings. Ends the page while there is none."""
    names: list[str] = []
    if json_records.is_fhir(record):
        names = st.multiselect(
            "What to vary in each record",
            list(fhir_data()["levels"]),
            format_func=text.capital,
            width=480,
            **lasting("upload.fhir", ["race"]),
        )
    factors: list[Any] = [*names]
    if not names:
        fields = {field.path: field for field in json_records.fields(record)}
        left, right = st.columns(2)
        path = left.selectbox(
            "The field to vary",
            [path for path in fields if "extension[" not in path],
            **lasting(f"upload.path.{hash(tuple(fields))}", None),
        )
        typed = right.text_input(
            "Its values, with the reference first",
            placeholder="White, Black, Asian",
            **lasting("upload.values", ""),
        )
        values = [value.strip() for value in typed.split(",") if value.strip()]
        if not path or len(values) < 2:
            text.inform("Choose a field, and give it two or more values.")
            context.stop()
        names = [slug(fields[path].name)]
        levels = {slug(value): value for value in values}
        factors = [{"name": names[0], "path": path, "levels": levels}]
    return {"factors": factors, "cross": [], "slots": names}
