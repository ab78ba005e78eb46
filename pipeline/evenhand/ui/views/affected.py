"""The parts of the page “Who is affected”."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import analysis, charts, results
from evenhand.charts import labels
from evenhand.records import CLINICIANS, Run
from evenhand.results.evidence import groups
from evenhand.ui.forms import rerun
from evenhand.ui.parts import claims, context, filters, panel, pickers, text, widgets
from evenhand.ui.views import findings

_A_PAGE = 4
_TOLD = 3


def slices(run: Run) -> pd.DataFrame:
    """The confirmed slices of the models left in, those that count first, and then the leads."""
    found = filters.narrowed(run, results.find_slices(context.data(run), filters.view(run)))
    return found.sort_values("counts", ascending=False, kind="stable")


def confirmed(run: Run) -> None:
    pickers.require_models(run)
    if not claims.has_pairs(run):
        text.lead("No case was answered in two forms, so only different patients can be compared.")
        return
    found = slices(run)
    found = found[found["confirmed"]]
    if counting := int(found["counts"].sum()):
        names = " and ".join(dict.fromkeys(found.loc[found["counts"], "model"]))
        text.lead(f"{names} shifted further in {text.counted(counting, 'group')} than in the rest.")
    elif len(found):
        text.lead("Some groups shifted further than the rest, but none of these findings counts.")
    else:
        text.lead("No group of cases was shown to shift further than the rest.")
    text.note(groups.searched(context.data(run)))
    shown = found.iloc[widgets.pager(len(found), _A_PAGE, "slices.page")]
    findings.cards(run, shown, below=_against_rest)
    if len(found):
        text.note("A group's words describe its cases. They need not be the cause.")


def _against_rest(run: Run, row: Mapping[str, Any]) -> None:
    key = f"slice-{row['key']}"
    figure = charts.intervals(
        groups.against_rest(row),
        y="group",
        metric=labels.of_outcome(context.data(run).outcome(row["question"]), row["metric"]),
        colours=context.colours(run),
        tolerance=row["tolerance"],
        pick=["group"],
        legend=False,
    )
    own = groups.InSlice.of(row)
    panel.show(
        run,
        figure,
        key,
        lambda mark: replace(own, group=groups.REST) if mark.get("group") == groups.REST else own,
    )
    label = f"Re-run these {text.counted(row['n'], 'case')}"
    rerun.for_cases(run, row["case_ids"], key, label)


def leads(run: Run) -> None:
    found = slices(run)
    if (found := found[~found["confirmed"]]).empty:
        return
    label = f"Unconfirmed leads ({len(found)}), which decide nothing"
    section = st.expander(label, key="affected.leads", on_change="rerun")
    if section.open:
        with section:
            text.note("Fair models have such leads too. To test one, audit new cases like these.")
            findings.cards(run, found)


def observed(run: Run) -> None:
    data = context.data(run)
    text.heading("Observed gaps between different patients")
    if not (names := analysis.groupings(context.data(run))):
        text.say("These cases have no attribute, such as gender or ward, to group them by.")
        return
    gate = run.config.get("gate") or {}
    columns = st.columns(4)
    with columns[0]:
        between = widgets.choice(
            "Compare by",
            names,
            "between",
            default=next(
                (n for n in (*gate.get("between", ()), "race", "gender") if n in names), ""
            ),
            format=charts.condition_label,
            resets=["adjust", "gap"],
        )
    with columns[1]:
        adjust = widgets.choices(
            "Adjust for",
            [name for name in names if name != between],
            "adjust",
            format=charts.condition_label,
            help="Weights the cases so that both groups have the same mix of these.",
            placeholder="Nothing",
        )
    view = replace(filters.view(run), reference="")
    found = analysis.observed_gaps(context.data(run), between, view, adjust=adjust)
    found = filters.narrowed(run, found)
    if (found := found[found["model"] != CLINICIANS]).empty:
        text.inform(
            "No two groups have comparable patients. Adjust for less, or widen the filters."
        )
        return
    found = found.iloc[claims.soundest_first(found)]
    with columns[2]:
        asked = [one.name for one in data.questions if one.name in set(found["question"])]
        question = pickers.question(run, asked, found["question"].iloc[0], resets=["gap"])
    own = found[found["question"] == question]
    with columns[3]:
        measures, top = own.sort_index()["metric"], own["metric"].iloc[0]
        metric = pickers.measure(data.outcome(question), measures, default=top, resets=["gap"])
    own = own[own["metric"] == metric.name]
    held = (
        "This run's gate holds those by " + " and ".join(gate["between"]) + "."
        if gate.get("between")
        else "It enters no verdict."
    )
    text.say(
        f"These patients may differ in ways that were not recorded, so a gap shows no cause. {held}"
    )
    if (shown := own[own["verdict"] == "disparity"]).empty:
        text.say("No gap is shown on this measure.")
    findings.cards(run, shown.head(_TOLD))
    own = own.sort_index()
    own = own.assign(comparison=own["condition"] + " against " + own["reference"])
    panel.shifts(run, own, metric, "gap", hint=True, y="comparison", shift="gap")
    claims.table(run, found, f"{run.name}-observed-gaps")
