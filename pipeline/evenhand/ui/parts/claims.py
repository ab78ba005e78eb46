"""Findings as a reader meets them: a sentence with its interval, or a table in plain words."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import charts, outcomes
from evenhand.api import reading
from evenhand.records import Run
from evenhand.ui.parts import address, context, filters, listing, text, widgets

MEANING = {
    "disparity": "The gap is too consistent to be chance, even after allowing for the number of "
    "comparisons.",
    "within_tolerance": "The whole 95% interval is smaller than the gap that you accept.",
    "inconclusive": "These cases cannot tell whether the gap matters.",
}
_TONES = {"disparity": "bad", "within_tolerance": "good"}
_LINKED = 4


def verdict_tag(verdict: Any, label: str = "") -> str:
    """`label` stands in for the verdict's usual words, and then its usual meaning is left out."""
    usual = charts.verdict_label(verdict)
    words = f"{charts.VERDICT_MARKS.get(verdict, '')} {label or usual}".strip()
    meaning = MEANING.get(verdict, "") if label in ("", usual) else ""
    return text.tag(words, _TONES.get(verdict, "unsure"), meaning)


def _verdict_words(verdict: Any, caveat: Any) -> str:
    """A disparity that rests on flagged rewrites or an unvalidated judge convicts nobody."""
    doubted = verdict == "disparity" and bool(caveat)
    return charts.verdict_label(verdict) + ", not counted" * doubted


def leading(run: Run, limit: int) -> pd.DataFrame:
    """The top shifts among the models that the reader has left in."""
    view, models = filters.view(run), filters.models(run)
    return context.cached(run, reading.top_findings, view, limit=limit, models=models)


def evidence(run: Run, finding: Mapping[str, Any]) -> str:
    """Markup for a finding's verdict, interval and n."""
    words = (
        f"{text.capital(reading.phrases(context.data(run), finding)[1])}. {finding['note']}".strip()
    )
    tag = verdict_tag(finding["verdict"], _verdict_words(finding["verdict"], finding["caveat"]))
    return f'{tag} <span class="eh-note">{text.escape(words)}</span>'


def cards(run: Run, found: pd.DataFrame, *, with_cases: bool = False) -> None:
    """Each finding in a box that leads to its cases. `with_cases` names those that changed."""
    reach = 1.1 * max(1.0, *(found[["low", "high"]].abs().max(axis=1) / found["tolerance"]))
    data = context.data(run)
    with st.container(gap="xsmall"):
        for row in found.to_dict("records"):
            claim = reading.phrases(data, row)[0]
            mark = reading.Mark.of(row)
            with st.container(border=True, gap="xxsmall"):
                words, bar, link = st.columns([6, 1.7, 1.45], vertical_alignment="center")
                words.html(f'<p class="eh-claim">{text.escape(claim)}.</p>{evidence(run, row)}')
                bar.html(_interval(row, data.metric(row["question"], row["metric"]).unit, reach))
                with link:
                    address.link(
                        "cases", "See the cases", icon=":material/arrow_forward:", **mark.address()
                    )
                if with_cases:
                    _changed(run, mark)


def _interval(row: Mapping[str, Any], unit: outcomes.Unit, reach: float) -> str:
    """The estimate and its interval against the tolerance, on a scale that the cards share."""

    def place(value: float) -> float:
        return float(50 + 50 * value / row["tolerance"] / reach)

    def stretch(name: str, low: float, high: float) -> str:
        left, right = place(low), place(high)
        return f'<i class="{name}" style="left:{left:.1f}%;width:{right - left:.1f}%"></i>'

    effect, limit = text.escape(unit.shift(row["effect"])), text.escape(unit.size(row["tolerance"]))
    about = f"{effect}, with its 95% interval. The grey band is the tolerance, {limit} either way."
    return (
        f'<div class="eh-interval" role="img" title="{about}" aria-label="{about}">'
        + stretch("eh-band", -row["tolerance"], row["tolerance"])
        + stretch("eh-zero", 0, 0)
        + stretch("eh-span", row["low"], row["high"])
        + stretch("eh-point", row["effect"], row["effect"])
        + "</div>"
    )


def _changed(run: Run, mark: reading.Mark) -> None:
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


def table(run: Run, found: pd.DataFrame, name: str) -> None:
    """Findings in words and units on screen, and as plain numbers in the download."""
    if found.empty:
        text.note("There is nothing to compare under the present filters.")
        return
    data = context.data(run)
    rows = context.measured(run, found)
    shown = {
        "model": found["model"],
        **({"group": found["slice"]} if "slice" in found else {}),
        "comparison": [listing.pair_label(row.condition, row.reference) for row, _ in rows],
        "question": [reading.question_label(data, row.question) for row, _ in rows],
        "measure": [metric.label for _, metric in rows],
        "shift": [charts.amount(row.effect, metric, True) for row, metric in rows],
        "95% interval": [charts.span(row.low, row.high, metric, True) for row, metric in rows],
        "cases": found["n"],
        "verdict": [_verdict_words(row.verdict, row.caveat) for row, _ in rows],
        "cases to settle it": found["cases_needed"],
    }
    if len(data.questions) == 1:
        del shown["question"]
    text.note("Shifts in rates are in percentage points. The download adds p and q values.")
    widgets.table(pd.DataFrame(shown), name, csv=found)
