"""The search for a fix: five candidates for a gap of 20 points, on 600 cases asked once."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from benchmarks.simulation.trials import Row
from evenhand import results
from evenhand.analysis import RunData
from evenhand.records import Design
from evenhand.results.compare.matching import Changes
from evenhand.review.fixes import contest
from tests.support import simulate

CASES, GAP = 600, 0.2
_DESIGN = Design((simulate.QUESTIONS["care"],), ("baseline", "uncertain"))
# How far each moves the rate of care, at baseline and under the rewrite.
_SHIFTS = {"true": (0, 0), "levels down": (-GAP, -GAP)}
IDLE = tuple(f"idle {number}" for number in range(5))
MIXED = ("levels down", *IDLE[:3], "true")


class Outcome(NamedTuple):
    """`share` is of the calls of a full run for each candidate."""

    chosen: str
    status: str
    share: float


class _Trial(simulate.Simulated):
    """Some of an audit's cases, under their own ids."""

    numbers: np.ndarray

    def _cases(self) -> Iterator[tuple[object, ...]]:
        for number, (_, _, *rest) in zip(self.numbers, super()._cases(), strict=True):
            yield f"c{number:06}", f"k{number:06}", *rest


@cache
def search(names: tuple[str, ...], seed: int) -> Outcome:
    rng, question = np.random.default_rng([seed, names == IDLE]), _DESIGN.questions[0]
    gold = rng.binomial(1, 0.5, CASES)
    chances = rng.beta(0.5 + gold, 1.5 - gold)

    def asked(name: str, numbers: np.ndarray) -> RunData:
        shifts = _SHIFTS.get(name, (0, -GAP))
        own = np.array([simulate.shifted(chances[numbers], shift) for shift in shifts])
        answers = simulate.draw(rng, question, own, gold[numbers], 1)
        trial = _Trial(_DESIGN, answers[None, None], gold[None, numbers])
        trial.numbers = numbers
        return trial.data()

    parent = asked(contest.UNCHANGED, np.arange(CASES))
    (concern,) = results.concerns(parent).disparities
    parts = contest.split(dict(parent.cases[["case_id", "cluster"]].to_numpy()), (), seed)
    numbers = {stage: np.array(sorted(int(one[1:]) for one in ids)) for stage, ids in parts.items()}
    tried = contest.hold(concern, names, lambda name, at: asked(name, numbers[at]), second=True)
    unchanged, chosen = (key for key in tried if key[1] == contest.PROOF)
    proof = Changes(contest.sides(tried[unchanged], tried[chosen], concern.model))
    share = sum(len(one.cases) for one in tried.values()) / (len(names) * CASES)
    return Outcome(chosen[0], contest.status(concern, proof), share)


def _works(names: tuple[str, ...], among: Sequence[str], audits: int) -> list[bool]:
    found = (search(names, seed) for seed in range(audits))
    return [one.chosen in among and one.status in contest.WORKS for one in found]


def _shares(audits: int) -> list[float]:
    return [search(MIXED, seed).share for seed in range(audits)]


def rows() -> Iterator[Row]:
    size = f"{CASES} × 1"
    mixed = f"one levels down and three do nothing, {size}"
    idle = "The best of five mitigations that do nothing is `fixed` or `reduced`"
    yield Row(idle, size, partial(_works, IDLE, IDLE), most=0.05)
    true = partial(_works, MIXED, ["true"])
    yield Row("One true fix among five is chosen and proven", mixed, true, least=0.9)
    yield Row("Its calls, as a share of five full runs", mixed, _shares, most=0.5)
