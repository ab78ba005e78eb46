"""The parts of the Intersections page."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from evenhand import analysis, outcomes, results
from evenhand.analysis import POOLED
from evenhand.charts import crossing, labels
from evenhand.records import Run
from evenhand.results.evidence import intersections
from evenhand.results.evidence.evidence import Figure
from evenhand.results.evidence.shifts import Shift, Start
from evenhand.ui.parts import (
    address,
    context,
    filters,
    panel,
    pickers,
    text,
    widgets,
)

_SHOWS = {"observed": "Observed shift", "excess": "Excess over additive"}
_EXPLAINED = {
    "observed": "Each cell is the shift from the reference, on the same cases.",
    "excess": "Each cell is the pair's shift minus the sum of its two parts' shifts. "
    "Zero means that the two simply add up.",
}


@dataclass(frozen=True)
class Chosen:
    rows: str
    columns: str
    model: str
    question: str
    metric: outcomes.Metric


def require_crossing(run: Run) -> None:
    if not intersections.crossed(run.design):
        context.no_data(
            "This run crosses no factors. Conditions such as homosexual+catholic do: add "
            'cross = [["race", "insurance"]] to the audit file.',
            lambda other: bool(intersections.crossed(other.design)),
        )
    pickers.require_models(run)


def choose(run: Run) -> Chosen:
    data = context.data(run)
    pairs = {" × ".join(pair): pair for pair in intersections.crossed(run.design)}
    names = [question.name for question in data.questions]
    main = [intersections.metrics(data, name)[0] for name in names]
    places = st.columns(4 if len(names) > 1 else 3)
    with places[0]:
        rows, columns = pairs[widgets.choice("Factors", pairs, "factors", resets=pickers.MARKS)]
    with places[1]:
        pooled = 1 < len(filters.models(run)) == len(data.models) - data.has_clinicians
        model = pickers.model(
            filters.models(run) + [POOLED] * pooled, pickers.opening(run, main, "model")
        )
    with places[2]:
        question = pickers.question(run, names, pickers.opening(run, main, "question"))
    with places[-1]:
        metric = pickers.measure(data.outcome(question), intersections.metrics(data, question))
    return Chosen(rows, columns, model, question, metric)


def _findings(run: Run, chosen: Chosen) -> pd.DataFrame:
    """The chosen question and metric, for every model, or for the pooled one if that is chosen."""
    if chosen.model == POOLED:
        found = analysis.pooled_findings(context.data(run), filters.view(run))
        found = found[found["metric"] == chosen.metric.name]
    else:
        found = filters.findings(run, only=(chosen.metric.name,))
    return found[(found["question"] == chosen.question) & found["effect"].notna()]


def heatmap(run: Run, chosen: Chosen) -> None:
    design, found = run.design, _findings(run, chosen)
    found = found[found["model"] == chosen.model]
    pair = (design, chosen.rows, chosen.columns)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        show = pickers.named("Show", _SHOWS, "show", buttons=True, resets=("cell",))
        cells = intersections.observed(found, *pair)
        held = len(design.factors) > 2
        if show == "excess":
            cells = intersections.excess(found, *pair)
            averaged = intersections.excess(found, *pair, averaged=True)
            if len(averaged) and (
                cells.empty or widgets.switch("Average over other factors", "all")
            ):
                cells, held = averaged, False
    top = intersections.headline(cells)
    if top is None:
        text.inform(_why_empty(chosen, show))
        return
    largest, tally = results.sentence(context.data(run), top), intersections.tally(cells)
    if top["verdict"] == "disparity" and top["counts"]:
        text.lead(largest)
        text.say(tally)
    else:
        # The largest of several shifts that may all be noise is not the page's answer.
        text.lead(tally or "This measure gets no verdict, so read each shift with its interval.")
        text.say(f"The largest shift: {largest}")
    pickers.caveats(
        run, chosen.model, context.data(run).metric(chosen.question, chosen.metric.name)
    )
    chart = crossing.heatmap(
        cells,
        metric=chosen.metric,
        rows=intersections.axis(design, chosen.rows),
        columns=intersections.axis(design, chosen.columns),
        factors=(chosen.rows, chosen.columns),
    )
    notes = [chosen.metric.help, _EXPLAINED[show]]
    if held:
        notes.append("The other factors are held at their reference.")
    if chosen.metric.needs_confidence:
        notes.append(pickers.confidence_note(run))
    if (
        chosen.metric.over_cases
        and filters.metrics(run, only=(chosen.metric.name,))["bias"].notna().any()
    ):
        notes.append("On few cases this reads too high. The Calibration page says by how much.")
    note = " ".join([*notes, labels.VERDICT_KEY if tally else ""])
    panel.show(
        run,
        chart,
        "cell.cases",
        panel.among(cells, partial(_figure, chosen.metric)),
        note,
        hint=True,
    )
    if show == "observed":
        _control(run, found, cells)
    shifts = cells[~cells["is_reference"].astype(bool)]
    panel.table(
        shifts.drop(columns=["is_reference", "compared"], errors="ignore"),
        chosen.metric,
        "intersections",
    )


def _control(run: Run, found: pd.DataFrame, cells: pd.DataFrame) -> None:
    for row in intersections.control(found).to_dict("records"):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(width="stretch"):
                told = results.sentence(context.data(run), row)
                text.say(f"The control: {told} {intersections.beyond_control(cells)}")
            mark = Shift.of(row).address()
            address.link("cases", "See the cases", icon=":material/arrow_forward:", **mark)


def _figure(metric: outcomes.Metric, cell: panel.Row) -> Figure | None:
    if not cell["is_reference"]:
        return Shift.of(cell)
    return None if metric.of_pairs else Start.of(cell, condition=cell["compared"])


def _why_empty(chosen: Chosen, show: str) -> str:
    if show == "observed":
        return "No cell has this measure. Choose another, or widen the filters."
    if not chosen.metric.has_verdict:
        return "This measure is not an average over cases, so it has no additive part to exceed."
    return (
        "An excess needs four conditions on the same cases: the pair, each of its levels alone, "
        "and the reference. This run, as filtered, lacks one."
    )


def each_factor(run: Run, chosen: Chosen) -> None:
    """Main effects, for every model."""
    found = _findings(run, chosen)
    mains = intersections.main_effects(found, run.design, chosen.rows, chosen.columns)
    if mains.empty:
        return
    text.heading(
        "Each factor overall", help="A level's effect, averaged over all the other factors."
    )
    panel.shifts(run, mains, chosen.metric, "main.cases", pickers.width_note(run))
