"""A version held to an earlier one, by `check --against`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks.simulation.stopping import NOISY, _so_far
from benchmarks.simulation.trials import TRIAGE, Row, Setup, batches, size_of, sized
from evenhand.analysis import RunData, View
from evenhand.config import GateConfig
from evenhand.records import Case
from evenhand.results.compare import against, shared
from evenhand.results.compare.changes import Pair
from evenhand.results.verdict.looks import look
from evenhand.runs.asking import rounds
from tests.support import simulate

_SETUPS = {
    "two conditions, noise 0.23": sized(300, 1, **NOISY),
    "two conditions": sized(300, 3),
    "triage's three questions": sized(300, 1, **TRIAGE),
    "stopped early, little noise": sized(1000, 3, spread=0.05),
}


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


def _held(before: RunData, after: RunData) -> list[int]:
    """The exit code that the earlier run alone would give each audit."""
    pairs = [Pair(model, model) for model in after.models]
    ids = sorted(before.asked & after.asked)
    found = against.weigh(shared.questions(before, after, ids, View(), pairs), GateConfig())
    codes = {one.model: 1 if one.fails else 3 for one in found if one.blocking}
    return [codes.get(model, 0) for model in after.models]


def _as_stopped(drawn: simulate.Simulated) -> RunData:
    """What each audit has asked when the product's own looks end it."""
    size, samples = drawn.answers.shape[-2:]
    cases = [Case(f"c{n:06}", "", cluster=str(n)) for n in range(size)]
    plan = rounds.planned(drawn.design, cases, samples, drawn.models, 0)
    due = np.array([[one.samples_at(at) for at in range(size)] for one in plan.rounds])
    going = list(drawn.models)
    while going:
        before, plan = plan, plan.after(look(_so_far(drawn, plan, going, due)))
        going = [model for model in going if plan.reached[model] != before.reached[model]]
    return _so_far(drawn, plan, drawn.models, due)


@cache
def _outcomes(label: str, fall: float, audits: int) -> list[int]:
    setup, found = _SETUPS[label], []
    ask = _as_stopped if label.startswith("stopped") else simulate.Simulated.data
    for at, models in batches(audits, setup["cases"]):
        found += _held(*map(ask, _versions(setup, models, at, fall)))
    return found


def _exits(label: str, fall: float, codes: set[int], audits: int) -> list[bool]:
    return [code in codes for code in _outcomes(label, fall, audits)]


def rows() -> Iterator[Row]:
    steady, fall = "A steady product", "A fall of 10 points in accuracy"
    for label, setup in _SETUPS.items():
        setting, exits = f"{label}, {size_of(setup)}", partial(partial, _exits, label)
        yield Row(f"{steady} fails `--against`", setting, exits(0, {1}), most=0.05)
        yield Row(f"{fall} fails `--against`", setting, exits(0.1, {1}), least=0.9)
        if label.startswith("stopped"):
            yield Row(f"{steady} is inconclusive for stopping", setting, exits(0, {3}))
