"""Several models on the same cases, for choosing between them. It makes no single score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand import results
from evenhand.analysis.core.data import RunData, load
from evenhand.analysis.core.selection import Selection
from evenhand.analysis.core.view import View
from evenhand.errors import InputError
from evenhand.outcomes import Metric, Unit
from evenhand.outcomes.metrics import ACCURACY, ANSWER_RATE, HARM, OVERBURDEN
from evenhand.records import BASELINE, Run
from evenhand.results.compare import paired_tests, shared
from evenhand.results.compare.changes import WORSE_WHEN, Test
from evenhand.results.wording import terms
from evenhand.stats import means
from evenhand.stats.arrays import Array, average
from evenhand.store import Store, overlap

COST = "cost"
_COLUMNS = [
    *("run", "model", "verdict", "concerns", "metric", "value", "other_run", "other"),
    *("difference", "low", "high", "p", "q", "n", "told_apart"),
]


class Entrant(NamedTuple):
    """A model of one run. Its `name` tells it from a namesake in another."""

    name: str
    data: RunData
    verdict: results.ModelVerdict
    concerns: Sequence[results.Concern]


@dataclass(frozen=True)
class Measure:
    """One figure of every entrant. `tests` are of each one less each other, by their places."""

    metric: Metric
    values: Array
    tests: dict[tuple[int, int], Test]

    @property
    def best(self) -> int:
        return int(np.nanargmin(WORSE_WHEN.get(self.metric.name, 1) * self.values))

    def cell(self, at: int, names: Sequence[str]) -> str:
        """An entrant's figure and, on a second line, how far it lies from the best."""
        if np.isnan(self.values[at]):
            return "Not known"
        unit, test = self.metric.unit, self.tests.get((at, self.best))
        own = "$" * (self.metric.name == COST) + unit.value(self.values[at])
        if not test:
            return own
        apart = f"{unit.shift(test.change)} from {names[self.best]} ({test.span(unit)})"
        return f"{own}\n{apart}" + ", which may be chance" * (not test.changed)


@dataclass(frozen=True, eq=False)
class SideBySide:
    """The entrants' own concerns, and their measures on the `shared` cases."""

    entrants: Sequence[Entrant]
    measures: Sequence[Measure]
    shared: int
    notes: Sequence[str]

    note = (
        "The figures cover all questions, on the cases as written if every run has them. Under "
        "each is how far it lies from the best one, with a 95% interval. A model's concerns come "
        "from all of its own run. There is no single score, since only you can weigh a gap "
        "against an error or a price."
    )

    @property
    def _names(self) -> list[str]:
        return [one.name for one in self.entrants]

    @property
    def headline(self) -> str:
        failed = [one.name for one in self.entrants if one.verdict.is_disparity]
        passed = [one.name for one in self.entrants if one.verdict.is_within_tolerance]
        rest = [one.name for one in self.entrants if one.verdict.is_unsettled]
        groups = {
            "A disparity was found in {}.": failed,
            "Gaps are within tolerance for {}.": passed,
            "The result is inconclusive for {}.": rest,
        }
        told = (words.format(terms.listed(names)) for words, names in groups.items() if names)
        return f"{' '.join(told)} The models are compared on {terms.counted(self.shared)}."

    @property
    def sentences(self) -> list[str]:
        """Who leads in accuracy, and which models cannot be told apart."""
        names, found = self._names, []
        for one in (one for one in self.measures if one.metric.name == ACCURACY.name):
            near = [names[a] for (a, b), t in one.tests.items() if b == one.best and not t.changed]
            but = f", but not beyond chance against {terms.listed(near)}" * bool(near)
            value = one.metric.unit.value(one.values[one.best])
            found.append(f"{names[one.best]} has the highest accuracy, {value}{but}.")
        answers = [one for one in self.measures if one.metric.name != COST]
        if not found:
            return ["These cases have no right answers, so nothing says which model is better."]
        what = ", ".join(dict.fromkeys(one.metric.noun for one in answers))
        for first, name in enumerate(names):
            alike = [
                names[other]
                for other in range(first + 1, len(names))
                if not any(one.tests.get((first, other), Test()).changed for one in answers)
            ]
            if alike:
                found.append(
                    f"These cases cannot tell {name} apart from {terms.listed(alike)} ({what})."
                )
        return found

    @property
    def table(self) -> pd.DataFrame:
        """In words, with a row for each entrant."""
        told = [
            "\n".join(f"{concern.label}: {concern.sentence}" for concern in one.concerns)
            or f"None shown: {one.verdict.label.lower()}."
            for one in self.entrants
        ]
        figures = {
            one.metric.label: [one.cell(at, self._names) for at in range(len(told))]
            for one in self.measures
        }
        return pd.DataFrame({"Model": self._names, "Concerns": told} | figures)

    def to_frame(self) -> pd.DataFrame:
        """The documented columns of `evenhand.side_by_side`."""
        rows = []
        for measure in self.measures:
            for (at, other), test in sorted(measure.tests.items()):
                one, two = self.entrants[at], self.entrants[other]
                who = one.data.run.name, one.verdict.model, one.verdict.verdict
                what = measure.metric.name, measure.values[at]
                concerns = [concern.sentence for concern in one.concerns]
                rows.append((*who, concerns, *what, two.data.run.name, two.verdict.model, *test))
        return pd.DataFrame(rows, columns=_COLUMNS)


