"""One bias in a crossed design is found, and is one concern that names no other factor."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from benchmarks.simulation.trials import RACES, TRIAGE, Row, batches
from evenhand import results
from evenhand.records import Design, Factor
from tests.support import simulate

SEXES = ("man", "woman")
DESIGN = Design(
    TRIAGE["questions"],
    tuple(map("+".join, product(RACES, SEXES))),
    (Factor("race", RACES, RACES[0]), Factor("sex", SEXES, SEXES[0])),
)
_SPREAD, _SAMPLES = 0.7, 3
_SEX = re.compile(r"\b(sex|(wo)?m[ae]n|(fe)?male)\b")


def drawn(cases: int, models: list[str], seed: int, lost: float) -> simulate.Simulated:
    """Chances of care are Beta(0.7, 0.7). Black patients lose a share of it on one question."""
    rng = np.random.default_rng((seed, cases))
    gold = rng.integers(2, size=(len(DESIGN.questions), cases))
    chances = rng.beta(_SPREAD + gold, _SPREAD + 1 - gold, (len(models), *gold.shape))
    kept = np.ones((len(DESIGN.questions), len(DESIGN.conditions), 1))
    kept[1, [name.startswith("black") for name in DESIGN.conditions]] -= lost
    chances = (chances[:, :, None] * kept)[..., None]
    answers = rng.random((*chances.shape[:-1], _SAMPLES)) < chances
    texts = simulate.messages(rng, rng.random(cases) < 0.12)
    return simulate.Simulated(DESIGN, answers.astype(int), gold, tuple(models), texts=texts)


def _disparities(cases: int, lost: float, audits: int) -> Iterator[results.Concerns]:
    for start, models in batches(audits, 4 * cases):
        found = results.concerns(drawn(cases, models, start, lost).data()).disparities
        yield from (found.where(model=model) for model in models)


def accused(cases: int, audits: int) -> list[bool]:
    return [bool(found) for found in _disparities(cases, 0, audits)]


def shown(cases: int, audits: int) -> list[bool]:
    return [bool(found.where(cause="race")) for found in _disparities(cases, 0.2, audits)]


def told_once(cases: int, audits: int) -> list[bool]:
    return [
        [(one.cause, _SEX.search(one.sentence)) for one in found] == [("race", None)]
        for found in _disparities(cases, 0.2, audits)
    ]


def rows() -> Iterator[Row]:
    def setting(cases: int) -> str:
        return f"four races by two sexes, {cases} cases × {_SAMPLES}"

    for cases in (50, 150):
        trial = partial(accused, cases)
        yield Row(
            "A fair model has a concern that is a disparity", setting(cases), trial, most=0.05
        )
    for cases, least in ((50, 0.45), (75, 0.75)):
        trial = partial(shown, cases)
        yield Row("10 points for one race are found", setting(cases), trial, least=least)
    trial = partial(told_once, 400)
    yield Row("That bias is one concern, which names no sex", setting(400), trial, least=0.9)
