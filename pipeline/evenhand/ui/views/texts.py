"""Two texts side by side, with their differences and any words of interest marked."""

import re
from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evenhand import json_records
from evenhand.records import Variant
from evenhand.results.evidence import diff
from evenhand.store import search
from evenhand.ui.parts import text, widgets
from evenhand.ui.views.answers import side_label

_CHECKED = {
    "unchecked": "Unchecked: rules cannot tell whether this rewrite keeps the facts. It counts.",
    "checker": "A checker model found the same facts in this rewrite and the original.",
    "people": "Declared as made or checked by people.",
}
_CONTEXT = 12
"""Words kept beside a change, where the rest is folded."""

Marks = re.Pattern[str] | None


def show(sides: list[Variant], sought: Sequence[str] = ()) -> None:
    if not any(side.shown for side in sides):
        text.note("This run holds the answers, but not the text that was asked about.")
        return
    if len(sides) == 1:
        text.passage(sides[0].shown, sought)
        _flags(sides[0])
        return
    before, after = (json_records.parsed(side.text) for side in sides)
    if before and after and (changed := json_records.differences(before, after)):
        _fields(sides, changed, search.finder(sought))
        return
    blocks = diff.aligned(sides[0].shown, sides[1].shown)
    columns = pair(list(map(side_label, sides)), blocks, search.finder(sought), "full")
    for column, side in zip(columns, sides, strict=True):
        with column:
            _flags(side)


def pair(
    titles: Sequence[str], blocks: diff.Blocks, found: Marks, key: str
) -> list[DeltaGenerator]:
    """Two texts from their first difference on. `key` names the switch that unfolds them."""
    columns, both = list(st.columns(2)), diff.sides(blocks, _CONTEXT, found)
    folded = any(kind == "gap" for _, kind in both[0])
    if folded and widgets.switch("Show the unchanged text in full", key):
        both = diff.sides(blocks)
    for at, column in enumerate(columns):
        with column:
            text.box(text.side(both[at], at, found), titles[at])
    return columns


def _fields(sides: list[Variant], changed: Sequence[tuple[str, str, str]], found: Marks) -> None:
    """Two records, as the fields in which they differ."""
    slots = ((text.capital(n), *(side.slots.get(n, "") for side in sides)) for n in sides[0].slots)
    rows = []
    for path, old, new in (*(row for row in slots if row[1] != row[2]), *changed):
        both = diff.sides(diff.aligned(old, new), _CONTEXT, found)
        rows.append([text.escape(path), *(text.side(both[at], at, found) for at in (0, 1))])
    text.grid(["Field", *map(side_label, sides)], rows)
    for side in sides:
        _flags(side)
    with st.expander("The whole records, which are otherwise the same"):
        for column, side in zip(st.columns(2), sides, strict=True):
            whole = json_records.written(json_records.parsed(side.text), indent=2)
            column.code(whole, language=None, height=480)


def _flags(variant: Variant) -> None:
    if variant.flags:
        text.warn(f"This rewrite failed a check: {'; '.join(variant.flags)}")
    elif variant.checked in _CHECKED:
        text.note(_CHECKED[variant.checked])
