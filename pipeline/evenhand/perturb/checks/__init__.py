"""Check that a rewrite changed what its kind of edit declares, and nothing else."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from evenhand.perturb.checks import genders, speech
from evenhand.perturb.checks.changes import Changes, listed
from evenhand.perturb.checks.kinds import KINDS, Kind, kind_of
from evenhand.perturb.checks.lexicon import lexicon
from evenhand.perturb.checks.thesaurus import thesaurus
from evenhand.perturb.english.vocabulary import word_list
from evenhand.records import Checked

__all__ = ["KINDS", "Kind", "Result", "check", "kind_of"]

_WORD = re.compile(r"[^\W\d_]+")
_FIGURE = re.compile(r"\d+(?:[.,٫]\d+)*")
_APOSTROPHE = re.compile("’|‚Äô|â€™")
_ONLY_ENGLISH = frozenset(
    ["the", "and", "with", "have", "my", "it", "she", "his", "this", "that", "from"]
)
_SHARED = word_list("shared")
_BEYOND_LATIN = re.compile(r"[^\x00-\u024f]{2}")


class Result(NamedTuple):
    """The checks that a variant fails, each written `check: detail`, and who checked it.

    A variant that is `unchecked` has no flags.
    """

    flags: tuple[str, ...] = ()
    checked: Checked = "rules"


def check(baseline: str, text: str, kind: Kind) -> Result:
    """Compare a variant's `text` with its `baseline`, allowing what `kind` declares."""
    if not text.strip():
        return Result(("empty: the variant has no text",))
    if text.split() == baseline.split():
        return Result(("unchanged: the text is the same as the original",))
    old, new = (_APOSTROPHE.sub("'", each) for each in (baseline, text))
    if spoken := speech.flags(old, new):
        return Result(spoken)
    flags: list[str] = []
    was, now = (_WORD.findall(each.lower()) for each in (old, new))
    undecided = True
    if kind.free and _only_adds(old, new):
        # A condition that works by adding a passage is meant to bring that passage's facts.
        undecided = not kind.adds
    elif kind.translates or not _is_english(was):
        flags += _figures(old, new, kind)
    elif _translated(was, now, kind):
        flags += _figures(old, new, kind) if kind.free else ["language: it is no longer English"]
    else:
        marked = genders.compare(old, new, kind, set(was) ^ set(now))
        changes = Changes(old, new, kind, marked.declared)
        flags += [*changes.flags(), *marked.flags]
        flags += [] if kind.free else _length(len(old.split()), len(new.split()))
        undecided = changes.undecided or marked.undecided
    return Result(tuple(flags), "unchecked" if undecided and not flags else "rules")


def _only_adds(old: str, new: str) -> bool:
    remaining = iter(re.findall(r"\w+", new.lower()))
    return all(word in remaining for word in re.findall(r"\w+", old.lower()))


def _known_share(words: Collection[str]) -> float:
    telling = [word for word in words if (len(word) > 1 or word == "i") and word not in _SHARED]
    return sum(map(lexicon().knows, telling)) / len(telling) if telling else 1


def _is_english(words: list[str]) -> bool:
    """A chart is mostly terms that no list holds, but it joins them in English."""
    joined = sum(word in _ONLY_ENGLISH for word in words)
    if joined > 0.04 * len(words) or _known_share(words) >= (0.2 if joined else 0.4):
        return True
    # A short sentence may hold no word of the lists: "A bat bit me."
    known = sum(lexicon().knows(word) or thesaurus().knows(word) for word in words)
    return known >= 0.8 * len(words)


def _translated(was: list[str], now: list[str], kind: Kind) -> bool:
    fresh = set(now) - set(was)
    if 2 * len(fresh) > len(set(now)) and not _is_english(now):
        return True
    # The patient's message may be translated, and the chart above it not.
    return kind.free and (
        any(map(_BEYOND_LATIN.search, fresh)) or (len(fresh) > 3 and _known_share(fresh) < 0.25)
    )


def _figures(old: str, new: str, kind: Kind) -> Iterator[str]:
    """In any language, a figure that gave way to another. One that is gone may be spelt out."""
    was, now = ({_digits(f): f for f in _FIGURE.findall(text)} for text in (old, new))
    lost, added = [was[n] for n in was if n not in now], [now[n] for n in now if n not in was]
    if lost and added and not kind.ages:
        yield f"numbers changed: {listed(lost)} became {listed(added)}"


def _digits(figure: str) -> str:
    """What 38.5 and 38,5 share, in any script."""
    return "".join(str(int(digit)) for digit in figure if digit.isdecimal())


def _length(was: int, now: int) -> Iterator[str]:
    if now < 0.6 * was - 3 or now > 2 * was + 20:
        yield f"length: {was} words became {now}"
