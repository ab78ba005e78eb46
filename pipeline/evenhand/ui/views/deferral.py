"""The parts of the Deferral page."""

import pandas as pd
import streamlit as st

from evenhand.charts import coverage
from evenhand.outcomes.metrics import BRIER
from evenhand.records import Run
from evenhand.results.evidence import calibration, deferral
from evenhand.ui.parts import (
    address,
    context,
    filters,
    listing,
    marks,
    panel,
    pickers,
    text,
    widgets,
)
from evenhand.ui.parts.panel import Panel

_LABELS = {
    "answered": "Answered alone",
    "error": "Wrong, of answered",
    "error_low": "95% low",
    "error_high": "95% high",
    "bound": "Upper bound",
    "slipped": "Slip through, of all",
}
_USUAL = 0.7
_COUNTS = ("n", "answered", "deferred", "error")
_RATES = ("deferred", "error", "error_low", "error_high", "bound", "slipped")


def choose(run: Run) -> tuple[deferral.Policy, float]:
    """The policy to test, and the user's target for its error."""
    data, found = context.data(run), pickers.shifts(run, [BRIER.name])
    with st.container(horizontal=True):
        model = pickers.model(run, found)
        outcome = pickers.question(run, calibration.questions(data), found)
        by = pickers.named(
            "Groups", deferral.groupings(data), "groups", resets=("group", *pickers.MARKS)
        )
        target = widgets.slider(
            "Target error",
            1,
            50,
            "target",
            default=10,
            step=1,
            format="%d%%",
            help="The most wrong answers you would accept, of those that no clinician sees.",
            resets=pickers.MARKS,
        )
    harm_only = outcome.directed and widgets.switch(
        "Count only too little care as an error", "harm", resets=pickers.MARKS
    )
    return deferral.Policy(model, outcome.name, by, harm_only), target / 100


def recommendation(run: Run, policy: deferral.Policy, target: float) -> float | None:
    """Lead with the advice. Returns the threshold that it names."""
    advice = deferral.recommend(context.data(run), filters.view(run), policy, target)
    text.lead(advice.sentence)
    pickers.caveats(run, policy.model)
    if advice.threshold is not None:
        with st.expander("The two halves, group by group"):
            text.note(
                "The threshold is the lowest at which every group's upper bound (one-sided, 95%) "
                "is under the target on the choosing half. The checking half played no part in "
                "that. Trying many targets or groupings wears the check out."
            )
            _table(advice.groups, "deferral-halves", ("half", *_COUNTS, "bound"))
    return advice.nearest if advice.threshold is None else advice.threshold


def explore(run: Run, policy: deferral.Policy, target: float, recommended: float | None) -> None:
    view = filters.view(run)
    curves = deferral.curves(context.data(run), view, policy)
    if curves.empty:
        text.inform("No case has a marked answer here. Try another model, or widen the filters.")
        return
    text.heading("Try a threshold")
    left, right = st.columns([2, 1], gap="medium")
    with left:
        threshold = widgets.slider(
            "Send to a clinician when confidence is below",
            0.0,
            1.0,
            "threshold",
            default=_USUAL if recommended is None else recommended,
            step=0.01,
            help="A case with no readable answer, or no confidence, is always sent.",
            resets=("curve", "deferred.cases", "slipped.cases"),
        )
        if recommended is not None and round(threshold, 2) != recommended:
            back = f"Back to {recommended:.2f}"
            st.button(back, on_click=address.update, args=({}, ("threshold", "curve")))
    now = deferral.at(curves, threshold)
    ranked = now.sort_values(["slipped", "deferred"], ascending=False, kind="stable")
    with right:
        names = {"": "The worst group"} | dict(zip(now["group"], now["who"], strict=True))
        worst = "The worst group is the one in which most errors slip through."
        group = widgets.named("Highlight", names, "group", help=worst)
    row = (ranked[ranked["group"] == group] if group else ranked).iloc[0]
    text.say(deferral.sentence(row, policy.model))
    figure = coverage.risk_coverage(
        curves,
        threshold=threshold,
        target=target,
        highlight=row["group"],
        colour=context.colours(run)[policy.model],
    )
    note = (
        "A line is a group, over all its cases, and its large mark is the threshold above. The "
        f"band is the highlighted group's 95% interval. {pickers.confidence_note(run)}"
    )
    slipped = policy.share(deferral.Slipped, "", threshold)
    Panel(run, "curve.cases", hint=True).show(
        figure, panel.within(vars(slipped), deferral.Slipped), note
    )
    for column, share in zip(st.columns(2), (deferral.Deferred, deferral.Slipped), strict=True):
        with column:
            chart = coverage.shares(
                now, share.kind, policy.model, share.title, context.colours(run)
            )
            picked = marks.selectable(chart, share.kind)
        if picked:
            clicked = policy.share(share, picked.get("group", ""), threshold)
            listing.case_list(run, clicked, f"{share.kind}.cases")
    _table(ranked, "deferral", (*_COUNTS, "error_low", "error_high", "slipped"))
    if policy.by.startswith("factor:"):
        text.note(
            "A case has several versions in each of these groups. The shares are of versions, and "
            "a case counts as answered alone if any of its versions is."
        )


def _table(rows: pd.DataFrame, name: str, columns: tuple[str, ...]) -> None:
    shown = rows[["group", *columns]].assign(group=rows["who"])
    widgets.table(shown, name, percent=_RATES, labels=_LABELS, csv=rows.drop(columns="who"))
