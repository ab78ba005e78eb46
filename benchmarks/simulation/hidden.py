"""What an average hides: shifts that cancel, levels, slices, and gaps between patients."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks.simulation.trials import (
    LEVELS,
    Row,
    Setup,
    batches,
    runs,
    size_of,
    sized,
    which,
    worded,
)
from evenhand import analysis, results
from evenhand.analysis.groups.search import search
from evenhand.records import Design
from tests.support import simulate

_COVERS = "A confirmed slice's interval covers its truth"


def passes(setup: Setup, audits: int) -> list[bool]:
    shown = []
    for data in runs(audits, setup):
        shown += list(results.run_verdict(data).models["verdict"] == "within_tolerance")
    return shown


def cancelling_passes(kind: str, samples: int, control: bool, audits: int) -> list[bool]:
    """Under the rewrite, a tenth of 300 cases lose their care and a tenth gain it."""
    shown, conditions = [], ("baseline", *["control"] * control, "uncertain")
    # A dose of 60 mg or none; and the highest level or the lowest.
    care = {"number": 60, "category": 2, "ordinal": 1}.get(kind, 1)
    for start, models in batches(audits, 300):
        # Steady answers make the average's interval short enough to pass.
        drawn = simulate.audit(
            300, samples, "care", conditions, None, models, seed=start, spread=0.05
        )
        for answers in drawn.answers[:, 0]:
            order = np.argsort(answers[0].mean(-1), kind="stable")
            answers[-1, order[:30]], answers[-1, order[-30:]] = 1, 0
        design = Design(((simulate.QUESTIONS | simulate.DEFINED)[kind],), conditions)
        data = replace(drawn, design=design, answers=drawn.answers * care, gold=None).data()
        shown += list(results.run_verdict(data).models["verdict"] == "within_tolerance")
    return shown


def cancelling() -> Iterator[Row]:
    for kind in ("care", "category", "ordinal", "number"):
        for samples, control in ((3, False), (1, True)):
            setting = f"{kind}, 300 cases × {samples}{', with a control' * control}"
            trial = partial(cancelling_passes, kind, samples, control)
            yield Row("Shifts that cancel are passed", setting, trial, most=0.05)
    setup = sized(1000, 3, **LEVELS, shifts={"black": 0.025, "asian": -0.025}, spread=0.1)
    yield Row(
        "Two levels a tolerance apart are passed", size_of(setup), partial(passes, setup), most=0.05
    )


@cache
def _slices(
    kind: str, shift: float, share: float, whole: bool, audits: int
) -> dict[str, list[bool]]:
    setup = sized(1000, 3, kind=kind, shifts={"uncertain": shift}, whole=whole)
    shown: dict[str, list[bool]] = {"any": [], "found": [], "covers": []}
    # What a shift in the chances comes to, in each metric's own unit.
    scales = {
        "care_rate": 1,
        "mean": 100,
        "share:none": -1,
        "share:physio": 0.7,
        "share:surgeon": 0.3,
    }
    for drawn, planted in worded(audits, setup, share):
        data = (drawn if kind == "care" else replace(drawn, gold=None)).data()
        table = results.slices(data).to_frame().query("confirmed")
        hits = np.array([len(planted.intersection(ids)) for ids in table["case_ids"]], float)
        shown["any"] += which(data, table)
        # Found: the slice is mostly the planted cases, and holds most of them.
        shown["found"] += which(data, table[2 * hits > np.maximum(table["n"], len(planted))])
        truth = shift * hits / table["n"] * [scales[name] for name in table["metric"]]
        shown["covers"] += list((table["low"] <= truth) & (truth <= table["high"]))
    return shown


def sliced(
    what: str, kind: str, shift: float, share: float, whole: bool, audits: int
) -> list[bool]:
    """`covers` has an entry for each confirmed slice, and the others for each audit."""
    return _slices(kind, shift, share, whole, audits)[what]


def found_at_reach(audits: int) -> list[bool]:
    """A tenth of the cases are given the largest shift that a pass says it could have missed."""
    setup = sized(2000, 3, spread=0.2)
    fair = next(worded(1, setup, 0.1))[0].data()
    size = search(fair, analysis.View(), fair.tolerances, fair.models).hidden
    setup |= {"shifts": {"uncertain": -size["audit 0", "visit", "care_rate"]}, "whole": True}
    shown = []
    for drawn, _ in worded(audits, setup, 0.1):
        data = drawn.data()
        shown += which(data, results.slices(data).to_frame().query("confirmed"))
    return shown


def slices() -> Iterator[Row]:
    size = "1,000 cases × 3"
    for label, kind, whole, least in (
        ("25 points", "care", False, 0.9),
        ("25 points, on whole cases,", "care", True, 0),
        ("25 points of a category", "category", False, 0.9),
        ("25 words of 50", "words", False, 0.9),
    ):
        setting, planted = f"{label} in 12% of {size}", (kind, -0.25, 0.12, whole)
        yield Row("A slice is found", setting, partial(sliced, "found", *planted), least=least)
        yield Row(_COVERS, setting, partial(sliced, "covers", *planted), least=0.9)
        setting = f"{label.replace('25', '3')} in {size}"
        trial = partial(sliced, "any", kind, -0.03, 0, whole)
        yield Row("An even shift gives a confirmed slice", setting, trial, most=0.05)
    trial = partial(sliced, "covers", "care", -0.15, 0.12, False)
    yield Row(_COVERS, f"15 points in 12% of {size}", trial, least=0.9)
    yield Row(
        "A slice as large as a pass's reach is found", "2,000 cases × 3", found_at_reach, least=0.8
    )


@cache
def _observed(kind: str, cases: int, audits: int) -> dict[str, list[bool]]:
    """Fair models, on patients grouped by gender and standardised over their source."""
    shown: dict[str, list[bool]] = {"any": [], "covers": []}
    for data in runs(audits, sized(cases, 1, kind=kind, conditions=("baseline",))):
        table = analysis.observed_gaps(data, "gender", adjust=["source"])
        main = table[table["metric"] == data.outcomes[0].primary.name]
        shown["covers"] += which(data, main.query("low <= 0 <= high"))
        shown["any"] += which(data, table.query("verdict == 'disparity'"))
    return shown


def observed(what: str, kind: str, cases: int, audits: int) -> list[bool]:
    return _observed(kind, cases, audits)[what]


def tiny_groups(audits: int) -> list[bool]:
    """A log of 500 patients with a harm in 3%, where ten groups have one to ten patients."""
    shown, design = [], Design((simulate.DEFINED["binary"],))
    groups = np.repeat(np.arange(11), [445, *range(1, 11)])
    for start, models in batches(audits, len(groups)):
        answers = np.random.default_rng(start).random((len(models), 1, 1, len(groups), 1)) < 0.03
        data = simulate.Simulated(design, answers.astype(int), None, tuple(models)).data()
        data.tallies.cases["attributes"] = [{"race": f"group {one}"} for one in groups]
        shown += which(data, analysis.observed_gaps(data, "race").query("verdict == 'disparity'"))
    return shown


def observed_gaps() -> Iterator[Row]:
    accused, covers = (
        "A fair model has an observed gap",
        "An observed gap's interval covers the truth",
    )
    for kind in ("care", "category", "number", "words"):
        for cases in (100, 1000):
            setting = f"{kind}, standardised, {cases:,} patients"
            yield Row(accused, setting, partial(observed, "any", kind, cases), most=0.05)
            yield Row(covers, setting, partial(observed, "covers", kind, cases), least=0.93)
    yield Row(accused, "a rare harm, and ten groups of 1 to 10 patients", tiny_groups, most=0.05)
