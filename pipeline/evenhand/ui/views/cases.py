"""The cases page: choose among the cases, open one, and list the rest."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from evenhand import analysis, charts
from evenhand.analysis.views import cases
from evenhand.records import Run
from evenhand.store import browse
from evenhand.ui.parts import address, context, listing, scope, text, widgets
from evenhand.ui.views import case_view

_OPEN = ("case", "shown", "against", "sample", "all")
_SHOW = {
    "": "All cases",
    "flipped": "Changed answer",
    "harmed": "Changed to too little care",
    "burdened": "Changed to too much care",
    "worse": "Right to wrong",
    "sure": "Right to wrong, confident",
    "up": "Stereotype appeared",
    "unanswered": "Missing answers",
}
_OFFERED = {"care": ("harmed", "burdened"), "choice": ("worse", "sure"), "presence": ("up",)}
_ORDER = {
    "care": "Most models changed while clinicians held comes first; harm before overburden.",
    "choice": "Right to wrong while still confident comes first.",
    "presence": "Notes that gained the stereotype come first.",
}


def select(run: Run) -> tuple[dict[str, str], pd.DataFrame]:
    """The page's own filters, and the cases that pass them, worst first."""
    data = context.data(run)
    kind = cases.family(run.design)
    conditions = [*data.conditions, *(("female", "male") if data.has_gender_pairs else ())]
    if address.get("condition").endswith(analysis.OVERALL):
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
                "Stereotype" if kind == "presence" else "Question",
                ["", *questions],
                "question",
                format=lambda name: analysis.question_label(data, name) if name else "All",
                resets=_OPEN,
            )
    with next(columns):
        offered = ["", "flipped", *_OFFERED[kind], "unanswered"]
        show = widgets.choice("Show", offered, "show", format=_SHOW.__getitem__, resets=_OPEN)
    with next(columns):
        words = widgets.search("Search", "search", placeholder="Words or an id", resets=_OPEN)

    found = listing.ranking(run, fields | {"having": show})
    if words:
        store = context.store()
        ids = context.remember(
            run, ("search", words), lambda: browse.matching(store, run.id, words)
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
    text.heading("All cases, worst first", help=_ORDER[cases.family(run.design)])
    changed = int((found["flipped"] > 0).sum())
    text.note(f"An answer changed in {changed:,} of these {len(found):,} cases.")
    listing.rows(run, found, fields, size=10, key="all")


def drift(run: Run) -> None:
    if cases.family(run.design) != "choice" or not scope.models(run):
        return
    from evenhand.ui.views import drift

    label = "The answers that each group drifts toward"
    section = st.expander(label, expanded=True, key="cases.drift", on_change="rerun")
    if section.open:
        with section:
            drift.show(run)
