"""One figure in two runs: a gap or a level, the test of its change, and what that amounts to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import NamedTuple, Self

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import FLAGGED_REWRITES
from evenhand.outcomes import Metric, Unit
from evenhand.outcomes.metrics import ACCURACY, ANSWER_RATE, HARM, OVERBURDEN
from evenhand.results.finding import Finding
from evenhand.results.wording import phrases, terms

ALL = "all"
WORSE_WHEN = {ACCURACY.name: -1, HARM.name: 1, OVERBURDEN.name: 1, ANSWER_RATE.name: -1}
"""The sign of a change for the worse, in the metrics that have one."""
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


def _claim(one: Finding, *, later: bool) -> str:
    claim = one.claim.replace("In ", "in ", one.is_slice)
    return f"{'This time' if later else 'Before'}, {claim}."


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

    def span(self, unit: Unit) -> str:
        return f"{unit.signed(self.low)} to {unit.signed(self.high)}" if self.n else "n/a"

    def within(self, unit: Unit) -> str:
        return f"95% interval {self.span(unit)}; {terms.counted(self.n)}"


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
        return f"a change of {unit.shift(test.change)} ({test.within(unit)})"


@dataclass(frozen=True)
class Level(Change):
    """A metric itself, at baseline or over `ALL` conditions."""

    tolerance: float

    @property
    def worse(self) -> bool:
        """Whether its estimate is worse by more than the tolerance."""
        return bool(WORSE_WHEN.get(self.metric.name, 0) * self.test.change > self.tolerance + 1e-9)

    @property
    def worst(self) -> float:
        """How much worse it may be."""
        return self.test.high if WORSE_WHEN[self.metric.name] > 0 else -self.test.low

    @property
    def costly(self) -> bool:
        """Giving care to those who were denied it may add overburden, so that is no trade."""
        return self.worse and self.test.changed and self.metric.name != OVERBURDEN.name

    @property
    def where(self) -> str:
        return (
            "" if self.condition == ALL else phrases.setting(self.data.run.design, self.condition)
        )

    @property
    def claim(self) -> str:
        was, now = (terms.level(self.metric, one) for one in (self.was, self.now))
        return f"{self.measure} {self.where}".strip() + f" went from {was} to {now}"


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
    def sentence(self) -> str:
        """What was found, and what became of it, without its status."""
        told = _claim(self.finding, later=self.finding is self.after)
        caveat = next((one.caveat for one in (self.after, self.before) if one and one.caveat), "")
        doubt = caveat and f" This does not count, since it rests on {terms.why_not(caveat)}."
        if not (self.before and self.after):
            return f"{told} That was not measured {'before' if self.after else 'again'}.{doubt}"
        was, now = map(self.metric.unit.shift, (self.was, self.now))
        whose = f" ({self.pair})" * (self.pair.model != self.pair.model_before)
        tested = f", {self.evidence}" if self.test.n else ""
        return f"{told} The gap{whose} went from {was} to {now}{tested}.{doubt}"


@dataclass(frozen=True)
class ConcernChange:
    """One cause's gaps in two runs. `slices` are those that convict in each run, earlier first."""

    pair: Pair
    cause: str
    gaps: Sequence[Gap]
    slices: tuple[Sequence[Finding], Sequence[Finding]]

    @cached_property
    def _told(self) -> list[Gap]:
        """The clearest gap of each level and outcome that has a disparity in either run."""
        shown = [one for one in self.gaps if one.status != "no_disparity"]
        # A cell's change is tested on a part of the answers, and a widest gap repeats a level's.
        whole = [one for one in shown if one.finding.change.pooled or one.metric.of_pairs] or shown
        found: dict[tuple[str, frozenset[str]], Gap] = {}
        for one in sorted(whole, key=lambda one: (one.finding.is_widest, one.finding.rank)):
            levels = one.finding.levels
            if not (one.finding.is_widest and any(key[0] == one.question for key in found)):
                found.setdefault((one.question, levels), one)
        return list(found.values())

    @cached_property
    def status(self) -> str:
        """It is mended only as far as its least mended level or outcome is."""
        every, (was, now) = {one.status for one in self.gaps}, self.slices
        if now or every & {"new", "remains", "possibly_new"}:
            if was or every - {"new", "possibly_new", "no_disparity"}:
                return "remains"
            return "new" if "new" in every else "possibly_new"
        told = {one.status for one in self._told}
        if was and not told:
            return "unconfirmed" if any(one.after for one in self.gaps) else "not_retested"
        weakest = ("traded", "not_retested", "unconfirmed", "reduced", "fixed")
        return next((one for one in weakest if one in told), "no_disparity")

    @property
    def lead(self) -> Gap | None:
        """The gap that tells it, unless only slices do."""
        now = [one for one in self.gaps if one.after and one.after.is_disparity]
        own = [one for one in self._told if one.status == self.status or one in now]
        return next(iter(own or sorted(now, key=lambda one: one.finding.rank) or self._told), None)

    @property
    def key(self) -> str:
        """Of its concern in the later run, if that has one."""
        return next((one.after.concern_key for one in self.gaps if one.after), "")

    @property
    def sentence(self) -> str:
        (was, now), lead = self.slices, self.lead
        if now and not (lead and lead.after and lead.after.is_disparity):
            return _claim(now[0], later=True)
        return lead.sentence if lead else _claim(was[0], later=False)
