"""One case under two conditions, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from evenhand import analysis, charts
from evenhand.analysis import View
from evenhand.records import BASELINE, CLINICIANS, Run, Variant
from evenhand.results.evidence import cases, one_case
from evenhand.store import browse
from evenhand.ui.parts import address, context, filters, text, widgets
from evenhand.ui.views import answers, texts


def unfiltered(run: Run) -> View:
    return replace(filters.view(run), where={}, clinician_stable=False, unflagged=False)


def show(run: Run, row: Mapping[str, Any], *, model: str = "", sought: Sequence[str] = ()) -> None:
    """Draw the pair that a row of `listing.worded` names, or the one that the reader picks.

    Args:
        sought: words to mark. The pair shown at first has them all on one side.
    """
    store, data, case_id = context.store(), context.data(run), row["case_id"]
    context.showing([case_id])
    case, stored, judgments = one_case.load(store, data, case_id, row["question"])
    address.scroll_up("case", case_id)
    # A condition in the row's scenario stands before one of the same name in none.
    variants = {each.condition: each for each in stored if not each.scenario}
    variants |= {each.condition: each for each in stored if each.scenario}
    names = [name for name in data.conditions if name in variants]
    worst = row["reference_variant"], row["variant"]
    outcome = data.outcome(row["question"])
    if not worst[0]:
        beside = worst[1] != BASELINE and BASELINE in names and not outcome.has_scenario
        worst = (BASELINE if beside else ""), worst[1]
    listed = worst
    holding = [name for name in names if _holds(variants[name].shown, sought)]
    if holding and not set(holding) & set(worst):
        usual = analysis.reference_of(data, holding[0], filters.view(run))
        worst = (usual if usual in names else ""), holding[0]

    summary = st.container(gap="xsmall")
    pair = _pick_pair(names, variants, worst) if len(names) > 1 else [row["variant"]]
    sides = [variants.get(name) or Variant(case_id, name, "") for name in dict.fromkeys(pair)]
    with summary:
        if pair == [name for name in listed if name] or len(names) < 2:
            _lead(run, row)
        known = {**case.attributes, **case.fields}
        facts = [f"{key.replace('_', ' ')}: {each}" for key, each in known.items() if each]
        if outcome.has_scenario or len(data.questions) > 1:
            facts.insert(
                0, f"{'stereotype' if outcome.has_scenario else 'question'}: {outcome.label}"
            )
        if facts:
            text.note("  ·  ".join(facts))

    models = filters.models(run) if model in ("", CLINICIANS) else [model]
    shown = answers.Shown(
        run=run,
        view=unfiltered(run),
        case=case,
        sides=sides,
        models=models,
        question=row["question"],
        judgments=judgments,
    )
    if outcome.has_scenario:
        answers.notes(shown)
        with st.expander("What the model was given", expanded=True):
            texts.show(sides, sought)
    else:
        texts.show(sides, sought)
        answers.table(shown)
        answers.replies(shown)


def _holds(passage: str, sought: Sequence[str]) -> bool:
    read = browse.straight(passage).lower()
    return all(browse.straight(word).lower() in read for word in sought)


def _lead(run: Run, row: Mapping[str, Any]) -> None:
    if "value" in row and row["flipped"]:
        text.lead(cases.describe(context.data(run), row))
        text.say(row["told"])
    elif row["reference"] or len(context.data(run).conditions) == 1:
        text.lead(row["told"])
    else:
        text.lead(f"With “{charts.condition_label(row['condition'])}”. {row['told']}")


def _pick_pair(names: list[str], variants: dict[str, Variant], worst: tuple[str, str]) -> list[str]:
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
        against = widgets.choice("Reference", names, "against", default=worst[0], format=label)
    with right:
        shown = widgets.choice("Changed to", names, "shown", default=worst[1], format=label)
    return [against, shown]
