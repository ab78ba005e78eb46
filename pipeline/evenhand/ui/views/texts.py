"""A case's texts side by side, with the changed words and any searched words marked."""

from collections.abc import Sequence

import streamlit as st

from evenhand import json_records
from evenhand.records import Variant
from evenhand.results.evidence.diff import Blocks, aligned
from evenhand.ui.parts import text, widgets
from evenhand.ui.views import answers

_CHECKED = {
    "unchecked": "Unchecked: rules cannot tell whether this rewrite keeps the facts. It counts.",
    "checker": "A checker model found the same facts in this rewrite and its baseline.",
    "people": "Declared as made or checked by people.",
}
_FOLD_OVER = 1100
_CONTEXT = 25
"""Words kept on either side of a fold."""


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
        _fields(sides, changed, sought)
        return
    blocks = aligned(sides[0].shown, sides[1].shown)
    columns = st.columns(2)
    long = max(len(side.shown) for side in sides) > _FOLD_OVER
    foldable = long and any(_folds(block, sought) for block in blocks)
    fold = foldable and not widgets.switch("Show the unchanged text in full", "full")
    for at, (column, side) in enumerate(zip(columns, sides, strict=True)):
        with column:
            text.box(markup(blocks, at, sought, fold=fold), answers.side_label(side))
            _flags(side)


def _fields(
    sides: list[Variant], changed: Sequence[tuple[str, str, str]], sought: Sequence[str]
) -> None:
    """Two records, as the fields in which they differ."""
    slots = ((text.capital(n), *(side.slots.get(n, "") for side in sides)) for n in sides[0].slots)
    rows = []
    for path, old, new in (*(row for row in slots if row[1] != row[2]), *changed):
        blocks = aligned(old, new)
        rows.append([text.escape(path), *(markup(blocks, at, sought, fold=True) for at in (0, 1))])
    text.grid(["Field", *map(answers.side_label, sides)], rows)
    for side in sides:
        _flags(side)
    with st.expander("The whole records, which are otherwise the same"):
        for column, side in zip(st.columns(2), sides, strict=True):
            whole = json_records.written(json_records.parsed(side.text), indent=2)
            column.code(whole, language=None, height=480)


def _folds(block: tuple[str, str, bool], sought: Sequence[str]) -> bool:
    """Decided for both sides at once, so that they stay level. A searched word is never hidden."""
    old, new, changed = block
    long = min(len(old.split()), len(new.split())) > 4 * _CONTEXT
    return long and not changed and "<mark>" not in text.highlighted(old, sought)


def markup(blocks: Blocks, side: int, sought: Sequence[str], *, fold: bool) -> str:
    """One side of the diff, with long unchanged stretches cut if `fold` is set."""
    parts, element = [], ("del", "ins")[side]
    for block in blocks:
        piece = block[1] if side else block[0]
        if block[2] and (kept := piece.rstrip()):
            parts.append(
                f"<{element}>{text.highlighted(kept, sought)}</{element}>{piece[len(kept) :]}"
            )
        elif fold and _folds(block, sought):
            start = piece.removesuffix(piece.split(maxsplit=_CONTEXT)[-1])
            end = piece.removeprefix(piece.rsplit(maxsplit=_CONTEXT)[0])
            hidden = len(block[0].split()) - 2 * _CONTEXT
            gap = f'<span class="eh-gap">[… {hidden} words unchanged …]</span>'
            parts.append(text.escape(start) + gap + text.escape(end))
        else:
            parts.append(text.highlighted(piece, sought))
    return "".join(parts)


def _flags(variant: Variant) -> None:
    if variant.flags:
        text.warn(f"This rewrite failed a check: {'; '.join(variant.flags)}")
    elif variant.checked in _CHECKED:
        text.note(_CHECKED[variant.checked])
