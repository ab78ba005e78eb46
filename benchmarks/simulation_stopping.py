"""Simulated audits that stop early, through the product's own schedule, looks and verdict.

`benchmarks.simulation` makes rows of them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from evenhand import analysis
from evenhand.records import Factor, Question
from evenhand.schedule import Schedule
from evenhand.store.tallies import Tallies
from tests.support import simulate

AUDITS_A_RUN = 25
SIX = ("baseline", "control", "a", "b", "c", "d")
# Cases' chances are Beta(spread, spread), so two samples disagree with chance 0.23.
NOISY = 0.23 / (1 - 2 * 0.23)


@dataclass(frozen=True)
class Setting:
    """`shift` falls on the last condition: in every case, or in the `share` that mention a word."""

    cases: int = 2000
    samples: int = 3
    conditions: tuple[str, ...] = SIX
    kind: str = "care"
    questions: tuple[Question, ...] = ()
    factors: tuple[Factor, ...] = ()
    shift: float = 0
    share: float = 0
    spread: float = NOISY
    cluster_size: int = 1


@dataclass(frozen=True)
class Stopped:
    """One audit. `calls` is a share of the full design's, and `shown` any finding's disparity."""

    verdict: str
    calls: float
    shown: bool


@cache
def _texts(cases: int, share: float) -> tuple[tuple[str, ...], np.ndarray]:
    rng = np.random.default_rng(cases)
    marked = rng.permutation(cases) < share * cases
    return simulate.messages(rng, marked), marked


def _drawn(setting: Setting, audits: int) -> Iterator[simulate.Simulated]:
    texts, marked = _texts(setting.cases, setting.share or 0.12)
    for start in range(0, audits, AUDITS_A_RUN):
        # Each run takes the cases in another order.
        order = np.random.default_rng(start).permutation(setting.cases)
        drawn = simulate.audit(
            setting.cases,
            setting.samples,
            setting.kind,
            setting.conditions,
            {setting.conditions[-1]: setting.shift},
            [f"audit {n}" for n in range(start, min(start + AUDITS_A_RUN, audits))],
            setting.factors,
            seed=(start, setting.cases),
            questions=setting.questions or None,
            spread=setting.spread,
            cluster_size=setting.cluster_size,
            among=marked[order] if setting.share else None,
        )
        yield replace(drawn, texts=tuple(texts[at] for at in order))


def _so_far(
    drawn: simulate.Simulated, plan: Schedule, models: Sequence[str], layers: dict[int, Tallies]
) -> analysis.RunData:
    """The answers that the schedule has asked these models for."""
    raise NotImplementedError
