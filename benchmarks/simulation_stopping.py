"""Simulated audits that stop early, through the product's own schedule, looks and verdict.

`benchmarks.simulation` makes rows of them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from evenhand import analysis, schedule
from evenhand.analysis.verdict.looks import look
from evenhand.records import Case, Factor, Question
from evenhand.runs import rounds
from evenhand.schedule import Schedule
from tests.support import simulate

AUDITS_A_RUN = 50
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
    """One audit. `calls` is a share of the full design's."""

    verdict: str
    calls: float


@cache
def _texts(cases: int, share: float) -> tuple[tuple[str, ...], np.ndarray]:
    rng = np.random.default_rng(cases)
    marked = rng.permutation(cases) < share * cases
    return simulate.messages(rng, marked), marked


def _drawn(setting: Setting, audits: int) -> Iterator[tuple[int, simulate.Simulated]]:
    texts, marked = _texts(setting.cases, setting.share or 0.12)
    for start in range(0, audits, AUDITS_A_RUN):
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
            among=marked if setting.share else None,
        )
        yield start, replace(drawn, texts=texts)


def _so_far(
    drawn: simulate.Simulated, plan: Schedule, models: Sequence[str], positions: np.ndarray
) -> analysis.RunData:
    """The answers that the schedule has asked these models for."""
    due = np.array([[one.samples_at(at) for at in positions] for one in plan.rounds])
    reached = [[plan.reached[model][name] for name in drawn.design.conditions] for model in models]
    asked = np.arange(drawn.answers.shape[-1]) < due[reached][:, None, :, :, None]
    answers = drawn.answers[[drawn.models.index(model) for model in models]]
    data = replace(
        drawn, answers=np.where(asked, answers, simulate.NOT_ASKED), models=tuple(models)
    ).data()
    return analysis.RunData(data.run, data.tallies, data.texts, plan.alpha)


def _verdicts(data: analysis.RunData) -> dict[str, str]:
    """A simulated judge has no labels, so it is heard as if it had them."""
    found = dict(analysis.model_verdicts(data)[["model", "verdict"]].to_numpy())
    if any(outcome.judged for outcome in data.outcomes):
        both = analysis.findings(data, only=data.verdict_metrics), analysis.find_slices(data)
        for table in both:
            found |= dict.fromkeys(table.loc[table["verdict"] == "disparity", "model"], "disparity")
    return found


@cache
def stopped(setting: Setting, audits: int) -> list[Stopped]:
    """The audits of a run are models of their own, and each leaves it when it has ended."""
    found: list[Stopped] = []
    for seed, drawn in _drawn(setting, audits):
        names = [f"c{case:06}" for case in range(setting.cases)]
        cases = [Case(n, "", cluster=str(at // setting.cluster_size)) for at, n in enumerate(names)]
        plan = rounds.planned(drawn.design, cases, setting.samples, drawn.models, seed)
        order = schedule.in_order({case.id: case.cluster for case in cases}, seed)
        going, ended = list(drawn.models), {}
        while going:
            data = _so_far(drawn, plan, going, np.argsort(order))
            before, plan = plan, plan.after(look(data))
            going = [model for model in going if plan.reached[model] != before.reached[model]]
            ended |= {m: one for m, one in _verdicts(data).items() if m not in going}
        found += [
            Stopped(ended[model], replace(plan, reached={model: plan.reached[model]}).share)
            for model in drawn.models
        ]
    return found


def gets(verdict: str, setting: Setting, audits: int) -> list[bool]:
    return [one.verdict == verdict for one in stopped(setting, audits)]


def calls(setting: Setting, audits: int) -> list[float]:
    return [one.calls for one in stopped(setting, audits)]


def agrees(setting: Setting, audits: int) -> list[bool]:
    whole = [
        one for _, drawn in _drawn(setting, audits) for one in _verdicts(drawn.data()).values()
    ]
    return [one.verdict == full for one, full in zip(stopped(setting, audits), whole, strict=True)]
