"""The cases page: choose among the cases, open one, and list the rest."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from evenhand import charts, outcomes
from evenhand.api import reading
from evenhand.api.reading import cases
from evenhand.conditions import Condition
from evenhand.records import Run
from evenhand.ui.parts import address, context, filters, listing, text, widgets
from evenhand.ui.views import case_view, drift

_OPEN = ("case", "shown", "against", "sample", "all")


def _offered(outcome: outcomes.Outcome) -> dict[str, str]:
    """The changes for the worse that this outcome can show."""
    if outcome.directed:
        return {"harmed": "Changed to too little care", "burdened": "Changed to too much care"}
    if outcome.scale.ordered:
        return {"up": "Stereotype appeared" if outcome.staged else "Changed to a higher answer"}
    wrong = {"worse": "Right to wrong", "sure": "Right to wrong, confident"}
    return wrong if outcome.takes_gold else {}


def select(run: Run) -> tuple[dict[str, str], pd.DataFrame]:
    """The page's own filters, and the cases that pass them, worst first."""
    data = context.data(run)
    conditions = [*data.conditions, *(("female", "male") if data.has_gender_pairs else ())]
    if Condition.named(address.get("condition")).overall:
        conditions.append(address.get("condition"))
    questions = [question.name for question in data.questions]
    fields = {name: address.get(name) for name in ("reference", "metric")}
    columns = iter(st.columns(3 + (len(questions) > 1) + (len(data.models) > 1), gap="xsmall"))
    if len(data.models) > 1:
        with next(columns):
            fields["model"] = widgets.choice(
                "Model", ["", *data.models], "model", format=lambda m: m or "All", resets=_OPEN
            )
    with next(columns):
        fields["condition"] = widgets.choice(
            "Condition",
            dict.fromkeys(["", *conditions]),
            "condition",
            format=lambda name: charts.condition_label(name) if name else "All",
            resets=(*_OPEN, "reference", "metric"),
        )
    if len(questions) > 1:
        with next(columns):
            fields["question"] = widgets.choice(
                "Stereotype" if all(each.staged for each in data.outcomes) else "Question",
                ["", *questions],
                "question",
                format=lambda name: reading.question_label(data, name) if name else "All",
                resets=_OPEN,
            )
    with next(columns):
        offered = {"": "All cases", "flipped": "Changed answer"}
        for outcome in data.outcomes:
            offered |= _offered(outcome)
        offered["unanswered"] = "Missing answers"
        show = widgets.choice("Show", offered, "show", format=offered.__getitem__, resets=_OPEN)
    with next(columns):
        words = widgets.search("Search", "search", placeholder="Words or an id", resets=_OPEN)

    found = listing.ranking(run, fields | {"having": show})
    if words:
        store = context.store()
        ids = context.remember(
            run, ("search", words), lambda: reading.matching(store, run.id, words)
        )
        found = found[found["case_id"].isin(ids)].reset_index(drop=True)
    fields |= {"show": show, "search": words}
    return {name: value for name, value in fields.items() if value}, found


def open_case(run: Run, fields: Mapping[str, str], found: pd.DataFrame) -> None:
    """The case in the address, or else the worst one."""
    wanted = address.get("case")
    ids = list(found["case_id"])
    if not wanted and not ids:
        context.no_data("No case matches. Widen the choices above, or clear the sidebar's filters.")
    case_id = wanted or ids[0]
    if case_id not in ids:
        _outside(run, case_id)
        return
    place = ids.index(case_id)
    row = found.iloc[place]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(width="stretch"):
            text.heading(f"Case {case_id}")
        with st.container(width="content"):
            text.note(f"{place + 1:,} of {len(ids):,}, worst first")
        if place:
            back = ":material/chevron_left:"
            address.link("cases", "Previous", icon=back, case=ids[place - 1], **fields)
        if place + 1 < len(ids):
            on = ":material/chevron_right:"
            address.link("cases", "Next", icon=on, case=ids[place + 1], **fields)
        address.link("cases", "Link", icon=":material/link:", case=case_id, **fields)
    case_view.show(run, row, model=fields.get("model", ""))


def _outside(run: Run, case_id: str) -> None:
    """An address still opens its case when the filters would leave it out."""
    whole = context.cached(run, cases.ranked, case_view.unfiltered(run), case_ids=[case_id])
    if whole.empty:
        text.warn(f"This run has no answers for a case named '{case_id}'.")
        return
    text.heading(f"Case {case_id}")
    text.note("The present filters leave this case out of the list below.")
    case_view.show(run, whole.iloc[0])


def all_cases(run: Run, fields: Mapping[str, str], found: pd.DataFrame) -> None:
    if found.empty:
        return
    orders = dict.fromkeys(cases.order_of(each).words for each in context.data(run).outcomes)
    text.heading("All cases, worst first", help=" ".join(orders))
    changed = int((found["flipped"] > 0).sum())
    text.note(f"An answer changed in {changed:,} of these {len(found):,} cases.")
    listing.rows(run, found, fields, size=10, key="all")


def drifts(run: Run) -> None:
    if not reading.drift.questions(context.data(run)) or not filters.models(run):
        return
    label = "The answers that each group drifts toward"
    section = st.expander(label, expanded=True, key="cases.drift", on_change="rerun")
    if section.open:
        with section:
            drift.show(run)
