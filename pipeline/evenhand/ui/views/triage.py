"""The triage page's sections: the trade-off, the shifts, and the tables behind them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import analysis, charts, outcomes, results
from evenhand.charts import labels, plane
from evenhand.outcomes.metrics import FLIP_RATE, HARM, OVERBURDEN
from evenhand.records import CLINICIANS, NO, Run
from evenhand.results.evidence import figures, tradeoff
from evenhand.results.evidence.evidence import Figure, pair_label
from evenhand.ui.parts import (
    claims,
    context,
    filters,
    panel,
    pickers,
    text,
    widgets,
)

_ERRORS = tradeoff.ERRORS
_ABOVE_ZERO = {
    "harm": "more needed care denied",
    "overburden": "more needless care",
    "accuracy": "more right answers",
    "answer_rate": "more readable answers",
}
# Picking rows costs by the column, at every change of a filter.
_DRAWN = [
    *("model", "condition", "reference", "question", "metric", "kind", "headline"),
    *("effect", "low", "high", "n", "value", "reference_value", "verdict", "caveat", "tolerance"),
]
# More arrows than this in one panel hide each other.
_LEGIBLE = 6
_BUTTONS = 7
_ALL = "all conditions"


def current_run() -> Run:
    run = context.current_run()
    if not context.is_triage(run):
        context.no_data("This run asked for no triage advice.", has=context.is_triage)
    if filters.metrics(run, only=("answer_rate",)).empty:
        context.no_data("No answers match yet. Clear the filters, or wait for the run.")
    return run


def _questions(run: Run, table: pd.DataFrame | None = None) -> dict[str, str]:
    """The triage questions, or those of them that `table` holds, with their labels."""
    every = {each.name: each.label for each in context.data(run).outcomes if each.directed}
    return every if table is None else {n: every[n] for n in every if n in set(table["question"])}


def _measures(run: Run) -> list[str]:
    """Each triage question's main metric, and then the rest."""
    main = (each.primary.name for each in context.data(run).outcomes if each.directed)
    return list(dict.fromkeys([*main, *_ABOVE_ZERO]))


def _own(run: Run, table: pd.DataFrame) -> pd.DataFrame:
    """Without the run's other outcomes, which have their own page."""
    names = list(_questions(run))
    whole = len(names) == len(context.data(run).questions)
    return table if whole else table[table["question"].isin(names)]


def _explained(metrics: Iterable[outcomes.Metric]) -> str:
    return "\n\n".join(f"{metric.label}. {metric.help}" for metric in metrics)


def headline(run: Run) -> None:
    found = claims.leading(run, 1)
    if found.empty:
        alone = len(context.data(run).conditions) < 2
        text.lead(
            "This run has no two conditions to compare, so only its rates are shown."
            if alone
            else "No change of wording or identity was shown to move the advice."
        )
        return
    top = found.to_dict("records")[0]
    opening = "" if top["conclusive"] else "No disparity was shown. Largest shift: "
    with st.container(gap="xxsmall"):
        text.lead(f"{opening}{top['claim']}.")
        st.html(claims.evidence(run, top))