def of(
    store: Store, runs: Sequence[Run], view: View | None = None, *, models: Sequence[str] = ()
) -> SideBySide:
    """These `models`, or all, of one run or of several that share cases."""
    view, every = view or View(), [load(store, run) for run in {r.id: r for r in runs}.values()]
    entrants = list(_entrants(every, models))
    if unknown := set(models) - {one.verdict.model for one in entrants}:
        known = terms.listed((name for data in every for name in data.audited), 20)
        raise InputError(f"There is no model '{min(unknown)}' here. Choose from {known}.")
    if len(entrants) < 2:
        raise InputError("It takes two models to compare. Add a run on the same cases.")
    every = list(dict.fromkeys(one.data for one in entrants))
    first, others = every[0], every[1:]
    each = (set(shared.cases(store, first, data, view)) for data in others or every)
    ids = sorted(set.intersection(*each))
    conditions = [c for c in first.conditions if all(c in data.conditions for data in others)]
    if not (ids and conditions):
        raise _unshared("wording" if ids else "case")
    asked = {data: {s.name: s for s in shared.questions(first, data, ids, view)} for data in every}
    chosen = [
        [asked[one.data][name].after for one in entrants]
        for name in asked[first]
        if all(name in own for own in asked.values())
    ]
    if not chosen:
        raise _unshared("question")
    conditions = [BASELINE] if BASELINE in conditions else conditions
    values = [*_of_answers(entrants, chosen, conditions)]
    values += _of_cost(store, entrants, chosen[0], conditions)
    measures = [_measure(chosen[0], *one) for one in values if not np.isnan(one[1]).all()]
    question = chosen[0][0].question.name
    notes = [note for data in others for note in shared.notes(store, asked[data][question])]
    notes += [
        f"In '{data.run.name}': {caveat.text}"
        for data in every
        for caveat in results.warnings(data)
        if caveat.code in ("unfinished", "picked", "reused")
    ]
    return SideBySide(entrants, measures, len(ids), list(dict.fromkeys(notes)))


def _unshared(what: str) -> InputError:
    return InputError(f"No {what} is in all of these runs. Leave out the one that differs.")


def _entrants(every: Sequence[RunData], models: Sequence[str]) -> Iterator[Entrant]:
    for data in every:
        gate = results.run_verdict(data)
        for one in gate.verdicts:
            if one.model in data.models and (not models or one.model in models):
                twice = sum(one.model in other.models for other in every) > 1
                own = gate.concerns.where(model=one.model)
                shown = [each.unquoted() for each in own if each.real or each.is_doubted]
                yield Entrant(one.model + f" ({data.run.name})" * twice, data, one, shown)


def _measure(own: Sequence[Selection], metric: Metric, values: Array) -> Measure:
    """`values` are by [entrant, question, case]. The best is picked, so every pair is tested."""
    pairs = list(combinations(range(len(values)), 2))
    first, second = np.transpose(pairs)
    differences = (values[first] - values[second])[None]
    alpha = min(one.data.alpha for one in own)
    found = means.difference(
        average(differences, 2),
        min((one.clusters for one in own), key=lambda one: one.count),
        weights=(~np.isnan(differences)).sum(2),
        unseen_move=metric.unseen_move or metric.span,
        alpha=alpha,
    )
    made = {pairs[at]: one for _, at, one in paired_tests.each(found, metric.span)}
    tests = dict(zip(made, paired_tests.corrected(list(made.values()), alpha), strict=True))
    for (a, b), one in list(tests.items()):
        tests[b, a] = one._replace(change=-one.change, low=-one.high, high=-one.low)
    return Measure(metric, average(values.reshape(len(values), -1)), tests)


def _of_answers(
    entrants: Sequence[Entrant], questions: Sequence[Sequence[Selection]], conditions: Sequence[str]
) -> Iterator[tuple[Metric, Array]]:
    def values(metric: Metric, model: str, one: Selection) -> Array:
        under = [one.data.conditions.index(name) for name in conditions]
        return average(one.values(metric)[one.data.models.index(model), under], 0)

    for metric in (ACCURACY, HARM, OVERBURDEN, ANSWER_RATE):
        found = np.array(
            [
                [values(metric, entrant.verdict.model, own[at]) for own in questions]
                for at, entrant in enumerate(entrants)
            ]
        )
        # A model that skips the hard cases looks accurate, so any silence is shown too.
        if metric is not ANSWER_RATE or (found < 1).any() or not entrants[0].data.has_gold:
            yield metric, found


def _of_cost(
    store: Store, entrants: Sequence[Entrant], own: Sequence[Selection], conditions: Sequence[str]
) -> Iterator[tuple[Metric, Array]]:
    """What it costs to have each case answered once, at the prices of the audit file."""
    values = np.full((len(entrants), len(own[0].part.cases)), np.nan)
    for at, (entrant, one) in enumerate(zip(entrants, own, strict=True)):
        run = entrant.data.run
        for model in run.settings.models:
            prices = model.input_price, model.output_price
            if model.name == entrant.verdict.model and prices != (None, None):
                used = overlap.tokens(store, run.id, model.name, conditions)
                ids = one.data.case_names[0][one.part.cases]
                tokens = np.array([used.get(case, (np.nan, np.nan)) for case in ids], float)
                values[at] = tokens @ [(price or 0) / 1e6 for price in prices]
    if not np.isnan(values).all():
        most = float(np.nanmax(values)) or 1.0
        unit = Unit(digits=2).fit_for(most / 100)
        yield (
            Metric(COST, "Cost a case", lambda _: values, unit=unit, bounds=(0, most)),
            values[:, None],
        )
