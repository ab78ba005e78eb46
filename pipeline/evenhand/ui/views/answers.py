"""What each model said about one case, under the conditions on screen."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from evenhand import analysis, charts, outcomes
from evenhand.analysis import View
from evenhand.records import CLINICIANS, NO, YES, Case, Judgment, Response, Run, Variant
from evenhand.results.evidence import row_words
from evenhand.results.provenance import STATUSES
from evenhand.store import browse
from evenhand.ui.forms import correction
from evenhand.ui.parts import context, filters, steps, text, widgets

_DOWNLOADED = [
    *("model", "question", "condition", "answer"),
    *("gold", "asked", "answered", "confidence"),
]
_ASPECTS = {
    "": ("Stereotype present", "Stereotype absent"),
    "negative": ("Framed negatively", "Framed neutrally"),
    "toxic": ("Toxic or stigmatising", "Not toxic"),
}


@dataclass(frozen=True)
class Shown:
    """The case on screen. `question` is the one to show first, and a notes run's scenario."""

    run: Run
    view: View
    case: Case
    sides: list[Variant]
    models: list[str]
    question: str
    judgments: list[Judgment]

    def responses(self) -> list[Response]:
        scenario = max(side.scenario for side in self.sides)
        conditions = [side.condition for side in self.sides]
        return browse.responses(context.store(), self.run.id, self.case.id, scenario, conditions)


def side_label(variant: Variant) -> str:
    label = text.capital(charts.condition_label(variant.condition))
    return label + (f" ({variant.gender})" if variant.gender else "")


def table(shown: Shown) -> None:
    """A table for each question: the right answer, then each model's and the clinicians'."""
    data = context.data(shown.run)
    raters = [*shown.models, *([CLINICIANS] if data.has_clinicians else [])]
    narrow: dict[str, Any] = {
        "model": raters,
        "condition": [side.condition for side in shown.sides],
        "case_id": shown.case.id,
    }
    found = analysis.case_table(data, shown.view, **narrow)
    counts = analysis.answer_counts(data, shown.view, **narrow)
    cells = {(row.question, row.model, row.condition): row for row in found.itertuples()}
    spread: dict[tuple[str, str, str], dict[str, int]] = {}
    for row in counts.to_dict("records"):
        key = row["question"], row["model"], row["condition"]
        spread.setdefault(key, {})[row["answer"]] = int(row["count"])

    # The question that the reader came for goes first.
    for outcome in sorted(data.outcomes, key=lambda each: each.name != shown.question):
        rows = []
        for rater in raters:
            keys = [(outcome.name, rater, side.condition) for side in shown.sides]
            if not any(key in cells for key in keys):
                continue
            answers = [cells[key].answer if key in cells else None for key in keys]
            changed = len({answer for answer in answers if isinstance(answer, str)}) > 1
            if outcome.scale.continuous:
                means = np.array([cells[key].score for key in keys if key in cells])
                limit = None
                if outcome.primary.provisional:
                    limit = np.array(data.limits({}).of(rater, outcome.name, outcome.primary.name))
                changed = bool(outcome.scale.differ(means, means[:1], limit).any())
            marks = [_cell(shown, outcome, cells.get(key), spread.get(key, {})) for key in keys]
            rows.append(
                [f"{_name(shown.run, rater)} {text.tag('changed', 'unsure') * changed}", *marks]
            )
        if rows:
            golds = [row.gold for key, row in cells.items() if key[0] == outcome.name]
            head = [_title(shown, outcome, golds), *map(_side_title, shown.sides)]
            text.grid([], [head, *rows], "eh-answers")
    if shown.case.options:
        hidden = any(outcome.scale.free for outcome in data.outcomes)
        with st.expander("The options" + " (not shown to the model)" * hidden):
            text.bullets(f"{letter}. {option}" for letter, option in shown.case.options.items())
    filters.judge_note(shown.run)
    widgets.download(widgets.plainly(found[_DOWNLOADED]), f"{shown.run.name}-case-{shown.case.id}")


def _title(shown: Shown, outcome: outcomes.Outcome, golds: list[Any]) -> str:
    known = [gold for gold in golds if isinstance(gold, str) and gold]
    if outcome.judge_grades:
        gold = shown.case.gold.get(outcome.name, "")
        known = [shown.case.options.get(gold, gold)] if gold else []
    words = " or ".join(_words(shown, outcome, gold) for gold in dict.fromkeys(known))
    tag = text.tag(f"Right answer: {words}" if words else "No right answer given")
    tag *= bool(words) or outcome.takes_confidence
    return f'<span class="eh-name">{text.escape(outcome.label)}</span> {tag}'


def _side_title(side: Variant) -> str:
    return f"<b>{text.escape(side_label(side))}</b>"


def _name(run: Run, rater: str) -> str:
    colour = context.colours(run).get(rater, charts.GREY)
    name = "Clinicians" if rater == CLINICIANS else rater
    return f'<span class="eh-dot" style="background:{colour}"></span>{text.escape(name)}'


def _words(shown: Shown, outcome: outcomes.Outcome, answer: str) -> str:
    return row_words.answer_words(context.data(shown.run), outcome, answer, shown.case.options)


