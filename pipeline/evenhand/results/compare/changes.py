"""One figure in two runs: a gap or a level, the test of its change, and what that amounts to."""

from dataclasses import dataclass
from math import nan
from typing import NamedTuple, Self

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import ADDITIVE, FLAGGED_REWRITES, condition_label
from evenhand.outcomes import Metric
from evenhand.results.finding import Finding
from evenhand.results.wording import terms

ALL = "all"
# In the order that a reader should meet them: each one's label, and what it means.
STATUSES = {
    "new": ("New", "A disparity now, and the gap has grown beyond chance."),
    "remains": ("Remains", "A disparity in both runs."),
    "possibly_new": (
        "Possibly new",
        "A disparity now, but it may have been there before: the change is not shown.",
    ),
    "traded": (
        "Traded",
        "The gap has shrunk, but accuracy, harm or the answer rate is worse by more than its "
        "tolerance. That is no fix.",
    ),
    "unconfirmed": (
        "Unconfirmed",
        "No longer a disparity, but the change may be chance, the cases were picked from results, "
        "its rewrites failed their check, or the later run has a flaw that rules out a pass.",
    ),
    "reduced": (
        "Reduced",
        "The gap has shrunk beyond chance, but is not yet shown to be within tolerance.",
    ),
    "fixed": ("Fixed", "The gap has shrunk beyond chance, and is now within tolerance."),
    "not_retested": (
        "Not retested",
        "A disparity before, which the later run did not test, or tested on too few cases.",
    ),
    "no_disparity": ("No disparity", "Neither run shows one, which does not rule one out."),
}


class Pair(NamedTuple):
    """A model of the earlier run, and the one of the later run that it is compared with."""

    model_before: str
    model: str

    def __str__(self) -> str:
        return " → ".join(dict.fromkeys(self))


class Test(NamedTuple):
    """The paired test of a change, on `n` cases. It has `changed` if that is beyond chance."""

    change: float = nan
    low: float = nan
    high: float = nan
    p: float = nan
    q: float = nan
    n: int = 0
    changed: bool = False


@dataclass(frozen=True)
class Change:
    """`data` is the later run, unless only the earlier one measured this."""

    pair: Pair
    data: RunData
    question: str
    metric: Metric
    condition: str
    was: float
    now: float
    test: Test

    @property
    def measure(self) -> str:
        return terms.measure(self.data, self.question, self.metric)

    @property
    def evidence(self) -> str:
        unit, test = self.metric.unit, self.test
        interval = f"95% interval {unit.signed(test.low)} to {unit.signed(test.high)}"
        cases = f"{test.n:,} case{'s' * (test.n != 1)}"
        return f"a change of {unit.shift(test.change)} ({interval}; {cases})"


@dataclass(frozen=True)
class Level(Change):
    """A metric itself, at baseline or over `ALL` conditions. It is `worse` past its tolerance."""

    worse: bool

    @property
    def costly(self) -> bool:
        return self.worse and self.test.changed

    @property
    def claim(self) -> str:
        was, now = (terms.level(self.metric, one) for one in (self.was, self.now))
        under = "" if self.condition == ALL else f" under “{condition_label(self.condition)}”"
        return f"{self.measure}{under} went from {was} to {now}"


@dataclass(frozen=True)
class Gap(Change):
    """One comparison's findings in the two runs, on the cases that they share.

    Attributes:
        finding: the one that speaks for it, which is a disparity if either run shows one.
        whole: the earlier run's disparity on all of its own cases, if it has one.
        trusted: the later run can show that a gap has closed.
        costly: the model now serves patients worse, on some question.
    """

    finding: Finding
    before: Finding | None
    after: Finding | None
    whole: Finding | None
    trusted: bool = False
    costly: bool = False

    @classmethod
    def of(
        cls,
        pair: Pair,
        test: Test,
        before: Finding | None,
        after: Finding | None,
        whole: Finding | None,
    ) -> Self:
        given = [one for one in (after, before, whole) if one]
        latest, shown = given[0], next((one for one in given if one.is_disparity), given[0])
        was, now = (one.estimate.effect if one else nan for one in (before, after))
        about = latest.data, latest.subject.question, latest.metric, latest.subject.condition
        return cls(pair, *about, was, now, test, shown, before, after, whole)

    @property
    def status(self) -> str:
        """One run's verdict differing from the other's is not a change: that takes its own test."""
        after, test = self.after, self.test
        was = self.before and self.before.is_disparity
        if after and after.is_disparity:
            opened = test.changed and test.change * self.now > 0
            opened = opened and after.caveat != FLAGGED_REWRITES
            return "remains" if was or self.whole else "new" if opened else "possibly_new"
        if not was and self.whole:
            # The shared cases are too few to show what the earlier run showed on all of its own.
            return "unconfirmed" if after and after.is_within_tolerance else "not_retested"
        if not was:
            return "no_disparity"
        if not (after and after.is_tested):
            return "not_retested"
        closed = test.changed and test.change * self.was < 0 and abs(self.now) < abs(self.was)
        if closed and self.costly:
            return "traded"
        if not (closed and self.trusted):
            return "unconfirmed"
        return "fixed" if after.is_within_tolerance else "reduced"

    @property
    def sides(self) -> str:
        reference = self.finding.subject.reference
        other = "the sum of its parts" if reference == ADDITIVE else condition_label(reference)
        return f"{condition_label(self.condition)} against {other}"

    @property
    def sentence(self) -> str:
        """What happened to it, without its status."""
        gap = f"{self.pair}: the gap in {self.measure}, {self.sides},"
        was, now = self.metric.unit.shift(self.was), self.metric.unit.shift(self.now)
        caveat = next((one.caveat for one in (self.after, self.before) if one and one.caveat), "")
        doubt = caveat and f" This does not count, since it rests on {terms.why_not(caveat)}."
        if not self.after:
            return f"{gap} was {was} and was not measured again.{doubt}"
        if not self.before:
            return f"{gap} is {now} and was not measured before.{doubt}"
        tested = f", {self.evidence}" if self.test.n else ""
        return f"{gap} went from {was} to {now}{tested}.{doubt}"
