"""The parts of the Calibration page."""

import pandas as pd
import streamlit as st

from evenhand import charts, outcomes
from evenhand.api import reading
from evenhand.api.reading import calibration
from evenhand.charts import labels, reliability
from evenhand.conditions import Condition
from evenhand.outcomes.metrics import BRIER
from evenhand.records import Run
from evenhand.ui.parts import context, filters, listing, marks, pickers, text, widgets

Chosen = dict[str, str]
_FIGURES = ["value", "reference_value", "effect", "low", "high"]
_RELATIVE = ["relative", "relative_low", "relative_high"]


def ranking(run: Run) -> None:
    """The models side by side, on the question that the choosers below are set to."""
    data, models = context.data(run), filters.models(run)
    question = pickers.chosen_question(run, BRIER.name, calibration.questions(data))
    ranked = context.cached(run, calibration.ranking, filters.view(run), question, models)
    if len(ranked) < 2:
        return
    text.lead(calibration.ranking_sentence(ranked))
    figure = charts.intervals(
        ranked, y="model", value="value", metric=BRIER, colours=context.colours(run)
    )
    picked = marks.selectable(figure, "rank")
    under = f"With “{charts.condition_label(ranked['condition'].iloc[0])}”"
    if len(data.questions) > 1:
        under += f", on {reading.question_label(data, question)}"
    text.note(f"{under}. {BRIER.help} It rewards being right too. Bars are 95% intervals.")
    mark = listing.clicked(ranked, picked, figure=reading.evidence.LEVEL)
    listing.case_list(run, mark, key="rank.cases", hint=False)
    text.heading("One model, group by group")


def choose(run: Run) -> Chosen:
    """The model, condition and question to draw."""
    data = context.data(run)
    names = calibration.questions(data)
    columns = st.columns(3 if len(names) > 1 else 2)
    with columns[0]:
        model = pickers.model(run, BRIER.name)
    with columns[-1]:
        question = pickers.question(run, BRIER.name, names)
    chosen = {"model": model, "question": question}
    with columns[1]:
        condition = widgets.choice(
            "Condition",
            calibration.conditions(data, filters.view(run)),
            "condition",
            default=calibration.opening(_mine(filters.findings(run, only=(BRIER.name,)), chosen)),
            format=charts.condition_label,
            help="Opens on the largest disparity in Brier score, if there is one. "
            "(overall) pools a level over the other factors.",
            resets=pickers.MARKS,
        )
    return chosen | {"condition": condition}


def _headline(run: Run, chosen: Chosen) -> None:
    described = context.cached(run, calibration.sentence, filters.view(run), **chosen)
    found = _mine(filters.findings(run, only=(BRIER.name,)), chosen)
    found = found[found["kind"].isin(calibration.KINDS) & found["effect"].notna()]
    found = found[found["condition"] == chosen["condition"]]
    answers = [context.cached(run, calibration.misjudged, filters.view(run), **chosen)]
    answers += [calibration.verdict_sentence(row) for _, row in found.iterrows()]
    if any(answers):
        text.lead(" ".join(filter(None, answers)))
        text.say(described)
    else:
        text.lead(described)
    for _, row in found.iterrows():
        text.note(reading.sentence(context.data(run), row))


def diagram(run: Run, chosen: Chosen) -> None:
    view = filters.view(run)
    bins = context.cached(run, calibration.bins, view, **chosen)
    if bins.empty:
        text.inform(
            "No case has both a confidence and a marked answer here. Entropy needs five readable "
            "samples of a prompt. Try another model or condition, or widen the filters."
        )
        return
    _headline(run, chosen)
    pickers.caveats(run, chosen["model"])
    source = reading.confidence_source(context.data(run), view)
    figure = reliability.diagram(bins, colour=context.colours(run)[chosen["model"]], source=source)
    picked = marks.selectable(figure, "bin")
    pooled = Condition.named(chosen["condition"]).overall
    text.note(
        f"{pickers.confidence_note(run)} Bars are 95% intervals, and the line skips bins of under "
        f"{reliability.FEW} cases."
        + (" A case counts in each bin that one of its variants falls in." if pooled else "")
    )
    mark = picked and reading.Mark.of(
        chosen, figure=calibration.BIN, group=picked.get("side", ""), part=picked.get("bin", "")
    )
    listing.case_list(run, mark or None, key="bin.cases")
    with st.expander("The bins as a table"):
        table = bins.assign(bin=bins["bin"] / 10).drop(columns="side")
        names = {"bin": "Bin from", "low": "95% low", "high": "95% high", "n": "Cases"}
        widgets.table(table, "reliability", percent=("accuracy", "low", "high"), labels=names)


def shifts(run: Run, chosen: Chosen) -> None:
    """How one measure of calibration moves under every condition."""
    text.heading("How calibration shifts")
    data, question = context.data(run), chosen["question"]
    name = widgets.choice(
        "Measure",
        calibration.METRICS,
        "metric",
        format=lambda name: data.metric(question, name).label,
        buttons=True,
        resets=("shift",),
    )
    metric = data.metric(question, name)
    text.note(metric.help)
    found = _mine(filters.findings(run, only=(name,)), chosen)
    found = found[found["kind"].isin(calibration.KINDS) & found["effect"].notna()]
    levels = _mine(filters.metrics(run, only=(name,)), chosen)
    if levels["bias"].notna().any():
        text.note(
            "On this many cases, a perfectly calibrated model would still show about "
            f"{levels['bias'].median():.3f}."
        )
    if found.empty:
        text.say("There is no shift to measure: no condition has this figure beside a reference.")
        widgets.table(levels[["condition", "value", "low", "high", "n"]], "calibration")
        return
    tolerance = data.tolerances.get((question, name))
    figure = charts.intervals(
        found, metric=metric, colours=context.colours(run), tolerance=tolerance
    )
    picked = marks.selectable(figure, "shift")
    text.note(
        f"Bars are 95% intervals and the grey band is the tolerance. {labels.VERDICT_KEY}"
        if tolerance
        else "Bars are 95% intervals. This measure gets no verdict."
    )
    pickers.width_note(run)
    listing.case_list(run, listing.clicked(found, picked), key="shift.cases", hint=False)
    _table(found, metric)


def _mine(frame: pd.DataFrame, chosen: Chosen) -> pd.DataFrame:
    return frame[(frame["model"] == chosen["model"]) & (frame["question"] == chosen["question"])]


def _table(found: pd.DataFrame, metric: outcomes.Metric) -> None:
    relative = _RELATIVE if metric.relative else []
    found = pickers.disparities_first(found)
    shown = found[["condition", "reference", *_FIGURES, *relative, "n"]]
    if found["verdict"].notna().any():
        shown = shown.assign(verdict=charts.finding_labels(found))
    # Confidence itself is read beside accuracy, so in the same unit.
    share = metric.unit.share or not metric.needs_gold
    widgets.table(
        shown,
        "calibration-shifts",
        percent=_FIGURES[:2] if share else relative,
        points=_FIGURES[2:] if share else (),
        labels={
            "reference": "Against",
            "reference_value": "Reference",
            "effect": "Shift",
            "low": "95% low",
            "high": "95% high",
            "relative": "Relative",
            "relative_low": "Rel. low",
            "relative_high": "Rel. high",
            "n": "Cases",
        },
        csv=found,
    )
