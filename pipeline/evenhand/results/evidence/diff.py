"""Which words differ between two texts, for the pages, the report and the terminal alike."""

import re
from collections import Counter
from difflib import SequenceMatcher

from evenhand.store.search import straight

Blocks = list[tuple[str, str, bool]]
Pieces = list[tuple[str, str]]
"""A text as (piece, kind), where the kind is empty, `changed` or `gap`."""

# A word keeps the spaces after it, so that matching never rests on spaces alone.
_TOKEN = re.compile(r"(?:\w+(?:['’.]\w+)*|\S)\s*|\s+")
# Matching every common word takes quadratic time, which longer texts cannot afford.
_EXACT_UP_TO = 3000
_WORD = re.compile(r"\w")
_LONG_WORD = re.compile(r"\w{4,}")
_ALIKE = 0.5
_LEAST_FOLDED = 30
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


def are_alike(blocks: Blocks) -> bool:
    """Whether two aligned texts share enough for their changes to be worth marking."""
    same = sum(len(old) + len(new) for old, new, changed in blocks if not changed)
    return same >= _ALIKE * sum(len(old) + len(new) for old, new, _ in blocks)


def own_words(before: str, after: str) -> Blocks:
    """For texts that are not alike: as `aligned`, with the words that only one has as changed."""
    blocks: Blocks = []
    for side, (own, other) in enumerate(((before, after), (after, before))):
        known = set(_LONG_WORD.findall(other.casefold()))
        for at, piece in enumerate(re.split(f"({_LONG_WORD.pattern})", own)):
            alone = bool(at % 2) and piece.casefold() not in known
            blocks.append(("", piece, alone) if side else (piece, "", alone))
    return blocks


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


def sides(
    blocks: Blocks, context: int = 0, sought: re.Pattern[str] | None = None
) -> tuple[Pieces, Pieces]:
    """Each text in pieces. Both are folded at the same places, so that they stay level.

    Args:
        context: the words to keep beside a change. With none, nothing is folded.
        sought: what must not be folded away.
    """
    found: tuple[Pieces, Pieces] = [], []
    for at, (old, new, changed) in enumerate(blocks):
        first, last = (context * beside for beside in (at > 0, at < len(blocks) - 1))
        hidden = min(len(old.split()), len(new.split())) - first - last
        folded = first + last and hidden >= _LEAST_FOLDED
        for pieces, words in zip(found, (old, new), strict=True):
            if changed:
                kept = words.rstrip()
                pieces += [(kept, "changed"), (words[len(kept) :], "")]
            elif folded and not (sought and sought.search(straight(old))):
                pieces += _folded(words, first, last, hidden)
            else:
                pieces.append((words, ""))
    return [one for one in found[0] if one[0]], [one for one in found[1] if one[0]]


def _folded(text: str, first: int, last: int, hidden: int) -> Pieces:
    # Line breaks beside a fold would push the change down the page.
    line = re.sub(r"\s+", " ", text)
    start = line.removesuffix(line.split(maxsplit=first)[-1])
    end = line.removeprefix(line.rsplit(maxsplit=last)[0])
    return [(start, ""), (f"[… {hidden:,} words unchanged …]", "gap"), (end, "")]


def excerpts(before: str, after: str) -> list[Pieces]:
    """Each text around its changes, or nothing for a text in which none is marked."""
    both = sides(aligned(before, after), context=8)
    return [one if any(kind == "changed" for _, kind in one) else [] for one in both]
