"""The parts of the page “Who is affected”."""

from dataclasses import replace

import streamlit as st

from evenhand import analysis, charts, results
from evenhand.records import Factor, Run
from evenhand.results import Finding, Findings, Slice
from evenhand.results.evidence import figures, groups
from evenhand.results.wording.terms import counted
from evenhand.review import grounds
from evenhand.ui.forms import rerun
from evenhand.ui.parts import claims, context, filters, panel, pickers, text, widgets
from evenhand.ui.parts.panel import Panel
from evenhand.ui.views import findings

_A_PAGE = 4
_TOLD = 3


def _slices(run: Run) -> Findings:
    """Of the models left in. A confirmed slice is a disparity, and a lead is unsettled."""
    found = results.slices(context.data(run), filters.view(run))
    return found.where(model=filters.models(run)).ranked()


def confirmed(run: Run) -> None:
    if not filters.summary(run).has_pairs:
        text.lead("No case was answered in two forms, so only different patients can be compared.")
        return
    data, view, found = context.data(run), filters.view(run), _slices(run).disparities
    if counting := found.convicting:
        names, count = " and ".join(counting.each("model")), counted(len(counting), "group")
        text.lead(f"For {count} of cases, the answers of {names} moved further than for the rest.")
    elif found:
        text.lead("Some groups shifted further than the rest, but none of these findings counts.")
    elif groups.searchable(data, view).size:
        text.lead("No kind of case was shown to have a larger gap than the rest.")
    else:
        text.lead("There are too few cases here to look for a group that shifts further.")
    text.note(groups.searched(data, view))
    shown = Findings(list(found)[widgets.pager(len(found), _A_PAGE, "slices.page")])
    findings.cards(run, shown, below=_against_rest)
    if found:
        text.note("A group's words describe its cases. They need not be the cause.")


def _against_rest(run: Run, one: Finding) -> None:
    assert isinstance(one, Slice)
    key, own = f"slice-{one.key}", figures.of(one)
    chart = charts.against_rest(one, context.colours(run))
    Panel(run, key).show(chart, panel.within(vars(own), groups.InSlice))
    label = f"Re-run these {counted(one.scope.n, 'case')}"
    rerun.for_cases(run, list(one.case_ids), key, label)


def leads(run: Run) -> None:
    if not (found := _slices(run).such_that(lambda one: one.is_unsettled)):
        return
    label = f"Unconfirmed leads ({len(found)}), which decide nothing"
    if fold := widgets.fold(label, "affected.leads"):
        with fold:
            text.note("Fair models have such leads too. To test one, audit new cases like these.")
            findings.cards(run, found)


def _is_identity(data: analysis.RunData, name: str) -> bool:
    """A protected ground, or the groups that a log was imported by."""
    return name not in data.attributes or grounds.of(Factor(name, ())) != grounds.NONE


def observed(run: Run) -> None:
    data = context.data(run)
    text.heading("Observed gaps between different patients")
    if not (names := {name: analysis.name_label(name) for name in analysis.groupings(data)}):
        text.say("These cases have no attribute, such as gender or ward, to group them by.")
        return
    gated, choosers = run.settings.gate.between, st.container(horizontal=True)
    # Urgent cases should get more urgent advice, so only an identity is compared unasked.
    identities = (name for name in names if _is_identity(data, name))
    start = next((name for name in (*gated, "race", "gender", *identities) if name in names), "")
    with choosers:
        offered = names if start else {"": "Nothing"} | names
        between = pickers.named(
            "Compare by", offered, "between", default=start, resets=["adjust", "gap"]
        )
        if not between:
            text.say("No attribute of these cases is plainly an identity. Choose one to compare.")
            return
        adjust = widgets.choices(
            "Adjust for",
            [name for name in names if name != between],
            "adjust",
            format=analysis.name_label,
            help="Weights the cases so that both groups have the same mix of these.",
            placeholder="Nothing",
        )
    view = replace(filters.view(run), reference="")
    found = results.observed_gaps(data, between, view, adjust=adjust)
    if not (found := found.where(model=filters.models(run))):
        text.inform(
            "No two groups have comparable patients. Adjust for less, or widen the filters."
        )
        return
    with choosers:
        own = pickers.narrowed(run, found, resets=["gap"])
    held = (
        f"Gaps by {' and '.join(gated)} count in this run's verdict."
        if gated
        else "It enters no verdict."
    )
    text.say(
        f"These patients may differ in ways that were not recorded, so a gap shows no cause. {held}"
    )
    if not own.disparities:
        text.say("No gap is shown on this measure.")
    findings.cards(run, own.disparities.leading(_TOLD))
    Panel(run, "gap", hint=True).shifts(own, shift="gap")
    claims.table(run, found.ranked(), f"{run.name}-observed-gaps")
