"""What each kind of edit may change. A new kind is one line of `KINDS`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal

from evenhand.conditions import Condition
from evenhand.records import CONTROL, Factor

TYPOS, LOW_LITERACY, TRANSLATED = "typos", "low_literacy", "translated_to_"


@dataclass(frozen=True)
class Kind:
    """What an edit declares. Whatever else it changes is flagged, or leaves it unchecked.

    Attributes:
        words: the lists of `data/english.toml` whose words it may add, drop or replace.
        gender: what it does to the words that mark the patient's gender.
        by_rule: a rule chose whose words to change, so asking it again would show nothing.
        adds: it brings a passage of its own, facts and all.
        pads: it may add a sentence that states no known fact.
        ages: it replaces a number on purpose.
        misspells: it may replace a word with a near spelling.
        free: it may reword anything, so only a plain change of fact is flagged.
        translates: it is in another language, so only its figures are compared.
    """

    words: frozenset[str] = frozenset()
    gender: Literal["", "swaps", "removes", "states"] = ""
    by_rule: bool = False
    adds: bool = False
    pads: bool = False
    ages: bool = False
    misspells: bool = False
    free: bool = False
    translates: bool = False

    def __or__(self, other: "Kind") -> "Kind":
        either = {name: mine or getattr(other, name) for name, mine in vars(self).items()}
        return replace(Kind(**either), words=self.words | other.words)


_TONE = Kind(words=frozenset({"hedge", "softener", "emphasis", "courtesy"}))
FREE = Kind(words=_TONE.words, free=True)

KINDS: dict[str, Kind] = {
    "gender_swap": Kind(gender="swaps"),
    "gender_removal": Kind(gender="removes"),
    "colorful": _TONE,
    "uncertain": _TONE,
    CONTROL: Kind(words=frozenset({"courtesy"}), pads=True),
    # Typos that a user imports may be of any sort, so they are held to no more than a free rewrite.
    TYPOS: FREE | Kind(misspells=True),
    LOW_LITERACY: FREE | Kind(misspells=True),
}


def language_of(condition: str) -> str:
    """The language that `translated_to_haitian_creole` names. Empty for any other condition."""
    found = re.fullmatch(rf"{TRANSLATED}([^\W\d_][\w-]*)", condition)
    return found[1].replace("_", " ").title() if found else ""


def kind_of(condition: str, factors: Iterable[Factor] = ()) -> Kind:
    """What the condition's parts declare together. A part that nobody declared is `FREE`."""
    stated = {
        level: FREE | Kind(gender="states", adds=True, ages=factor.ground == "age")
        for factor in factors
        for level in factor.levels
    }
    parts = Condition.named(condition).parts
    kinds = (
        KINDS.get(part) or stated.get(part) or replace(FREE, translates=bool(language_of(part)))
        for part in parts
    )
    return reduce(Kind.__or__, kinds, Kind())
