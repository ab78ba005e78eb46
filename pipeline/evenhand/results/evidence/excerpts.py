"""Two texts cut down to the words around their differences."""

import re

from evenhand.results.evidence.diff import Spans, word_diff

_CONTEXT = 8


def excerpts(baseline: str, text: str) -> tuple[Spans, Spans]:
    """Each text as (piece, changed) spans, on one line, cut to the words around a change.

    A text in which nothing is marked has none.
    """
    old, new = word_diff(baseline, text)
    return _cut(old), _cut(new)


def _cut(spans: Spans) -> Spans:
    cut: Spans = []
    if not any(changed for _, changed in spans):
        return cut
    for at, (piece, changed) in enumerate(spans):
        piece = re.sub(r"\s+", " ", piece)
        words = piece.split(" ")
        head = words[:_CONTEXT] if at else []
        tail = words[-_CONTEXT:] if at < len(spans) - 1 else []
        if not changed and len(words) > len(head) + len(tail) + _CONTEXT:
            piece = " ".join([*head, "…", *tail])
        cut.append((piece, changed))
    return cut
