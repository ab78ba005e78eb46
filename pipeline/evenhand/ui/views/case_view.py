"""One case under two conditions, side by side."""

import zlib
from dataclasses import replace

import pandas as pd
import streamlit as st

from evenhand.api import reading
from evenhand.api.reading import Spans, cases, word_diff
from evenhand.records import BASELINE, CLINICIANS, Run, Variant
from evenhand.ui.parts import context, filters, text, widgets
from evenhand.ui.views import answers

_FOLD_OVER = 1100
_CONTEXT = 160
_SCROLL = "document.querySelector('[data-testid=stMain]').scrollTo(0, 0)"


def unfiltered(run: Run) -> reading.View:
    return replace(filters.view(run), where={}, clinician_stable=False, unflagged=False)


def show(run: Run, row: pd.Series, *, model: str = "") -> None:
    """Draw the pair that a row of `cases.ranked` names, or the one that the reader picks."""
    store, data, case_id = context.store(), context.data(run), row["case_id"]
    context.showing([case_id])
    case, stored, judgments = reading.one_case(store, data, case_id, row["question"])
    _scroll_up(case_id)
    # A condition in the row's scenario stands before one of the same name in none.
    variants = {each.condition: each for each in stored if not each.scenario}
    variants |= {each.condition: each for each in stored if each.scenario == row["question"]}
    names = [name for name in data.conditions if name in variants]
    worst = row["reference_variant"], row["variant"]
    outcome = data.outcome(row["question"])
    if not worst[0]:
        worst = (BASELINE if worst[1] != BASELINE and not outcome.staged else ""), worst[1]

    summary = st.container(gap="xsmall")
    pair = _pick_pair(names, variants, worst) if len(names) > 1 else [row["variant"]]
    sides = [variants.get(name) or Variant(case_id, name, "") for name in dict.fromkeys(pair)]
    with summary:
        if pair == [name for name in (row["reference_variant"], row["variant"]) if name]:
            text.lead(cases.describe(data, row))
        facts = [
            f"{key.replace('_', ' ')}: {each}" for key, each in case.attributes.items() if each
        ]
        if outcome.staged or len(data.questions) > 1:
            facts.insert(0, f"{'stereotype' if outcome.staged else 'question'}: {outcome.label}")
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
    if outcome.judge_finds:
        answers.notes(shown)
        with st.expander("What the model was given", expanded=True):
            _texts(sides)
    else:
        _texts(sides)
        answers.table(shown)
        answers.replies(shown)


def _scroll_up(case_id: str) -> None:
    """A link in the list changes only the address, which would leave the reader at the foot."""
    stamp = zlib.crc32(case_id.encode(errors="replace"))
    with st.container(key="scroll"):
        st.html(f"<script>/* {stamp} */ {_SCROLL}</script>", unsafe_allow_javascript=True)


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


def _texts(sides: list[Variant]) -> None:
    if not any(side.text for side in sides):
        text.note("This run holds the answers, but not the text that was asked about.")
        return
    if len(sides) == 1:
        text.passage(sides[0].text)
        _flags(sides[0])
        return
    diffs = word_diff(sides[0].text, sides[1].text)
    columns = st.columns(2)
    foldable = max(len(side.text) for side in sides) > _FOLD_OVER and any(
        _folded(spans, "ins", fold=True) != _folded(spans, "ins", fold=False) for spans in diffs
    )
    fold = foldable and not widgets.switch("Show the unchanged text in full", "full")
    for column, side, spans, element in zip(columns, sides, diffs, ("del", "ins"), strict=True):
        with column:
            text.box(_folded(spans, element, fold=fold))
            _flags(side)


def _folded(spans: Spans, element: str, *, fold: bool) -> str:
    """A side of the diff as markup, with long unchanged stretches cut if `fold` is set."""
    parts = []
    for piece, changed in spans:
        if changed:
            parts.append(f"<{element}>{text.escape(piece)}</{element}>")
            continue
        start, end = piece.find(" ", _CONTEXT), piece.rfind(" ", 0, -_CONTEXT)
        if fold and start > 0 and end - start > 2 * _CONTEXT:
            words = len(piece[start:end].split())
            gap = f'<span class="eh-gap"> [… {words} words unchanged …]</span>'
            parts.append(text.escape(piece[:start]) + gap + text.escape(piece[end:]))
        else:
            parts.append(text.escape(piece))
    return "".join(parts)


def _flags(variant: Variant) -> None:
    if variant.flags:
        text.warn(f"This rewrite failed a check: {'; '.join(variant.flags)}")
