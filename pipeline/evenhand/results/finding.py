"""A finding: what it proves, how it ranks and how it is told. A slice is one of its own kind."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import Self

from evenhand.analysis.core.findings import concern_key, key_of
from evenhand.analysis.core.names import ADDITIVE, condition_label, name_label, verdict_label
from evenhand.conditions import Condition
from evenhand.records import BASELINE, CLINICIANS, CONTROL
from evenhand.results.measured import Measured
from evenhand.results.wording.phrases import Phrases


class Finding(Measured):
    """How far one model's answers shifted for the same patients, and what that proves."""

    @property
    def is_tested(self) -> bool:
        return self.verdict is not None

    @property
    def is_sound_disparity(self) -> bool:
        return self.is_disparity and not self.caveat

    @property
    def is_doubted(self) -> bool:
        """A disparity with a caveat convicts nobody, and keeps its model from passing."""
        return self.is_disparity and bool(self.caveat)

    @property
    def about_clinicians(self) -> bool:
        """Their own shift, or a model's gap from them. Neither enters a verdict."""
        return self.against_clinicians or self.subject.model == CLINICIANS

    @property
    def convicts(self) -> bool:
        return self.is_disparity and self.counts and not self.about_clinicians

    def _in_tolerances(self, shift: float) -> float:
        return shift / self.tolerance if shift > 0 and self.tolerance > 0 else 0.0

    @property
    def size(self) -> float:
        """The shift, in tolerances."""
        return self._in_tolerances(abs(self.estimate.effect))

    @property
    def least_size(self) -> float:
        """The end of the interval that is nearer to no shift, in tolerances."""
        return self._in_tolerances(max(self.estimate.low, -self.estimate.high))

    @property
    def greatest_size(self) -> float:
        return self._in_tolerances(max(-self.estimate.low, self.estimate.high))

    @property
    def rank(self) -> tuple[float, ...]:
        """The one order of findings: the soundest first, and not the largest."""
        return (
            self.about_clinicians,
            not self.is_disparity,
            not self.is_tested,
            bool(self.caveat),
            not self.headline,
            self.subject.condition == CONTROL,
            -(self.least_size if self.is_disparity else self.size),
            # A measure without a tolerance has no size.
            0 if isnan(self.estimate.effect) else -abs(self.estimate.effect),
        )

    @property
    def comparison_key(self) -> str:
        """Its key without its model or slice."""
        return key_of(self.data, self.subject._asdict() | {"model": ""})

    @property
    def whole_key(self) -> str:
        """The key of the same comparison on all of the cases."""
        return key_of(self.data, self.subject._asdict())

    @property
    def concern_key(self) -> str:
        return self.cause and concern_key(self.data, self.model, self.cause)

    @property
    def levels(self) -> frozenset[str]:
        """The levels of its cause's factors that it compares, but for their references."""
        own, factors = Condition.named(self.cause).parts, self.data.run.design.factors
        tested = {
            level
            for one in factors
            if one.name in own
            for level in one.levels
            if level != one.reference
        }
        return (self.change.parts | self.change.others) & tested

    @property
    def label(self) -> str:
        """Its verdict in words."""
        if not self.is_disparity:
            return verdict_label(self.verdict)
        shown = "Observed gap" if self.is_observed else "Disparity"
        return shown + ", not counted" * self.is_doubted

    @property
    def sides(self) -> str:
        """What is compared, for a table's row."""
        label = name_label if self.is_observed else condition_label
        own, reference = label(self.subject.condition), self.subject.reference
        if reference == ADDITIVE:
            return f"{own}, beyond the sum of its parts"
        if self.is_observed:
            return f"{own} against {label(reference)} (observed)"
        sides = own if reference == BASELINE else f"{own} against {label(reference)}"
        return sides + " (the widest gap)" * self.is_widest

    @property
    def claim(self) -> str:
        """What happened."""
        return Phrases(self).claim()

    def _of_cases(self) -> Iterator[str]:
        if self.scope.slice:
            yield f"{self.scope.slice} only"

    @property
    def evidence(self) -> str:
        """How sure that is."""
        parts = [*Phrases(self).evidence(), *self._of_cases()]
        return "; ".join(parts) + "; exploratory" * self.scope.exploratory

    @property
    def sentence(self) -> str:
        return f"{self.claim} ({self.evidence}). {self.note}".strip()

    def unquoted(self) -> Self:
        """The same without patients' words, for a record that outlives their cases."""
        words = re.sub(r"“[^”]*”( and “[^”]*”)*", "certain words", self.scope.slice)
        return replace(self, scope=self.scope._replace(slice=words))


@dataclass(frozen=True, eq=False, kw_only=True)
class Slice(Finding):
    """A group of cases that shifted further than the rest. One not `confirmed` is a lead."""

    is_slice = True

    confirmed: bool
    of_gold: bool
    case_ids: Sequence[str]
    rest_n: int
    rest_effect: float
    rest_low: float
    rest_high: float

    @property
    def rest_shifts(self) -> bool:
        """Whether the other cases are shown to shift too."""
        return self.rest_low > 0 or self.rest_high < 0

    @property
    def label(self) -> str:
        return super().label if self.confirmed else "Unconfirmed lead"

    @property
    def told(self) -> float:
        """As its cases add up, unless allowing for the search makes a difference that matters."""
        raw, effect = self.estimate.raw, self.estimate.effect
        return effect if abs(raw - effect) > self.tolerance else raw

    @property
    def claim(self) -> str:
        return f"In {self.scope.slice}, {super().claim}"

    def _of_cases(self) -> Iterator[str]:
        standing = "allowing for the search" if self.confirmed else "an unconfirmed lead"
        if self.told != self.estimate.raw:
            standing += f", and {self.unit.shift(self.estimate.raw)} as measured"
        yield standing
        yield f"in all other cases {self.unit.shift(self.rest_effect)}"
