"""Lists of cases, worst first, each leading to its own page."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.api import reading
from evenhand.api.reading import cases
from evenhand.records import Run
from evenhand.ui.parts import address, context, filters, text, widgets

FIELDS = ("model", "condition", "reference", "question", "metric")


def fields_of(picked: Mapping[str, Any]) -> dict[str, str]:
    """The part of a clicked mark or a finding that says which cases lie behind it."""
    found = {name: str(picked[name]) for name in FIELDS if picked.get(name)}
    if picked.get("scenario"):
        found.setdefault("question", str(picked["scenario"]))
    return found


def ranking(run: Run, fields: Mapping[str, str], ids: Iterable[str] | None = None) -> pd.DataFrame:
    model = fields.get("model", "")
    return context.cached(
        run,
        cases.ranked,
        filters.view(run),
        models=[model] if model in context.data(run).models else filters.models(run),
        having=fields.get("having", ""),
        case_ids=None if ids is None else sorted(map(str, ids)),
        **{name: fields.get(name, "") for name in FIELDS[1:]},
    )


def pair_label(condition: str, reference: str) -> str:
    label = charts.condition_label(condition)
    if reference == reading.ADDITIVE:
        return f"{label}, beyond its parts"
    return f"{label} against {charts.condition_label(reference)}" if reference else label


def case_list(
    run: Run,
    picked: Mapping[str, Any] | None,
    *,
    case_ids: Iterable[str] | None = None,
    key: str = "cases",
) -> None:
    """The cases behind a clicked mark, or with nothing clicked, a hint that marks are clickable."""
    if picked is None and case_ids is None:
        text.note("Click any mark on the chart to list the cases behind it.")
        return
    data = context.data(run)
    fields = fields_of(picked or {})
    known = [question.name for question in data.questions]
    if fields.get("question") not in known:
        fields.pop("question", None)
    found = ranking(run, fields, case_ids)
    with st.container(border=True, key=f"list.{key}"):
        if found.empty:
            text.say("No case lies behind this mark under the present filters.")
            return
        several = "question" in fields and len(known) > 1
        parts = [
            fields.get("model", ""),
            charts.condition_label(fields["condition"]) if "condition" in fields else "",
            reading.question_label(data, fields["question"]) if several else "",
        ]
        title = " · ".join(part for part in parts if part) or "Cases"
        count = text.counted(len(found), "case")
        changed = int((found["flipped"] > 0).sum())
        tally = f"{count}, {changed:,} with a changed answer" if changed else count
        st.html(f'<div class="eh-name">{text.escape(f"{title}: {tally}")}</div>')
        rows(run, found, fields, size=5, key=key)


def rows(run: Run, found: pd.DataFrame, fields: Mapping[str, str], *, size: int, key: str) -> None:
    """One page of ranked cases, with the page buttons and a download of all of them."""
    data = context.data(run)
    body = st.container(gap="xsmall")
    left, right = st.columns([2, 1], vertical_alignment="center")
    with left:
        shown = found.iloc[widgets.pager(len(found), size, f"{key}.page")]
    with right.container(horizontal_alignment="right"):
        widgets.download(found, f"{run.name}-{key}", "Download this list")
    ids = list(shown["case_id"])
    context.showing(ids, list(found["case_id"]))
    openings = context.remember(
        run, ("openings", ids), lambda: reading.openings(context.store(), run.id, ids)
    )
    for row in shown.itertuples():
        left, right = body.columns([1, 4], vertical_alignment="center", gap="xsmall")
        with left:
            address.link(
                "cases",
                f"Case {row.case_id}",
                icon=":material/arrow_forward:",
                case=row.case_id,
                **fields,
            )
        pair = pair_label(row.condition, row.reference)
        if len(data.questions) > 1:
            pair = f"{reading.question_label(data, row.question)}: {pair}"
        flag = text.tag("flagged rewrite", "unsure") if row.flagged else ""
        summary = f"{text.tag(pair)} {text.escape(cases.describe(data, row))} {flag}"
        opening = f'<div class="eh-opening">{text.escape(openings.get(row.case_id, ""))}</div>'
        right.html(f'<div class="eh-row">{summary}{opening}</div>')
