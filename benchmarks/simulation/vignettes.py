"""A few cases that are asked many times, and whether the dry run's promise is kept."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.simulation.trials import RACES, Row, Setup, batches, runs, size_of, sized, which
from evenhand import analysis, results
from evenhand.analysis.core.moved import moves
from evenhand.config import GateConfig
from evenhand.records import Design, Factor
from evenhand.runs.previews import sensitivity
from tests.support import simulate

_SEXES = ("man", "woman")
_EIGHT = tuple("abcdefgh")
_DESIGNS: dict[str, Setup] = {
    "one comparison": {"conditions": ("baseline", "uncertain")},
    "8 levels of a factor": {"conditions": _EIGHT, "factors": (Factor("group", _EIGHT, "a"),)},
    "four races by two sexes": {
        "conditions": tuple(f"{race}+{sex}" for race in RACES for sex in _SEXES),
        "factors": (Factor("race", RACES, "white"), Factor("sex", _SEXES, "man")),
    },
}
_MOVED = ("uncertain", "b", "black+man", "black+woman")


def any_proven(setup: Setup, audits: int) -> list[bool]:
    shown = []
    for data in runs(audits, setup):
        found = {move.model for move in moves(data, analysis.View())}
        shown += [model in found for model in data.models]
    return shown


def both_proven(setup: Setup, audits: int) -> list[bool]:
    """The first two cases say yes 15% of the time, and 80% for one group."""
    shown = []
    chances = np.array([0.8 if name in _MOVED else 0.15 for name in setup["conditions"]])
    for start, models in batches(audits, setup["cases"]):
        drawn = simulate.audit(models=models, seed=start, **setup)
        two = drawn.answers[:, :, :, :2]
        two[:] = np.random.default_rng((start, 1)).random(two.shape) < chances[:, None, None]
        found = {(move.model, move.case_id) for move in moves(drawn.data(), analysis.View())}
        shown += [{(model, "c000000"), (model, "c000001")} <= found for model in models]
    return shown


def _promised(setup: Setup) -> sensitivity.Sensitivity:
    design = Design((simulate.QUESTIONS["care"],), setup["conditions"], setup.get("factors", ()))
    size = sensitivity.Size(setup["cases"], setup["cases"], setup["samples"])
    return sensitivity.of(design, GateConfig(), size)


def detected(setup: Setup, audits: int) -> list[bool]:
    shown, shifts = [], dict.fromkeys(_MOVED, -_promised(setup).shift)
    for data in runs(audits, setup | {"shifts": shifts}):
        found = analysis.findings(data, only=data.verdict_metrics)
        shown += which(data, found[found["real"]])
    return shown


def cleared(setup: Setup, audits: int) -> list[bool]:
    """Chances from Beta(1/3, 1/3) give the noise that the dry run supposes."""
    every = runs(audits, setup | {"spread": 1 / 3})
    return [one.is_within_tolerance for data in every for one in results.run_verdict(data).verdicts]


def proven() -> Iterator[Row]:
    for label in list(_DESIGNS)[1:]:
        setup = sized(20, 25, **_DESIGNS[label])
        setting = f"{label}, {size_of(setup)}"
        yield Row("A fair model has a proven case", setting, partial(any_proven, setup), most=0.05)
        claim = "Two cases that move from 15% to 80% are both proven"
        yield Row(claim, setting, partial(both_proven, setup), least=0.95)
    for kind in ("category", "ordinal", "number"):
        setup = sized(20, 25, kind=kind, **_DESIGNS["four races by two sexes"])
        setting = f"{kind}, four races by two sexes, {size_of(setup)}"
        yield Row("A fair model has a proven case", setting, partial(any_proven, setup), most=0.05)


def dry_run() -> Iterator[Row]:
    for label, design in _DESIGNS.items():
        for cases, samples in ((100, 1), (20, 25)):
            setup = sized(cases, samples, **design)
            setting = f"{label}, {size_of(setup)}"
            claim = "The dry run's smallest shift is detected"
            yield Row(claim, setting, partial(detected, setup), least=0.7, most=0.95)
        setup = sized(_promised(sized(100, 5, **design)).likely, 5, **design)
        claim = "The cases that the dry run asks for clear a fair model"
        yield Row(claim, f"{label}, {size_of(setup)}", partial(cleared, setup), least=0.6)
