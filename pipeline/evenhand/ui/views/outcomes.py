"""The parts of the Outcomes page: one outcome at a time, in its own unit."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.charts import distribution, labels
from evenhand.conditions import Condition
from evenhand.outcomes import Metric, Outcome
from evenhand.records import BASELINE, CLINICIANS, Run
from evenhand.results.evidence import spread
from evenhand.results.evidence.evidence import pair_label
from evenhand.results.evidence.shifts import Shift
from evenhand.ui.parts import (
    address,
    claims,
    context,
    filters,
    needs,
    panel,
    pickers,
    text,
    widgets,
)
from evenhand.ui.views import findings

_BUTTONS = 6
_PICKS = ("shift", "spread", "move", "level")


def _findings(run: Run) -> pd.DataFrame:
    """The comparisons of the page's outcomes that get a verdict, the soundest first."""
    found = filters.findings(run, only=context.data(run).verdict_metrics)
    found = found[found["question"].isin(needs.on_own_scale(run)) & found["verdict"].notna()]
    found = found[~found["kind"].isin([CLINICIANS, "interaction"]) & (found["model"] != CLINICIANS)]
    return found.iloc[claims.soundest_first(found)]


def choose(run: Run) -> tuple[Outcome, pd.DataFrame]:
    """Say which outcomes moved, and return the chosen one with its findings."""
    if not (names := needs.on_own_scale(run)):
        why = "This run's answers are options, free text or notes, which other pages show."
        context.no_data(why, has=lambda other: needs.has("outcomes", other))
    pickers.require_models(run)
    data, found = context.data(run), _findings(run)
    shown = found[(found["verdict"] == "disparity") & found["counts"]]
    moved = [data.outcome(name).label for name in names if name in set(shown["question"])]
    if found.empty:
        text.lead("No case has answers in two forms here, so only the outcomes' levels are shown.")
    elif moved:
        count = f"{len(moved)} of {len(names)} outcomes: " * (len(names) > 1)
        text.lead(f"There is a disparity in {count}{', '.join(moved)}.")
    else:
        text.lead("No outcome shows a disparity that counts.")
    few, top = len(names) <= _BUTTONS, next(iter(found["question"]), None)
    with st.container(width="stretch" if few else 360):
        name = pickers.question(run, names, top, "Outcome", buttons=few, resets=(*_PICKS, "metric"))
    outcome, found = data.outcome(name), found[found["question"] == name]
    if about := outcome.question.description or outcome.rubric:
        text.note(about)
    if outcome.judged:
        filters.judge_note(run)
    findings.cards(run, found.head(1))
    return outcome, found


def _measure(outcome: Outcome, held: pd.Series) -> Metric:
    """One of the metrics `held`, at first the top one, under a label that names the outcome."""
    names = [name for name in outcome.metrics if name in set(held)]
    few = len(names) <= _BUTTONS + 2
    return pickers.measure(
        outcome, names, default=held.iloc[0], buttons=few, resets=("shift", "level")
    )


def shifts(run: Run, outcome: Outcome, found: pd.DataFrame) -> None:
    if found.empty:
        return
    text.heading("How far each change moves it")
    metric = _measure(outcome, found["metric"])
    found = found[found["metric"] == metric.name].sort_index()
    found = found.assign(comparison=list(map(_comparison, found["condition"], found["reference"])))
    gate = (run.config.get("gate") or {}).get("tolerance") or {}
    own = [each.name for each in outcome.own_metrics[: outcome.leading]]
    usual = outcome.conventional and metric.name in own and metric.name not in gate
    note = "That is a convention: give the outcome a tolerance of your own. " * usual + metric.help
    panel.shifts(run, found, metric, "shift", note, y="comparison")


def _comparison(condition: str, reference: str) -> str:
    return pair_label(condition, reference * (reference != BASELINE))


def case_by_case(run: Run, outcome: Outcome, found: pd.DataFrame) -> None:
    """The paired distributions of a number, or else the from-to table."""
    pairs = {
        _comparison(row.condition, row.reference): (str(row.condition), str(row.reference))
        for row in found.sort_index()[["condition", "reference"]].drop_duplicates().itertuples()
        if not Condition.named(str(row.condition)).overall
    }
    if not pairs:
        return
    text.heading("Case by case")
    top, (left, right) = found.iloc[0], st.columns(2)
    with left:
        model = pickers.model(filters.models(run), top["model"], _PICKS[1:])
    with right:
        start = _comparison(top["condition"], top["reference"])
        pair = widgets.choice("Comparison", pairs, "pair", default=start, resets=_PICKS[1:])
    shift = Shift(model, outcome.name, *pairs[pair], outcome.primary.name)
    draw = spread.bins if outcome.scale.continuous else spread.moves
    counts = draw(context.data(run), filters.view(run), shift)
    if not counts["n"].any():
        text.inform("No case has this model's answers on both sides of this comparison.")
    elif outcome.scale.continuous:
        _histograms(run, outcome, shift, counts)
    else:
        _moves(run, shift, counts)


def _histograms(run: Run, outcome: Outcome, shift: Shift, bins: pd.DataFrame) -> None:
    metric, colour = (
        replace(outcome.primary, label=outcome.label),
        context.colours(run)[shift.model],
    )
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
    panel.show(run, drawn, "spread", panel.within(shift, spread.SpreadBin), note, hint=True)


def _moves(run: Run, shift: Shift, moves: pd.DataFrame) -> None:
    before, after = (
        f"With “{charts.condition_label(c)}”" for c in (shift.reference, shift.condition)
    )
    changed = moves["n"][moves["before"] != moves["after"]].sum()
    text.say(f"The answer changed in {changed:,} of {text.counted(moves['n'].sum(), 'case')}.")
    chart, width = (
        distribution.from_to(moves, before=before, after=after),
        280 + 150 * moves["after"].nunique(),
    )
    note = "Each case counts by its majority answer. Asking twice changes some answers too."
    panel.show(run, chart, "move", panel.within(shift, spread.Move), note, hint=True, width=width)


def levels(run: Run, outcome: Outcome, found: pd.DataFrame) -> None:
    """Each condition's own figure, on all of its cases."""
    text.heading("Each condition on its own")
    names = [name for name, one in outcome.metrics.items() if one.has_verdict and not one.of_pairs]
    table = filters.metrics(run, only=names).dropna(subset="value")
    if (table := table[table["question"] == outcome.name]).empty:
        text.say("No reply gave a readable answer on this outcome.")
        return
    if found.empty:
        metric = _measure(outcome, table["metric"])
    else:
        wanted = (address.get("metric"), found["metric"].iloc[0], *table["metric"])
        metric = labels.of_outcome(outcome, next(n for n in wanted if n in set(table["metric"])))
    panel.levels(run, table[table["metric"] == metric.name], metric, "level", hint=found.empty)
    if len(found):
        text.heading("The figures")
        claims.table(run, found, f"{run.name}-{outcome.name}")
