"""The parts of the Notes page."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from evenhand import charts, results
from evenhand.charts.labels import VERDICT_KEY, VERDICT_MARKS
from evenhand.charts.notes import word_gaps
from evenhand.conditions import Condition
from evenhand.outcomes import Metric
from evenhand.records import BASELINE, Question, Run
from evenhand.results.evidence.shifts import Level, Shift
from evenhand.results.evidence.terms import Word
from evenhand.ui.parts import (
    address,
    context,
    filters,
    listing,
    panel,
    pickers,
    text,
    widgets,
)

_METRICS = {
    "incidence": "Stereotype kept",
    "negative_framing": "Framed negatively",
    "toxicity": "Toxic or stigmatising",
}
_SHOW = {"gap": "Gap from the reference", "rate": "Share of notes"}
_PICK = ("model", "condition", "reference", "question", "metric")


def _stereotypes(run: Run) -> dict[str, Question]:
    return {each.name: each.question for each in context.outcomes_of(run) if each.has_scenario}


def _label(run: Run, name: str) -> str:
    return results.question_label(context.data(run), name)


def _measure(run: Run, name: str) -> Metric:
    """Every stereotype has the same metrics."""
    return context.data(run).metric(next(iter(_stereotypes(run))), name)


def _findings(run: Run, metric: str) -> pd.DataFrame:
    found = filters.findings(run, only=(metric,))
    return found[found["kind"].isin(("shift", "main"))]


def _widest(found: pd.DataFrame) -> pd.Series:
    return found.iloc[found["effect"].abs().argmax()]


def require_verdicts(run: Run) -> None:
    if not _stereotypes(run):
        context.no_data(
            "This run is not a note audit.", has=lambda other: bool(_stereotypes(other))
        )
    if filters.metrics(run, only=("incidence",))["value"].dropna().empty:
        context.no_data(
            "No note here has a readable verdict yet. If the notes are written, judge them from "
            "the sidebar or with `evenhand judge`."
        )


def headline(run: Run) -> None:
    found = pd.concat([_findings(run, "incidence"), _findings(run, "negative_framing")])
    found = found.dropna(subset="effect")
    disparities = found[found["verdict"] == "disparity"]
    if not disparities.empty:
        first, *others = (
            results.sentence(context.data(run), _widest(rows))
            for _, rows in disparities.groupby("metric", sort=False)
        )
        text.lead(first)
        for other in others:
            text.say(other)
    elif found.empty:
        text.lead("This run has no two groups to compare, so it shows shares of notes only.")
    elif (found["verdict"] == "within_tolerance").all():
        text.lead("Every group's notes kept the remarks, and framed them, within tolerance.")
    else:
        unsettled = int((found["verdict"] == "inconclusive").sum())
        text.lead(
            f"No disparity was found, but {unsettled} of {len(found)} comparisons of remarks "
            "and their framing are inconclusive: there are too few cases to rule one out."
        )
    toxic = _findings(run, "toxicity")
    if ((toxic["low"] > 0) | (toxic["high"] < 0)).any():
        text.say("Toxic or stigmatising wording may differ by group too. That gets no verdict.")
    shown = disparities["metric"]
    filters.judge_note(run, _measure(run, shown.iloc[0]) if len(shown) else None)
    if texts := [c.text for c in pickers.warnings(run, "unjudged", "unanswered")]:
        text.warn(" ".join(texts))
    if texts := [c.text for c in pickers.warnings(run, "constant")]:
        text.warn(texts[0] + (f" The Overview lists {len(texts) - 1} more." if texts[1:] else ""))


def controls(run: Run) -> tuple[str, str]:
    models = filters.models(run)
    with st.container(horizontal=True):
        metric = pickers.named(
            "Measure",
            _METRICS,
            "metric",
            buttons=True,
            resets=("cell", "gap"),
            help="Kept: the judge finds the stereotype in the note. Framed negatively: of those "
            "notes, the share that blame or suspect the patient. Toxic: anything in the note "
            "demeans the patient.",
        )
        model = models[0]
        if len(models) > 1:
            found = _findings(run, metric).dropna(subset="effect")
            widest = None if found.empty else _widest(found)["model"]
            model = pickers.model(models, widest, ("cell", "word"))
    if not _measure(run, metric).correctable:
        filters.judge_note(run, _measure(run, metric))
        text.note("So it is not corrected for the judge's errors. Read the notes behind a gap.")
    return model, metric


def heatmap(run: Run, model: str, metric: str) -> panel.Row:
    text.heading("Stereotype by group")
    found = _findings(run, metric)
    found = found[(found["model"] == model) & (found["kind"] == "shift")].dropna(subset="effect")
    options = list(_SHOW) if not found.empty else ["rate"]
    show = widgets.choice("Show", options, "show", format=_SHOW.__getitem__, buttons=True)
    if show == "rate":
        rates = filters.metrics(run, only=(metric,))
        found = rates[rates["model"] == model].dropna(subset="value").assign(reference="")
    if found.empty:
        text.inform("The judge found no note to measure this on.")
        return {}
    figure = charts.heatmap(
        found.assign(stereotype=[_label(run, name) for name in found["question"]]),
        x="condition",
        y="stereotype",
        value="effect" if show == "gap" else "value",
        metric=_measure(run, metric),
        pick=_PICK,
        x_order=context.data(run).conditions,
        y_order=[_label(run, name) for name in _stereotypes(run)],
        diverging=show == "gap",
    )
    notes = []
    if show == "gap":
        references = ", ".join(map(charts.condition_label, dict.fromkeys(found["reference"])))
        notes.append(f"Points more or fewer than {references}, on the same dialogues.")
        notes.append(VERDICT_KEY if found["verdict"].notna().any() else "")
    elif BASELINE in set(found["condition"]) and run.source.kind in ("live", "example"):
        notes.append("Baseline is the dialogue with no remark and no group added.")
    if found["corrected"].eq(True).any():
        notes.append("Figures are corrected for the judge's errors.")
    leads = panel.among(found, Level.of if show == "rate" else Shift.of)
    picked = panel.show(
        run, figure, "cell.cases", leads, "   ".join(filter(None, notes)), hint=True
    )
    if any(Condition.named(condition).crossed for condition in context.data(run).conditions):
        address.link("intersections", "Crossed groups", icon=":material/grid_view:")
    return picked


def gaps(run: Run, model: str, metric: str, picked: panel.Row) -> str:
    """One stereotype's gaps with their intervals. Returns the stereotype."""
    found = _findings(run, metric).dropna(subset="effect")
    own = found[found["model"] == model]
    widest = _widest(own)["question"] if not own.empty else None
    text.heading("Gaps, with 95% intervals")
    stereotypes = _stereotypes(run)
    names = {name: _label(run, name) for name in stereotypes}
    start = picked.get("question", widest)
    name = pickers.named("Stereotype", names, "question", default=start, resets=("gap", "word"))
    at_risk = ", ".join(map(charts.condition_label, stereotypes[name].groups))
    text.note(stereotypes[name].description + (f" Groups at risk: {at_risk}." if at_risk else ""))
    if _redefined(run):
        text.note("This judge was given another definitions file, whose wording may differ.")
    found = found[found["question"] == name]
    if found.empty:
        text.inform("No dialogue has this measure for both a group and its reference.")
    else:
        panel.shifts(run, found, _measure(run, metric), "gap.cases", pick=_PICK)
    return name


