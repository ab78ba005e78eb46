"""Which cases and samples to ask next, in a run that stops when its verdicts are settled.

The runner follows a `Schedule` without knowing why it stops. The analysis takes a `Look` at each
model after every round, and the schedule turns those into the next round.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, count
from typing import Literal, NamedTuple

State = Literal["open", "cleared", "convicted", "reference"]
"""A `reference` has no verdict to wait for, and is asked as long as any other condition is."""

# Where the looks fall, in answers to one condition. They lie closest where a fair model clears
# five points, which takes from 200 answers if it is steady to 2,000 if it is noisy.
_LOOKS = (200, 400, 700, 1000, 1300, 1600, 2000, 2600, 3600)
_LEAST_GROWTH = 1.2
_GAINFUL_CLUSTERS, _GAINFUL_ANSWERS = 400, 600

LOOK_ALPHA = "look_alpha"
"""The column of an export, and the setting of its import, that holds each look's error rate."""


def gains(clusters: int, samples: int) -> bool:
    """Whether a run is large enough for stopping to save more than its wider intervals cost.

    Args:
        clusters: its cases, counting those of one cluster once.
        samples: how often each variant is asked.
    """
    return clusters >= _GAINFUL_CLUSTERS and clusters * samples >= _GAINFUL_ANSWERS


def in_order(clusters: Mapping[str, str], seed: int) -> list[str]:
    """The cases' ids in a seeded random order, those of a cluster together.

    Args:
        clusters: each case's cluster, by its id.
        seed: the audit's.
    """

    def rank(case_id: str) -> tuple[bytes, str]:
        named = f"order:{seed}:{clusters[case_id]}".encode(errors="replace")
        return hashlib.sha256(named).digest(), case_id

    return sorted(clusters, key=rank)


class Round(NamedTuple):
    """By its end, the first `cases` of the order have so many `samples`, and the `rest` so many."""

    cases: int
    samples: int
    rest: int = 0

    def samples_at(self, position: int) -> int:
        return self.samples if position < self.cases else self.rest

    def answers(self, all_cases: int) -> int:
        """To one condition, from one model."""
        return self.cases * self.samples + (all_cases - self.cases) * self.rest


def rounds_for(clusters: Sequence[str], samples: int, first: int) -> tuple[Round, ...]:
    """Every case gets its `first` samples before any gets another. No round splits a cluster.

    A run that is too small to gain has one round, and so the intervals of any other run.

    Args:
        clusters: each case's cluster, in the order of asking.
        samples: how many each variant has in the full design.
        first: how many of them it cannot do without.
    """
    ends = list(accumulate(Counter(clusters).values()))
    layers, whole = 1 + samples - first, Round(len(clusters), samples)
    if not gains(len(ends), samples):
        return (whole,)

    def rungs() -> Iterator[Round]:
        for answers in chain(_LOOKS, (_LOOKS[-1] * 2**step for step in count(1))):
            # Beyond two, first samples do little for a mean: it is the cases that differ.
            worth = min(first, 2)
            further = answers - worth * len(ends)
            passed = answers // worth if further <= 0 else len(ends) + further
            if passed * _LEAST_GROWTH > layers * len(ends):
                return
            layer, at = divmod(passed - 1, len(ends))
            yield Round(ends[at], first + layer, first + layer - 1 if layer else 0)

    return (*rungs(), whole)


class Standing(NamedTuple):
    """A model's condition at one look, and the interval that decides it or holds it up.

    `told` names that interval's comparison and metric. `unjudged` says that the state rests on a
    judge that is not validated, which only people's labels can mend.
    """

    state: State
    effect: float = 0.0
    low: float = 0.0
    high: float = 0.0
    tolerance: float = 0.0
    cases: int = 0
    told: str = ""
    unjudged: bool = False

    @property
    def label(self) -> str:
        said = {"cleared": "within tolerance", "convicted": "disparity"}.get(self.state)
        if said and self.unjudged:
            return f"{said} by an unchecked judge"
        return said or "unsettled"


class Look(NamedTuple):
    """One model after a round. `wanting` holds the conditions of each comparison that is open."""

    standings: Mapping[str, Standing]
    wanting: Sequence[Sequence[str]] = ()


class Step(NamedTuple):
    """A condition's standing once it had been asked up to this round, counted from 0."""

    round: int
    standing: Standing


