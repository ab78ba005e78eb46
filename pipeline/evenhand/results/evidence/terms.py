"""The figures of a term that one group gets more of: a word in notes, or a wrong answer."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import pandas as pd

from evenhand.analysis import condition_label, reference_of
from evenhand.outcomes import Metric
from evenhand.results.evidence import drift
from evenhand.results.evidence.evidence import Evidence, Filtered, Paired, moved, named_rows


@dataclass(frozen=True)
class Term(Paired):
    keys: ClassVar = {"term": "part"}

    term: str

    @abstractmethod
    def table(self, shown: Filtered) -> pd.DataFrame:
        """Every `term` that stands out beside this one, with each case's `shares` of it."""

    def _evidence(self, shown: Filtered) -> Evidence | None:
        if not (reference := reference_of(shown.data, self.condition, shown.view)):
            return None
        figure = replace(self, reference=reference)
        found = figure.table(shown)
        if not (shares := dict(zip(found["term"], found["shares"], strict=True)).get(self.term)):
            return None
        table = pd.DataFrame(list(shares.values()), columns=["value", "reference_value"])
        table = table.assign(case_id=list(shares), condition=self.condition, reference=reference)
        metric = Metric(self.kind, f"Use of “{self.term}”", lambda answers: answers.answered)
        rows = named_rows(shown.data, shown.view, figure, table)
        return moved(figure, (self.model,), rows, metric, f"with {condition_label(reference)}")


class Word(Term):
    kind = "word"

    def table(self, shown: Filtered) -> pd.DataFrame:
        # Imported on use, since scikit-learn takes a second to load.
        from evenhand.results.evidence.note_words import distinguishing

        found = distinguishing(shown.data, shown.store, shown.view, replace(self, term=""))
        return found.rename(columns={"word": "term"})


@dataclass(frozen=True)
class Drift(Term):
    kind = "drift"

    unit: str

    def table(self, shown: Filtered) -> pd.DataFrame:
        given = shown.data, shown.store, shown.view
        found = drift.toward(
            *given, model=self.model, question=self.question, words=self.unit == "words"
        )
        return found[found["condition"] == self.condition].rename(columns={"toward": "term"})
