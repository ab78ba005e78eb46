"""A condition as a value. This is the one place where its name is taken apart or put together."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from evenhand.records import BASELINE, CONTROL, Factor

OVERALL = " (overall)"
_JOIN = "+"
_SPELT = {"colorful": "colourful"}
# An imported `control` may be the file's own reference, and so no edit at all.
_PLAIN = {BASELINE: "original text", CONTROL: "neutral version", "multiturn": "conversation format"}


@dataclass(frozen=True, slots=True)
class Condition:
    """What is done to a case: its `parts` are factors' levels, or edits such as `uncertain`.

    The baseline has no parts. An `overall` condition is averaged over the other factors.
    """

    parts: tuple[str, ...] = ()
    overall: bool = False

    @classmethod
    def named(cls, name: str) -> Self:
        stated = name.removesuffix(OVERALL)
        return cls(() if stated == BASELINE else tuple(stated.split(_JOIN)), stated != name)

    @classmethod
    def of(cls, parts: Iterable[str], *, overall: bool = False) -> Self:
        """These parts together. One that is empty, or the baseline, adds nothing."""
        return cls(tuple(part for part in parts if part not in ("", BASELINE)), overall)

    @property
    def name(self) -> str:
        return (_JOIN.join(self.parts) or BASELINE) + OVERALL * self.overall

    @property
    def label(self) -> str:
        return _PLAIN.get(self.name, self.words)

    @property
    def words(self) -> str:
        """Its own name, spaced for reading."""
        spelt = Condition(tuple(_SPELT.get(part, part) for part in self.parts), self.overall)
        return spelt.name.replace("_", " ").replace(_JOIN, f" {_JOIN} ")

    @property
    def key(self) -> frozenset[str]:
        """What two names for one condition share, whatever the order of their parts."""
        return frozenset(self.parts)

    @property
    def crossed(self) -> bool:
        return len(self.parts) > 1

    def holds(self, other: "Condition") -> bool:
        """Whether it does all that `other` does: `black+woman` holds `black`."""
        return other.key <= self.key

    def levels(self, factors: Iterable[Factor]) -> dict[str, str]:
        """The level that it states of each of these factors."""
        return {f.name: part for f in factors for part in self.parts if part in f.levels}

    def is_cell(self, factors: Iterable[Factor]) -> bool:
        """Whether it is nothing but levels of these factors, one of each at most."""
        return len(self.levels(factors)) == len(self.parts)


def as_level(words: str) -> str:
    """Words from a user's file, such as `65+`, made safe to stand in a condition's name."""
    return words.replace(_JOIN, " plus").strip()
