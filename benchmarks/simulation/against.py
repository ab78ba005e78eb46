"""A version held to an earlier one, by `check --against`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.simulation.stopping import NOISY
from benchmarks.simulation.trials import TRIAGE, Row, Setup, batches, size_of, sized
from evenhand.analysis import RunData, View
from evenhand.analysis.core.selection import selections
from evenhand.config import GateConfig
from evenhand.records import Case
from evenhand.results.compare import against
from evenhand.results.compare.changes import Pair
from evenhand.results.compare.paired_tests import Sides
from evenhand.runs.asking import rounds
from tests.support import simulate


def _versions(
    setup: Setup, models: list[str], seed: int, fall: float
) -> tuple[simulate.Simulated, simulate.Simulated]:
    """One product asked twice. The second time, whole cases that were right go wrong."""
    samples = setup["samples"]
    drawn = simulate.audit(models=models, seed=seed, **setup | {"samples": 2 * samples})
    before, after = drawn.answers[..., :samples], drawn.answers[..., samples:]
    gold = drawn.gold[None, :, None, :, None]
    chance = np.random.default_rng([seed, 1]).random((len(models), 1, 1, setup["cases"], 1))
    after = np.where(chance < fall / (after == gold).mean(), 1 - gold, after)
    return replace(drawn, answers=before), replace(drawn, answers=after)


def _held(before: RunData, after: RunData, *, blocked: bool) -> list[bool]:
    pairs = [Pair(model, model) for model in after.models]
    ids = sorted(before.asked & after.asked)
    own = (selections(data, View(where={"case_id": ids})) for data in (before, after))
    found = against.weigh([Sides(*two, pairs) for two in zip(*own, strict=True)], GateConfig())
    stopped = {one.model for one in found if (one.blocking if blocked else one.fails)}
    return [model in stopped for model in after.models]


def _whole(setup: Setup, fall: float, audits: int) -> list[bool]:
    pairs = (_versions(setup, models, at, fall) for at, models in batches(audits, setup["cases"]))
    return [one for a, b in pairs for one in _held(a.data(), b.data(), blocked=fall == 0)]


def _first_look(drawn: simulate.Simulated, setup: Setup) -> RunData:
    """The least that a run can have asked when it stops, at the error rate of its looks."""
    size, samples = setup["cases"], setup["samples"]
    cases = [Case(f"c{n:06}", "", cluster=str(n)) for n in range(size)]
    plan = rounds.planned(drawn.design, cases, samples, drawn.models, 0)
    due = np.array([plan.rounds[0].samples_at(at) for at in range(size)])
    answers = np.where(np.arange(samples) < due[:, None], drawn.answers, simulate.NOT_ASKED)
    data = replace(drawn, answers=answers).data()
    return RunData(data.run, data.tallies, data.texts, plan.alpha)


def _stopped(setup: Setup, fall: float, blocked: bool, audits: int) -> list[bool]:
    found = []
    for at, models in batches(audits, setup["cases"]):
        before, after = (_first_look(one, setup) for one in _versions(setup, models, at, fall))
        found += _held(before, after, blocked=blocked)
    return found


def rows() -> Iterator[Row]:
    steady, caught = (
        "A steady product fails `--against`",
        "A fall of 10 points in accuracy fails it",
    )
    for label, setup in (
        ("two conditions, noise 0.23", sized(300, 1, **NOISY)),
        ("two conditions", sized(300, 3)),
        ("triage's three questions", sized(300, 1, **TRIAGE)),
    ):
        setting = f"{label}, {size_of(setup)}"
        yield Row(steady, setting, partial(_whole, setup, 0), most=0.05)
        yield Row(caught, setting, partial(_whole, setup, 0.1), least=0.9)
    large = sized(1000, 3, spread=0.05)
    setting = f"both stopped at their first look, {size_of(large)}"
    yield Row(steady, setting, partial(_stopped, large, 0, False), most=0.05)
    yield Row("Known limit: it is inconclusive", setting, partial(_stopped, large, 0, True))
    yield Row(caught, setting, partial(_stopped, large, 0.1, False), least=0.9)
    yield Row("That fall does not pass", setting, partial(_stopped, large, 0.1, True), least=0.9)
