"""Which cases choose a mitigation, which candidate wins, and what the other cases then prove."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, hypot, inf, isnan, nan

import numpy as np

from evenhand.analysis import RunData, View
from evenhand.outcomes.metrics import OVERBURDEN
from evenhand.results import Concern, Finding
from evenhand.results.compare import paired_tests, shared
from evenhand.results.compare.changes import WORSE_WHEN, Level, Pair, Test
from evenhand.results.compare.matching import Changes
from evenhand.results.compare.paired_tests import Sides
from evenhand.stats.arrays import Array, average

FIRST, SECOND, PROOF = STAGES = "first round", "second round", "proof"
UNCHANGED = "unchanged"
WORKS = ("fixed", "reduced")
_CHOOSING = 0.3
_LEAST_FIRST = 20
Tried = Mapping[tuple[str, str], RunData]
"""Each trial's answers, by its candidate's name and its stage."""


def split(clusters: Mapping[str, str], answered: Collection[str], seed: int) -> dict[str, set[str]]:
    """Each stage's case ids, from each case's cluster. No answer has a say in it.

    Cases that the run has `answered` choose first, since a candidate's cost is judged beside them.
    """
    known = {clusters[case] for case in answered if case in clusters}

    def place(cluster: str) -> tuple[bool, bytes]:
        digest = hashlib.sha256(f"fix:{seed}:{cluster}".encode(errors="replace")).digest()
        return cluster not in known, digest

    order = sorted(set(clusters.values()), key=place)
    choosing = round(_CHOOSING * len(order))
    first = choosing // 2 if choosing >= 2 * _LEAST_FIRST else choosing
    parts = set(order[:first]), set(order[first:choosing]), set(order[choosing:])
    return {
        stage: {case for case, cluster in clusters.items() if cluster in part}
        for stage, part in zip(STAGES, parts, strict=True)
    }


def finalists(candidates: int) -> int:
    """How many go on to the second round. A lone one needs none."""
    return max(2, ceil(candidates / 3)) if candidates > 1 else 0


def targets(concern: Concern) -> list[Finding]:
    """The gaps that a fix must close, the clearest first."""
    return sorted(concern.findings.convicting, key=concern.clearest)


def sides(before: RunData, after: RunData, model: str) -> list[Sides]:
    """Each question in both runs, on the cases of the trial `after`."""
    return shared.questions(
        before, after, list(after.cases["case_id"]), View(), [Pair(model, model)]
    )


def case_gaps(questions: Sequence[Sides], target: Finding) -> Array:
    """Each case's gap in the later run."""
    own = (one.later_gaps(target)[0] for one in questions if one.name == target.subject.question)
    return next(own, np.array([nan]))


@dataclass(frozen=True)
class Standing:
    """How a candidate did on `cases` cases. `gap` is the clearest one, and `left` is their mean
    size in tolerances. `levels` set its accuracy and the like beside the unchanged product's.
    """

    cases: int
    gap: float
    left: float
    levels: Mapping[tuple[str, str], Level]

    @property
    def costly(self) -> bool:
        return any(one.costly for one in self.levels.values())

    @property
    def rank(self) -> tuple[bool, float]:
        """A cost that is not yet shown counts as much as a gap of its size."""
        losses = (
            WORSE_WHEN[one.metric.name] * one.test.change / one.tolerance
            for one in self.levels.values()
            if one.metric.name in WORSE_WHEN.keys() - {OVERBURDEN.name}
        )
        return self.costly, inf if isnan(self.left) else self.left + max([0, *losses])


def _pooled(parts: Sequence[Level]) -> Level:
    """One level over rounds that share no case."""
    counts = [one.test.n for one in parts]
    was, now = np.average([(one.was, one.now) for one in parts], axis=0, weights=counts)
    change = float(np.average([one.test.change for one in parts], weights=counts))
    margin = hypot(*((o.test.high - o.test.low) / 2 * o.test.n for o in parts)) / sum(counts)
    test = Test(change, change - margin, change + margin, n=sum(counts))
    return replace(parts[0], was=was, now=now, test=test._replace(changed=abs(change) > margin))


def standing(concern: Concern, before: RunData, trials: Sequence[RunData]) -> Standing:
    rounds = [sides(before, one, concern.model) for one in trials]
    aimed = targets(concern)
    found = np.array(
        [average(np.concatenate([case_gaps(own, one) for own in rounds])) for one in aimed]
    )
    levels = defaultdict(list)
    for questions in rounds:
        for one in paired_tests.level_changes(questions, before.tolerances, alone=True):
            levels[one.question, one.metric.name].append(one)
    return Standing(
        sum(len(one.cases) for one in trials),
        float(found[0]),
        float(average(np.abs(found) / [one.tolerance for one in aimed])),
        {key: own[0] if len(own) == 1 else _pooled(own) for key, own in levels.items()},
    )


def in_choosing(concern: Concern, name: str, tried: Tried) -> Standing:
    own = [tried[name, stage] for stage in (FIRST, SECOND) if (name, stage) in tried]
    return standing(concern, concern.lead.data, own)


def hold(
    concern: Concern, names: Sequence[str], ask: Callable[[str, str], RunData], *, second: bool
) -> Tried:
    """Ask the candidates round by round, and then the best beside the unchanged product."""
    tried: dict[tuple[str, str], RunData] = {}

    def best_first(going: Sequence[str], stage: str) -> list[str]:
        tried.update({(name, stage): ask(name, stage) for name in going})
        return sorted(going, key=lambda name: in_choosing(concern, name, tried).rank)

    order = best_first(names, FIRST)
    if second and (count := finalists(len(names))):
        order = best_first(order[:count], SECOND)
    return tried | {(name, PROOF): ask(name, PROOF) for name in (UNCHANGED, order[0])}


def status(concern: Concern, proof: Changes) -> str:
    """From cases that chose nothing. A change not shown is none, and opening a gap is a trade."""
    statuses = {one.cause: one.status for one in proof.concerns}
    own = statuses.get(concern.cause, "")
    if own == "traded" or (own in WORKS and "new" in statuses.values()):
        return "traded"
    return own if own in WORKS else "remains"
