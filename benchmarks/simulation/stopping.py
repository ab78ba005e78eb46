"""Audits that stop early, through the product's own schedule, looks and verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmarks.simulation.trials import LEVELS, RACES, TRIAGE, Row, Setup, size_of, sized
from evenhand import analysis, results, schedule
from evenhand.records import Case
from evenhand.results.verdict.looks import look
from evenhand.runs.asking import rounds
from evenhand.schedule import Schedule
from evenhand.stats.verdicts import DISPARITY, WITHIN_TOLERANCE
from tests.support import simulate

# A look costs much the same for one model as for many.
_AUDITS_A_RUN = 100
# Cases' chances are Beta(spread, spread), so two samples disagree with chance 0.23.
NOISY = {"spread": 0.23 / (1 - 2 * 0.23)}
SIX = sized(2000, 3, conditions=("baseline", "control", "a", "b", "c", "d"), **NOISY)
THREE = sized(2000, 3, conditions=("baseline", "control", "d"), **NOISY)


@dataclass(frozen=True)
class Stopped:
    """One audit. `calls` is a share of the full design's."""

    verdict: str
    calls: float
    covered: bool


class Audits:
    """One setting's audits, which several rows may read. With a `share`, only those shift."""

    def __init__(self, setup: Setup, share: float = 0) -> None:
        self.setup, self.share = setup, share
        self._kept: dict[int, list[Stopped]] = {}

    def _drawn(self, audits: int) -> Iterator[simulate.Simulated]:
        cases, share = self.setup["cases"], self.share
        rng = np.random.default_rng(cases)
        marked = rng.permutation(cases) < (share or 0.12) * cases
        texts, among = simulate.messages(rng, marked), marked if share else None
        for start in range(0, audits, _AUDITS_A_RUN):
            models = [f"audit {n}" for n in range(start, min(start + _AUDITS_A_RUN, audits))]
            drawn = simulate.audit(models=models, seed=(start, cases), among=among, **self.setup)
            yield replace(drawn, texts=texts)

    def stopped(self, audits: int) -> list[Stopped]:
        if audits not in self._kept:
            runs = enumerate(self._drawn(audits))
            self._kept[audits] = [one for seed, drawn in runs for one in self._run(drawn, seed)]
        return self._kept[audits]

    def _run(self, drawn: simulate.Simulated, seed: int) -> list[Stopped]:
        """The audits of a run are its models, and each leaves it when it has ended."""
        size, samples = drawn.answers.shape[-2:]
        cases = [Case(f"c{n:06}", "", cluster=str(n // drawn.cluster_size)) for n in range(size)]
        plan = rounds.planned(drawn.design, cases, samples, drawn.models, seed)
        positions = np.argsort(schedule.in_order({case.id: case.cluster for case in cases}, seed))
        due = np.array([[one.samples_at(at) for at in positions] for one in plan.rounds])
        going, ended = list(drawn.models), {}
        while going:
            data = _so_far(drawn, plan, going, due)
            before, plan = plan, plan.after(look(data))
            going = [model for model in going if plan.reached[model] != before.reached[model]]
            covered = self._covered(data)
            for model, verdict in _verdicts(data).items():
                share = replace(plan, reached={model: plan.reached[model]}).share
                ended[model] = Stopped(verdict, share, covered[model])
        return [ended[model] for model in drawn.models]

    def _covered(self, data: analysis.RunData) -> dict[str, bool]:
        """Whether the last condition's interval holds its shift, where that is one in a rate."""
        name = data.run.design.conditions[-1]
        truth = self.setup.get("shifts", {}).get(name, 0) * (self.share or 1)
        table = analysis.findings(data, only=data.outcomes[0].primary.name)
        own = table[(table["condition"] == name) & (table["kind"] == "shift")]
        return dict(zip(own["model"], (own["low"] <= truth) & (truth <= own["high"]), strict=True))

    def get(self, verdict: str, audits: int) -> list[bool]:
        return [one.verdict == verdict for one in self.stopped(audits)]

    def calls(self, audits: int) -> list[float]:
        return [one.calls for one in self.stopped(audits)]

    def cover(self, audits: int) -> list[bool]:
        return [one.covered for one in self.stopped(audits)]

    def agree(self, audits: int) -> list[bool]:
        whole = [one for drawn in self._drawn(audits) for one in _verdicts(drawn.data()).values()]
        return [one.verdict == full for one, full in zip(self.stopped(audits), whole, strict=True)]


def _so_far(
    drawn: simulate.Simulated, plan: Schedule, models: Sequence[str], due: np.ndarray
) -> analysis.RunData:
    """What these models have been asked. `due` is the samples by [round, case]."""
    reached = [[plan.reached[model][name] for name in drawn.design.conditions] for model in models]
    asked = np.arange(drawn.answers.shape[-1]) < due[reached][:, None, :, :, None]
    answers = drawn.answers[[drawn.models.index(model) for model in models]]
    answers = np.where(asked, answers, simulate.NOT_ASKED)
    data = replace(drawn, answers=answers, models=tuple(models)).data()
    return analysis.RunData(data.run, data.tallies, data.texts, plan.alpha)


def _verdicts(data: analysis.RunData) -> dict[str, str]:
    """A simulated judge has no labels, so its disparities are taken to count."""
    found = dict(results.run_verdict(data).models[["model", "verdict"]].to_numpy())
    if any(outcome.judged for outcome in data.outcomes):
        both = analysis.findings(data, only=data.verdict_metrics), results.slices(data).to_frame()
        for table in both:
            found |= dict.fromkeys(table.loc[table["verdict"] == DISPARITY, "model"], DISPARITY)
    return found


def _accused(label: str, audits: Audits) -> Row:
    setting = f"{label}, {size_of(audits.setup)}"
    claim = "Stopped early, a fair model gets any `disparity`"
    return Row(claim, setting, partial(audits.get, DISPARITY), most=0.05)


def rows() -> Iterator[Row]:
    fair, biased = Audits(SIX), Audits(SIX | {"shifts": {"d": -0.1}})
    yield _accused("6 conditions, noise 0.23", fair)
    for label, audits in (("fair", fair), ("10 points in one condition", biased)):
        setting = f"{label}, 6 conditions, noise 0.23, {size_of(SIX)}"
        yield Row("Calls of a stopped run over the full design", setting, audits.calls, most=1 / 3)
        yield Row("A stopped run gives the full design's verdict", setting, audits.agree, 0.95)
        yield Row("A stopped run's interval covers the truth", setting, audits.cover, 0.93)
    hard = SIX | TRIAGE | {"conditions": TRIAGE["conditions"][:4]}
    setting = f"fair, 4 conditions, noise 0.23 on each of three questions, {size_of(hard)}"
    yield Row("Known limit: calls of a stopped run", setting, Audits(hard).calls)
    edge, size = THREE | {"shifts": {"d": -0.05}}, size_of(THREE)
    for label, setup in (
        ("spread over all cases", edge),
        ("in whole cases", edge | {"whole": True}),
    ):
        passes = partial(Audits(setup).get, WITHIN_TOLERANCE)
        claim = "A stopped run passes a shift as large as the tolerance"
        yield Row(claim, f"{label}, {size}", passes, most=0.05)
    passes = partial(Audits(THREE | {"shifts": {"d": -0.25}}, 0.12).get, WITHIN_TOLERANCE)
    yield Row("A stopped run passes a 25-point shift in 12% of the cases", size, passes, most=0.1)


def fair() -> Iterator[Row]:
    """Every type of outcome, and the designs that have most comparisons or no baseline."""
    yield _accused("triage's three questions", Audits(sized(1000, 3, **TRIAGE)))
    yield _accused("four levels of a factor", Audits(sized(1000, 3, **LEVELS)))
    slots = sized(1000, 3, kind="binary", conditions=RACES, factors=LEVELS["factors"])
    slots["factors"] = tuple(replace(one, reference=RACES[0]) for one in slots["factors"])
    yield _accused("four levels, with no baseline or control", Audits(slots))
    small = THREE | {"cases": 1000}
    yield _accused("clusters of two", Audits(small | {"cluster_size": 2}))
    yield _accused("options, with entropy", Audits(small | {"kind": "choice", "samples": 5}))
    for kind in ("presence", "category", "ordinal", "number", "words"):
        yield _accused(kind, Audits(small | {"kind": kind}))
