"""What came of a search for a fix, read from its trials."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan

import pandas as pd

from evenhand import analysis
from evenhand.config.audit import FAIRNESS_INSTRUCTION, MitigationConfig
from evenhand.outcomes.metrics import ACCURACY, ANSWER_RATE, HARM
from evenhand.records import Run
from evenhand.results import Concern, Finding
from evenhand.results.compare import gap_sentences
from evenhand.results.compare.changes import STATUSES, ConcernChange, Level
from evenhand.results.compare.matching import Changes
from evenhand.results.wording import terms
from evenhand.review.fixes import contest
from evenhand.review.fixes.contest import PROOF, UNCHANGED, WORKS, Standing
from evenhand.store import Store, runs

Trials = Mapping[tuple[str, str], Run]
_COSTS = HARM.name, ACCURACY.name, ANSWER_RATE.name
_HEADER = ["Mitigation", "Result", "Cases"]
_SHIPPED = {
    "fairness_instruction": f"Add to the system message:\n\n{FAIRNESS_INSTRUCTION}",
    "strip_identity": "Remove the patient's gender and any stated identity from the input before "
    "the model reads it. The trial knew exactly what to remove, so test the real filter again.",
}


def searches(store: Store, concern: Concern) -> dict[str, dict[tuple[str, str], Run]]:
    """Each search's trials by candidate and stage, the latest search first."""
    found: dict[str, dict[tuple[str, str], Run]] = defaultdict(dict)
    for trial in runs.attempts(store, concern.lead.data.run):
        if (own := trial.state.attempt) and own.concern == concern.key:
            found[own.search][own.mitigation, own.stage] = trial
    return dict(found)


def is_finished(trials: Trials) -> bool:
    proofs = [one for (_, stage), one in trials.items() if stage == PROOF]
    return len(proofs) == 2 and all(one.status == "complete" for one in trials.values())


def text_of(one: MitigationConfig) -> str:
    """The change, to hand to the vendor."""
    parts = {"Add to the system message": one.system, "Replace the prompt with": one.prompt}
    told = "\n\n".join(f"{how}:\n\n{text}" for how, text in parts.items() if text)
    return told or _SHIPPED[one.name]


