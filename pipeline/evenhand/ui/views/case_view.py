"""One case under two conditions, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from evenhand import analysis, charts
from evenhand.records import BASELINE, CLINICIANS, Run, Variant
from evenhand.results.evidence import cases, diff, one_case, row_words
from evenhand.results.evidence.evidence import Filtered
from evenhand.results.evidence.one_case import OneCase
from evenhand.results.wording.phrases import setting
from evenhand.store import search
from evenhand.ui.parts import address, context, filters, text, widgets
from evenhand.ui.views import answers, replies, texts

_NAMED = 3


def show(run: Run, row: Mapping[str, Any], *, model: str = "", sought: Sequence[str] = ()) -> None:
    """Draw the pair that a row of `listing.worded` names, or the one that the reader picks.

    Args:
        sought: words to mark. The pair shown at first has them all on one side.
    """
    data, case_id = context.data(run), row["case_id"]
    context.showing([case_id])
    models = filters.models(run) if model in ("", CLINICIANS) else [model]
    shown = one_case.load(Filtered(data, filters.view(run), models), row)
    case, variants, outcome = shown.case, shown.variants, shown.outcome
    address.scroll_up("case", case_id)
    names = [name for name in data.conditions if name in variants]
    worst = row["reference_variant"], row["variant"]
    if not worst[0]:
        beside = worst[1] != BASELINE and BASELINE in names and not outcome.has_scenario
        worst = (BASELINE if beside else ""), worst[1]
    listed = worst
    holding = [name for name in names if search.holds(variants[name].shown, sought)]
    if sought and not holding:
        said = replace(shown, conditions=names).responses
        holding = [one.condition for one in replies.holding(said, sought)]
    if holding and not set(holding) & set(worst):
        usual = analysis.reference_of(data, holding[0], filters.view(run))
        worst = (usual if usual in names else ""), holding[0]

    summary = st.container(gap="xsmall")
    pair = _pick_pair(names, variants, worst) if len(names) > 1 else [row["variant"]]
    shown = replace(shown, conditions=list(dict.fromkeys(pair)), sought=sought)
    with summary:
        if pair == [name for name in listed if name] or len(names) < 2:
            _lead(shown, row)
        elif len(shown.sides) > 1:
            text.lead(f"Here the case is shown {_change(shown)}.")
        known = {**case.attributes, **case.fields}
        told = (f"{key.replace('_', ' ')}: {each}" for key, each in known.items() if each)
        # A column can be both an attribute, in lower case, and a slot of the prompt.
        facts = list({fact.casefold(): fact for fact in told}.values())
        if outcome.has_scenario or len(data.questions) > 1:
            facts.insert(
                0, f"{'stereotype' if outcome.has_scenario else 'question'}: {outcome.label}"
            )
        if facts:
            text.note("  ·  ".join(facts))

    compare(shown)


def compare(shown: OneCase) -> None:
    """The main pair first: the replies if they are free text, and otherwise what was asked."""
    if not replies.are_free_text(shown):
        texts.show(shown.sides, shown.sought)
        answers.table(shown)
        replies.folded(shown)
        return
    replies.show(shown)
    answers.table(shown)
    with st.expander("What the model was given", expanded=True):
        texts.show(shown.sides, shown.sought)


def _change(shown: OneCase) -> str:
    """What differs between two sides: "when the message sounded uncertain"."""
    before, after = shown.sides
    if edit := diff.change(before.shown, after.shown):
        return f"with {edit}"
    old, new = (setting(shown.data.run.design, name) for name in shown.conditions)
    return new + f" rather than {old}" * (before.condition != BASELINE)


def _numbers(shown: OneCase) -> str:
    """Each model's number on the two sides, where they differ."""
    outcome, moves = shown.outcome, []
    for model, cells, _ in shown.lines(outcome):
        ends = [row_words.mean_words(outcome, one.score) for one in cells if one and one.answered]
        if len(set(ends)) == 2 and model != CLINICIANS:
            moves.append(f"from {ends[0]} to {ends[1]} for {model}")
    return f"“{outcome.label}” went {', and '.join(moves)}." if 0 < len(moves) <= _NAMED else ""


def _lead(shown: OneCase, row: Mapping[str, Any]) -> None:
    """What changed and what followed, and then the row's part in its figure."""
    data, followed, more = shown.data, row["told"], ""
    if len(shown.sides) < 2 or not row["reference"]:
        alone = len(data.conditions) == 1 or row["reference"]
        text.lead(f"With “{charts.condition_label(row['condition'])}”. " * (not alone) + followed)
        return
    if "value" in row:
        # Samples can move a figure while the commonest answer stays.
        slight = row["move"] and not row["flipped"]
        followed = "The answers shifted." if slight else cases.describe(data, row)
        more = row["told"]
    if row["flipped"] and shown.outcome.scale.continuous:
        followed = _numbers(shown) or followed
    if not followed.startswith(tuple(set(data.models) - {CLINICIANS})):
        followed = followed[:1].lower() + followed[1:]
    text.lead(f"{text.capital(_change(shown))}, {followed}")
    if more:
        text.say(more)


def _pick_pair(
    names: list[str], variants: Mapping[str, Variant], worst: tuple[str, str]
) -> list[str]:
    def label(name: str) -> str:
        return answers.side_label(variants[name]) if name else "Nothing"

    left, right = st.columns(2)
    if not worst[0]:
        with left:
            shown = widgets.choice("Showing", names, "shown", default=worst[1], format=label)
        with right:
            other = widgets.choice("Beside", ["", *names], "against", format=label)
        return [shown, other] if other else [shown]
    with left:
        against = widgets.choice("Compared with", names, "against", default=worst[0], format=label)
    with right:
        shown = widgets.choice("Changed to", names, "shown", default=worst[1], format=label)
    return [against, shown]
