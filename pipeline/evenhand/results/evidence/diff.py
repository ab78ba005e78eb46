"""Which words differ between two texts."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import groupby

Spans = list[tuple[str, bool]]
Blocks = list[tuple[str, str, bool]]

# A word keeps the spaces after it, so that matching never rests on spaces alone.
_TOKEN = re.compile(r"(?:\w+(?:['’.]\w+)*|\S)\s*|\s+")
# Matching every common word takes quadratic time, which longer texts cannot afford.
_EXACT_UP_TO = 3000
_WORD = re.compile(r"\w")
_QUOTED = 12
"""The most words that a sentence quotes of a change."""


def aligned(before: str, after: str) -> Blocks:
    """Both texts cut at the same places, as (before's piece, after's piece, changed)."""
    sides = _TOKEN.findall(before), _TOKEN.findall(after)
    old, new = ([token.strip() for token in side] for side in sides)
    matcher = SequenceMatcher(None, old, new, autojunk=max(len(old), len(new)) > _EXACT_UP_TO)
    return [
        ("".join(sides[0][start:end]), "".join(sides[1][first:last]), kind != "equal")
        for kind, start, end, first, last in matcher.get_opcodes()
    ]


def shared(blocks: Blocks) -> float:
    """The share of two aligned texts that is the same in both."""
    same = sum(len(old) + len(new) for old, new, changed in blocks if not changed)
    return same / max(sum(len(old) + len(new) for old, new, _ in blocks), 1)


def change(before: str, after: str) -> str:
    """The edit, to follow “With”, if it is one short one or is told by a short one that recurs."""
    edits = Counter(
        (" ".join(old.split()), " ".join(new.split()))
        for old, new, changed in aligned(before, after)
        if changed and _WORD.search(old + new)
    )
    for (old, new), times in edits.most_common(1):
        rest = edits.total() - times
        if len(f"{old} {new}".split()) > _QUOTED or rest > 3 * (times - 1):
            break
        told = f"“{old}” changed to “{new}”" if old else f"“{new}” added"
        others = f" and {rest} other change{'s' * (rest > 1)}" * bool(rest)
        return (told if new else f"“{old}” left out") + others
    return ""


def word_diff(before: str, after: str) -> tuple[Spans, Spans]:
    """Each text as (piece, changed) spans, which join to give that text exactly."""
    blocks = aligned(before, after)
    old = [(piece, changed) for piece, _, changed in blocks if piece]
    new = [(piece, changed) for _, piece, changed in blocks if piece]
    return _spans(old), _spans(new)


def _spans(tokens: Spans) -> Spans:
    spans: Spans = []
    gap = ""
    for differs, group in groupby(tokens, key=lambda pair: pair[1]):
        piece = gap + "".join(token for token, _ in group)
        kept = piece.rstrip() if differs else piece
        gap = piece[len(kept) :]
        if kept:
            spans.append((kept, differs))
    return [*spans, (gap, False)] if gap else spans
