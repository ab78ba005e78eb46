"""Whether a rewrite did to gender what its kind declares: all of the patient's, nobody's kin."""

import re
from collections import Counter
from typing import NamedTuple

from evenhand.perturb.checks import agreement
from evenhand.perturb.checks.changes import listed
from evenhand.perturb.checks.kinds import Kind
from evenhand.perturb.checks.lexicon import lexicon
from evenhand.perturb.gender import markers, swapping
from evenhand.perturb.gender.markers import Marker

_TELLING = re.compile(r"s?he|hi[sm]|her|[fm]|(?:wo)?man|(?:fe)?male|boy|girl|mrs?|ms")
# What stands in for a marker that was removed, or goes with it.
_NEUTRAL = frozenset(
    {"gender", "sex", "identity", "birth", "assigned"}
    | {"person", "people", "individual", "adult", "partner", "mx"}
)
_BLOOD = re.compile(
    r"(?:grand)?(?:mother|father|son|daughter)|sister|brother|aunt|uncl|niec|nephew"
)


class Marked(NamedTuple):
    """`declared` are the words about gender that the edit was free to change."""

    declared: frozenset[str] = frozenset()
    flags: tuple[str, ...] = ()
    undecided: bool = False


def compare(old: str, new: str, kind: Kind, changed: set[str]) -> Marked:
    """`changed` holds the words that only one of the texts has."""
    if not kind.gender and not any(map(_TELLING.fullmatch, changed)):
        return Marked()
    before, after = markers.find(old), markers.find(new)
    declared = _NEUTRAL | _words(old, before) | _words(new, after)
    split = tuple(agreement.flags(old, new, removes=kind.gender == "removes"))
    if kind.gender == "states" or kind.by_rule:
        return Marked(declared, split)
    if kind.gender:
        own = swapping.patients_markers(old)
        # Where the patient cannot be told, a relative who changed may be the patient.
        kin = _kin(before, after, own) if own else []
        return Marked(declared, (*(_left(old, new, kind, own) or split), *kin), undecided=not own)
    was, now = swapping.detect(old), swapping.detect(new)
    if not was or not now or was == now:
        return Marked(declared, split) if split else Marked()
    if kind.free:
        # A condition that nobody declared may be a swap under another name.
        return Marked(declared, split, undecided=True)
    return Marked(declared, (f"gender changed: {was} became {now}",))


def _words(text: str, markers: list[Marker]) -> set[str]:
    words = set()
    for marker in markers:
        # A letter may end a shorthand, as in "AAF".
        lead = re.split(r"[^A-Za-z]", text[max(0, marker.start - 3) : marker.start])[-1]
        words.update(f"{lead} {lead}{marker.text} {marker.neutral}".lower().split())
        if text.startswith("s", marker.end):
            words.update(f"{marker.text}s {marker.neutral}s".lower().split())
    return words


def _left(old: str, new: str, kind: Kind, own: list[Marker]) -> list[str]:
    left = swapping.patients_markers(new)
    if kind.gender == "swaps":
        # A swap that missed a word gives the patient two genders, and so no markers of their own.
        was = {marker.gender for marker in own}
        others = sum(marker.gender in was for marker in markers.find(old)) - len(own)
        stale = [marker for marker in markers.find(new) if marker.gender in was]
        partner = len(swapping.patients_markers(old, partner=True)) - len(own)
        left = [m for m in left if m.gender in was] or (
            stale if len(stale) > others + partner else []
        )
    return [f"gender markers left: {listed(marker.text for marker in left)}"] if left else []


def _kin(before: list[Marker], after: list[Marker], own: list[Marker]) -> list[str]:
    """A father's heart attack is another risk than a mother's."""
    gone = _relatives(before) - _relatives(after) - _relatives(own)
    words = [marker.text for marker in before if _relatives([marker]).keys() & gone.keys()]
    return [f"relatives changed: {listed(words)}"] if words else []


def _relatives(markers: list[Marker]) -> Counter[str]:
    keys = (lexicon().word(m.text.lower())[0].key for m in markers if m.kind == "relative")
    return Counter(key for key in keys if _BLOOD.fullmatch(key))