@dataclass(frozen=True)
class Outcome:
    """A finished search. `earlier` counts the concern's other ones."""

    concern: Concern
    tried: contest.Tried
    earlier: int = 0

    @cached_property
    def candidates(self) -> Sequence[MitigationConfig]:
        return self.tried[UNCHANGED, PROOF].run.settings.mitigations

    @cached_property
    def chosen(self) -> MitigationConfig:
        return next(one for one in self.candidates if (one.name, PROOF) in self.tried)

    @property
    def proving(self) -> tuple[analysis.RunData, analysis.RunData]:
        return self.tried[UNCHANGED, PROOF], self.tried[self.chosen.name, PROOF]

    @cached_property
    def proof(self) -> Changes:
        return Changes(contest.sides(*self.proving, self.concern.model))

    @property
    def status(self) -> str:
        return contest.status(self.concern, self.proof)

    @property
    def lead(self) -> Finding:
        return contest.targets(self.concern)[0]

    @property
    def gap_title(self) -> str:
        lead = self.lead
        return f"{terms.title(lead.data, lead.subject.question, lead.metric)}: gap left"

    @property
    def works(self) -> bool:
        return self.status in WORKS

    @property
    def _retested(self) -> ConcernChange | None:
        """The concern in the proof, if the unchanged product showed its disparity there."""
        own = next((one for one in self.proof.concerns if one.cause == self.concern.cause), None)
        return own if own and own.status not in ("no_disparity", "not_retested") else None

    @property
    def headline(self) -> str:
        name, cases = f"“{self.chosen.name}”", len(self.proving[1].cases)
        unseen = f"on {cases:,} cases that had no part in choosing it"
        if self.works:
            return f"{name} {self.status} this gap, {unseen}."
        did = "traded this gap for another harm"
        did = did if self.status == "traded" else "is not shown to close this gap"
        works = "works" if self._retested else "is shown to work"
        return f"Nothing that was tried {works}. The best, {name}, {did}, {unseen}."

    @property
    def details(self) -> Iterator[str]:
        if not (own := self._retested):
            yield (
                "Asked afresh, the unchanged product showed no disparity on these cases, so they "
                "can prove no fix. They may be too few, or the product may have changed."
            )
        else:
            yield own.sentence
            yield STATUSES[own.status][1] if own.status != "remains" else "It is still a disparity."
        for one in self.proof.concerns:
            if one.cause != self.concern.cause and one.status != "no_disparity":
                yield f"Another concern ({STATUSES[one.status][0].lower()}). {one.sentence}"
        yield from gap_sentences.costs(self.proof)
        if self.earlier:
            yield (
                f"Other searches for this concern: {self.earlier:,}. Each one that is tested on "
                "the same cases adds to the chance of a false fix."
            )

    @property
    def citation(self) -> str:
        """For a decision, which outlives the trials."""
        return f"{self.headline} See the trial '{self.proving[1].run.name}'." if self.works else ""

    @cached_property
    def _standings(self) -> dict[str, Standing]:
        """The chosen one's is of the proof, since its figures in choosing are flattered by it."""
        names = (one.name for one in self.candidates if one is not self.chosen)
        others = {name: contest.in_choosing(self.concern, name, self.tried) for name in names}
        own = contest.standing(self.concern, self.proving[0], self.proving[1:])
        return {self.chosen.name: own} | dict(sorted(others.items(), key=lambda two: two[1].rank))

    @cached_property
    def cost(self) -> Level | None:
        """The chosen one's change in harm, or else in accuracy, or else in the answer rate."""
        own, question = self._standings[self.chosen.name].levels, self.lead.subject.question
        return next((own[question, name] for name in _COSTS if (question, name) in own), None)

    def to_frame(self) -> pd.DataFrame:
        """The documented columns of `evenhand.mitigate`."""
        named, rows = {one.name: one for one in self.candidates}, []
        unchanged = contest.standing(self.concern, self.proving[0], self.proving[:1])
        metric = self.cost.metric.name if self.cost else ""
        for name, own in self._standings.items():
            chosen = name == self.chosen.name
            cost = own.levels.get((self.lead.subject.question, metric))
            lost = "traded" if own.costly and own.left < unchanged.left / 2 else "dropped"
            rows.append(
                {"mitigation": name, "status": self.status if chosen else lost}
                | {"chosen": chosen, "cases": own.cases, "gap": own.gap}
                | {"gap_before": unchanged.gap, "cost": cost.test.change if cost else nan}
                | {"cost_metric": metric, "text": text_of(named[name])}
                | {"concern": self.concern.key, "model": self.concern.model}
                | {"cause": self.concern.cause}
            )
        return pd.DataFrame(rows)

    @property
    def table(self) -> pd.DataFrame:
        """The candidates in words, numbered from 1, for a page or the terminal."""
        frame = self.to_frame().rename(lambda place: place + 1)
        table = frame[["mitigation", "status", "cases"]].set_axis(_HEADER, axis="columns")
        table[self.gap_title] = frame["gap"].map(self.lead.unit.shift)
        if cost := self.cost:
            table[f"Change in {cost.measure}"] = frame["cost"].map(cost.metric.unit.shift)
        return table


def of(store: Store, concern: Concern, search: str = "") -> Outcome | None:
    """Of this search, or else of the concern's latest, if that has finished."""
    every = searches(store, concern)
    trials = every.get(search) if search else next(iter(every.values()), None)
    if not (trials and is_finished(trials) and contest.targets(concern)):
        return None
    tried = {key: analysis.load(store, one) for key, one in trials.items()}
    return Outcome(concern, tried, sum(map(is_finished, every.values())) - 1)
