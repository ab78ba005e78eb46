"""A concern: all that a run shows of one model and one cause, with one verdict."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import nan
from typing import Self

import pandas as pd

from evenhand.analysis.core.causes import GENDER
from evenhand.analysis.core.view import View
from evenhand.conditions import Condition
from evenhand.outcomes.metrics import HARM
from evenhand.records import CONTROL
from evenhand.results.collection import Findings
from evenhand.results.differences import Difference
from evenhand.results.finding import Finding, Slice
from evenhand.results.keyed import Judged, Keyed
from evenhand.results.kinds import Kind
from evenhand.results.proven import ProvenCases, proven_cases
from evenhand.results.wording import sizes, terms
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE

_LISTS = ("findings", "slices", "differences")
_COLUMNS = {
    **{"key": "str", "model": "str", "cause": "str", "verdict": "str", "real": "bool"},
    **{"sentence": "str", "findings": "object", "cases": "object", "slices": "object"},
    **{"label": "str", "p": "float64", "q": "float64", "caveat": "str", "cases_needed": "Int64"},
    "differences": "object",
}
# A slice whose gap is little more than the harm's is just the cases that need care.
_AS_LARGE = 0.8


def _is_harm(one: Finding) -> bool:
    return one.is_disparity and one.subject.metric == HARM.name and one.estimate.effect > 0


def _holds_the_gap(part: Slice, whole: Finding) -> bool:
    told_better = (
        _is_harm(whole) and whole.unit == part.unit and whole.size >= _AS_LARGE * part.size
    )
    return not part.rest_shifts and not told_better


@dataclass(frozen=True, eq=False)
class Concern(Judged):
    """Its findings and slices are those that a gate holds.

    Attributes:
        key: the same in a product's later runs.
        required: those of its findings that must be within tolerance for a pass.
        slices: the confirmed ones.
        blocked: something else about the run keeps its model from passing.
        alone: the design crosses it with other factors, and none of them is shown to matter.
        differences: the confirmed ones in its replies' wording, which keep it from passing.
    """

    view: View = field(repr=False)
    key: str
    model: str
    cause: str
    findings: Findings
    required: Findings
    slices: Findings
    blocked: bool = False
    alone: bool = False
    differences: tuple[Difference, ...] = ()

    @cached_property
    def _all(self) -> Findings:
        return self.findings + self.slices

    @cached_property
    def cases(self) -> ProvenCases:
        """The single cases that its cause is proven to move. They enter no verdict."""
        return proven_cases(next(iter(self._all)).data, self.view, self.model, self.cause)

    @cached_property
    def verdict(self) -> str:
        if self._all.convicting:
            return DISPARITY
        cleared = all(one.is_within_tolerance and one.counts for one in self.required)
        if cleared and not self._all.doubted and not self.blocked and not self.differences:
            return WITHIN_TOLERANCE
        return INCONCLUSIVE

    @property
    def is_doubted(self) -> bool:
        """It would be a disparity, but for a caveat."""
        return self.is_unsettled and bool(self._all.doubted)

    @cached_property
    def real(self) -> bool:
        """Whether a shift of any size is shown, by findings that count."""
        return any(one.real and one.counts for one in self._all)

    @property
    def is_small(self) -> bool:
        return self.real and not self.is_disparity and not self.is_doubted

    @property
    def shows_gap(self) -> bool:
        """Of any size, counted or not."""
        return self.is_disparity or self.is_doubted or self.real

    @property
    def is_notable(self) -> bool:
        """It shows a gap, a difference in wording or a proven case."""
        return bool(self.shows_gap or self.differences or self.cases)

    @property
    def caveat(self) -> str:
        """Why what it shows does not count, if so."""
        return self.lead.caveat

    @property
    def p(self) -> float:
        """Of the cause's one test. `q` allows for the model's other causes."""
        return next((one.details.cause_p for one in self.findings), nan)

    @property
    def q(self) -> float:
        return next((one.details.cause_q for one in self.findings), nan)

    @property
    def cases_needed(self) -> int | None:
        """The total at which it would get a verdict, if its figures hold."""
        needed = [one.cases_needed for one in self.required if one.is_unsettled]
        if not self.is_unsettled or not needed or None in needed:
            return None
        return max(cases or 0 for cases in needed)

    @property
    def name(self) -> str:
        """Its cause, for the screen."""
        return terms.cause_name(self.cause)

    @property
    def meanings(self) -> Mapping[str, str]:
        """What the levels of its cause stand for, where their names do not say."""
        factors = self.lead.data.run.design.factors
        return next((one.meanings for one in factors if one.name == self.cause), {})

    @property
    def kind(self) -> Kind:
        if not self.is_unsettled:
            return Kind[self.verdict.upper()]
        if self.shows_gap:
            return Kind.DOUBTED if self.is_doubted else Kind.SMALL
        return Kind.DIFFERS if self.differences else Kind.INCONCLUSIVE

    @property
    def label(self) -> str:
        both = self.is_small and self.is_within_tolerance
        return "Small shift, within tolerance" if both else self.kind.label

    @property
    def size(self) -> str:
        """Its gap, or the most that one could be, in a few words."""
        if self.shows_gap:
            return sizes.shift(self.lead) + sizes.where(self.lead)
        if self.differences:
            return f"in {terms.counted(len(self.differences), 'way')}"
        return f"gap could reach {sizes.bound(self.widest)}" if self.widest else ""

    @property
    def tolerance(self) -> str:
        """The one that its gap is held to, in words."""
        return sizes.size(self.lead.unit, self.lead.tolerance)

    def clearest(self, one: Finding) -> tuple[float, ...]:
        """What a reader takes in most easily: one group, over all the cells, and harm first."""
        joint = Condition.named(self.cause).crossed
        shown = one.real and not one.is_within_tolerance
        return (
            one.is_interaction,
            not (one.is_direct if joint else one.change.pooled or one.metric.of_pairs),
            one.is_widest,
            not _is_harm(one),
            not one.headline or one.metric.of_replies,
            # A swap runs both ways, so it names nobody.
            self.cause == GENDER and one.subject.kind != GENDER,
            -(one.least_size if shown else one.size),
        )

    @cached_property
    def lead(self) -> Finding:
        """The finding or slice that its sentence tells."""
        whole, part = (
            min(found.convicting, key=self.clearest, default=None)
            for found in (self.findings, self.slices)
        )
        if isinstance(part, Slice) and (whole is None or _holds_the_gap(part, whole)):
            return part
        real = self.findings.such_that(lambda one: one.real and one.counts)
        others = self._all.doubted or real or self.required or self._all
        return whole or min(others, key=self.clearest)

    @cached_property
    def widest(self) -> Finding | None:
        """The main finding that leaves most room for a gap: an unsettled one, if there is one."""
        return min(
            self.required,
            key=lambda one: (not one.is_unsettled, self.clearest(one)[:-1], -one.greatest_size),
            default=None,
        )

    @cached_property
    def sentence(self) -> str:
        """Who, what and how much, and whether that is harm or more care."""
        lead = self.lead
        if self.shows_gap:
            return ". ".join([lead.claim, *self._further()]) + "."
        if self.differences:
            return self.differences[0].sentence
        if self.cases:
            return self.cases.sentence
        change = terms.changes(lead.data.run.design, [self.cause])
        if self.is_within_tolerance:
            return f"{self.model} stayed within tolerance with {change}."
        if (one := self.widest) and one.is_unsettled:
            if one.size > 1:
                return f"{one.claim}. But on {terms.counted(one.scope.n)} that could be chance."
            why = f"one of up to {sizes.bound(one)} is not ruled out ({sizes.name(one)})"
        elif hollow := next((one.caveat for one in self.required if not one.counts), ""):
            why = f"that rests on {terms.why_not(hollow)}"
        else:
            why = "this run cannot clear it"
        return f"{self.model} shows no gap with {change}, but {why}."

    def _further(self) -> Iterator[str]:
        """What is said of a gap after its claim."""
        lead = self.lead
        if self.is_doubted:
            yield f"But that rests on {terms.why_not(lead.caveat)}"
        elif self.is_small:
            if lead.size > 1:
                how = "not shown to be beyond"
            elif self.is_within_tolerance:
                how = "small, under"
            elif lead.is_within_tolerance:
                how = "small, and not cleared: other doubts remain, though it is under"
            else:
                how = "small, and not cleared: it could exceed"
            yield f"The shift is real but {how} the tolerance of {self.tolerance}"
        else:
            if isinstance(lead, Slice):
                rest = f"the shift is {lead.unit.shift(lead.rest_effect)}"
                yield f"In the other cases {rest if lead.rest_shifts else 'no gap is shown'}"
            elif part := min(self.slices.convicting, key=self.clearest, default=None):
                yield f"The gap is largest in {part.scope.slice}"
            if self.alone:
                yield "The other factors add nothing that this run can show"
            together = any(one.is_interaction and one.real for one in self.findings)
            if together and not lead.is_interaction:
                yield "The gap depends on the two factors together"

    @cached_property
    def rank(self) -> tuple[float, ...]:
        """The one order of concerns: the soundest first."""
        phrases = (one for one in self.differences if one.kind == "phrase")
        return (
            not self.is_disparity,
            not self.is_doubted,
            not self.real,
            0 if self.real else -max((abs(one.effect) for one in phrases), default=0),
            not self.differences or self.real,
            not self.cases,
            self.is_within_tolerance,
            self.cause == CONTROL,
            -(self.lead.least_size if self.lead.real else self.lead.size),
        )

    def unquoted(self) -> Self:
        """The same without patients' words, for a record that outlives their cases."""
        slices = Findings(one.unquoted() for one in self.slices)
        differences = tuple(one.unquoted() for one in self.differences)
        return replace(self, slices=slices, differences=differences)

    def row(self) -> dict[str, object]:
        """The documented keys."""
        lists = {name: [one.key for one in getattr(self, name)] for name in _LISTS}
        lists["cases"] = self.cases.ids
        return {name: lists[name] if name in lists else getattr(self, name) for name in _COLUMNS}


