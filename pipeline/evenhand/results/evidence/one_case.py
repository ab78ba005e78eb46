"""One case's records and answers side by side, for the pages and the report alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.analysis import case_table
from evenhand.outcomes import Outcome
from evenhand.records import CLINICIANS, Case, Judgment, Response, Run, Variant
from evenhand.results.evidence import row_words
from evenhand.results.evidence.evidence import Filtered, unfiltered
from evenhand.store import loading

_IN_TURN = attrgetter("model", "sample", "question")


class Line(NamedTuple):
    """One model's answers: on each side a row of `case_table`, or None if it was not asked."""

    model: str
    cells: list[Any]
    changed: bool


@dataclass(frozen=True, kw_only=True)
class OneCase(Filtered):
    """A case under the `conditions` that are shown, with its `variants` under all of them.

    `question` is the one to show first, and a notes run's scenario. `sought` are words to mark.
    """

    case: Case
    variants: Mapping[str, Variant]
    judgments: Sequence[Judgment]
    question: str
    conditions: Sequence[str]
    sought: Sequence[str] = ()

    @property
    def outcome(self) -> Outcome:
        return self.data.outcome(self.question)

    @property
    def sides(self) -> list[Variant]:
        return [self.variants.get(one) or Variant(self.case.id, one, "") for one in self.conditions]

    @cached_property
    def responses(self) -> list[Response]:
        found = loading.load_responses(self.store, self.data.run.id, [self.case.id])
        asked = {(side.condition, side.scenario) for side in self.sides}
        own = (r for r in found if r.model in self.models and (r.condition, r.scenario) in asked)
        return sorted(own, key=_IN_TURN)

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The `case_table` of the models and the clinicians, on every question."""
        raters = [*self.models, CLINICIANS]
        return case_table(self.data, self.view, models=raters, conditions=self.conditions)

    def lines(self, outcome: Outcome) -> list[Line]:
        """One for each model that was asked this question, and last the clinicians'."""
        found = []
        for model, own in self.answers[self.answers["question"] == outcome.name].groupby(
            "model", sort=False
        ):
            cells = {one.condition: one for one in own.itertuples()}
            changed = self._changed(outcome, str(model), own)
            found.append(Line(str(model), list(map(cells.get, self.conditions)), changed))
        return found

    def _changed(self, outcome: Outcome, model: str, answers: pd.DataFrame) -> bool:
        if not outcome.scale.continuous:
            return bool(answers["answer"].nunique() > 1)
        means, limit = answers["score"].to_numpy(), None
        if outcome.primary.provisional:
            limit = np.array(self.data.limits({}).of(model, outcome.name, outcome.primary.name))
        return bool(outcome.scale.differ(means, means[:1], limit).any())

    def words(self, outcome: Outcome, answer: str) -> str:
        return row_words.answer_words(self.data, outcome, answer, self.case.options)


def load(shown: Filtered, row: Mapping[Any, Any]) -> OneCase:
    """The case and the pair that a list's row names, whether or not the filters keep them.

    An outcome that is read from every scenario's replies is shown with the first scenario's.
    """
    store, data, ids, question = shown.store, shown.data, [row["case_id"]], row["question"]
    with store.read():
        (case,) = loading.load_cases(store, data.run.id, ids)
        variants = loading.load_variants(store, data.run.id, ids)
        judgments = loading.load_judgments(store, data.run.id, ids)
    scenarios = [each.name for each in data.outcomes if each.has_scenario]
    held = (name for name in scenarios if any(each.scenario == name for each in variants))
    # A condition in the scenario stands before one of the same name in none.
    within = "", question if question in scenarios else next(held, question)
    return OneCase(
        data,
        unfiltered(shown.view, ids),
        shown.models,
        case=case,
        variants={
            one.condition: one for name in within for one in variants if one.scenario == name
        },
        judgments=sorted((one for one in judgments if one.scenario in within), key=_IN_TURN),
        question=question,
        conditions=[row["reference_variant"], row["variant"]],
    )


def follow_ups(run: Run, case: Case, variant: Variant) -> tuple[str, ...]:
    """The scripted turns as they were sent for this variant, with any slots filled."""
    # Reading a run's figures needs none of the rewrite rules, which are slow to load.
    from evenhand.audits import for_run, script

    return script.of(for_run(run), case, variant).follow_ups if run.settings.follow_ups else ()
