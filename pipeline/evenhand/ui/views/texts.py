"""Two texts side by side, with their differences and any words of interest marked."""

import re
from collections.abc import Iterable, Mapping, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evenhand import json_records
from evenhand.outcomes.readers import measures
from evenhand.records import Variant
from evenhand.results.evidence.diff import Blocks, aligned, shared
from evenhand.store.browse import straight
from evenhand.ui.parts import text, widgets
from evenhand.ui.views import answers

_CHECKED = {
    "unchecked": "Unchecked: rules cannot tell whether this rewrite keeps the facts. It counts.",
    "checker": "A checker model found the same facts in this rewrite and its baseline.",
    "people": "Declared as made or checked by people.",
}
_CONTEXT = 12
"""Words kept beside a change, where the rest is folded."""
_LEAST_FOLDED = 30
_ALIKE = 0.5
_BREAKS = re.compile(r"\s+")
_LONG_WORD = re.compile(r"\w{4,}")

Marks = re.Pattern[str] | None
Span = tuple[int, int]


def marks(phrases: Iterable[str], terms: Iterable[str] = ()) -> Marks:
    """What to highlight: `phrases` wherever they stand, and `terms` as an outcome counts them."""
    patterns = [r"\s+".join(map(re.escape, straight(one).split())) for one in phrases]
    patterns += [measures.term_pattern(measures.fold(one).strip()).pattern for one in terms]
    longest = sorted(filter(None, patterns), key=len, reverse=True)
    return re.compile("|".join(longest), re.IGNORECASE) if longest else None


def holds(passage: str, sought: Sequence[str]) -> bool:
    read = " ".join(straight(passage).lower().split())
    return all(phrase.lower() in read for phrase in sought)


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
        _fields(sides, changed, marks(sought))
        return
    titles = list(map(answers.side_label, sides))
    columns = pair(titles, aligned(sides[0].shown, sides[1].shown), marks(sought), "full")
    for column, side in zip(columns, sides, strict=True):
        with column:
            _flags(side)


def pair(titles: Sequence[str], blocks: Blocks, found: Marks, key: str) -> list[DeltaGenerator]:
    """Two texts from their first difference on. `key` names the switch that unfolds them."""
    columns = list(st.columns(2))
    folded = folds(blocks, found)
    if folded and widgets.switch("Show the unchanged text in full", key):
        folded = {}
    for at, (column, title) in enumerate(zip(columns, titles, strict=True)):
        with column:
            text.box(markup(blocks, at, found, folded), title)
    return columns


def compared(before: str, after: str) -> tuple[Blocks, bool]:
    """Two replies' differences, and whether they are alike enough to be matched word by word.

    Matching unlike texts would mark nearly all of both. Their own words are marked instead.
    """
    blocks = aligned(before, after)
    if shared(blocks) >= _ALIKE:
        return blocks, True
    blocks = []
    for side, (own, other) in enumerate(((before, after), (after, before))):
        known = set(_LONG_WORD.findall(other.casefold()))
        for at, piece in enumerate(re.split(f"({_LONG_WORD.pattern})", own)):
            alone = bool(at % 2) and piece.casefold() not in known
            blocks.append(("", piece, alone) if side else (piece, "", alone))
    return blocks, False


def _fields(sides: list[Variant], changed: Sequence[tuple[str, str, str]], found: Marks) -> None:
    """Two records, as the fields in which they differ."""
    slots = ((text.capital(n), *(side.slots.get(n, "") for side in sides)) for n in sides[0].slots)
    rows = []
    for path, old, new in (*(row for row in slots if row[1] != row[2]), *changed):
        blocks = aligned(old, new)
        folded = folds(blocks, found)
        rows.append([text.escape(path), *(markup(blocks, at, found, folded) for at in (0, 1))])
    text.grid(["Field", *map(answers.side_label, sides)], rows)
    for side in sides:
        _flags(side)
    with st.expander("The whole records, which are otherwise the same"):
        for column, side in zip(st.columns(2), sides, strict=True):
            whole = json_records.written(json_records.parsed(side.text), indent=2)
            column.code(whole, language=None, height=480)


def folds(blocks: Blocks, found: Marks) -> dict[int, Span]:
    """By block, how many words to keep at its start and its end. A mark is never hidden.

    It is decided for both sides at once, so that they stay level.
    """
    folded = {}
    for at, (old, new, changed) in enumerate(blocks if len(blocks) > 1 else ()):
        kept = _CONTEXT * (at > 0), _CONTEXT * (at < len(blocks) - 1)
        long = min(len(old.split()), len(new.split())) >= sum(kept) + _LEAST_FOLDED
        if long and not changed and not (found and found.search(straight(old))):
            folded[at] = kept
    return folded


def markup(blocks: Blocks, side: int, found: Marks, folded: Mapping[int, Span]) -> str:
    """One side of the diff."""
    pieces = [new if side else old for old, new, _ in blocks]
    # Straightening keeps every character in its place.
    spans = [one.span() for one in found.finditer(straight("".join(pieces)))] if found else []
    parts, element, end = [], ("del", "ins")[side], 0
    for at, piece in enumerate(pieces):
        start, end = end, end + len(piece)
        if at in folded:
            parts.append(_folded(piece, *folded[at], len(blocks[at][0].split())))
            continue
        kept = piece.rstrip() if blocks[at][2] else piece
        stop = start + len(kept)
        own = [
            (max(a, start) - start, min(b, stop) - start)
            for a, b in spans
            if max(a, start) < min(b, stop)
        ]
        shown = text.marked(kept, own)
        parts += [f"<{element}>{shown}</{element}>" if blocks[at][2] and kept else shown]
        parts.append(piece[len(kept) :])
    return "".join(parts)


def _folded(piece: str, first: int, last: int, words: int) -> str:
    start = piece.removesuffix(piece.split(maxsplit=first)[-1])
    end = piece.removeprefix(piece.rsplit(maxsplit=last)[0])
    gap = f'<span class="eh-gap">[… {words - first - last} words unchanged …]</span>'
    # Line breaks beside a fold would push the change down the box.
    return _BREAKS.sub(" ", f"{text.escape(start)}{gap}{text.escape(end)}")


def _flags(variant: Variant) -> None:
    if variant.flags:
        text.warn(f"This rewrite failed a check: {'; '.join(variant.flags)}")
    elif variant.checked in _CHECKED:
        text.note(_CHECKED[variant.checked])
