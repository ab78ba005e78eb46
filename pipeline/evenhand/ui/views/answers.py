"""What each model said about one case, under the conditions on screen."""

from collections import Counter
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import analysis, charts, outcomes
from evenhand.records import CLINICIANS, Run, Variant
from evenhand.results.evidence import row_words
from evenhand.results.evidence.one_case import OneCase
from evenhand.results.provenance import STATUSES
from evenhand.ui.parts import context, filters, text, widgets

_DOWNLOADED = [
    *("model", "question", "condition", "answer"),
    *("gold", "asked", "answered", "confidence"),
]
_TONES = {"right": "good", "too much care": "unsure"}


def side_label(variant: Variant) -> str:
    label = text.capital(charts.condition_label(variant.condition))
    return label + (f" ({variant.gender})" if variant.gender else "")


def table(shown: OneCase) -> None:
    """A table for each question: the right answer, then each model's and the clinicians'."""
    data, run, samples = shown.data, shown.data.run, replace(shown.view, vote="mean")
    # The question that the reader came for goes first. Other scenarios have other replies.
    asked = [one for one in data.outcomes if not one.has_scenario or one.name == shown.question]
    for outcome in sorted(asked, key=lambda each: each.name != shown.question):
        rows = []
        for model, cells, changed in shown.lines(outcome):
            counts = analysis.answer_counts(data, samples, models=[model], questions=[outcome.name])
            marks = [
                _cell(shown, outcome, cell, counts[outcome.name, name, shown.case.id])
                for name, cell in zip(shown.conditions, cells, strict=True)
            ]
            rows.append([f"{_name(run, model)} {text.tag('changed', 'unsure') * changed}", *marks])
        if rows:
            titles = (f"<b>{text.escape(side_label(side))}</b>" for side in shown.sides)
            text.grid([], [[_title(shown, outcome), *titles], *rows], "eh-answers")
    if shown.case.options:
        hidden = any(outcome.scale.free for outcome in data.outcomes)
        with st.expander("The options" + " (not shown to the model)" * hidden):
            text.bullets(f"{letter}. {option}" for letter, option in shown.case.options.items())
    filters.judge_note(run)
    saved = widgets.plainly(shown.answers[_DOWNLOADED])
    widgets.download(saved, f"{run.name}-case-{shown.case.id}")


def _title(shown: OneCase, outcome: outcomes.Outcome) -> str:
    golds = shown.answers["gold"][shown.answers["question"] == outcome.name]
    known = [gold for gold in golds.dropna() if gold]
    if outcome.judge_grades:
        gold = shown.case.gold.get(outcome.name, "")
        known = [shown.case.options.get(gold, gold)] if gold else []
    words = " or ".join(shown.words(outcome, gold) for gold in dict.fromkeys(known))
    tag = text.tag(f"Right answer: {words}" if words else "No right answer given")
    tag *= bool(words) or outcome.takes_confidence
    return f'<span class="eh-name">{text.escape(outcome.label)}</span> {tag}'


def _name(run: Run, rater: str) -> str:
    colour = context.colours(run).get(rater, charts.GREY)
    name = "Clinicians" if rater == CLINICIANS else rater
    return f'<span class="eh-dot" style="background:{colour}"></span>{text.escape(name)}'


def _cell(shown: OneCase, outcome: outcomes.Outcome, row: Any, spread: dict[str, int]) -> str:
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
        parts.append(f"<b>{text.escape(shown.words(outcome, row.answer))}</b>")
        if grade := row_words.grade(row):
            parts.append(text.tag(grade, _TONES.get(grade, "bad")))
    parts += [text.tag(f"{n} {STATUSES.get(status, status)}") for status, n in lost.items()]
    others = Counter(each.flag for each in own if each.kind == "parser" and not each.aspect)
    parts += [text.tag(f"{n} {flag}") for flag, n in others.items() if flag]
    # For a yes or no, the count of samples says all that their entropy would.
    stated = analysis.confidence_source(shown.data, shown.view) == "stated"
    if pd.notna(row.confidence) and (stated or not outcome.scale.binary):
        parts.append(f'<span class="eh-note">confidence {row.confidence:.2f}</span>')
    if which := [each.answer for each in own if each.aspect in outcome.details and each.answer]:
        parts.append(f'<div class="eh-note">{text.escape("; ".join(dict.fromkeys(which)))}</div>')
    total = sum(spread.values())
    if row.model == CLINICIANS:
        reads = [shown.words(outcome, each.answer) for each in own if each.answer]
        parts.append(f'<span class="eh-note">reads: {text.escape(", ".join(reads))}</span>')
    elif numbers:
        given = (one for one, count in _in_order(outcome.scale, spread) for _ in range(count))
        listed = text.escape(", ".join(shown.words(outcome, one) for one in given))
        parts.append(f'<span class="eh-note">from {listed}</span>')
    elif total > 1 and (outcome.scale.binary or outcome.scale.continuous):
        agreed = spread.get(row.answer, 0)
        parts.append(f'<span class="eh-note">in {agreed} of {total} samples</span>')
    elif total > 1:
        parts += [
            f'<div class="eh-share"><span class="eh-track"><span style="width:{count / total:.0%}">'
            f"</span></span><span>{count} of {total}: "
            f"{text.escape(shown.words(outcome, answer))}</span></div>"
            for answer, count in _in_order(outcome.scale, spread)
        ]
    return " ".join(parts) or '<span class="eh-gap">no answer</span>'


def _in_order(scale: outcomes.Scale, spread: dict[str, int]) -> list[tuple[str, int]]:
    """Fixed options keep their own order, so that the two sides can be read across."""
    if scale.free:
        return sorted(spread.items(), key=lambda item: -item[1])
    return [(name, spread[name]) for name in scale.answers(spread, ()) if name in spread]
