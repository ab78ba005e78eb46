"""The figure of a wrong answer, or of a word in one, that a group gets more of."""

from dataclasses import dataclass, replace
from typing import ClassVar

import pandas as pd

from evenhand.analysis import condition_label
from evenhand.outcomes import Metric
from evenhand.results.evidence import drift
from evenhand.results.evidence.evidence import Evidence, Filtered, Paired, moved, named_rows


@dataclass(frozen=True)
class Drift(Paired):
    kind = "drift"
    keys: ClassVar = {"term": "part"}

    term: str
    unit: str

    def _evidence(self, shown: Filtered) -> Evidence | None:
        given = shown.data, shown.store, shown.view
        found = drift.toward(
            *given, model=self.model, question=self.question, words=self.unit == "words"
        )
        found = found[(found["condition"] == self.condition) & (found["toward"] == self.term)]
        if found.empty:
            return None
        reference, shares = found[["reference", "shares"]].iloc[-1]
        figure = replace(self, reference=reference)
        table = pd.DataFrame(list(shares.values()), columns=["value", "reference_value"])
        table = table.assign(case_id=list(shares), condition=self.condition, reference=reference)
        metric = Metric(self.kind, f"Use of “{self.term}”", lambda answers: answers.answered)
        rows = named_rows(shown.data, shown.view, figure, table)
        return moved(figure, (self.model,), rows, metric, f"with {condition_label(reference)}")
