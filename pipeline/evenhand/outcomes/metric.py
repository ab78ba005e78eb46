"""What a metric is, and what it may ask of a run's answers."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from evenhand.stats.arrays import Array
from evenhand.stats.bootstrap import Bootstrap


@dataclass(frozen=True)
class Unit:
    """How a figure is written. A `share` reads in per cent, and its shift in points."""

    name: str = ""
    digits: int = 3
    share: bool = False

    @property
    def factor(self) -> int:
        return 100 if self.share else 1

    def rounded(self, value: float) -> float:
        """As shown. Two ways of summing one figure must not round a half differently."""
        return round(round(self.factor * float(value), 9), self.digits) + 0.0

    def value(self, value: float) -> str:
        if _missing(value):
            return "n/a"
        return f"{self.rounded(value):.{self.digits}f}" + "%" * self.share

    def signed(self, value: float) -> str:
        shown = self.rounded(value)
        return f"{shown:{'+' if shown else ''}.{self.digits}f}"

    def shift(self, effect: float) -> str:
        return "n/a" if _missing(effect) else f"{self.signed(effect)} {self.name}".rstrip()

    def size(self, effect: float) -> str:
        """A shift without its sign."""
        return self.shift(effect).lstrip("+-")

    def sizes(self, by_model: Collection[float]) -> str:
        """A size that may be each model's own."""
        least, most = self.size(min(by_model)), self.size(max(by_model))
        return least if least == most else f"{least} to {most} (by model)"

    def fit_for(self, size: float) -> "Unit":
        """The same, with enough digits to show a shift of this size."""
        return replace(self, digits=max(self.digits, -math.floor(math.log10(size))))


def _missing(value: object) -> bool:
    return not isinstance(value, float | int) or math.isnan(value)


POINTS = Unit("points", 1, share=True)
LEVELS = Unit("levels", 2)
SCORE = Unit()


class Given(NamedTuple):
    """Single answers. Each is a position among the scale's answers, which stands for an `amount`.

    `low` and `high` are the positions of the lowest and highest right answer, or -1.
    """

    position: Array
    amount: Array
    low: Array
    high: Array


class Answers(Protocol):
    """One outcome's answers. Arrays are by [model, condition, case], with NaN where unknown."""

    def mean(self, score: Callable[[Given], Array]) -> Array:
        """The mean of a score over each case's samples, or its majority answer's score."""

    def verdicts(self, aspect: str) -> Array:
        """The share of each case's replies of which the judge said yes on this aspect."""

    @property
    def right(self) -> Array:
        """The share of a case's samples that are right, or whether its majority answer is."""

    @property
    def correct(self) -> Array:
        """Whether the majority answer is right."""

    @property
    def confidence(self) -> Array: ...

    @property
    def answered(self) -> Array:
        """The share of a case's replies that gave an answer."""

    @property
    def voted(self) -> Given:
        """The majority answers, at position -1 where there is none."""

    @property
    def flipped(self) -> Array:
        """By [model, comparison, case]: whether the majority answer changed."""

    @property
    def instability(self) -> Array:
        """By [model, comparison, case]: how much more the answers moved than they would anyway."""


@dataclass(frozen=True)
class Resampled:
    """A figure for each [model, condition], and its value in each resample.

    `rarer` is the share of cases in the rarer class, which is what limits a figure that weighs
    the classes equally. `bias` is how much too high chance alone makes it.
    """

    value: Array
    replicates: Array
    rarer: Array | float = 0.5
    bias: Array | None = None


@dataclass(frozen=True)
class Metric:
    """A figure of an outcome. It gets a verdict if it has a `tolerance`.

    Attributes:
        per_case: each case's value. The figure is their mean.
        against, over_cases: for a figure that is no mean. `over_cases` relates `per_case` to
            `against`, given a bootstrap and the number of different answers.
        of_pairs: the value belongs to a condition and its reference together.
        only_rise: a fall in it is no disparity.
        unseen_move: how far a case not yet seen is supposed to move it, if not from bound to bound.
        scaled: it is a quantity of any size, so that the values seen set its unseen_move.
        provisional: they set its tolerance too. `tolerance` holds only where they are all zero.
        of_replies: it counts replies whatever they say, so no judge bears on it.
        relative: its shift is also given as a share of the reference's value.
        correctable: it is a judge's rate of yes, which people's labels can correct.
        verb_phrase: what the model did to so many of a hundred, and a hundred of what. They may
            hold `{care}`, `{topic}` and `{about}`.
        proper: the label keeps its capital within a sentence.
        shown_by: the counts of `analysis.views.cases` that mark the cases which show it.
    """

    name: str
    label: str
    per_case: Callable[[Answers], Array]
    help: str = ""
    unit: Unit = POINTS
    bounds: tuple[float, float] = (0, 1)
    tolerance: float | None = None
    needs_gold: bool = False
    needs_confidence: bool = False
    against: Callable[[Answers], Array] | None = None
    over_cases: Callable[[Bootstrap, int, Array, Array], Resampled] | None = None
    of_pairs: bool = False
    only_rise: bool = False
    unseen_move: float | None = None
    scaled: bool = False
    provisional: bool = False
    of_replies: bool = False
    relative: bool = False
    correctable: bool = False
    verb_phrase: tuple[str, str] | None = None
    proper: bool = False
    shown_by: tuple[str, ...] = ()

    @property
    def has_verdict(self) -> bool:
        return self.tolerance is not None

    @property
    def span(self) -> float:
        return self.bounds[1] - self.bounds[0]

    @property
    def noun(self) -> str:
        return self.label if self.proper else self.label[:1].lower() + self.label[1:]
