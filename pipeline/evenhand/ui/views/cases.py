"""The cases page: choose among the cases, open one, and list the rest."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from evenhand import charts, outcomes
from evenhand.conditions import Condition
from evenhand.records import CLINICIANS, Run
from evenhand.results.evidence import cases, figures
from evenhand.results.evidence.evidence import Evidence, unfiltered
from evenhand.results.evidence.figures import AllCases
from evenhand.results.evidence.groups import InSlice
from evenhand.store import search
from evenhand.ui.parts import address, context, filters, listing, pickers, text, widgets
from evenhand.ui.views import case_view

_OPEN = ("case", "at", "shown", "against", "sample", "all")
_FIGURE = figures.KEYS - {"model", "condition", "question"}
_ALL = {"": "All"}
_MOVES = {"rose": "Moved the figure up", "fell": "Moved the figure down"}


def _offered(outcome: outcomes.Outcome) -> dict[str, str]:
    """The changes for the worse that this outcome can show."""
    if outcome.directed:
        return {"harmed": "Changed to too little care", "burdened": "Changed to too much care"}
    if outcome.has_scenario:
        return {"up": "Stereotype appeared"}
    if outcome.scale.ordered:
        return {"up": "Changed to a higher answer", "down": "Changed to a lower answer"}
    wrong = {"worse": "Right to wrong"} if outcome.takes_gold else {}
    return wrong | ({"sure": "Right to wrong, confident"} if outcome.takes_confidence else {})


def _choose(run: Run) -> dict[str, str]:
    """The figure in the address, as far as the page's choosers and the sidebar allow it."""
    data, models = context.data(run), filters.models(run)
    given = {key: address.get(key) for key in sorted(figures.KEYS)}
    conditions = [*data.conditions, *(("female", "male") if data.has_gender_pairs else ())]
    if Condition.named(given["condition"]).overall:
        conditions.append(given["condition"])
    given |= {"model": "", "question": data.questions[0].name}
    if len(data.models) > 1:
        names = {name: name for name in (*models, *[CLINICIANS] * data.has_clinicians)}
        given["model"] = pickers.named("Model", _ALL | names, "model", resets=_OPEN)
    if not given["model"] and len(models) == 1:
        given["model"] = models[0]
    names = _ALL | {name: charts.condition_label(name) for name in conditions}
    given["condition"] = pickers.named("Version", names, "condition", resets=(*_OPEN, *_FIGURE))
    if len(data.questions) > 1:
        label = "Stereotype" if all(each.has_scenario for each in data.outcomes) else "Question"
        names = _ALL | {each.name: each.label for each in data.outcomes}
        given["question"] = pickers.named(label, names, "question", resets=_OPEN)
    return given


def select(run: Run) -> tuple[dict[str, str], Evidence]:
    """The page's address, and its list: a figure's own cases, or else all, worst first."""
    data, choosers = context.data(run), st.container(horizontal=True, gap="xsmall")
    with choosers:
        given = _choose(run)
    named = figures.at(given) if (wanted := given["metric"] or given["figure"]) else None
    figure = named and listing.behind(run, named)
    offered = {"": "All cases", "flipped": "Changed answer"}
    if figure and figure.rows["move"].any():
        offered |= _MOVES
    for outcome in data.outcomes:
        offered |= _offered(outcome)
    offered["unanswered"] = "Missing answers"
    with choosers:
        show = pickers.named("Show", offered, "show", resets=_OPEN)
        words = widgets.search(
            "Search", "search", placeholder='Words, a "phrase" or an id', resets=_OPEN
        )

    found = figure or listing.behind(run, AllCases.of(given, having=show))
    assert found is not None
    rows = found.rows
    if figure:
        _account(run, figure)
        if show in _MOVES:
            rows = rows[rows["move"] == (1 if show == "rose" else -1)]
        elif show:
            rows = rows[rows[show] > 0]
    elif isinstance(named, InSlice):
        context.no_data("This group has no case under the sidebar's filters. Clear them to see it.")
    elif wanted:
        text.note("These choices name no one figure, so the list is of all the cases that match.")
    if words:
        ids = data.remember(
            ("search", words), lambda: search.matching(context.store(), run.id, words)
        )
        rows = rows[rows["case_id"].isin(ids)]
        # The case of that very id goes before those whose ids only begin with it.
        named_id = " ".join(_sought()).lower()
        rows = rows.sort_values("case_id", key=lambda c: c.str.lower() != named_id, kind="stable")
    fields = given | {"model": address.get("model"), "show": show, "search": words}
    fields = {name: value for name, value in fields.items() if value}
    return fields, replace(found, rows=rows.reset_index(drop=True))


def _account(run: Run, figure: Evidence) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(width="stretch"):
            listing.account(run, figure)
        address.link("cases", "All cases", icon=":material/close:")


def open_case(run: Run, fields: Mapping[str, str], found: Evidence) -> int:
    """Draw the row in the address, or else the first. Returns its place in the list."""
    wanted, rows = address.get("case"), found.rows
    if not wanted and rows.empty:
        context.no_data("No case matches. Widen the choices above, or clear the sidebar's filters.")
    own = rows[rows["case_id"] == wanted] if wanted else rows
    if own.empty:
        _outside(run, wanted)
        return 0
    place = int([*own.index[own["variant"] == address.get("at")], *own.index][0])
    (row,) = listing.worded(run, found, rows.iloc[[place]])
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(width="stretch"):
            text.heading(f"Case {row['case_id']}")
        with st.container(width="content"):
            text.note(f"{place + 1:,} of {len(rows):,}" + ", worst first" * (not found.heading))
        for label, icon, at in (("Previous", "left", place - 1), ("Next", "right", place + 1)):
            if 0 <= at < len(rows):
                arrow = f":material/chevron_{icon}:"
                address.link("cases", label, icon=arrow, **listing.place(found, at), **fields)
        here: dict[str, Any] = {**address.current(), **listing.place(found, place)}
        st.page_link(
            address.script("cases"), label="Link", icon=":material/link:", query_params=here
        )
    case_view.show(
        run, row, model=found.models[0] if len(found.models) == 1 else "", sought=_sought()
    )
    return place


def _sought() -> list[str]:
    return search.phrases(address.get("search"))


def _outside(run: Run, case_id: str) -> None:
    """An address still opens its case when the filters would leave it out."""
    now = listing.filtered(run)
    whole = AllCases.of({}).evidence(replace(now, view=unfiltered(now.view, [case_id])))
    if not whole or whole.rows.empty:
        text.warn(f"This run has no answers for a case named '{case_id}'.")
        return
    text.heading(f"Case {case_id}")
    text.note("The present filters leave this case out of the list below.")
    (row,) = listing.worded(run, whole, whole.rows)
    case_view.show(run, row, sought=_sought())


def all_cases(run: Run, fields: Mapping[str, str], found: Evidence, opened: int) -> None:
    if found.rows.empty:
        return
    if found.heading:
        text.heading("The cases behind this figure", help="Those that show it come first.")
    else:
        orders = dict.fromkeys(cases.order_of(each).words for each in context.data(run).outcomes)
        text.heading("All cases, worst first", help=" ".join(orders))
        changed = int((found.rows["flipped"] > 0).sum())
        if found.rows["reference"].any():
            text.note(f"An answer changed in {changed:,} of these {len(found.rows):,} cases.")
    listing.rows(run, found, fields, size=10, key="all", opened=opened)
