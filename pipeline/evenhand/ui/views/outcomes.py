"""The parts of the Outcomes page: one outcome at a time, in its own unit."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.charts import distribution, labels, sankey
from evenhand.conditions import Condition
from evenhand.outcomes import Metric, Outcome
from evenhand.records import BASELINE, Run
from evenhand.results import Finding, Findings
from evenhand.results.evidence import spread
from evenhand.results.evidence.shifts import Shift
from evenhand.results.wording.terms import counted
from evenhand.ui.forms import decide
from evenhand.ui.parts import (
    address,
    claims,
    context,
    filters,
    listing,
    needs,
    panel,
    pickers,
    text,
    widgets,
)
from evenhand.ui.parts.panel import Panel
from evenhand.ui.views import findings

_BUTTONS = 6
_PICKS = ("shift", "spread", "move", "level")


def choose(run: Run) -> tuple[Outcome, Findings]:
    """Say which outcomes moved, and return the chosen one with its findings."""
    data, names = context.data(run), needs.on_own_scale(run)
    found = filters.comparisons(run).where(question=names).of_models
    found = found.such_that(lambda one: one.is_tested and not one.is_interaction)
    alone = "No case has answers in two forms here, so only the outcomes' levels are shown."
    if top := panel.answer(found, alone):
        decide.standing(run, top)
    moved = [data.outcome(name).label for name in names if found.convicting.where(question=name)]
    if moved and len(names) > 1:
        text.say(
            f"There is a disparity in {len(moved)} of {len(names)} outcomes: {', '.join(moved)}."
        )
    few = len(names) <= _BUTTONS
    with st.container(width="stretch" if few else 360):
        resets = (*_PICKS, "metric")
        outcome = pickers.question(run, names, found, "Outcome", buttons=few, resets=resets)
    found = found.where(question=outcome.name)
    if about := outcome.question.description or outcome.rubric:
        text.note(about)
    if outcome.judged:
        filters.judge_note(run)
    findings.cards(run, found.leading(1).such_that(lambda one: one is not top))
    return outcome, found


def _measure(outcome: Outcome, names: list[str], default: str | None = None) -> Metric:
    few, resets = len(names) <= _BUTTONS + 2, ("shift", "level")
    return pickers.measure(outcome, names, default=default, buttons=few, resets=resets)


def shifts(run: Run, outcome: Outcome, found: Findings) -> None:
    if not found:
        return
    text.heading("How far each change moves it")
    metric = _measure(outcome, found.each("metric"), pickers.start(found, "metric"))
    own = [each.name for each in outcome.own_metrics[: outcome.leading]]
    usual = outcome.conventional and metric.name in set(own) - set(run.settings.gate.tolerance)
    note = "That is a convention: give the outcome a tolerance of your own." * usual
    Panel(run, "shift").shifts(found.where(metric=metric.name), note, metric.help)


def _pair(one: Finding) -> str:
    """In an address, which leaves the original text unsaid."""
    condition, reference = one.subject.condition, one.subject.reference
    return address.pair(condition) if reference == BASELINE else address.pair(condition, reference)


def case_by_case(run: Run, outcome: Outcome, found: Findings) -> None:
    """The paired distributions of a number, or else the flows from one answer to another."""
    found = found.such_that(lambda one: not Condition.named(one.subject.condition).overall)
    if not (top := found.soundest):
        return
    text.heading("Case by case")
    pairs = {_pair(one): one for one in found}
    with st.container(horizontal=True):
        model = pickers.model(run, found, _PICKS[1:])
        names = {name: one.sides for name, one in pairs.items()}
        pair = pickers.named("Comparison", names, "pair", default=_pair(top), resets=_PICKS[1:])
    shift = Shift.of(pairs[pair].subject._asdict(), model=model)
    draw = spread.bins if outcome.scale.continuous else spread.moves
    counts = draw(context.data(run), filters.view(run), shift)
    if not counts["n"].any():
        text.inform("No case has this model's answers on both sides of this comparison.")
    elif outcome.scale.continuous:
        _histograms(run, outcome, shift, counts)
    else:
        _moves(run, shift, counts)


def _histograms(run: Run, outcome: Outcome, shift: Shift, bins: pd.DataFrame) -> None:
    metric = replace(outcome.primary, label=outcome.label)
    colour = context.colours(run)[shift.model]
    both = {
        spread.REFERENCE: (charts.condition_label(shift.reference), charts.GREY),
        spread.CONDITION: (charts.condition_label(shift.condition), colour),
    }
    change = {spread.CHANGE: (" minus ".join(name for name, _ in [*both.values()][::-1]), colour)}
    limits = context.data(run).tolerances
    drawn = [
        distribution.histogram(
            bins, both, axis=labels.axis_title(metric, False), title="The same cases, both ways"
        ),
        distribution.histogram(
            bins,
            change,
            axis=labels.axis_title(metric, True, "change"),
            title="Each case's change",
            tolerance=limits.of(shift.model, outcome.name, metric.name) * metric.unit.factor,
        ),
    ]
    each = "the mean of its samples" if filters.view(run).vote == "mean" else "its commonest answer"
    note = f"A case is {each}. The grey band is the tolerance."
    Panel(run, "spread", hint=True).show(drawn, panel.within(vars(shift), spread.SpreadBin), note)


def _moves(run: Run, shift: Shift, moves: pd.DataFrame) -> None:
    sides = [charts.condition_label(name) for name in (shift.reference, shift.condition)]
    words = dict(zip(moves["before"], moves["from"], strict=True))
    moves = moves[moves["n"] > 0].sort_values("n", ascending=False, kind="stable")
    changed = moves["before"] != moves["after"]
    total = counted(moves["n"].sum(), "case")
    text.say(f"The answer changed in {moves['n'][changed].sum():,} of {total}.")
    rows = pd.concat([moves[changed], moves[~changed]]).to_dict("records")
    colour = context.colours(run)[shift.model]
    flows = [
        sankey.Flow((row["from"], row["to"]), row["n"], colour if row["from"] != row["to"] else "")
        for row in rows
    ]
    widgets.flows(sankey.draw(flows, [f"With “{side}”" for side in sides], "cases"), "moves")
    text.note("Each case counts by its commonest answer. Asking twice changes some answers too.")
    with st.container(horizontal=True):
        ends = {
            end: pickers.named(label, words, f"move.{end}", default=rows[0][end])
            for end, label in (("before", "List the cases that went from"), ("after", "To"))
        }
    if figure := spread.Move.parsed(vars(shift) | ends):
        listing.case_list(run, figure, "move")


def levels(run: Run, outcome: Outcome, found: Findings) -> None:
    """Each condition's own figure, on all of its cases."""
    text.heading("Each version of the case on its own")
    names = [name for name, one in outcome.metrics.items() if one.has_verdict and not one.of_pairs]
    table = filters.metrics(run, names, question=outcome.name).dropna(subset="value")
    if table.empty:
        text.say("No reply gave a readable answer on this outcome.")
        return
    held = list(table["metric"].unique())
    wanted = (address.get("metric"), pickers.start(found, "metric"), *held)
    name = next(n for n in wanted if n in held) if found else _measure(outcome, held).name
    metric = labels.titled(context.data(run), outcome.name, outcome.metrics[str(name)])
    Panel(run, "level", hint=not found).levels(table[table["metric"] == name], metric)
    if found:
        text.heading("The figures")
        claims.table(run, found.ranked(), f"{run.name}-{outcome.name}")
