"""The products side by side, and one product's timeline."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from evenhand import api
from evenhand.charts.verdicts import verdict_tag
from evenhand.results.wording.terms import counted, joined
from evenhand.review import timeline
from evenhand.review.grounds import GROUNDS
from evenhand.store import products
from evenhand.ui.forms import product as editing
from evenhand.ui.parts import address, context, text, widgets

_A_PAGE = 20
_WIDTHS = (2.6, 1.9, 2.2, 1.7, 2.2)
_HEADER = "Product", "Verdict", "Leading gap, by version", "Decisions", "Protected grounds tested"
_STANDING = {
    "disparity": "with a disparity",
    "inconclusive": "not yet cleared",
    "within_tolerance": "within tolerance",
    None: "with no finished version",
}


def _note(words: str) -> str:
    return f'<div class="eh-note">{text.escape(words)}</div>'


def _verdict(row: Mapping[str, Any]) -> str:
    if not row["verdict"]:
        return text.tag("No finished version" if row["runs"] else "Not audited")
    when = _note(f"{row['date']:%Y-%m-%d}" if row["date"] else "")
    if row["overdue"]:
        when += text.tag("Audit overdue", "bad") + _note(f"Due on {row['due']}")
    return f"{verdict_tag(row['verdict'])}{when}"


def _trend(trend: Sequence[Mapping[str, Any]], about: str) -> str:
    """A bar for each run. Gaps differ in unit, so each is drawn as a multiple of its tolerance."""
    if not trend:
        return _note("None measured")
    top = max(1, *(one["tolerances"] for one in trend))
    bars = "".join(
        f'<span title="{text.escape(one["run"])}: {text.escape(one["gap"])}" '
        'style="display:inline-block;width:0.7rem;margin-right:3px;background:#2b8ea0;'
        f'height:{2 + 22 * one["tolerances"] / top:.0f}px"></span>'
        for one in trend
    )
    words = timeline.trend_told(trend)
    return f'<div title="{text.escape(about)}">{bars if len(trend) > 1 else ""}{_note(words)}</div>'


def _decisions(row: Mapping[str, Any]) -> str:
    tones = {"undecided": "plain", "open": "bad", "expiring": "unsure"}
    tags = (text.tag(f"{row[name]:,} {name}", tone) for name, tone in tones.items() if row[name])
    return "".join(tags) or _note("None waiting")


def _grounds(row: Mapping[str, Any]) -> str:
    tested = [*row["tested"], *(f"{one} (in part)" for one in row["tested_in_part"])]
    missed = [g for g in row["inputs"] or () if g not in (*row["tested"], *row["tested_in_part"])]
    warning = text.tag(f"Used but never tested: {', '.join(missed)}", "bad") if missed else ""
    return f"<div>{text.escape(text.capital(', '.join(tested) or 'none'))}</div>{warning}"


def _cells(row: Mapping[str, Any]) -> list[str]:
    return [_verdict(row), _trend(row["trend"], row["largest_gap"]), _decisions(row), _grounds(row)]


def _log(product: str = "") -> None:
    log = partial(api.decisions, product=product, store=context.store())
    widgets.download(log, f"{product}-decisions", "Download the decision log")


@st.spinner("Reading the products' runs")
def _rows(names: Sequence[str]) -> list[dict[str, Any]]:
    return timeline.rows(context.store(), names)


def _lead(rows: Sequence[Mapping[str, Any]]) -> str:
    counts = Counter(_STANDING[row["verdict"]] for row in rows)
    overdue = sum(row["overdue"] for row in rows)
    told = joined([f"{counts[words]:,} {words}" for words in _STANDING.values() if counts[words]])
    late = f", with {overdue:,} overdue for an audit" * bool(overdue)
    return f"{counted(len(rows), 'product')}: {told}{late}."


def listed() -> None:
    every = _rows(products.names(context.store()))
    every.sort(key=lambda row: (not row["open"], row["verdict"] != "disparity", not row["overdue"]))
    rows, examples = ([row for row in every if row["example"] == one] for one in (False, True))
    text.lead(_lead(rows) if rows else f"No product {'of yours ' * bool(examples)}is listed yet.")
    editing.form(None)
    if rows:
        _table(rows, "page")
        text.note(
            "Undecided: concerns that await a decision. Open: confirmed or reopened, with no fix "
            "shown. Expiring: within 30 days. A verdict is as measured, whatever was decided. A "
            "concern stays until a later version tests it and closes it, and trials change nothing."
        )
        _log()
    if examples:
        with st.expander("Examples, which say nothing about clinical products", expanded=not rows):
            _table(examples, "examples")


def _table(rows: Sequence[Mapping[str, Any]], key: str) -> None:
    with st.container(gap="xsmall"):
        for column, title in zip(st.container(border=True).columns(_WIDTHS), _HEADER, strict=True):
            column.html(f'<div class="eh-label" style="margin:0">{title}</div>')
        for row in rows[widgets.pager(len(rows), _A_PAGE, key)]:
            with st.container(border=True):
                first, *others = st.columns(_WIDTHS, vertical_alignment="center")
                with first.container(gap=None):
                    address.link("products", row["product"], product=row["product"])
                    about = [counted(len(row["runs"]), "run"), row["owner"]]
                    text.note(" · ".join(filter(None, about)))
                for column, cell in zip(others, _cells(row), strict=True):
                    column.html(cell)
                text.note(row["why"] or row["largest_gap"])


def opened(name: str) -> None:
    store = context.store()
    address.link("products", "All products", icon=":material/arrow_back:")
    name = products.known(store, name)
    (row,) = _rows([name])
    text.lead(name)
    text.grid(_HEADER[1:], [_cells(row)])
    text.say(row["why"] or row["largest_gap"])
    inputs = "Not stated" if row["inputs"] is None else ", ".join(row["inputs"]) or "None"
    untested = [one for one in GROUNDS if one not in (*row["tested"], *row["tested_in_part"])]
    facts = {
        "Owner": row["owner"] or "Not stated",
        "Intended use": row["intended_use"] or "Not stated",
        "Protected grounds that it uses": text.capital(inputs),
        "Next audit due": str(row["due"] or "Not set"),
        "Never tested": text.capital(", ".join(untested)) or "None",
    }
    text.grid([], [(label, text.escape(words)) for label, words in facts.items()], "eh-facts")
    with st.spinner("Reading its trials"):
        events = timeline.events(store, name)
    editing.form(products.get(store, name))
    text.heading("Timeline")
    with st.container(gap="xsmall"):
        for event in events[widgets.pager(len(events), _A_PAGE, "page")]:
            _event(event)
    _log(name)


def _event(event: timeline.Event) -> None:
    with st.container(border=True):
        when, what, link = st.columns([1.2, 7, 1.3])
    when.html(_note(f"{event.at:%Y-%m-%d}") + text.tag(event.kind.capitalize()))
    verdict = verdict_tag(event.verdict) if event.verdict else ""
    what.html(f'<p class="eh-claim">{text.escape(event.title)} {verdict}</p>{_note(event.detail)}')
    with link:
        if event.kind == "change":
            address.link("compare", "Compare", run=event.run, a=event.before, b=event.run)
        elif event.run:
            page = "decisions" if event.key else "overview"
            address.link(page, "Open", run=event.run, finding=event.key)
