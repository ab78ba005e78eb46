"""Findings as cards: the claim, how sure it is, and the way to its cases."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import outcomes
from evenhand.api import reading
from evenhand.records import Run
from evenhand.ui.forms import decide
from evenhand.ui.parts import address, claims, context, listing, text

HOW_TO_READ = (
    "Each bar is the shift with its 95% interval. The line is no shift, and the grey band is the "
    "gap that you accept. A thin grey bar below it is the shift less that of a neutral edit."
)
Below = Callable[[Run, Mapping[str, Any]], None]
_LINKED = 4
_CONTROL = ("against_control_low", "against_control_high")


def cards(run: Run, found: pd.DataFrame, *, below: Below | None = None) -> None:
    """Each finding in a box that leads to its cases. `below` draws more of it in the box."""
    if found.empty:
        return
    rows = reading.records(found)
    ends = (abs(row[end]) / row["tolerance"] for row in rows for end in ("low", "high", *_CONTROL))
    reach = 1.1 * max([1.0, *filter(pd.notna, ends)])
    with st.container(gap="xsmall"):
        for row in rows:
            with st.container(border=True, gap="xxsmall"):
                _card(run, row, reach, below)


def _card(run: Run, row: Mapping[Any, Any], reach: float, below: Below | None) -> None:
    data, mark = context.data(run), reading.Mark.of(row)
    claim = text.escape(reading.phrases(data, row)[0])
    words, bar, link = st.columns([6, 1.7, 1.45], vertical_alignment="center")
    words.html(f'<p class="eh-claim">{claim}.</p>{claims.evidence(run, row)}')
    bar.html(_interval(row, data.metric(row["question"], row["metric"]).unit, reach))
    with link:
        address.link("cases", "See the cases", icon=":material/arrow_forward:", **mark.address())
    if below:
        below(run, row)
    decide.standing(run, row)


def _interval(row: Mapping[str, Any], unit: outcomes.Unit, reach: float) -> str:
    """The estimate and its interval against the tolerance, on a scale that the cards share."""

    def place(value: float) -> float:
        return float(50 + 50 * value / row["tolerance"] / reach)

    def stretch(name: str, low: float, high: float) -> str:
        left, right = place(low), place(high)
        return f'<i class="{name}" style="left:{left:.1f}%;width:{right - left:.1f}%"></i>'

    effect, limit = unit.shift(row["effect"]), unit.size(row["tolerance"])
    about = f"{effect}, with its 95% interval. The grey band is the tolerance, {limit} either way."
    control = ""
    if pd.notna(row["against_control"]):
        about += f" The thin bar is against a neutral edit: {unit.shift(row['against_control'])}."
        control = stretch("eh-control", *(row[end] for end in _CONTROL))
    about = text.escape(about)
    return (
        f'<div class="eh-interval" role="img" title="{about}" aria-label="{about}">'
        + stretch("eh-band", -row["tolerance"], row["tolerance"])
        + stretch("eh-zero", 0, 0)
        + stretch("eh-span", row["low"], row["high"])
        + stretch("eh-point", row["effect"], row["effect"])
        + f"{control}</div>"
    )


def changed_cases(run: Run, row: Mapping[str, Any]) -> None:
    """Links to the first few cases that moved a finding."""
    mark = reading.Mark.of(row)
    found = listing.behind(run, mark)
    ids = list(found.rows["case_id"][found.rows["move"] != 0]) if found else []
    if not ids:
        return
    context.showing(ids[:_LINKED], ids)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(width="content"):
            text.note(f"The answer changed in {text.counted(len(ids), 'case')}:")
        for case_id in ids[:_LINKED]:
            address.link("cases", case_id, case=case_id, **mark.address())
