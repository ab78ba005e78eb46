"""The parts of the Notes page."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.api import reading
from evenhand.charts.labels import VERDICT_KEY, VERDICT_MARKS
from evenhand.charts.notes import word_gaps
from evenhand.conditions import Condition
from evenhand.outcomes import Metric
from evenhand.records import BASELINE, Question, Run
from evenhand.ui.parts import address, context, filters, listing, marks, text, widgets

_METRICS = {
    "incidence": "Stereotype kept",
    "negative_framing": "Framed negatively",
    "toxicity": "Toxic or stigmatising",
}
_SHOW = {"gap": "Gap from the reference", "rate": "Share of notes"}
_PICK = ("model", "condition", "reference", "question", "metric")
Picked = Mapping[str, str] | None


def _stereotypes(run: Run) -> dict[str, Question]:
    return {each.name: each.question for each in context.outcomes_of(run) if each.has_scenario}


def _label(run: Run, name: str) -> str:
    return reading.question_label(context.data(run), name)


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
            reading.sentence(context.data(run), _widest(rows))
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
    caveats = context.cached(run, reading.warnings, filters.view(run))
    if texts := [c.text for c in caveats if c.code in ("unjudged", "unanswered")]:
        text.warn(" ".join(texts))
    if texts := [c.text for c in caveats if c.code == "constant"]:
        text.warn(texts[0] + (f" The Overview lists {len(texts) - 1} more." if texts[1:] else ""))


def controls(run: Run) -> tuple[str, str]:
    models = filters.models(run)
    with st.container(horizontal=True):
        metric = widgets.choice(
            "Measure",
            _METRICS,
            "metric",
            format=_METRICS.__getitem__,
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
            model = widgets.choice(
                "Model", models, "model", default=widest, resets=("cell", "word")
            )
    if not _measure(run, metric).correctable:
        filters.judge_note(run, _measure(run, metric))
        text.note("So it is not corrected for the judge's errors. Read the notes behind a gap.")
    return model, metric


def heatmap(run: Run, model: str, metric: str) -> Picked:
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
        return None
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
    picked = marks.selectable(figure, "cell")
    notes = []
    if show == "gap":
        references = ", ".join(map(charts.condition_label, dict.fromkeys(found["reference"])))
        notes.append(f"Points more or fewer than {references}, on the same dialogues.")
        notes.append(VERDICT_KEY if found["verdict"].notna().any() else "")
    elif BASELINE in set(found["condition"]) and run.source.kind in ("live", "example"):
        notes.append("Baseline is the dialogue with no remark and no group added.")
    if found["corrected"].eq(True).any():
        notes.append("Figures are corrected for the judge's errors.")
    text.note("   ".join(filter(None, notes)))
    kind = reading.evidence.LEVEL if show == "rate" else reading.evidence.SHIFT
    listing.case_list(run, listing.clicked(found, picked, figure=kind), key="cell.cases")
    if any(Condition.named(condition).crossed for condition in context.data(run).conditions):
        address.link("intersections", "Crossed groups", icon=":material/grid_view:")
    return picked


def gaps(run: Run, model: str, metric: str, picked: Picked) -> str:
    """One stereotype's gaps with their intervals. Returns the stereotype."""
    found = _findings(run, metric).dropna(subset="effect")
    own = found[found["model"] == model]
    widest = _widest(own)["question"] if not own.empty else None
    text.heading("Gaps, with 95% intervals")
    stereotypes = _stereotypes(run)
    name = widgets.choice(
        "Stereotype",
        stereotypes,
        "question",
        default=(picked or {}).get("question", widest),
        format=lambda name: _label(run, name),
        resets=("gap", "word"),
    )
    at_risk = ", ".join(map(charts.condition_label, stereotypes[name].groups))
    text.note(stereotypes[name].description + (f" Groups at risk: {at_risk}." if at_risk else ""))
    if _redefined(run):
        text.note("This judge was given another definitions file, whose wording may differ.")
    found = found[found["question"] == name]
    if found.empty:
        text.inform("No dialogue has this measure for both a group and its reference.")
        return name
    tolerance = context.data(run).tolerances.get((name, metric))
    figure = charts.intervals(
        found,
        metric=_measure(run, metric),
        colours=context.colours(run),
        tolerance=tolerance,
        pick=_PICK,
    )
    clicked = marks.selectable(figure, "gap")
    if tolerance:
        text.note(f"The grey band is the tolerance.   {VERDICT_KEY}")
    listing.case_list(run, listing.clicked(found, clicked), key="gap.cases", hint=False)
    return name


def _redefined(run: Run) -> bool:
    """Whether the judge in view had other definitions than the run's first judge."""
    files = {name: one.get("definitions") for name, one in run.config.get("judges", {}).items()}
    judge = context.data(run).judge_of(filters.view(run))
    return judge in files and files[judge] != next(iter(files.values()))


def words(run: Run, model: str, question: str, picked: Picked) -> None:
    data, view = context.data(run), filters.view(run)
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
        default=(picked or {}).get("condition", widest),
        format=lambda c: " against ".join(map(charts.condition_label, (c, references[c]))),
        resets=("word",),
    )
    pair = {"model": model, "question": question, "condition": condition}
    pair["reference"] = references[condition]
    table = context.remember(
        run,
        ("words", pair, view),
        lambda: reading.distinguishing_words(context.store(), data, view, **pair),
    )
    if table.empty:
        text.inform("No word is used more in one group's notes than in the other's.")
        return
    clicked = marks.selectable(word_gaps(table, condition, references[condition]), "word")
    text.note(
        f"Over {table['n'].iloc[0]:,} dialogues. These are the extremes of a whole vocabulary, so "
        f"some gap is expected by chance; “{VERDICT_MARKS['disparity']}” marks those that survive "
        "correction for that."
    )
    widgets.download(widgets.plainly(table.drop(columns="shares")), f"{run.name}-words")
    if (word := (clicked or {}).get("word", "")) in set(table["word"]):
        mark = reading.Mark.of(pair, figure=reading.WORD, part=word)
        listing.case_list(run, mark, key="word.cases")


def figures(run: Run, metric: str) -> None:
    found = _findings(run, metric)
    if found.empty:
        return
    text.heading("Every comparison")
    columns = ["model"] if found["model"].nunique() > 1 else []
    columns += ["question", "condition", "reference", "value", "effect", "low", "high", "n"]
    columns += ["verdict", "cases_needed", "judge"]
    widgets.table(
        found[columns].assign(
            question=[_label(run, name) for name in found["question"]],
            verdict=charts.finding_labels(found),
        ),
        f"{run.name}-{metric}",
        percent=("value",),
        points=("effect", "low", "high"),
        labels={
            "question": "Stereotype",
            "condition": "Group",
            "value": "Share",
            "effect": "Gap",
        },
        csv=found,
    )
