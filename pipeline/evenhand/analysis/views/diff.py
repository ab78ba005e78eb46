"""Which words differ between two texts."""

import re
from difflib import SequenceMatcher
from itertools import groupby

Spans = list[tuple[str, bool]]

# A word keeps the spaces after it, so that matching never rests on spaces alone.
_TOKEN = re.compile(r"(?:\w+(?:['’.]\w+)*|\S)\s*|\s+")
# Matching every common word takes quadratic time, which longer texts cannot afford.
_EXACT_UP_TO = 3000


def word_diff(before: str, after: str) -> tuple[Spans, Spans]:
    """Each text as (piece, changed) spans, which join to give that text exactly."""
    sides = _TOKEN.findall(before), _TOKEN.findall(after)
    old, new = ([token.strip() for token in side] for side in sides)
    changed = [True] * len(old), [True] * len(new)
    matcher = SequenceMatcher(None, old, new, autojunk=max(len(old), len(new)) > _EXACT_UP_TO)
    for start, other, size in matcher.get_matching_blocks():
        changed[0][start : start + size] = [False] * size
        changed[1][other : other + size] = [False] * size
    return _spans(sides[0], changed[0]), _spans(sides[1], changed[1])


def _spans(tokens: list[str], changed: list[bool]) -> Spans:
    spans: Spans = []
    gap = ""
    for differs, group in groupby(zip(tokens, changed, strict=True), key=lambda pair: pair[1]):
        piece = gap + "".join(token for token, _ in group)
        kept = piece.rstrip() if differs else piece
        gap = piece[len(kept) :]
        if kept:
            spans.append((kept, differs))
    return [*spans, (gap, False)] if gap else spans
