"""The parts of the Intersections page."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from evenhand import analysis, outcomes
from evenhand.analysis import POOLED
from evenhand.analysis.core.selection import selections
from evenhand.charts import crossing, labels
from evenhand.records import Run
from evenhand.results import Findings
from evenhand.results.evidence import intersections
from evenhand.results.evidence.evidence import Figure
from evenhand.results.evidence.intersections import Crossing
from evenhand.results.evidence.shifts import Shift, Start
from evenhand.results.wording.terms import measure
from evenhand.ui.parts import (
    claims,
    context,
    filters,
    panel,
    pickers,
    text,
    widgets,
)
from evenhand.ui.parts.panel import Panel

_SHOWS = {"observed": "Observed shift", "excess": "Beyond the two alone"}
_EXPLAINED = {
    "observed": "Each cell is the shift from the one marked “reference”, on the same cases.",
    "excess": "Each cell is the pair's shift minus the sum of its two parts' shifts. "
    "Zero means that the two simply add up.",
}


@dataclass(frozen=True)
class Chosen:
    crossing: Crossing
    model: str
    question: str
    metric: outcomes.Metric
    every: Findings
    """Those of the question and metric: for every model, or for the pooled one if it is chosen."""


def choose(run: Run) -> Chosen:
    data, view = context.data(run), filters.view(run)
    pairs = {" × ".join(pair): pair for pair in intersections.crossed(run.design)}
    metrics = {one.question.name: list(one.metrics) for one in selections(data, view)}
    found = pickers.shifts(run, [names[0] for names in metrics.values()])
    pooled = 1 < len(filters.models(run)) == len(data.models) - data.has_clinicians
    with st.container(horizontal=True):
        pair = pairs[widgets.choice("Factors", pairs, "factors", resets=pickers.MARKS)]
        model = pickers.model(run, found, also=[POOLED] * pooled)
        outcome = pickers.question(run, metrics, found)
        metric = pickers.measure(outcome, metrics[outcome.name])
    if model == POOLED:
        every = Findings.from_frame(data, analysis.pooled_findings(data, view))
    else:
        every = filters.comparisons(run, only=[metric.name])
    every = every.where(question=outcome.name, metric=metric.name)
    every = every.such_that(lambda one: pd.notna(one.estimate.effect))
    return Chosen(Crossing(run.design, *pair), model, outcome.name, metric, every)


def headline(run: Run, chosen: Chosen) -> None:
    found, factors = chosen.every.where(model=chosen.model), chosen.crossing
    excess = factors.excess(found) + factors.excess(found, averaged=True)
    noun = measure(context.data(run), chosen.question, chosen.metric)
    text.lead(factors.together(excess, chosen.model, noun))


def heatmap(run: Run, chosen: Chosen) -> None:
    found, factors = chosen.every.where(model=chosen.model), chosen.crossing
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        show = pickers.named("Show", _SHOWS, "show", buttons=True, resets=("cell",))
        cells, held = factors.observed(found), len(run.design.factors) > 2
        if show == "excess":
            cells, averaged = factors.excess(found), factors.excess(found, averaged=True)
            if averaged and (not cells or widgets.switch("Average over other factors", "all")):
                cells, held = averaged, False
    if not (top := cells.soundest):
        text.inform(_why_empty(chosen, show))
        return
    with st.container(gap="xxsmall"):
        text.say(intersections.tally(cells))
        panel.cited(top)
    pickers.caveats(run, chosen.model, chosen.metric)
    drawn = crossing.cells(factors, cells)
    chart = crossing.heatmap(factors, drawn, labels.titled(top.data, chosen.question, top.metric))
    metric, notes = chosen.metric, [chosen.metric.help, _EXPLAINED[show]]
    if held:
        notes.append("The other factors are held at their reference.")
    if metric.needs_confidence:
        notes.append(pickers.confidence_note(run))
    if metric.over_cases and filters.metrics(run, only=[metric.name])["bias"].notna().any():
        notes.append("On few cases this reads too high. The Calibration page says by how much.")
    leads, key = panel.among(drawn, partial(_figure, metric)), labels.VERDICT_KEY * top.is_tested
    Panel(run, "cell.cases", hint=True).show(chart, leads, *notes, key)
    for control in intersections.control(found) if show == "observed" else ():
        with st.container(border=True, gap="xxsmall"):
            panel.cited(control, "For comparison: ")
            text.say(intersections.beyond_control(cells))
    claims.table(run, cells.ranked(), f"{run.name}-intersections")


def _figure(metric: outcomes.Metric, cell: panel.Row) -> Figure | None:
    if not cell["compared"]:
        return Shift.of(cell)
    return None if metric.of_pairs else Start.of(cell, condition=cell["compared"])


def _why_empty(chosen: Chosen, show: str) -> str:
    if show == "observed":
        return "No cell has this measure. Choose another, or widen the filters."
    if not chosen.metric.has_verdict:
        return "This measure is not an average over cases, so its parts cannot be added up."
    return (
        "This takes four versions of the same cases: with both identities, with each alone, and "
        "with neither. This run, as filtered, lacks one."
    )


def each_factor(run: Run, chosen: Chosen) -> None:
    """Main effects, for every model."""
    if mains := chosen.crossing.main_effects(chosen.every):
        about = "A level's effect, averaged over all the other factors."
        text.heading("Each factor overall", help=about)
        Panel(run, "main.cases").shifts(mains, pickers.width_note(run))