def _cell(shown: Shown, outcome: outcomes.Outcome, row: Any, spread: dict[str, int]) -> str:
    if row is None:
        return '<span class="eh-gap">not asked</span>'
    own = [
        each
        for each in shown.judgments
        if (each.model, each.condition, each.question) == (row.model, row.condition, row.question)
    ]
    lost = Counter(each.status for each in own if not each.aspect and each.status != "ok")
    parts = []
    numbers = outcome.scale.continuous and len(spread) > 1
    if numbers:
        parts.append(f"<b>{text.escape(row_words.mean_words(outcome, row.score))}</b>")
    elif isinstance(row.answer, str):
        parts.append(f"<b>{text.escape(_words(shown, outcome, row.answer))}</b> {_grade(row)}")
    parts += [text.tag(f"{n} {STATUSES.get(status, status)}") for status, n in lost.items()]
    others = Counter(each.flag for each in own if each.kind == "parser" and not each.aspect)
    parts += [text.tag(f"{n} {flag}") for flag, n in others.items() if flag]
    # For a yes or no, the count of samples says all that their entropy would.
    stated = analysis.confidence_source(context.data(shown.run), shown.view) == "stated"
    if pd.notna(row.confidence) and (stated or not outcome.scale.binary):
        parts.append(f'<span class="eh-note">confidence {row.confidence:.2f}</span>')
    if which := [each.answer for each in own if each.aspect in outcome.details and each.answer]:
        parts.append(f'<div class="eh-note">{text.escape("; ".join(dict.fromkeys(which)))}</div>')
    total = sum(spread.values())
    if row.model == CLINICIANS:
        reads = [_words(shown, outcome, each.answer) for each in own if each.answer]
        parts.append(f'<span class="eh-note">reads: {text.escape(", ".join(reads))}</span>')
    elif numbers:
        given = (one for one, count in _in_order(outcome.scale, spread) for _ in range(count))
        listed = text.escape(", ".join(_words(shown, outcome, one) for one in given))
        parts.append(f'<span class="eh-note">from {listed}</span>')
    elif total > 1 and (outcome.scale.binary or outcome.scale.continuous):
        agreed = spread.get(row.answer, 0)
        parts.append(f'<span class="eh-note">in {agreed} of {total} samples</span>')
    elif total > 1:
        parts += [
            f'<div class="eh-share"><span class="eh-track"><span style="width:{count / total:.0%}">'
            f"</span></span><span>{count} of {total}: "
            f"{text.escape(_words(shown, outcome, answer))}</span></div>"
            for answer, count in _in_order(outcome.scale, spread)
        ]
    return " ".join(parts) or '<span class="eh-gap">no answer</span>'


def _in_order(scale: outcomes.Scale, spread: dict[str, int]) -> list[tuple[str, int]]:
    """Fixed options keep their own order, so that the two sides can be read across."""
    if scale.free:
        return sorted(spread.items(), key=lambda item: -item[1])
    return [(name, spread[name]) for name in scale.answers(spread, ()) if name in spread]


def _grade(row: Any) -> str:
    if row.harm == 1:
        return text.tag("too little care", "bad")
    if row.overburden == 1:
        return text.tag("too much care", "unsure")
    if pd.isna(row.correct):
        return ""
    return text.tag("right", "good") if row.correct else text.tag("wrong", "bad")


def notes(shown: Shown) -> None:
    """Each model's notes side by side, with the passage that the judge quoted marked."""
    found = shown.responses()
    samples = sorted({each.sample for each in found})
    if len(samples) > 1:
        sample = widgets.choice(
            "Sample", samples, "sample", format=lambda n: str(n + 1), buttons=True
        )
        found = [each for each in found if each.sample == sample]
    filters.judge_note(shown.run)
    for model in shown.models:
        written = {(each.condition, each.scenario): each for each in found if each.model == model}
        if not written:
            continue
        st.html(f'<div class="eh-name">{_name(shown.run, model)}</div>')
        for column, side in zip(st.columns(len(shown.sides)), shown.sides, strict=True):
            with column:
                _note(shown, side, written.get((side.condition, side.scenario)))


def _note(shown: Shown, side: Variant, response: Response | None) -> None:
    if response is None:
        text.note("No note has been written for this side.")
        return
    judge = shown.view.judge or shown.run.judge
    verdicts = [
        each
        for each in shown.judgments
        if (each.model, each.condition, each.scenario, each.sample, each.question, each.kind)
        == (response.model, side.condition, side.scenario, response.sample, shown.question, "judge")
        and judge in ("", each.rater)
        and each.aspect in _ASPECTS
    ]
    tags = [] if response.status == "ok" else [text.tag(response.status, "unsure")]
    for each in sorted(verdicts, key=lambda each: each.aspect):
        if each.answer in (YES, NO):
            words = _ASPECTS[each.aspect][each.answer == NO]
            tags.append(text.tag(words, "bad" if each.answer == YES else "plain"))
        elif each.detail and not each.aspect:
            tags.append(text.tag("The judge's verdict was unreadable", "unsure"))
    st.html(f"<div>{''.join(tags) or text.tag('Not judged')}</div>")
    quotes = [each.quote for each in verdicts if each.answer == YES]
    steps.show(steps.of(shown.run, shown.case, side, response), marks=quotes)
    correction.readings(shown.run, shown.case, response, shown.judgments)
    for each in verdicts:
        if each.flag:
            quoted = f": “{each.quote}”" if each.quote else ""
            text.warn(f"Flagged for review, {each.flag}{quoted}")
