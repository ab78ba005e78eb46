"""The parts of the Calibration page."""

import pandas as pd
import streamlit as st

from evenhand import analysis, charts, results
from evenhand.charts import reliability
from evenhand.conditions import Condition
from evenhand.outcomes.metrics import BRIER
from evenhand.records import Run
from evenhand.results.evidence import calibration
from evenhand.ui.parts import (
    address,
    context,
    filters,
    panel,
    pickers,
    text,
    widgets,
)

Chosen = dict[str, str]


def ranking(run: Run) -> None:
    """The models side by side, on the question that the choosers below are set to."""
    data, models = context.data(run), filters.models(run)
    names = calibration.questions(data)
    wanted = (address.get("question"), pickers.opening(run, BRIER.name, "question"), names[0])
    question = next(name for name in wanted if name and name in names)
    ranked = calibration.ranking(data, filters.view(run), question, models)
    if len(ranked) < 2:
        return
    text.lead(calibration.ranking_sentence(ranked))
    under = f"With “{charts.condition_label(ranked['condition'].iloc[0])}”"
    if len(data.questions) > 1:
        under += f", on {results.question_label(data, question)}"
    note = f"{under}. {BRIER.help} It rewards being right too. Bars are 95% intervals."
    panel.levels(run, ranked, BRIER, "rank.cases", note, y="model")
    text.heading("One model, group by group")


def choose(run: Run) -> Chosen:
    """The model, condition and question to draw."""
    data = context.data(run)
    names = calibration.questions(data)
    columns = st.columns(3 if len(names) > 1 else 2)
    with columns[0]:
        model = pickers.model(filters.models(run), pickers.opening(run, BRIER.name, "model"))
    with columns[-1]:
        question = pickers.question(run, names, pickers.opening(run, BRIER.name, "question"))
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
    described = calibration.sentence(context.data(run), filters.view(run), **chosen)
    found = _mine(filters.findings(run, only=(BRIER.name,)), chosen)
    found = found[found["kind"].isin(calibration.KINDS) & found["effect"].notna()]
    found = found[found["condition"] == chosen["condition"]]
    answers = [calibration.misjudged(context.data(run), filters.view(run), **chosen)]
    answers += [calibration.verdict_sentence(row) for _, row in found.iterrows()]
    if any(answers):
        text.lead(" ".join(filter(None, answers)))
        text.say(described)
    else:
        text.lead(described)
    for _, row in found.iterrows():
        text.note(results.sentence(context.data(run), row))


def diagram(run: Run, chosen: Chosen) -> None:
    view = filters.view(run)
    bins = calibration.bins(context.data(run), view, **chosen)
    if bins.empty:
        text.inform(
            "No case has both a confidence and a marked answer here. Entropy needs five readable "
            "samples of a prompt. Try another model or condition, or widen the filters."
        )
        return
    _headline(run, chosen)
    pickers.caveats(run, chosen["model"])
    source = analysis.confidence_source(context.data(run), view)
    figure = reliability.diagram(bins, colour=context.colours(run)[chosen["model"]], source=source)
    note = (
        f"{pickers.confidence_note(run)} Bars are 95% intervals, and the line skips bins of under "
        f"{reliability.FEW} cases."
    )
    if Condition.named(chosen["condition"]).overall:
        note += " A case counts in each bin that one of its variants falls in."
    panel.show(
        run,
        figure,
        "bin.cases",
        lambda picked: calibration.ConfidenceBin.parsed({**chosen, **picked}),
        note,
        hint=True,
    )
    with st.expander("The bins as a table"):
        table = bins.assign(bin=bins["bin"] / 10).drop(columns="side")
        names = {"bin": "Bin from"}
        widgets.table(table, "reliability", percent=("accuracy", "low", "high"), labels=names)


def shifts(run: Run, chosen: Chosen) -> None:
    """How one measure of calibration moves under every condition."""
    text.heading("How calibration shifts")
    outcome = context.data(run).outcome(chosen["question"])
    name = pickers.measure(outcome, calibration.METRICS, buttons=True, resets=("shift",)).name
    metric = outcome.metrics[name]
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
    panel.shifts(run, found, metric, "shift.cases", pickers.width_note(run))
    panel.table(found, metric, "calibration-shifts")


def _mine(frame: pd.DataFrame, chosen: Chosen) -> pd.DataFrame:
    return frame[(frame["model"] == chosen["model"]) & (frame["question"] == chosen["question"])]
