"""Which words differ between two texts."""

import re
from difflib import SequenceMatcher
from itertools import groupby

Spans = list[tuple[str, bool]]
Blocks = list[tuple[str, str, bool]]

# A word keeps the spaces after it, so that matching never rests on spaces alone.
_TOKEN = re.compile(r"(?:\w+(?:['’.]\w+)*|\S)\s*|\s+")
# Matching every common word takes quadratic time, which longer texts cannot afford.
_EXACT_UP_TO = 3000


def aligned(before: str, after: str) -> Blocks:
    """Both texts cut at the same places, as (before's piece, after's piece, changed)."""
    sides = _TOKEN.findall(before), _TOKEN.findall(after)
    old, new = ([token.strip() for token in side] for side in sides)
    matcher = SequenceMatcher(None, old, new, autojunk=max(len(old), len(new)) > _EXACT_UP_TO)
    return [
        ("".join(sides[0][start:end]), "".join(sides[1][first:last]), kind != "equal")
        for kind, start, end, first, last in matcher.get_opcodes()
    ]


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
