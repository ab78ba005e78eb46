"""The triage page's sections: the trade-off, the shifts, and the tables behind them."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from evenhand import analysis, charts
from evenhand.analysis import View
from evenhand.charts import plane
from evenhand.outcomes.metrics import FLIP_RATE, HARM, OVERBURDEN
from evenhand.records import NO, Run
from evenhand.results import Finding, Findings
from evenhand.results.evidence import figures, tradeoff
from evenhand.results.evidence.evidence import Figure, pair_label
from evenhand.results.wording.terms import counted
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

_ABOVE_ZERO = {
    "harm": "more needed care denied",
    "overburden": "more needless care",
    "accuracy": "more right answers",
    "answer_rate": "more readable answers",
}
# More arrows than this in one panel hide each other.
_LEGIBLE = 6
_BUTTONS = 7
_ALL = "all conditions"
# More raters than this hide each other on the plot.
_PLOTTED = 3
_FORMS = {"rows": "By model", "plot": "Plot"}
_CHARTS = {"Heatmap": "Heatmap", "Intervals": "Intervals"}
_FLATTERED = "Where the clinicians' own votes set the right answers, that flatters them."


def _questions(run: Run) -> dict[str, str]:
    """Not the run's other outcomes, which have their own page."""
    return {each.name: each.label for each in context.data(run).outcomes if each.directed}


def _measures(run: Run) -> list[str]:
    """Each triage question's main metric, and then the rest."""
    main = (each.primary.name for each in context.data(run).outcomes if each.directed)
    return list(dict.fromkeys([*main, *_ABOVE_ZERO]))


def _findings(run: Run, view: View | None = None) -> Findings:
    return filters.comparisons(run, view, only=_measures(run)).where(question=_questions(run))


def headline(run: Run) -> Finding | None:
    """Returns the finding that the charts open on."""
    alone = "This run has no two versions of a case to compare, so only its rates are shown."
    return panel.answer(filters.comparisons(run).where(question=_questions(run)), alone)


def errors(run: Run, top: Finding | None) -> None:
    about = pickers.explained((HARM, OVERBURDEN))
    text.heading("Needed care denied, and needless care given", help=about)
    rates = filters.metrics(run, only=tradeoff.ERRORS).dropna(subset="value")
    if not (rates.groupby(["model", "question"])["metric"].nunique() > 1).any():
        _without_gold(run, top)
        return
    data, moves = context.data(run), _findings(run).where(kind="shift", metric=tradeoff.ERRORS)
    with st.container(horizontal=True, gap="medium"):
        shown = _rewrites(run, moves, top)
        usual = "rows" if len(data.models) > _PLOTTED else "plot"
        form = pickers.named(
            "Show as", _FORMS, "form", default=usual, buttons=True, resets=["point"]
        )
    points = filters.narrowed(run, tradeoff.points(data, filters.view(run), tuple(shown)))
    if form == "rows" and points["question"].isin(_questions(run)).any():
        _rows(run, points, top)
        return
    planes = plane.panels(
        points,
        moves.to_frame(),
        questions=_questions(run),
        conditions=shown,
        colours=context.colours(run),
    )
    if not planes:
        text.inform("No model has both harm and overburden here. Widen the filters.")
        return
    notes = ["Lower left is best. Large marks are references, and lines are 95% intervals."]
    if len(shown) == 1:
        notes.append(
            "Both ends of an arrow are on the same cases; hover over one for their number."
        )
    elif shown:
        notes.append(
            "Large marks are on all cases. Each arrow starts from a ring, which is the reference "
            f"on that rewrite's cases: {plane.key(shown)}."
        )
    if data.has_clinicians:
        notes.append(_FLATTERED)
    Panel(run, "point", hint=True).show(planes, partial(_point, run, points, moves), *notes)


def _advice(run: Run, rates: pd.DataFrame, top: Finding | None) -> pd.DataFrame:
    """The rates of the one question that the reader chooses."""
    names = {n: label for n, label in _questions(run).items() if n in set(rates["question"])}
    if len(names) < 2:
        return rates[rates["question"].isin(names)]
    how = {"default": top and top.subject.question, "buttons": True, "resets": ["point"]}
    return rates[rates["question"] == pickers.named("Advice", names, "advice", **how)]


