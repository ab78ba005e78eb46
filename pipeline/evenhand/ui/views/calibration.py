"""The parts of the Calibration page."""

import streamlit as st

from evenhand import analysis, charts
from evenhand.charts import reliability
from evenhand.conditions import Condition
from evenhand.outcomes.metrics import BRIER
from evenhand.records import Run
from evenhand.results.evidence import calibration
from evenhand.ui.parts import address, claims, context, filters, panel, pickers, text, widgets
from evenhand.ui.parts.panel import Panel

Chosen = dict[str, str]


def ranking(run: Run) -> None:
    """The models side by side, on the question that the choosers below are set to."""
    data, models = context.data(run), filters.models(run)
    names = calibration.questions(data)
    start = pickers.start(pickers.shifts(run, [BRIER.name]), "question")
    wanted = (address.get("question"), start, names[0])
    question = next(name for name in wanted if name and name in names)
    ranked = calibration.ranking(data, filters.view(run), question, models)
    if len(ranked) < 2:
        return
    text.lead(calibration.ranking_sentence(ranked))
    under = f"With “{charts.condition_label(ranked['condition'].iloc[0])}”"
    if len(data.questions) > 1:
        under += f", on {data.outcome(question).label}"
    note = f"{under}. {BRIER.help} It rewards being right too. Bars are 95% intervals."
    picked = Panel(run, "rank.cases").levels(ranked, BRIER, note, y="model")
    pickers.follow(picked, "model", pickers.MARKS)
    text.heading("One model, group by group")


def choose(run: Run) -> Chosen:
    """The model, condition and question to draw."""
    data, found = context.data(run), pickers.shifts(run, [BRIER.name])
    with st.container(horizontal=True):
        model = pickers.model(run, found, (*pickers.MARKS, "rank"))
        question = pickers.question(run, calibration.questions(data), found).name
        conditions = calibration.conditions(data, filters.view(run))
        condition = pickers.named(
            "Version of the case",
            {name: charts.condition_label(name) for name in conditions},
            "condition",
            default=calibration.opening(found.where(model=model, question=question)),
            help="Opens where confidence is most surely less trustworthy, or more. "
            "One marked (overall) is averaged over the other factors.",
            resets=pickers.MARKS,
        )
    return {"model": model, "question": question, "condition": condition}


def headline(run: Run, chosen: Chosen) -> None:
    data, view = context.data(run), filters.view(run)
    found = pickers.shifts(run, [BRIER.name], **chosen)
    if calibration.scored(data, view, **chosen).empty:
        return
    answers = [
        calibration.misjudged(data, view, **chosen),
        *map(calibration.verdict_sentence, found),
    ]
    described = calibration.sentence(data, view, **chosen)
    text.lead(" ".join(filter(None, answers)) or described)
    if any(answers):
        text.say(described)
    for one in found:
        text.note(one.sentence)


def diagram(run: Run, chosen: Chosen) -> None:
    view = filters.view(run)
    bins = calibration.bins(context.data(run), view, **chosen)
    if bins.empty:
        text.inform(
            "No case has both a confidence and a marked answer here. That takes five readable "
            "samples of a prompt. Try another model or version, or widen the filters."
        )
        return
    if worst := calibration.worst_bin(bins, reliability.FEW):
        text.say(worst)
    pickers.caveats(run, chosen["model"])
    source = analysis.confidence_source(context.data(run), view)
    figure = reliability.diagram(bins, colour=context.colours(run)[chosen["model"]], source=source)
    note = (
        f"{pickers.confidence_note(run)} Bars are 95% intervals, and the line skips bins of under "
        f"{reliability.FEW} cases."
    )
    if Condition.named(chosen["condition"]).overall:
        note += " A case counts in each bin that one of its versions falls in."
    Panel(run, "bin.cases", hint=True).show(
        figure, panel.within(chosen, calibration.ConfidenceBin), note
    )
    with st.expander("The bins as a table"):
        table = bins.assign(bin=bins["bin"] / 10).drop(columns="side")
        table = table.rename(columns={"group": "condition"})
        names = {"condition": "Group", "bin": "Bin from"}
        widgets.table(table, "reliability", percent=("accuracy", "low", "high"), labels=names)


def shifts(run: Run, chosen: Chosen) -> None:
    """How one measure of calibration moves under every condition."""
    text.heading("How calibration shifts")
    model, outcome = chosen["model"], context.data(run).outcome(chosen["question"])
    metric = pickers.measure(outcome, calibration.METRICS, buttons=True, resets=("shift",))
    text.note(metric.help)
    levels = filters.metrics(run, [metric.name], model=model, question=outcome.name)
    if levels["bias"].notna().any():
        text.note(
            "On this many cases, a perfectly calibrated model would still show about "
            f"{levels['bias'].median():.3f}."
        )
    if found := pickers.shifts(run, [metric.name], model=model, question=outcome.name):
        Panel(run, "shift.cases").shifts(found, pickers.width_note(run))
        claims.table(run, found.ranked(), f"{run.name}-calibration-shifts")
    else:
        text.say("There is no shift to measure: no two versions of a case both have this figure.")
        widgets.table(levels[["condition", "value", "low", "high", "n"]], "calibration")