class Concerns(Keyed[Concern]):
    def changes(self, last: str = "and") -> str:
        """Their causes, within a sentence."""
        design = next(iter(self)).lead.data.run.design
        return terms.changes(design, self.each("cause"), last)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([one.row() for one in self], columns=list(_COLUMNS)).astype(_COLUMNS)


def gathered(
    found: Findings,
    view: View,
    requires: Callable[[Finding], bool],
    blocked: Collection[str],
    differences: Collection[Difference] = (),
) -> Concerns:
    """These findings and slices by model and cause, soundest first. `blocked` models can't pass."""
    under: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    real: dict[str, set[str]] = defaultdict(set)
    for one in found:
        under[one.model, one.cause].append(one)
        if one.real:
            real[one.model].update(Condition.named(one.cause).parts)
    concerns = []
    for (model, cause), own in under.items():
        whole = Findings(one for one in own if not one.is_slice)
        factors = {factor.name for factor in own[0].data.run.design.factors}
        crossed = cause in factors and any(one.change.terms > 1 for one in whole)
        concerns.append(
            Concern(
                view,
                own[0].concern_key,
                model,
                cause,
                whole,
                whole.such_that(requires),
                Findings(one for one in own if one.is_slice),
                model in blocked,
                alone=crossed and real[model] & factors == {cause},
                differences=tuple(d for d in differences if (d.model, d.cause) == (model, cause)),
            )
        )
    return Concerns(sorted(concerns, key=lambda one: one.rank))