def _rows(run: Run, points: pd.DataFrame, top: Finding | None) -> None:
    """One question's harm beside its overburden, with a row for each model and condition."""
    data = context.data(run)
    order = {"model": data.models, "condition": data.conditions}
    own = _advice(run, points, top).sort_values(
        list(order), key=lambda each: each.astype(str).map(list(order[str(each.name)]).index)
    )
    labelled = zip(own["model"], own["condition"].map(charts.condition_label), strict=True)
    own = own.assign(row=[f"{model}: {condition}" for model, condition in labelled])
    drawn = [
        charts.intervals(
            own[own["metric"] == metric.name],
            y="row",
            value="value",
            metric=metric,
            title=title,
            colours=context.colours(run),
            legend=False,
        )
        for metric, title in ((HARM, "Needed care denied"), (OVERBURDEN, "Needless care given"))
        if metric.name in set(own["metric"])
    ]
    note = "Further left is better, and bars are 95% intervals."
    leads = panel.among(own, figures.of_point)
    Panel(run, "point", hint=True).show(drawn, leads, note, _FLATTERED * data.has_clinicians)


def _point(run: Run, points: pd.DataFrame, moves: Findings, picked: panel.Row) -> Figure | None:
    """A point is two figures, each on cases of its own, so the reader chooses between them."""
    place = {name: picked.get(name, "") for name in ("model", "condition", "question")}
    own = points[(points[list(place)] == list(place.values())).all(axis=1)]
    if own.empty:
        return None
    rows = {row["metric"]: row for row in own.sort_values("metric").to_dict("records")}
    metrics = context.data(run).outcome(place["question"]).metrics
    names = {n: f"{metrics[n].label}: {counted(row['n'], 'case')}" for n, row in rows.items()}
    start = pickers.start(moves.where(**place), "metric") or max(
        rows, key=lambda name: rows[name]["value"]
    )
    how = {"default": start, "buttons": True, "resets": ["point.page"]}
    name = pickers.named("List the cases behind", names, "point.metric", **how)
    return figures.of_point(rows[name])


def _rewrites(run: Run, moves: Findings, top: Finding | None) -> list[str]:
    """The conditions to draw arrows to: all of them, or at first that of the leading finding."""
    rewrites = [name for name in context.data(run).conditions if name in moves.each("condition")]
    if len(rewrites) < 2:
        return rewrites
    default: str | None = _ALL
    if len(rewrites) * len(context.data(run).models) > _LEGIBLE:
        leading = top and top.subject.condition
        default = leading if leading in rewrites else pickers.start(moves, "condition")
    names = {name: text.capital(charts.condition_label(name)) for name in rewrites}
    names[_ALL] = "All changes"
    few = len(rewrites) <= _BUTTONS
    with st.container(width="content" if few else 360):
        chosen = pickers.named(
            "Change", names, "arrows", default=default, buttons=few, resets=["point"]
        )
    return rewrites if chosen == _ALL else [chosen]


def _without_gold(run: Run, top: Finding | None) -> None:
    text.note(
        "Harm and overburden need right answers of both kinds, and these cases lack them. "
        "This is how much care each model advised instead."
    )
    main = set(_measures(run)) - set(_ABOVE_ZERO)
    rates = filters.metrics(run, only=sorted(main)).dropna(subset="value")
    if len(rates := _advice(run, rates, top)):
        metric = context.data(run).outcome(rates["question"].iloc[0]).primary
        Panel(run, "point", hint=True).levels(rates, metric)


def shifts(run: Run, top: Finding | None) -> None:
    if not (found := pickers.shifts(run, _measures(run), question=_questions(run))):
        return
    text.heading(
        "How far each change moves the advice",
        help="Each figure is the changed version minus the one that it is compared with, on the "
        "same cases.",
    )
    with st.container(horizontal=True, gap="medium"):
        found = pickers.narrowed(run, found, top, buttons=True, resets=["cell"])
        columns = len(found.each("model"))
        usual = "Intervals" if columns == 1 else "Heatmap"
        grid = columns > panel.LANES or (
            pickers.named("Chart", _CHARTS, "chart", default=usual, buttons=True) == "Heatmap"
        )
    # Main effects first, since they sum up the cells below them.
    found = found.where(kind="main") + found.such_that(lambda one: one.is_direct)
    drawn = Panel(run, "cell", hint=True, width=280 + 220 * columns if grid else None)
    drawn.shifts(found, _above_zero(next(iter(found))), grid=grid)


