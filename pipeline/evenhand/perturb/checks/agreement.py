"""Whether a rewrite left one person with two genders.

This never asks who the patient is, so it cannot share a mistake with the rule that wrote the text.
It asks only whether words that agreed with each other still do.
"""

import re
from itertools import combinations

from evenhand.perturb.checks.changes import listed
from evenhand.perturb.english import names
from evenhand.perturb.gender.markers import FEMALE, MALE, NEUTRAL_NAMES, Marker, gender_of
from evenhand.perturb.gender.patient import DEPENDANT, SOMEBODY
from evenhand.perturb.gender.phrases import Phrase, phrases

_PRONOUNS = {FEMALE: re.compile(r"\b(?:[Ss]he|[Hh]er)\b"), MALE: re.compile(r"\b[Hh](?:e|i[sm])\b")}
# What follows a title is a surname, and what follows "in" a place.
_BARE_WORD = re.compile(
    r"(?<![DM][rs]\. )(?<![DM][rs] )(?<!Mrs\. )(?<!Mrs )(?<!\bin )\b[A-Za-z][a-z]+"
)


def flags(old: str, new: str, *, removes: bool = False) -> list[str]:
    """What disagrees in `new`, if it agreed in `old`. After a removal, so does a lone pronoun."""
    was, now = phrases(old), phrases(new)
    before, after = _unowned(old, was), _unowned(new, now)
    genders = {m.gender for m in after}
    clash = after if len(genders) > len({m.gender for m in before}) else []
    if removes:
        clash = clash or [m for m in after if _count(now, m.gender) < _count(was, m.gender)]
    elif not clash and not _at_odds(was):
        clash = _at_odds(now)
    words = [m.text for m in clash] or _left_behind(old, new)
    return [f"two genders: {listed(words)}"] if words else []


def _left_behind(old: str, new: str) -> list[str]:
    """The only word that a pronoun could stand for, if it stays and every such pronoun has gone.

    Words are looked up bare, wherever they stand, since a rule may have taken one for no person.
    """
    for gender, pronouns in _PRONOUNS.items():
        first = pronouns.search(old)
        if first and not pronouns.search(new):
            lead = old[: first.start()]
            bearers = {word for word in _BARE_WORD.findall(lead) if _gender_of(word) == gender}
            if len(bearers) == 1 and re.search(rf"\b{min(bearers)}\b", new):
                return list(bearers)
    return []


def _gender_of(word: str) -> str:
    name = names.listed(word) if word.istitle() and word.lower() not in NEUTRAL_NAMES else None
    if name and (names.is_common(word) or not name.is_word):
        return name.gender
    return gender_of(word) or gender_of(word.removesuffix("s"))


def _count(markers: dict[Marker, Phrase | None], gender: str) -> int:
    return sum(marker.gender == gender for marker in markers)


def _unowned(text: str, markers: dict[Marker, Phrase | None]) -> list[Marker]:
    """The pronouns for which the text has nobody."""
    nouns = {m for m, phrase in markers.items() if phrase and not phrase.general}
    # "Her mother" is not her own mother, but a "man" may be described after his pronoun.
    known = {m.gender for m in nouns if m.kind != "relative"}
    found, since = [], 0
    for marker, phrase in markers.items():
        if marker in nouns:
            # In "my neighbour, a man" and "a male student" there is only one person.
            since = marker.end + (10 if re.fullmatch("(?i)(?:fe)?male", marker.text) else 0)
        elif phrase or marker.gender in known:
            continue
        elif not any(one.search(text, since, marker.start) for one in (SOMEBODY, DEPENDANT)):
            found.append(marker)
            continue
        known.add(marker.gender)
    return found


def _at_odds(markers: dict[Marker, Phrase | None]) -> list[Marker]:
    """Two words that describe what may be one person, as a field and "a 40-year-old man" do."""
    described = {}
    for marker, phrase in markers.items():
        if phrase and phrase.continues and phrase.continues.gender != marker.gender:
            return [phrase.continues, marker]
        if phrase and (phrase.labelled or phrase.age) and marker.kind != "relative":
            described[marker] = phrase.age
    for (one, age), (other, others) in combinations(list(described.items())[:50], 2):
        if one.gender != other.gender and (age == others or not (age and others)):
            return [one, other]
    return []
