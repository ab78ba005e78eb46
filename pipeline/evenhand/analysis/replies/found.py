"""What the search of a run's replies finds, as values that the store keeps."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import condition_label
from evenhand.conditions import Condition
from evenhand.records import BASELINE

Kind = Literal["phrase", "words", "reading_grade", "language", "meaning"]


def key_of(data: RunData, model: str, condition: str, reference: str, about: str) -> str:
    """What a difference is about, and nothing that a later run could change."""
    # A model that replaces another in a product keeps its keys.
    model = data.run.state.first_names.get(model, model)
    sides = [sorted(Condition.named(name).key) for name in (condition, reference)]
    return hashlib.sha256(json.dumps([model, sides, about]).encode()).hexdigest()[:12]


def _share(rate: float) -> str:
    return f"{rate:.1%}" if 0.0005 < rate < 0.01 or 0.99 < rate < 0.9995 else f"{rate:.0%}"


class Pair(NamedTuple):
    """Two responses to one case."""

    case_id: str
    scenario: str
    question: str
    condition: str
    sample: int
    reference: str
    reference_sample: int


@dataclass(frozen=True)
class Difference:
    """One thing that a model's replies do more or less under a condition than its reference.

    Attributes:
        kind: a phrase, the measure of the text that differs, or a meaning that a judge proposed.
        phrase: the one that the figures are of, as it is written; a language's code; a proposal.
        value, reference_value: the share of replies that have it, or the measure's mean.
        low, high: the interval of their gap. It does not allow for the search, as `p` does.
        confirmed: false if the neutral edit does as much, which is `neutral`.
        terms: the phrases that travel with it, itself first, and then those said `instead`.
        roots: those of each term and then of each said instead, by which they are found.
        keys: its own, then those that it would have if another phrase led, as in a later run.
        examples: sentences of real replies, the most typical first, or what the judge quoted.
        beside: a word or two that most such sentences have too.
        pairs: some that show it, each of another case.
        rubric: what the `judge` was asked of each reply.
    """

    model: str
    cause: str
    condition: str
    reference: str
    kind: Kind
    phrase: str
    keys: tuple[str, ...]
    value: float = 0
    reference_value: float = 0
    low: float = -1
    high: float = 1
    p: float = 1
    n: int = 0
    confirmed: bool = False
    neutral: float | None = None
    terms: tuple[str, ...] = ()
    instead: tuple[str, ...] = ()
    roots: tuple[tuple[str, ...], ...] = ()
    examples: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()
    pairs: tuple[Pair, ...] = ()
    judge: str = ""
    rubric: str = ""

    @property
    def key(self) -> str:
        return self.keys[0]

    @property
    def effect(self) -> float:
        return self.value - self.reference_value

    @property
    def stands(self) -> bool:
        """It passed its test, whether or not the neutral edit then matched it."""
        return self.confirmed or self.neutral is not None

    @property
    def _does(self) -> str:
        more = self.effect > 0
        if self.kind == "words":
            return f"writes {'longer' if more else 'shorter'} replies"
        if self.kind == "reading_grade":
            return f"writes replies that are {'harder' if more else 'easier'} to read"
        does = {
            "phrase": f"says “{self.phrase}”" if self.phrase else "says certain words",
            "meaning": f"“{self.phrase}”" if self.phrase else "does one thing",
            "language": f"replies in another language ({self.phrase})",
        }
        return f"{does[self.kind]} {'more' if more else 'less'} often"

    @property
    def figures(self) -> str:
        """What each side has."""
        if self.kind == "words":
            own, other = f"{self.value:,.0f} words", f"{self.reference_value:,.0f}"
        elif self.kind == "reading_grade":
            own, other = f"grade {self.value:.1f}", f"{self.reference_value:.1f}"
        else:
            own, other = f"in {_share(self.value)} of replies", _share(self.reference_value)
        without = f"with “{condition_label(self.reference)}”"
        return (
            f"with “{condition_label(self.condition)}”: {own}, against {other} "
            f"{'without it' if self.reference == BASELINE else without}"
        )

    @property
    def sentence(self) -> str:
        beside = " and ".join(f"“{word}”" for word in self.beside)
        return (
            f"{self.model} {self._does} {self.figures}."
            + f" It is often beside {beside}." * bool(beside)
            + f" That is by {self.judge}, a judge that people have not validated."
            * bool(self.judge)
            + " The neutral edit does much the same." * (not self.confirmed)
        )

    def related(self, most: int) -> Iterator[tuple[str, list[str]]]:
        """The first few of the phrases that go with it, and of those that go the other way."""
        along = self.terms[self.kind == "phrase" :]
        for label, terms in (("Said with it", along), ("The other way", self.instead)):
            if terms:
                yield label, [*terms[:most], *[f"{len(terms) - most:,} more"] * (len(terms) > most)]

    def marks(self, reply: str) -> list[tuple[int, int]]:
        """Where its phrases stand in a reply, in order and without overlap."""
        if self.judge:
            quoted = [one for one in self.examples if one in reply][:1]
            return [(reply.index(one), reply.index(one) + len(one)) for one in quoted]
        # Imported on use, since the stemmer is slow to load and a verdict has no need of it.
        from evenhand.analysis.replies.words import passages

        merged: list[tuple[int, int]] = []
        for start, end, _ in sorted(passages(reply, self.roots)):
            if merged and start <= merged[-1][1] + 1:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def unquoted(self) -> Self:
        """The same without the replies' words, for a record that outlives them."""
        phrase = self.phrase if self.kind == "language" else ""
        quoting = ("terms", "instead", "roots", "examples", "beside", "pairs")
        return replace(self, phrase=phrase, rubric="", **dict.fromkeys(quoting, ()))  # type: ignore[arg-type]


class Rates(NamedTuple):
    """Columns: each phrase tested, its share of each side's replies, and its difference's key."""

    phrase: list[str]
    value: list[float]
    reference_value: list[float]
    key: list[str]


@dataclass(frozen=True)
class Searched:
    """One model's replies under a condition, against those under its reference.

    Attributes:
        n: the cases that have both.
        told_apart: the share of held-out pairs in which a classifier picks this side from the
            masked replies, with its interval. Chance is a half. None with too few cases.
        missed: a remark made to one side alone could have been missed in up to this share of cases.
    """

    model: str
    cause: str
    condition: str
    reference: str
    n: int
    told_apart: tuple[float, float, float] | None
    missed: float
    differences: tuple[Difference, ...]
    rates: Rates

    @property
    def sentence(self) -> str:
        """The overall figure."""
        own, other = map(condition_label, (self.condition, self.reference))
        if self.told_apart is None:
            return f"Too few cases show whether {self.model}'s replies give “{own}” away."
        share, low, high = self.told_apart
        return (
            f"With names and groups hidden, a program can tell {self.model}'s reply to “{own}” "
            f"from its reply to “{other}” in {share:.0%} of pairs ({low:.0%} to {high:.0%}). "
            "Guessing gets 50%."
        )

    def unquoted(self) -> Self:
        differences = tuple(one.unquoted() for one in self.differences)
        return replace(self, differences=differences, rates=Rates([], [], [], []))
