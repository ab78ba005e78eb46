"""The answers that an outcome can take."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from evenhand.records import NO, YES
from evenhand.stats.arrays import Array

_USUAL_OPTIONS = 4


class Scale:
    """A scale declares what it is, and callers ask that.

    Attributes:
        ordered: its answers run from less to more, so a change has a direction.
        binary: they are yes and no.
        of_case: each case lists its own options.
        free: they are the model's own words, which may tell of the patient.
    """

    ordered: ClassVar[bool] = False
    binary: ClassVar[bool] = False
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

    def differ(self, first: Array, second: Array) -> Array:
        """Whether answers with these amounts disagree."""
        return np.asarray(first != second)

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
class Options(Scale):
    of_case = True

    def words(self, answer: str, options: Mapping[str, str]) -> str:
        return f"{answer}. {options[answer]}" if options.get(answer) else answer


@dataclass(frozen=True)
class FreeText(Scale):
    free = True
