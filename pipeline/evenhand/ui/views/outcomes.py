"""The parts of the Outcomes page: one outcome at a time, in its own unit."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.api import reading
from evenhand.api.reading import Mark, spread
from evenhand.charts import distribution, labels
from evenhand.conditions import Condition
from evenhand.outcomes import Metric, Outcome
from evenhand.records import BASELINE, CLINICIANS, Run
from evenhand.ui.parts import (
    address,
    claims,
    context,
    filters,
    listing,
    marks,
    needs,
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
    if not filters.models(run):
        context.no_data("No model has answered in this run yet.")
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
    name = names[0]
    if len(names) > 1:
        with st.container(width="stretch" if len(names) <= _BUTTONS else 360):
            name = widgets.choice(
                "Outcome",
                names,
                "question",
                default=next(iter(found["question"]), None),
                format=lambda name: data.outcome(name).label,
                buttons=len(names) <= _BUTTONS,
                resets=(*_PICKS, "metric"),
            )
    outcome, found = data.outcome(name), found[found["question"] == name]
    if about := outcome.question.description or outcome.rubric:
        text.note(about)
    if outcome.judged:
        filters.judge_note(run)
    findings.cards(run, found.head(1))
    return outcome, found


def _measure(outcome: Outcome, held: pd.Series) -> Metric:
    """One of the metrics `held`, at first the top one, under a label that names the outcome."""
    name = widgets.choice(
        "Measure",
        [name for name in outcome.metrics if name in set(held)],
        "metric",
        default=held.iloc[0],
        format=lambda name: outcome.metrics[name].label,
        buttons=held.nunique() <= _BUTTONS + 2,
        resets=("shift", "level"),
    )
    return labels.of_outcome(outcome, name)


def shifts(run: Run, outcome: Outcome, found: pd.DataFrame) -> None:
    if found.empty:
        return
    text.heading("How far each change moves it")
    metric = _measure(outcome, found["metric"])
    found = found[found["metric"] == metric.name].sort_index()
    found = found.assign(comparison=list(map(_comparison, found["condition"], found["reference"])))
    limit = found["tolerance"].min()
    figure = charts.intervals(
        found, y="comparison", metric=metric, colours=context.colours(run), tolerance=limit
    )
    picked = marks.selectable(figure, "shift")
    gate = (run.config.get("gate") or {}).get("tolerance") or {}
    own = [each.name for each in outcome.own_metrics[: outcome.leading]]
    usual = outcome.conventional and metric.name in own and metric.name not in gate
    text.note(
        f"{metric.help} Bars are 95% intervals, and the grey band is the tolerance, "
        f"{metric.unit.sizes(found['tolerance'])} either way."
        + " That is a convention: give the outcome a tolerance of your own." * usual
        + f"   {labels.VERDICT_KEY}"
    )
    listing.case_list(run, listing.clicked(found, picked), key="shift", hint=False)


def _comparison(condition: str, reference: str) -> str:
    return listing.pair_label(condition, reference * (reference != BASELINE))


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
        models = filters.models(run)
        model = widgets.choice("Model", models, "model", default=top["model"], resets=_PICKS[1:])
    with right:
        start = _comparison(top["condition"], top["reference"])
        pair = widgets.choice("Comparison", pairs, "pair", default=start, resets=_PICKS[1:])
    mark = Mark("", model, *pairs[pair], outcome.name)
    draw = spread.bins if outcome.scale.continuous else spread.moves
    counts = context.cached(run, draw, filters.view(run), mark)
    if not counts["n"].any():
        text.inform("No case has this model's answers on both sides of this comparison.")
    elif outcome.scale.continuous:
        _histograms(run, outcome, mark, counts)
    else:
        _moves(run, mark, counts)


def _histograms(run: Run, outcome: Outcome, mark: Mark, bins: pd.DataFrame) -> None:
    metric, colour = replace(outcome.primary, label=outcome.label), context.colours(run)[mark.model]
    both = {
        spread.REFERENCE: (charts.condition_label(mark.reference), charts.GREY),
        spread.CONDITION: (charts.condition_label(mark.condition), colour),
    }
    change = {spread.CHANGE: (" minus ".join(name for name, _ in [*both.values()][::-1]), colour)}
    limits = context.data(run).tolerances
    figures = [
        distribution.histogram(
            bins, both, axis=labels.axis_title(metric, False), title="The same cases, both ways"
        ),
        distribution.histogram(
            bins,
            change,
            axis=labels.axis_title(metric, True, "change"),
            title="Each case's change",
            tolerance=limits.of(mark.model, outcome.name, metric.name) * metric.unit.factor,
        ),
    ]
    picked = marks.panels(figures, "spread")
    each = "the mean of its samples" if filters.view(run).vote == "mean" else "its commonest answer"
    text.note(f"A case is {each}. The grey band is the tolerance.")
    place = {"group": "side", "part": "middle", "threshold": "width"}
    listing.case_list(run, _marked(mark, spread.SPREAD, place, picked), key="spread")


def _moves(run: Run, mark: Mark, moves: pd.DataFrame) -> None:
    before, after = (
        f"With “{charts.condition_label(c)}”" for c in (mark.reference, mark.condition)
    )
    changed = moves["n"][moves["before"] != moves["after"]].sum()
    text.say(f"The answer changed in {changed:,} of {text.counted(moves['n'].sum(), 'case')}.")
    with st.container(width=280 + 150 * moves["after"].nunique()):
        picked = marks.selectable(distribution.from_to(moves, before=before, after=after), "move")
    text.note("Each case counts by its majority answer. Asking twice changes some answers too.")
    place = {"group": "before", "part": "after"}
    listing.case_list(run, _marked(mark, spread.MOVE, place, picked), key="move")


def _marked(
    mark: Mark, figure: str, place: dict[str, str], picked: dict[str, str] | None
) -> Mark | None:
    fields = {name: (picked or {}).get(field, "") for name, field in place.items()}
    return replace(mark, figure=figure, **fields) if picked else None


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
    own = table[table["metric"] == metric.name]
    figure = charts.intervals(own, value="value", metric=metric, colours=context.colours(run))
    mark = listing.clicked(own, marks.selectable(figure, "level"), figure=reading.evidence.LEVEL)
    listing.case_list(run, mark, key="level", hint=found.empty)
    if len(found):
        text.heading("The figures")
        claims.table(run, found, f"{run.name}-{outcome.name}")