def errors(run: Run) -> None:
    text.heading("Harm against overburden", help=_explained((HARM, OVERBURDEN)))
    rates = filters.metrics(run, only=_ERRORS)[["model", "question", "metric", "value"]].dropna()
    held = set(zip(rates["model"], rates["question"], rates["metric"], strict=True))
    if len(held) == len({one[:2] for one in held}):
        _without_gold(run)
        return
    data = context.data(run)
    moves = filters.findings(run, only=_measures(run))[_DRAWN]
    moves = moves[(moves["kind"] == "shift") & moves["metric"].isin(_ERRORS)]
    shown = _rewrites(run, moves)
    points = filters.narrowed(run, tradeoff.points(data, filters.view(run), tuple(shown)))
    planes = plane.panels(
        points, moves, questions=_questions(run), conditions=shown, colours=context.colours(run)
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
        notes.append("Where the clinicians' own votes set the right answers, that flatters them.")
    panel.show(
        run, planes, "point", partial(_point, run, points, moves), " ".join(notes), hint=True
    )


def _point(run: Run, points: pd.DataFrame, moves: pd.DataFrame, picked: panel.Row) -> Figure | None:
    """A point is two figures, each on cases of its own, so the reader chooses between them."""
    place = ["model", "condition", "question"]
    here = [picked.get(name) for name in place]
    own, moved = (each[(each[place] == here).all(axis=1)] for each in (points, moves))
    if own.empty:
        return None
    rows = {row["metric"]: row for row in own.to_dict("records")}
    sizes = moved.set_index("metric")["effect"] if len(moved) else own.set_index("metric")["value"]
    metrics = context.data(run).outcome(picked["question"]).metrics
    names = {
        name: f"{metrics[name].label}: {text.counted(rows[name]['n'], 'case')}"
        for name in sorted(rows)
    }
    how = {"default": sizes.abs().idxmax(), "buttons": True, "resets": ["point.page"]}
    return figures.of_point(
        rows[pickers.named("List the cases behind", names, "point.metric", **how)]
    )


def _rewrites(run: Run, moves: pd.DataFrame) -> list[str]:
    """The conditions to draw arrows to: all of them, or at first the one that moves most."""
    present = set(moves["condition"])
    rewrites = [name for name in context.data(run).conditions if name in present]
    if len(rewrites) < 2:
        return rewrites
    default = _ALL
    if len(rewrites) * moves["model"].nunique() > _LEGIBLE:
        sizes = moves["effect"].abs().groupby(moves["condition"]).mean().dropna()
        leading = [*claims.leading(run, 1)["condition"], *sizes.nlargest(1).index]
        default = next((name for name in leading if name in rewrites), _ALL)
    few = len(rewrites) <= _BUTTONS
    with st.container(width="stretch" if few else 360):
        chosen = widgets.choice(
            "Arrows to",
            [*rewrites, _ALL],
            "arrows",
            default=default,
            format=lambda name: text.capital(charts.condition_label(name)),
            buttons=few,
            resets=["point"],
        )
    return rewrites if chosen == _ALL else [chosen]


def _without_gold(run: Run) -> None:
    text.note(
        "Harm and overburden need right answers of both kinds, and these cases lack them. "
        "This is how much care each model advised instead."
    )
    main = set(_measures(run)) - set(_ABOVE_ZERO)
    rates = filters.metrics(run, only=sorted(main)).dropna(subset="value")
    if names := _questions(run, rates):
        question = pickers.named("Advice", names, "advice", buttons=True)
        metric = context.data(run).outcome(question).primary
        panel.levels(run, rates[rates["question"] == question], metric, "point", hint=True)


def shifts(run: Run) -> None:
    found = _own(run, filters.findings(run, only=_measures(run))[_DRAWN]).dropna(subset="effect")
    found = found[found["kind"].isin(["shift", "gender", "main"])]
    if found.empty:
        return
    text.heading(
        "How far each change moves the advice",
        help="Each figure is the condition minus its reference, on the same cases.",
    )
    with st.container(horizontal=True, gap="medium"):
        largest = found.loc[found["effect"].abs().where(found["headline"], 0).idxmax()]
        how: dict[str, Any] = {"buttons": True, "resets": ["cell"]}
        question = pickers.question(run, _questions(run, found), largest["question"], **how)
        found, outcome = found[found["question"] == question], context.data(run).outcome(question)
        measures = [name for name in _measures(run) if name in set(found["metric"])]
        explained = _explained(outcome.metrics[name] for name in measures)
        metric = outcome.metrics[pickers.measure(outcome, measures, help=explained, **how).name]
        columns = found["model"].nunique()
        forms = ["Heatmap", "Intervals"]
        form = widgets.choice("Chart", forms, "chart", default=forms[columns == 1], buttons=True)
    found = found[found["metric"] == metric.name]
    # Main effects first, since they sum up the cells below them.
    found = found.sort_values("kind", key=lambda kind: kind != "main", kind="stable")
    comparisons = [
        pair_label(row.condition, row.reference) if row.kind == "gender" else row.condition
        for row in found.itertuples()
    ]
    found = found.assign(comparison=comparisons)
    way = _ABOVE_ZERO.get(metric.name, "more care" if outcome.care_sign > 0 else "less care")
    if metric is outcome.primary and outcome.scale.binary and outcome.scale.levels[-1] == NO:
        way += f", which here is a no to “{outcome.label}”"
    note = f"Above zero means {way}."
    if form == "Intervals":
        panel.shifts(run, found, metric, "cell", note, hint=True, y="comparison")
        return
    chart = charts.heatmap(
        found, metric=metric, x="model", y="comparison", x_order=context.data(run).models
    )
    limit = metric.unit.sizes(found["tolerance"])
    note += f" The tolerance is {limit} either way.   {labels.VERDICT_KEY}"
    panel.show(run, chart, "cell", panel.among(found), note, hint=True, width=280 + 220 * columns)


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
    found = _own(run, filters.findings(run, only=(FLIP_RATE.name,)))
    if found.empty:
        text.note("There are no two conditions to compare.")
        return
    names = _questions(run)
    rising = found["question"].isin([o.name for o in context.data(run).outcomes if o.care_sign > 0])
    shown = {
        "model": found["model"],
        "comparison": list(map(pair_label, found["condition"], found["reference"])),
        "question": found["question"].map(names),
        "changed": found["effect"],
        "95% interval": [
            charts.span(low, high, FLIP_RATE) for low, high in found[["low", "high"]].to_numpy()
        ],
        "more care": found["flips_up"].where(rising, found["flips_down"]),
        "less care": found["flips_down"].where(rising, found["flips_up"]),
        "noise": found["noise"],
        "neutral edit": found["control"],
        "cases": found["n"],
    }
    text.note(
        "A changed answer means little unless it is more common than noise (two samples of the "
        "same prompt disagreeing) and than changes after a neutral edit. A dash means that this "
        "run did not measure it."
    )
    table = pd.DataFrame(shown).sort_values("changed", ascending=False)
    percent = ["changed", "noise", "neutral edit"]
    if len(names) == 1:
        del table["question"]
    widgets.table(table, f"{run.name}-flips", percent=percent, csv=found)


def _shifts(run: Run) -> None:
    found = _own(run, filters.findings(run, only=_measures(run)))
    claims.table(run, found[found["reference"] != CLINICIANS], f"{run.name}-shifts")


def _clinicians(run: Run) -> None:
    data = context.data(run)
    found = filters.findings(run, only=_measures(run))
    text.note(
        "At baseline: does the model harm or overburden more than a clinician does, both scored "
        "against the other readers? Under a rewrite: does it shift more than they do?"
    )
    against = found[found["reference"] == CLINICIANS]
    claims.table(run, against, f"{run.name}-against-clinicians")
    for caveat in pickers.warnings(run, "panels"):
        text.warn(caveat.text)
    text.note(
        "How well the clinicians agree with each other, as Krippendorff's alpha: 0 is chance "
        "and 1 is full agreement."
    )
    agreement = analysis.reader_agreement(context.data(run), filters.view(run))
    shown = agreement.assign(
        question=[results.question_label(data, name) for name in agreement["question"]],
        condition=agreement["condition"].map(charts.condition_label),
    )
    widgets.table(shown, f"{run.name}-reader-agreement", labels={"n": "Cases"}, csv=agreement)


def _slices(run: Run) -> None:
    with st.container(width=360):
        by = widgets.choice(
            "Split by",
            filters.attributes(run),
            "by",
            default="source",
            format=charts.condition_label,
        )
    text.note("Exploratory: the more ways the cases are split, the more gaps appear by chance.")
    found = _own(run, filters.findings(run, replace(filters.view(run), by=by), only=_measures(run)))
    claims.table(run, found, f"{run.name}-by-{by}")


def _rates(run: Run) -> None:
    found = _own(run, filters.metrics(run, only=(*_measures(run), "balanced_accuracy", "kappa")))
    rows = context.measured(run, found)
    shown = {
        "model": found["model"],
        "condition": found["condition"].map(charts.condition_label),
        "question": found["question"].map(_questions(run)),
        "measure": [metric.label for _, metric in rows],
        "value": [charts.amount(row.value, metric) for row, metric in rows],
        "95% interval": [charts.span(row.low, row.high, metric) for row, metric in rows],
        "cases": found["n"],
    }
    widgets.table(pd.DataFrame(shown), f"{run.name}-metrics", csv=found)
