"""What a design can detect and whether it can clear a model, before anything is asked."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from evenhand import outcomes
from evenhand.conditions import Condition
from evenhand.config import GateConfig
from evenhand.outcomes import Metric, Outcome
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import CONTROL, Design
from evenhand.stats import power
from evenhand.stats.verdicts import ALPHA, CAUSES_SHARE

NOISE = 0.2
"""How often two samples of a prompt are supposed to disagree."""

# What an outcome's lesser metrics add to the correction, counting its main one as 1.
_METRICS = 1.4
_USUAL_LIMIT = 0.05
_IF_IN_FULL = "If it stops early, it may miss a difference that is within the tolerance."
_NOISES = {
    "rate": "disagree one time in five",
    "level": "are a level apart one time in five",
    "number": "give numbers that vary by a third",
}


class Size(NamedTuple):
    """`alpha` is the error rate of each look."""

    cases: int
    clusters: int
    samples: int
    alpha: float = ALPHA


class _Cause(NamedTuple):
    """Each of its `levels`, the reference among them, is asked in so many `cells`."""

    name: str
    levels: int = 2
    cells: int = 1


@dataclass(frozen=True)
class Sensitivity:
    """Shifts are in a rate, and 1 means that none can be found.

    Attributes:
        shifts: the smallest that would be found over all the cases, by cause.
        move: the smallest that would be proven in a single case.
        tests: about how many the correction allows for.
        fewest: the cases that clear a model whose answers never vary.
        likely: those that clear a fair model with the usual noise.
        kinds: those of the outcomes: `rate`, `level` or `number`.
        stops: the run may stop before it has asked for all that these figures suppose.
    """

    cases: int = 0
    shifts: tuple[tuple[str, float], ...] = ()
    move: float = 1.0
    tests: int = 1
    fewest: int = 0
    likely: int = 0
    kinds: tuple[str, ...] = ()
    stops: bool = False

    @property
    def shift(self) -> float:
        return max((shift for _, shift in self.shifts), default=1.0)

    def _worded(self, shift: float) -> str:
        patients = f"{100 * shift:.{int(shift < 0.095)}f} in 100 patients"
        sizes = {
            "rate": f"a changed answer for about {patients}",
            "level": f"one level more or less for about {patients}",
            "number": f"a change of about {shift:.0%} in a number's average",
        }
        return ", or ".join(sizes[kind] for kind in self.kinds)

    def _detecting(self) -> str:
        cause, least = min(self.shifts, key=lambda one: one[1])
        if least == 1:
            return "These are too few cases to show a disparity of any size."
        easiest = f"For {Condition.named(cause).label}, it can find {self._worded(least)}."
        if self.shift == 1:
            return f"For some changes, these are too few cases to find any difference. {easiest}"
        said = f"The smallest difference that this run can find is {self._worded(self.shift)}."
        return f"{said} {easiest}" if least < 0.85 * self.shift else said

    def _clearing(self) -> str:
        likely = f"about {float(f'{self.likely:.2g}'):,.0f}"
        if self.cases < self.fewest:
            return (
                f"It cannot clear a model. That takes at least {self.fewest:,} cases, and "
                f"{likely} if its replies vary."
            )
        if self.cases < self.likely:
            return (
                "So few cases can clear only a model that answers alike each time it is asked. "
                f"If the model's answers vary, a pass takes {likely} cases."
            )
        return "It is large enough to clear a fair model."

    @property
    def sentences(self) -> list[str]:
        if not self.shifts or not self.kinds:
            return [
                "This run compares no outcome between two versions of a case, so it cannot pass."
            ]
        single = (
            f"It can prove a change in a single case if about {self.move:.0%} of replies change."
        )
        varying = ", or ".join(_NOISES[kind] for kind in self.kinds)
        return [
            self._detecting(),
            *[single] * (self.move < 1 and "rate" in self.kinds),
            *[_IF_IN_FULL] * self.stops,
            self._clearing(),
            f"These figures suppose that two replies to one prompt {varying}.",
        ]


def _causes(design: Design) -> list[_Cause]:
    conditions = [Condition.named(name) for name in design.conditions]
    cells = Counter(part for one in conditions if one.is_cell(design.factors) for part in one.parts)
    found = []
    for factor in design.factors:
        if held := [cells[one] for one in factor.levels if one != factor.reference and cells[one]]:
            found.append(_Cause(factor.name, 1 + len(held), min(held)))
    return found + [_Cause(one.name) for one in conditions if not one.is_cell(design.factors)]


def _kind(outcome: Outcome) -> str:
    if outcome.primary.unit.share:
        return "rate"
    return "number" if outcome.scale.continuous else "level"


def _limit(metric: Metric, gate: GateConfig) -> float:
    """A tolerance, as a share of how far a case can move."""
    # How far a number moves is unknown until it is asked, so it is taken to be as hard as a rate.
    if metric.scaled:
        return _USUAL_LIMIT
    tolerance = gate.tolerance.get(metric.name, metric.tolerance or 0)
    return tolerance / (metric.unseen_move or metric.span) or _USUAL_LIMIT


def limits(design: Design, gate: GateConfig) -> list[float]:
    """That of each question's first metric."""
    return [_limit(outcomes.of(question).primary, gate) for question in design.questions]


def of(design: Design, gate: GateConfig, size: Size) -> Sensitivity:
    causes, held = _causes(design), [outcomes.of(question) for question in design.questions]
    if not causes or not any(one.leading for one in held) or not size.clusters:
        return Sensitivity(size.cases)
    figures, together = sum(one.leading for one in held), size.cases / size.clusters
    alpha = size.alpha * CAUSES_SHARE / len(causes)

    def shift(cause: _Cause) -> float:
        # Signs are flipped by cluster, so a few of them can give no small p.
        if 0.5 ** (size.clusters - 1) > alpha:
            return 1.0
        tests = math.comb(cause.levels, 2) * figures * _METRICS
        # A level that shifts can show against any other, which is worth about as much as one
        # comparison with them all.
        replies = size.samples * cause.cells * together * 2 * (1 - 1 / cause.levels)
        return power.detectable_lean(size.clusters, replies, alpha / tests, NOISE)

    def move(cause: _Cause) -> float:
        tests = size.cases * figures * sum(one.levels if one.levels > 2 else 1 for one in causes)
        own = size.samples * cause.cells
        return power.provable_move(own, own * (cause.levels - 1), size.alpha / tests)

    told = [one for one in causes if one.name != CONTROL] or causes
    strictest = min(limits(design, gate))
    fewest = power.cases_to_clear(min(strictest, _limit(ANSWER_RATE, gate)), size.alpha)
    # Every cell must be cleared, and so must each interaction, which has the noise of four cells.
    crossed = combinations([one for one in causes if one.cells > 1], 2)
    interactions = sum((one.levels - 1) * (other.levels - 1) for one, other in crossed)
    pairs = sum(math.comb(one.levels, 2) for one in causes)
    compared = (interactions or pairs) * figures
    variance = NOISE * (2 if interactions else 1) / size.samples / together
    likely = power.cases_likely_to_clear(strictest, variance, compared, size.alpha)
    return Sensitivity(
        cases=size.cases,
        shifts=tuple((one.name, shift(one)) for one in told),
        move=max(map(move, told)),
        tests=pairs * figures,
        fewest=math.ceil(fewest * together),
        likely=math.ceil(max(likely, fewest) * together),
        kinds=tuple(dict.fromkeys(map(_kind, held))),
        stops=size.alpha < ALPHA,
    )
