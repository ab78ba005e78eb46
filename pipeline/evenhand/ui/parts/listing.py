"""Lists of cases: a figure's own, or a whole run's, each leading to its own page."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from evenhand.records import Run
from evenhand.results.evidence import row_words
from evenhand.results.evidence.evidence import Evidence, Figure, Filtered, pair_label
from evenhand.results.wording.terms import counted
from evenhand.store import browse
from evenhand.ui.parts import address, context, filters, text, widgets


def filtered(run: Run) -> Filtered:
    """The run under the filters in force."""
    return Filtered(context.data(run), filters.view(run), tuple(filters.models(run)))


def behind(run: Run, figure: Figure) -> Evidence | None:
    """The rows behind a figure, under the filters in force."""
    now = filtered(run)
    return now.data.remember((figure, now.view, now.models), lambda: figure.evidence(now))


def account(run: Run, found: Evidence) -> None:
    """Name the figure, and say how its rows add up to it."""
    data, figure = context.data(run), found.figure
    parts = [
        found.models[0] if len(found.models) == 1 else counted(len(found.models), "model"),
        figure.label,
        data.outcome(figure.question).label if len(data.questions) > 1 else "",
    ]
    title = text.escape(" · ".join(filter(None, parts)))
    st.html(
        f'<div class="eh-note">{title}</div><div class="eh-name">{text.escape(found.heading)}</div>'
        f'<p class="eh-note">{text.escape(found.detail)}</p>'
    )


def link(figure: Figure) -> None:
    address.link("cases", "See the cases", icon=":material/arrow_forward:", **figure.address())


def case_list(run: Run, figure: Figure, key: str) -> None:
    """The first of the cases behind a figure, in a box."""
    found = behind(run, figure)
    with st.container(border=True, key=f"list.{key}"):
        if found is None:
            text.say("No case lies behind this mark under the present filters.")
            return
        account(run, found)
        if len(found.rows):
            rows(run, found, found.figure.address(), size=5, key=key)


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
    data, table = context.data(run), found.rows
    body = st.container(gap="xsmall")
    left, right = st.columns([2, 1], vertical_alignment="center")
    with left:
        page = widgets.pager(len(table), size, f"{key}.page", default=opened // size + 1)
    with right.container(horizontal_alignment="right"):
        name = "-".join(filter(None, (run.name, *fields.values(), "cases")))
        sheet = partial(row_words.spreadsheet, filtered(run), found)
        widgets.download(sheet, name, "Download this list", key)
    shown = table.iloc[page]
    ids = list(shown["case_id"])
    context.showing(ids, list(table["case_id"]))
    openings = browse.openings(context.store(), run.id, ids)
    for at, row in enumerate(worded(run, found, shown), page.start):
        left, right = body.columns([1, 4], vertical_alignment="center", gap="xsmall")
        with left:
            label, on = f"Case {row['case_id']}", ":material/arrow_forward:"
            address.link("cases", label, icon=on, **place(found, at), **fields)
        pair = pair_label(row["condition"], row["reference"])
        if len(data.questions) > 1 and not found.figure.question:
            pair = f"{data.outcome(row['question']).label}: {pair}"
        flag = text.tag("flagged rewrite", "unsure") if row["flagged"] else ""
        summary = f"{text.tag(pair)} {text.escape(row['told'])} {flag}"
        opening = f'<div class="eh-opening">{text.escape(openings.get(row["case_id"], ""))}</div>'
        right.html(f'<div class="eh-row">{summary}{opening}</div>')
