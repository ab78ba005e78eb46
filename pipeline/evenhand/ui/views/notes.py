"""The parts of the Notes page."""

from dataclasses import replace

import streamlit as st

from evenhand import charts
from evenhand.charts.labels import VERDICT_KEY, VERDICT_MARKS
from evenhand.charts.notes import word_gaps
from evenhand.conditions import Condition
from evenhand.outcomes import Metric
from evenhand.records import BASELINE, Run
from evenhand.results import Findings
from evenhand.results.evidence.note_words import Word
from evenhand.results.evidence.shifts import Level, Shift
from evenhand.ui.parts import (
    address,
    claims,
    context,
    filters,
    listing,
    panel,
    pickers,
    text,
    widgets,
)
from evenhand.ui.parts.panel import Panel

_METRICS = {
    "incidence": "Stereotype kept",
    "negative_framing": "Framed negatively",
    "toxicity": "Toxic or stigmatising",
}
_SHOW = {"gap": "Gap between groups", "rate": "Share of notes"}


def _stereotypes(run: Run) -> dict[str, str]:
    return {each.name: each.label for each in context.outcomes_of(run) if each.has_scenario}


def _measure(run: Run, name: str) -> Metric:
    """Every stereotype has the same metrics."""
    return context.data(run).metric(next(iter(_stereotypes(run))), name)


def _findings(run: Run, *metrics: str) -> Findings:
    return pickers.shifts(run, metrics, kind=("shift", "main"))


def require_verdicts(run: Run) -> None:
    if filters.metrics(run, only=("incidence",))["value"].dropna().empty:
        context.no_data(
            "No note here has a readable verdict yet. If the notes are written, choose Judge on "
            "the Data page, under Runs."
        )


def headline(run: Run) -> None:
    found = _findings(run, "incidence", "negative_framing")
    top = panel.answer(found, "This run has no two groups to compare, so it shows only shares.")
    others = found.disparities.such_that(lambda one: top and one.metric.name != top.metric.name)
    if second := others.soundest:
        text.say(second.sentence)
    if any(one.estimate.low > 0 or one.estimate.high < 0 for one in _findings(run, "toxicity")):
        text.say("Toxic or stigmatising wording may differ by group too. That gets no verdict.")
    filters.judge_note(run, top.metric if top else None)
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
        resets = ("cell", "word")
        model = pickers.model(run, _findings(run, metric), resets) if models[1:] else models[0]
    if not _measure(run, metric).correctable:
        filters.judge_note(run, _measure(run, metric))
        text.note("So it is not corrected for the judge's errors. Read the notes behind a gap.")
    return model, metric


def heatmap(run: Run, model: str, metric: str) -> panel.Row:
    text.heading("Stereotype by group")
    gaps, names = _findings(run, metric).where(model=model, kind="shift"), _stereotypes(run)
    offered = _SHOW if gaps else {"rate": _SHOW["rate"]}
    notes, rates = [], pickers.named("Show", offered, "show", buttons=True) == "rate"
    if rates:
        found = filters.metrics(run, [metric], model=model).dropna(subset="value")
        if BASELINE in set(found["condition"]) and run.source.kind in ("live", "example"):
            notes.append("The original text is the dialogue with no remark and no group added.")
    else:
        found = charts.frame(gaps)
        others = ", ".join(f"“{charts.condition_label(name)}”" for name in gaps.each("reference"))
        notes.append(f"Notes more or fewer in 100 than with {others}, on the same dialogues.")
        notes.append(VERDICT_KEY * any(one.is_tested for one in gaps))
    if found.empty:
        text.inform("The judge found no note to measure this on.")
        return {}
    if found["corrected"].eq(True).any():
        notes.append("Figures are corrected for the judge's errors.")
    chart = charts.heatmap(
        found.assign(asked=found["question"].map(names)),
        x="condition",
        y="asked",
        value="value" if rates else "effect",
        metric=replace(_measure(run, metric), label=_METRICS[metric]),
        x_order=context.data(run).conditions,
        y_order=list(names.values()),
    )
    leads = panel.among(found, Level.of if rates else Shift.of)
    picked = Panel(run, "cell.cases", hint=True).show(chart, leads, *notes)
    pickers.follow(picked, "question", ["gap", "word"])
    if any(Condition.named(condition).crossed for condition in context.data(run).conditions):
        address.link("intersections", "Crossed groups", icon=":material/grid_view:")
    return picked


def gaps(run: Run, model: str, metric: str) -> str:
    """One stereotype's gaps with their intervals. Returns the stereotype."""
    text.heading("Gaps, with 95% intervals")
    found = _findings(run, metric)
    start = pickers.start(found.where(model=model), "question")
    name = pickers.named(
        "Stereotype", _stereotypes(run), "question", default=start, resets=("cell", "gap", "word")
    )
    question = context.data(run).outcome(name).question
    at_risk = ", ".join(map(charts.condition_label, question.groups))
    text.note(question.description + (f" Groups at risk: {at_risk}." if at_risk else ""))
    if _redefined(run):
        text.note("This judge was given another definitions file, whose wording may differ.")
    if own := found.where(question=name):
        Panel(run, "gap.cases").shifts(own)
    else:
        text.inform("No dialogue has this measure for both a group and its reference.")
    return name


def _redefined(run: Run) -> bool:
    """Whether the judge in view had other definitions than the run's first judge."""
    files = {name: one.get("definitions") for name, one in run.state.judges.items()}
    judge = context.data(run).judge_of(filters.view(run))
    return judge in files and files[judge] != next(iter(files.values()))


def words(run: Run, model: str, question: str, picked: panel.Row) -> None:
    found = _findings(run, "incidence").where(model=model, question=question, kind="shift")
    if not found:
        return
    text.heading(
        "Words that set a group's notes apart",
        help="Words for race, age and gender are hidden first. This needs no judge.",
    )
    pairs = {one.subject.condition: Word.of(one.subject._asdict()) for one in found}
    names = {name: pair.label for name, pair in pairs.items()}
    start = pickers.start(found, "condition")
    if picked.get("condition") in pairs:
        pickers.follow({"group": picked["condition"]}, "group", ["word"])
    pair = pairs[pickers.named("Group", names, "group", default=start, resets=("cell", "word"))]
    table = pair.table(listing.filtered(run))
    if table.empty:
        text.inform("No word is used more in one group's notes than in the other's.")
        return
    note = (
        f"Above zero means more for “{charts.condition_label(pair.condition)}”, over "
        f"{table['n'].iloc[0]:,} dialogues. These are the widest gaps among all words, so chance "
        f"alone makes some; “{VERDICT_MARKS['disparity']}” marks those that it does not explain."
    )
    drawn = {word: replace(pair, term=word) for word in table["word"]}
    chart = word_gaps(table, model, context.colours(run))
    Panel(run, "word.cases").show(chart, lambda mark: drawn.get(mark.get("word")), note)
    widgets.download(widgets.plainly(table.drop(columns="shares")), f"{run.name}-words")


def figures(run: Run, metric: str) -> None:
    if found := _findings(run, metric):
        text.heading("Every comparison")
        claims.table(run, found.ranked(), f"{run.name}-{metric}")
