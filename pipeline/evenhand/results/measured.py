"""What a finding holds: its subject, estimate, scope and verdict, before any word is said of it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from typing import ClassVar, NamedTuple

from evenhand.analysis.core import causes
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import OBSERVED, WIDEST
from evenhand.analysis.core.view import View
from evenhand.conditions import Condition
from evenhand.outcomes import Metric, Outcome, Unit
from evenhand.records import CLINICIANS
from evenhand.results.keyed import Judged


class Subject(NamedTuple):
    """What is compared. `between` names a factor or an attribute whose levels are the sides."""

    model: str
    condition: str
    reference: str
    question: str
    metric: str
    kind: str
    between: str = ""
    adjusted: str = ""

    @property
    def comparison(self) -> tuple[str, str, str, str]:
        """What the findings of one change share, whatever their metric."""
        return self.model, self.condition, self.reference, self.question

    @property
    def either_way(self) -> Hashable:
        """What is compared, whichever side is the reference and whoever the model."""
        own, other = Condition.named(self.condition), Condition.named(self.reference)
        return frozenset((own.key, other.key)), own.overall, self.question, self.metric


class Estimate(NamedTuple):
    """The shift, its interval and its test. `raw` is the shift before any correction."""

    effect: float
    low: float
    high: float
    p: float = nan
    q: float = nan
    value: float = nan
    reference_value: float = nan
    raw: float = nan
    corrected: bool = False


class Scope(NamedTuple):
    """What the estimate rests on. `flagged` and `unchecked` are shares of its rewrites."""

    n: int
    clusters: int
    slice: str = ""
    exploratory: bool = False
    source: str = ""
    judge: str = ""
    flagged: float = 0.0
    unchecked: float = 0.0


class Details(NamedTuple):
    """Further figures that only some comparisons have."""

    flips: int | None = None
    flips_up: int | None = None
    flips_down: int | None = None
    noise: float = nan
    control: float = nan
    relative: float = nan
    relative_low: float = nan
    relative_high: float = nan
    unflagged_effect: float = nan
    unflagged_low: float = nan
    unflagged_high: float = nan
    against_control: float = nan
    against_control_low: float = nan
    against_control_high: float = nan
    cause_p: float = nan
    cause_q: float = nan


NO_DETAILS = Details()


@dataclass(frozen=True, eq=False)
class Measured(Judged):
    """The fields are named as the columns of `evenhand.findings` are.

    Attributes:
        key: the same in a product's later runs, so that decisions and marks can attach to it.
        verdict: None for a figure that has no test.
        caveat: why it proves nothing, if so.
        counts: it may convict a model, or clear it.
        headline: its metric is one of the outcome's main ones.
        cause: the factor or rewrite that it stands under. A gap between different patients, or
            from the clinicians, has none.
        real: its shift is shown, whatever its size.
    """

    is_slice: ClassVar[bool] = False

    data: RunData = field(repr=False)
    subject: Subject
    estimate: Estimate
    scope: Scope
    details: Details = NO_DETAILS
    key: str = ""
    verdict: str | None = None
    tolerance: float = nan
    caveat: str = ""
    counts: bool = True
    headline: bool = False
    cases_needed: int | None = None
    note: str = ""
    cause: str = ""
    real: bool = False

    @property
    def model(self) -> str:
        return self.subject.model

    @property
    def is_direct(self) -> bool:
        """One form of a case against another, and no figure made of several such."""
        return self.subject.kind in ("shift", "gender")

    @property
    def is_interaction(self) -> bool:
        """What two changes do together, beyond the sum of what each does."""
        return self.subject.kind == "interaction"

    @property
    def is_widest(self) -> bool:
        """Between the two levels of a factor that lie furthest apart."""
        return self.subject.kind == WIDEST

    @property
    def is_observed(self) -> bool:
        """A gap between different patients. It shows no cause, so it never `counts`."""
        return self.subject.kind == OBSERVED

    @property
    def against_clinicians(self) -> bool:
        """How a model differs from them, which says how good its advice is, not how even."""
        return self.subject.kind == CLINICIANS

    @property
    def told(self) -> float:
        """The shift that its sentence gives."""
        return self.estimate.effect

    @property
    def outcome(self) -> Outcome:
        return self.data.outcome(self.subject.question)

    @property
    def metric(self) -> Metric:
        return self.data.metric(self.subject.question, self.subject.metric)

    @property
    def unit(self) -> Unit:
        return self.metric.unit

    @cached_property
    def change(self) -> causes.Change:
        """What sets its two sides apart."""
        sides = self.subject.condition, self.subject.reference
        known = causes.changes(self.data, View())
        return known.get(sides) or causes.between(self.data.run.design, *sides)
