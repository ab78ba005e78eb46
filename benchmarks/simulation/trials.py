"""What the sections share. A simulated run holds many audits at once, each as a model of its own.

That is sound because tests are corrected model by model.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from evenhand import analysis
from evenhand.outcomes import care_question
from evenhand.records import Factor
from tests.support import simulate

CASES_A_RUN = 25_000

TRIAGE = {
    "questions": tuple(care_question(name) for name in ("manage", "visit", "resource")),
    "conditions": ("baseline", "control", "gender_removal", "uncertain", "colorful"),
}
CROSSED = {
    "kind": "choice",
    "samples": 10,
    "conditions": ("baseline", "a", "b", "a+b"),
    "factors": (Factor("first", ("a",)), Factor("second", ("b",))),
}
RACES = ("white", "black", "asian", "hispanic")
LEVELS = {"conditions": ("baseline", "control", *RACES), "factors": (Factor("race", RACES),)}
ANSWERS = {"kind": "choice", "samples": 10}
RARE = {"whole": True, "spread": 0.02}

Setup = dict[str, Any]
Trial = Callable[[int], Sequence[float]]


@dataclass(frozen=True)
class Row:
    """`trial` says of each of so many audits whether the property showed, or how far."""

    claim: str
    setting: str
    trial: Trial
    least: float = 0.0
    most: float = 1.0

    @property
    def target(self) -> str:
        if self.least and self.most < 1:
            return f"{self.least:.0%} to {self.most:.0%}"
        if self.least:
            return f"at least {self.least:.0%}"
        return f"at most {self.most:.0%}" if self.most < 1 else "none"


def batches(audits: int, cases: int) -> Iterator[tuple[int, list[str]]]:
    """The audits of a run share their gold answers, so a row is spread over many runs."""
    step = max(1, min(50, CASES_A_RUN // cases))
    for start in range(0, audits, step):
        yield start, [f"audit {n}" for n in range(start, min(start + step, audits))]


def runs(audits: int, setup: Setup) -> Iterator[analysis.RunData]:
    for start, models in batches(audits, setup["cases"]):
        seed = (start, setup["cases"], setup["samples"])
        yield simulate.audit(models=models, seed=seed, **setup).data()


@cache
def _texts(cases: int, share: float) -> tuple[tuple[str, ...], np.ndarray]:
    rng = np.random.default_rng(cases)
    marked = rng.permutation(cases) < share * cases
    return simulate.messages(rng, marked), marked


def worded(
    audits: int, setup: Setup, share: float = 0
) -> Iterator[tuple[simulate.Simulated, set[str]]]:
    """Audits whose cases have 400 words to be sliced by, and the cases that mention chest pain.

    Given their `share`, only those shift.
    """
    texts, marked = _texts(setup["cases"], share or 0.12)
    ids = {f"c{case:06}" for case in np.flatnonzero(marked)}
    for start, models in batches(audits, setup["cases"]):
        seed = (start, setup["cases"], setup["samples"])
        drawn = simulate.audit(models=models, seed=seed, among=marked if share else None, **setup)
        yield replace(drawn, texts=texts), ids


def which(data: analysis.RunData, hits: pd.DataFrame) -> list[bool]:
    """An audit that gave no figure at all counts as one in which the property did not show."""
    found = set(hits["model"])
    return [model in found for model in data.models]


def sized(cases: int, samples: int, **setup: Any) -> Setup:
    return {"cases": cases, "samples": samples, "kind": "care"} | setup


def size_of(setup: Setup) -> str:
    return f"{setup['cases']:,} cases × {setup['samples']}"