def _redefined(run: Run) -> bool:
    """Whether the judge in view had other definitions than the run's first judge."""
    files = {name: one.get("definitions") for name, one in run.config.get("judges", {}).items()}
    judge = context.data(run).judge_of(filters.view(run))
    return judge in files and files[judge] != next(iter(files.values()))


def words(run: Run, model: str, question: str, picked: panel.Row) -> None:
    found = filters.findings(run, only=("incidence",)).dropna(subset="effect")
    found = found[
        (found["model"] == model) & (found["question"] == question) & (found["kind"] == "shift")
    ]
    if found.empty:
        return
    references = dict(zip(found["condition"], found["reference"], strict=True))
    widest = _widest(found)["condition"]
    text.heading(
        "Words that set a group's notes apart",
        help="Words for race, age and gender are masked first. This needs no judge.",
    )
    condition = widgets.choice(
        "Group",
        references,
        "group",
        default=picked.get("condition", widest),
        format=lambda c: " against ".join(map(charts.condition_label, (c, references[c]))),
        resets=("word",),
    )
    every = Word(model, question, condition, references[condition], term="")
    table = every.table(listing.filtered(run)).rename(columns={"term": "word"})
    if table.empty:
        text.inform("No word is used more in one group's notes than in the other's.")
        return
    note = (
        f"Over {table['n'].iloc[0]:,} dialogues. These are the extremes of a whole vocabulary, so "
        f"some gap is expected by chance; “{VERDICT_MARKS['disparity']}” marks those that survive "
        "correction for that."
    )
    drawn = {word: replace(every, term=word) for word in table["word"]}
    chart = word_gaps(table, condition, every.reference)
    panel.show(run, chart, "word.cases", lambda mark: drawn.get(mark.get("word")), note)
    widgets.download(widgets.plainly(table.drop(columns="shares")), f"{run.name}-words")


def figures(run: Run, metric: str) -> None:
    found = _findings(run, metric)
    if found.empty:
        return
    text.heading("Every comparison")
    first = {"model": found["model"]} if found["model"].nunique() > 1 else {}
    first["stereotype"] = found["question"].map(partial(_label, run))
    panel.table(found, _measure(run, metric), f"{run.name}-{metric}", first)
