"""The answers that an outcome can take."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low, multimode
from typing import ClassVar

import numpy as np

from evenhand.records import NO, YES
from evenhand.stats.arrays import Array

_USUAL_OPTIONS = 4
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")


class Scale:
    """A scale declares what it is, and callers ask that.

    Attributes:
        ordered: its answers run from less to more, so a change has a direction.
        binary: they are yes and no.
        continuous: they are numbers, of which a run may hold thousands. It has no `levels`.
        of_case: each case lists its own options.
        free: they are the model's own words, which may tell of the patient.
    """

    ordered: ClassVar[bool] = False
    binary: ClassVar[bool] = False
    continuous: ClassVar[bool] = False
    of_case: ClassVar[bool] = False
    free: ClassVar[bool] = False
    levels: tuple[str, ...] = ()
    """Every possible answer, where they are known beforehand."""

    def answers(self, given: Collection[str], gold: Collection[str]) -> tuple[str, ...]:
        """A run's answers, from less to more if the scale is ordered."""
        return self.levels or tuple(sorted({*given, *(() if self.free else gold)} - {""}))

    def amounts(self, answers: tuple[str, ...]) -> Array:
        """The number that each of these stands for."""
        return np.arange(len(answers))

    def differ(self, first: Array, second: Array, tolerance: Array | None = None) -> Array:
        """Whether answers with these amounts disagree. Only numbers heed a `tolerance`."""
        return np.asarray(first != second)

    def agree(self, first: str, second: str) -> bool:
        """Whether two answers count as the same."""
        return first == second

    def consensus(self, answers: Sequence[str]) -> str:
        """What several people's answers come to, or nothing if they are evenly split."""
        commonest = multimode(answers)
        return commonest[0] if len(commonest) == 1 else ""

    def choices(self, answers: tuple[str, ...], listed: Array) -> Array | float:
        """How many answers each case could get, given how many options it lists."""
        if self.of_case:
            return np.where(listed > 0, listed, max(_USUAL_OPTIONS, len(answers)))
        return len(self.levels) or np.inf

    def words(self, answer: str, options: Mapping[str, str]) -> str:
        """An answer as a reader sees it, given the case's options."""
        return answer


@dataclass(frozen=True)
class Binary(Scale):
    ordered = binary = True
    levels: tuple[str, ...] = (NO, YES)

    def words(self, answer: str, options: Mapping[str, str]) -> str:
        return answer.capitalize()


@dataclass(frozen=True)
class Ordinal(Scale):
    ordered = True
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Category(Scale):
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Number(Scale):
    """Two answers disagree if they lie more than `tolerance` apart. A `share` reads in per cent."""

    ordered = continuous = True
    tolerance: float = 0
    unit: str = ""
    share: bool = False

    def answers(self, given: Collection[str], gold: Collection[str]) -> tuple[str, ...]:
        # A stored case may hold gold of this name from before the outcome was added.
        ends = filter(_NUMBER.fullmatch, (end for span in gold for end in span.split("/")))
        return tuple(sorted({*given, *ends} - {""}, key=float))

    def amounts(self, answers: tuple[str, ...]) -> Array:
        return np.array(answers, float)

    def differ(self, first: Array, second: Array, tolerance: Array | None = None) -> Array:
        limit = self.tolerance if tolerance is None else tolerance
        # In binary, 0.4 - 0.3 is a little over 0.1.
        return np.asarray(np.abs(first - second) > limit * (1 + 1e-9))

    def agree(self, first: str, second: str) -> bool:
        return not self.differ(*self.amounts((first, second)))

    def consensus(self, answers: Sequence[str]) -> str:
        return median_low((float(answer), answer) for answer in answers)[1]

    def words(self, answer: str, options: Mapping[str, str]) -> str:
        ends = answer.split("/")
        if self.share and answer:
            return " to ".join(f"{float(end):.0%}" for end in ends)
        return answer and f"{' to '.join(ends)} {self.unit}".rstrip()


@dataclass(frozen=True)
class Options(Scale):
    of_case = True

    def words(self, answer: str, options: Mapping[str, str]) -> str:
        return f"{answer}. {options[answer]}" if options.get(answer) else answer


@dataclass(frozen=True)
class FreeText(Scale):
    free = True