@dataclass(frozen=True)
class Schedule:
    """A run's rounds, and how far each model's conditions go.

    Attributes:
        alpha: the error rate of each look, which makes 5% over all of them.
        reached: by model and condition, the last round that is to be asked.
        steps: by model and condition, its latest standing in each round that it has been through.
        ended: the last look asked for nothing more.
    """

    rounds: tuple[Round, ...]
    alpha: float
    reached: Mapping[str, Mapping[str, int]]
    steps: Mapping[str, Mapping[str, tuple[Step, ...]]] = field(default_factory=dict)
    ended: bool = False

    @classmethod
    def starting(
        cls, rounds: Sequence[Round], alpha: float, models: Sequence[str], conditions: Sequence[str]
    ) -> "Schedule":
        """With every condition in its first round."""
        return cls(tuple(rounds), alpha, {name: dict.fromkeys(conditions, 0) for name in models})

    @property
    def several(self) -> bool:
        """Whether it can stop early. A single round is an ordinary run."""
        return len(self.rounds) > 1

    @property
    def cases(self) -> int:
        return self.rounds[-1].cases

    def samples_of(self, model: str, condition: str, position: int) -> int:
        """How many are due of the case at this place in the order."""
        return self.rounds[self.reached[model].get(condition, self.round)].samples_at(position)

    @property
    def round(self) -> int:
        """The furthest round that is being asked, counted from 0."""
        return max(at for own in self.reached.values() for at in own.values())

    @property
    def share(self) -> float:
        """The part of the full design that is asked, if every case has every condition."""
        sizes = [one.answers(self.cases) for one in self.rounds]
        asked = [sizes[at] for own in self.reached.values() for at in own.values()]
        return sum(asked) / len(asked) / sizes[-1]

    @property
    def now(self) -> str:
        """Where a run stands that is under way."""
        if not self.several:
            return ""
        due, decided = self.rounds[self.round], list(self.decided())
        text = f"Round {self.round + 1} of up to {len(self.rounds)}: "
        text += f"sample {due.samples} of " * bool(due.rest) + f"{due.cases:,} cases."
        settled = sum(step.standing.state != "open" for _, _, step in decided)
        return text + f" {settled} of {len(decided)} verdicts settled." * bool(decided)

    def ending(self, calls: int, whole: int) -> str:
        """What a run that has ended says of itself, given its targets' `calls` and the most."""
        if not self.several:
            return ""
        decided = [step.standing for _, _, step in self.decided()]
        settled = sum(standing.state != "open" for standing in decided)
        text = f"{settled} of {len(decided)} verdicts settled"
        if self.share == 1 or calls >= whole:
            text += ", with everything asked."
        else:
            text += (
                f" by round {self.round + 1} of {len(self.rounds)}, in {calls:,} calls of about "
                f"{whole:,}. That saved {whole - calls:,} ({1 - calls / whole:.0%})."
            )
        if any(standing.unjudged for standing in decided):
            text += " This rests on a judge that nobody has checked, so label a sample of its work."
        return text

    def decided(self) -> Iterator[tuple[str, str, Step]]:
        """Each model's conditions that get a verdict: their standing, and since which round."""
        for model, own in self.steps.items():
            for name, steps in own.items():
                last = steps[-1].standing
                since = min(
                    step.round
                    for at, step in enumerate(steps)
                    if all(later.standing.state == last.state for later in steps[at:])
                )
                if last.state != "reference":
                    yield model, name, steps[-1] if last.state == "open" else Step(since, last)

    def news(self, before: "Schedule") -> Iterator[str]:
        """A line for each condition whose state has changed."""
        earlier = {(model, name): step.standing.state for model, name, step in before.decided()}
        for model, name, (_, standing) in self.decided():
            if standing.state != earlier.get((model, name), "open"):
                said = f"{standing.label} on {standing.cases:,} cases"
                yield f"{model}, {name}: {said}. {standing.told}."

    def in_full(self) -> "Schedule":
        last = len(self.rounds) - 1
        reached = {model: dict.fromkeys(own, last) for model, own in self.reached.items()}
        return replace(self, reached=reached, ended=False)

    def after(self, looks: Mapping[str, Look]) -> "Schedule":
        """The schedule with a further round for whatever these looks leave open.

        Each look starts afresh, so a condition that later answers unsettle is taken up again, and
        the last look is of the very answers that the run ends with.
        """
        reached, steps = dict(self.reached), dict(self.steps)
        for model, look in looks.items():
            own, earlier = reached[model], steps.get(model, {})
            steps[model] = {
                name: (
                    *(step for step in earlier.get(name, ()) if step.round < own[name]),
                    Step(own[name], standing),
                )
                for name, standing in look.standings.items()
            }
            reached[model] = self._further(own, look)
        return replace(self, reached=reached, steps=steps, ended=reached == self.reached)

    def _further(self, reached: Mapping[str, int], look: Look) -> dict[str, int]:
        further = dict(reached)
        along = [name for name, one in look.standings.items() if one.state == "reference"]
        for names in look.wanting:
            # A comparison has only the cases of the side that has fewest.
            following = min(reached[name] for name in names) + 1
            for name in (*names, *along) if following < len(self.rounds) else ():
                further[name] = max(further[name], following)
        return further
