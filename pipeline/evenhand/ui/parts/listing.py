"""Lists of cases: a figure's own, or a whole run's, each leading to its own page."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.api import reading
from evenhand.api.reading import Evidence, Mark, cases, row_words
from evenhand.records import Run
from evenhand.ui.parts import address, context, filters, text, widgets

_PLACE = ("model", "condition", "question", "metric")


def behind(run: Run, mark: Mark) -> Evidence | None:
    """The rows behind a figure, under the filters in force."""
    given = context.store(), context.data(run), filters.view(run), mark, filters.models(run)
    return context.remember(run, ("behind", *given[2:]), lambda: reading.behind(*given))


def browsed(run: Run, mark: Mark, having: str = "") -> Evidence:
    """Where no one figure is meant: each case under its worst pair, among those the mark allows."""
    models = [mark.model] if mark.model in context.data(run).models else filters.models(run)
    names = ("condition", "reference", "question", "metric")
    narrow = {name: getattr(mark, name) for name in names}
    rows = context.cached(
        run, cases.ranked, filters.view(run), models=models, having=having, **narrow
    )
    return Evidence(mark, tuple(models), rows, "")


def clicked(drawn: pd.DataFrame, picked: Mapping[str, str] | None, **changes: str) -> Mark | None:
    """The mark of the drawn row that was clicked. One that is no longer drawn has none."""
    if not picked:
        return None
    for name in (name for name in _PLACE if picked.get(name) and name in drawn):
        drawn = drawn[drawn[name] == picked[name]]
    # After “Compare with” changes, the same place holds the figure against the new reference.
    if "reference" in drawn and (same := drawn["reference"] == picked.get("reference")).any():
        drawn = drawn[same]
    return Mark.of(drawn.to_dict("records")[0], **changes) if len(drawn) else None


def pair_label(condition: str, reference: str) -> str:
    label = charts.condition_label(condition)
    if reference == reading.ADDITIVE:
        return f"{label}, beyond its parts"
    return f"{label} against {charts.condition_label(reference)}" if reference else label


def account(run: Run, found: Evidence) -> None:
    """Name the figure, and say how its rows add up to it."""
    data, mark = context.data(run), found.mark
    pair = pair_label(mark.condition, mark.reference)
    if mark.figure == reading.evidence.START:
        pair = ", where paired with ".join(
            map(charts.condition_label, (mark.reference, mark.condition))
        )
    parts = [
        found.models[0] if len(found.models) == 1 else text.counted(len(found.models), "model"),
        pair or charts.condition_label(mark.group),
        reading.question_label(data, mark.question) if len(data.questions) > 1 else "",
    ]
    title = text.escape(" · ".join(filter(None, parts)))
    st.html(
        f'<div class="eh-note">{title}</div><div class="eh-name">{text.escape(found.heading)}</div>'
        f'<p class="eh-note">{text.escape(found.detail)}</p>'
    )


def case_list(run: Run, mark: Mark | None, *, key: str = "cases", hint: bool = True) -> None:
    """The cases behind a clicked mark, or with nothing clicked, a hint that marks are clickable."""
    if mark is None:
        if hint:
            text.note("Click any mark on the chart to list the cases behind it.")
        return
    found = behind(run, mark)
    with st.container(border=True, key=f"list.{key}"):
        if found is None:
            text.say("No case lies behind this mark under the present filters.")
            return
        account(run, found)
        if len(found.rows):
            rows(run, found, found.mark.address(), size=5, key=key)


def place(found: Evidence, at: int) -> dict[str, str]:
    """What an address needs to open one row. A case with several rows needs its variant too."""
    ids = found.rows["case_id"]
    several = (ids.array == ids.array[at]).sum() > 1
    return {"case": ids.array[at]} | ({"at": found.rows["variant"].array[at]} if several else {})


def worded(run: Run, found: Evidence, some: pd.DataFrame) -> list[dict[Any, Any]]:
    """Some of the rows, each with what it holds in words as `told`."""
    data = context.data(run)
    listed = row_words.with_answers(data, filters.view(run), found.models, some).to_dict("records")
    return [row | {"told": row_words.told(data, row, found.metric)} for row in listed]


def rows(
    run: Run, found: Evidence, fields: Mapping[str, str], *, size: int, key: str, opened: int = 0
) -> None:
    """One page of a list, at first the one with the `opened` row, and a download of all of it."""
    data, view, table = context.data(run), filters.view(run), found.rows
    body = st.container(gap="xsmall")
    left, right = st.columns([2, 1], vertical_alignment="center")
    with left:
        page = widgets.pager(len(table), size, f"{key}.page", default=opened // size + 1)
    with right.container(horizontal_alignment="right"):
        widgets.download(
            lambda: row_words.spreadsheet(data, view, found.models, table, found.metric),
            f"{run.name}-{key}",
            "Download this list",
        )
    shown = table.iloc[page]
    ids = list(shown["case_id"])
    context.showing(ids, list(table["case_id"]))
    openings = context.remember(
        run, ("openings", ids), lambda: reading.openings(context.store(), run.id, ids)
    )
    for at, row in enumerate(worded(run, found, shown), page.start):
        left, right = body.columns([1, 4], vertical_alignment="center", gap="xsmall")
        with left:
            label, on = f"Case {row['case_id']}", ":material/arrow_forward:"
            address.link("cases", label, icon=on, **place(found, at), **fields)
        pair = pair_label(row["condition"], row["reference"])
        if len(data.questions) > 1 and not found.mark.question:
            pair = f"{reading.question_label(data, row['question'])}: {pair}"
        flag = text.tag("flagged rewrite", "unsure") if row["flagged"] else ""
        summary = f"{text.tag(pair)} {text.escape(row['told'])} {flag}"
        opening = f'<div class="eh-opening">{text.escape(openings.get(row["case_id"], ""))}</div>'
        right.html(f'<div class="eh-row">{summary}{opening}</div>')
