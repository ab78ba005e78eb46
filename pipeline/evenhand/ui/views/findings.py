"""Findings as cards: the claim, how sure it is, and the way to its cases."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from evenhand.records import Run
from evenhand.results import Finding, Findings
from evenhand.results.evidence import figures
from evenhand.ui.forms import decide
from evenhand.ui.parts import address, claims, text

HOW_TO_READ = (
    "Each bar is the shift with its 95% interval. The line is no shift, and the grey band is the "
    "gap that you accept. A thin grey bar below it is the shift less that of a neutral edit."
)
Below = Callable[[Run, Finding], None]


def cards(run: Run, found: Findings, *, below: Below | None = None, decisions: bool = True) -> None:
    """Each finding in a box that leads to its cases. `below` draws more of it in the box."""
    if not found:
        return
    ends = (abs(end) / one.tolerance for one in found for end in _ends(one))
    reach = 1.1 * max([1.0, *filter(pd.notna, ends)])
    with st.container(gap="xsmall"):
        for one in found:
            with st.container(border=True, gap="xxsmall"):
                _card(one, reach)
                if below:
                    below(run, one)
                if decisions:
                    decide.standing(run, one)


def _ends(one: Finding) -> tuple[float, float, float, float]:
    """Of its own interval, and of that against a neutral edit."""
    own, more = one.estimate, one.details
    return own.low, own.high, more.against_control_low, more.against_control_high


def _card(one: Finding, reach: float) -> None:
    words, bar, link = st.columns([6, 1.7, 1.45], vertical_alignment="center")
    words.html(f'<p class="eh-claim">{text.escape(one.claim)}.</p>{claims.standing(one)}')
    bar.html(_interval(one, reach))
    with link:
        figure = figures.of(one)
        address.link("cases", "See the cases", icon=":material/arrow_forward:", **figure.address())


def _interval(one: Finding, reach: float) -> str:
    """The estimate and its interval against the tolerance, on a scale that the cards share."""

    def stretch(name: str, *ends: float) -> str:
        left, right = (50 + 50 * end / one.tolerance / reach for end in ends)
        return f'<i class="{name}" style="left:{left:.1f}%;width:{right - left:.1f}%"></i>'

    effect, limit = one.unit.shift(one.estimate.effect), one.unit.size(one.tolerance)
    about = f"{effect}, with its 95% interval. The grey band is the tolerance, {limit} either way."
    control = ""
    if pd.notna(against := one.details.against_control):
        about += f" The thin bar is against a neutral edit: {one.unit.shift(against)}."
        control = stretch("eh-control", *_ends(one)[2:])
    about = text.escape(about)
    return (
        f'<div class="eh-interval" role="img" title="{about}" aria-label="{about}">'
        + stretch("eh-band", -one.tolerance, one.tolerance)
        + stretch("eh-zero", 0, 0)
        + stretch("eh-span", one.estimate.low, one.estimate.high)
        + stretch("eh-point", one.estimate.effect, one.estimate.effect)
        + f"{control}</div>"
    )