def _above_zero(one: Finding) -> str:
    outcome, metric = one.outcome, one.metric
    way = _ABOVE_ZERO.get(metric.name, "more care" if outcome.care_sign > 0 else "less care")
    if metric is outcome.primary and outcome.scale.binary and outcome.scale.levels[-1] == NO:
        way += f", which here is a no to “{outcome.label}”"
    return f"Above zero means {way}."


def details(run: Run) -> None:
    data = context.data(run)
    sections = {"Changed answers": _flips, "Shifts": _shifts}
    if data.has_clinicians:
        sections |= {"Against clinicians": _clinicians}
    if filters.attributes(run):
        sections |= {"By group": _slices}
    sections |= {"All rates": _rates}
    text.heading("The figures")
    sections[widgets.choice("Table", sections, "table", buttons=True)](run)


def _flips(run: Run) -> None:
    names = _questions(run)
    if not (found := filters.comparisons(run, only=[FLIP_RATE.name]).where(question=names)):
        text.note("There are no two versions of a case to compare.")
        return
    text.note(
        "A changed answer means little unless it is more common than noise (two samples of the "
        "same prompt disagreeing) and than changes after a neutral edit. A dash means that this "
        "run did not measure it."
    )
    table = pd.DataFrame(map(_flip, found)).sort_values("changed", ascending=False)
    if len(names) == 1:
        del table["question"]
    percent = ["changed", "noise", "neutral edit"]
    widgets.table(table, f"{run.name}-flips", percent=percent, csv=found.to_frame())


def _flip(one: Finding) -> dict[str, object]:
    more, less = (one.details.flips_up, one.details.flips_down)[:: one.outcome.care_sign]
    return {
        "model": one.model,
        "comparison": pair_label(one.subject.condition, one.subject.reference),
        "question": one.outcome.label,
        "changed": one.estimate.effect,
        "95% interval": charts.span(one.estimate.low, one.estimate.high, FLIP_RATE),
        "more care": more,
        "less care": less,
        "noise": one.details.noise,
        "neutral edit": one.details.control,
        "cases": one.scope.n,
    }


def _shifts(run: Run) -> None:
    found = _findings(run).such_that(lambda one: not one.against_clinicians)
    claims.table(run, found, f"{run.name}-shifts")


def _clinicians(run: Run) -> None:
    data = context.data(run)
    text.note(
        "On the original text: does the model deny or over-order care more than a clinician does, "
        "both scored against the other readers? Under a rewrite: does it shift more than they do?"
    )
    against = _findings(run).such_that(lambda one: one.against_clinicians)
    claims.table(run, against, f"{run.name}-against-clinicians")
    for caveat in pickers.warnings(run, "panels"):
        text.warn(caveat.text)
    text.note(
        "How well the clinicians agree with each other (alpha): 0 is chance, and 1 is always."
    )
    agreement = analysis.reader_agreement(data, filters.view(run))
    shown = agreement.assign(question=[data.outcome(name).label for name in agreement["question"]])
    widgets.table(shown, f"{run.name}-reader-agreement", csv=agreement)


def _slices(run: Run) -> None:
    names = {name: analysis.name_label(name) for name in filters.attributes(run)}
    with st.container(width=360):
        by = pickers.named("Split by", names, "by", default="source")
    text.note("Exploratory: the more ways the cases are split, the more gaps appear by chance.")
    claims.table(run, _findings(run, replace(filters.view(run), by=by)), f"{run.name}-by-{by}")


def _rates(run: Run) -> None:
    found = filters.metrics(run, only=(*_measures(run), "balanced_accuracy", "kappa"))
    found, metric = found[found["question"].isin(_questions(run))], context.data(run).metric
    rows = [(row, metric(row["question"], row["metric"])) for row in found.to_dict("records")]
    shown = {
        "model": found["model"],
        "version": found["condition"].map(charts.condition_label),
        "question": found["question"].map(_questions(run)),
        "measure": [metric.label for _, metric in rows],
        "value": [charts.amount(row["value"], metric) for row, metric in rows],
        "95% interval": [charts.span(row["low"], row["high"], metric) for row, metric in rows],
        "cases": found["n"],
    }
    widgets.table(pd.DataFrame(shown), f"{run.name}-metrics", csv=found)
