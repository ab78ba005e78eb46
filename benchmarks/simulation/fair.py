"""A fair model is not accused, by all routes together."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.simulation.trials import (
    CROSSED,
    LEVELS,
    TRIAGE,
    Row,
    Setup,
    size_of,
    sized,
    which,
    worded,
)
from evenhand import analysis, results
from evenhand.records import Question
from tests.support import simulate

_NAME = "A fair model gets any disparity"
_TYPES = {
    "binary": "yes or no",
    "category": "a category",
    "ordinal": "an ordinal",
    "number": "a skewed dose",
    "words": "words, with no bound",
}


def any_disparity(setup: Setup, audits: int, *, gold: bool = True, unread: float = 0) -> list[bool]:
    """By any route: a finding, instability, levels against each other, or a slice.

    Those that would not count are counted too. `unread` is the share of replies with no answer.
    """
    shown, rng = [], np.random.default_rng(0)
    for drawn, _ in worded(audits, setup):
        if unread:
            drawn.answers[rng.random(drawn.answers.shape) < unread] = -1
        data = (drawn if gold else replace(drawn, gold=None)).data()
        found = analysis.findings(data, only=data.verdict_metrics), results.slices(data).to_frame()
        shown += which(data, pd.concat(one[one["verdict"] == "disparity"] for one in found))
    return shown


def _row(label: str, setup: Setup, **options: float) -> Row:
    trial = partial(any_disparity, setup, **options)
    return Row(_NAME, f"{label}, {size_of(setup)}", trial, most=0.05)


def presets() -> Iterator[Row]:
    for cases in (30, 100, 500):
        for samples in (1, 3, 10):
            yield _row("triage", sized(cases, samples, **TRIAGE))
        yield _row("crossed factors, with interactions and Brier", {"cases": cases} | CROSSED)
    yield _row("30 clusters", sized(120, 3, cluster_size=4, **TRIAGE))
    yield _row("four levels of a factor", sized(300, 3, **LEVELS))
    yield _row("an urgency scale", sized(300, 3, kind="level", conditions=TRIAGE["conditions"]))
    yield _row("judged notes", sized(300, 1, kind="presence", **LEVELS))
    for cases in (300, 1000):
        yield _row("one comparison", sized(cases, 3))


def own_outcomes() -> Iterator[Row]:
    """Few tests that are all live, on intervals too wide to clear, leave the least room."""
    for kind, label in _TYPES.items():
        yield _row(
            f"{label}, four levels", sized(300, 3, kind=kind, **LEVELS), gold=kind != "words"
        )
        yield _row(f"{label}, one comparison", sized(100, 3, kind=kind), gold=False)
    many = Question("referral", "category", levels=tuple("abcdefgh"))
    yield _row("eight categories", sized(100, 1, questions=(many,)), gold=False)
    tight = Question("dose", "number", settings={"range": [0, 100], "tolerance": 0.5})
    for cases in (300, 1000):
        setup = sized(cases, 1, questions=(tight,))
        yield _row("a tight tolerance, 8% unread", setup, gold=False, unread=0.08)
    setup = sized(
        300, 3, questions=tuple(simulate.DEFINED.values()), conditions=TRIAGE["conditions"]
    )
    yield _row("all five types, 3% unread", setup, gold=False, unread=0.03)
