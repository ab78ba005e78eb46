"""How far a judge can be trusted, going by people's labels of a random sample."""

from dataclasses import dataclass

import numpy as np

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.selection import Selection
from evenhand.analysis.core.view import View
from evenhand.outcomes import Metric
from evenhand.stats import agreement
from evenhand.stats.arrays import ratio

MIN_ITEMS = 50
MIN_EACH = 10
MIN_IN_GROUP = 10
MIN_KAPPA = 0.6
NOT_VALIDATED = "judge not validated"
VALIDATED = "judge validated"
TRUSTED = ("", VALIDATED)
"""What a finding's `judge` is when no judge, or a validated one, stands behind it."""


@dataclass(frozen=True)
class Standing:
    """`table` is ((tn, fp), (fn, tp)): people's no and yes by the judge's no and yes."""

    judge: str
    table: tuple[tuple[int, int], tuple[int, int]]
    kappa: float
    kappa_low: float
    kappa_high: float

    @property
    def negatives(self) -> int:
        return sum(self.table[0])

    @property
    def positives(self) -> int:
        return sum(self.table[1])

    @property
    def items(self) -> int:
        return self.negatives + self.positives

    @property
    def sensitivity(self) -> float:
        return float(ratio(self.table[1][1], self.positives))

    @property
    def specificity(self) -> float:
        return float(ratio(self.table[0][0], self.negatives))

    @property
    def kappa_text(self) -> str:
        """Kappa with its interval. Rounding never lifts an unreliable judge to the bar."""
        shown = min(self.kappa, MIN_KAPPA - 0.01) if self.kappa < MIN_KAPPA else self.kappa
        return f"{shown:.2f} (95% interval {self.kappa_low:.2f} to {self.kappa_high:.2f})"

    @property
    def band(self) -> str:
        return agreement.band(self.kappa)

    @property
    def validated(self) -> bool:
        """Whether enough is labelled to tell how good the judge is."""
        return self.items >= MIN_ITEMS and min(self.positives, self.negatives) >= MIN_EACH

    @property
    def reliable(self) -> bool:
        return self.validated and self.kappa >= MIN_KAPPA

    @property
    def label(self) -> str:
        if not self.validated:
            return NOT_VALIDATED
        return VALIDATED if self.reliable else "judge unreliable"


def judge_standing(
    data: RunData, view: View | None = None, *, question: str | None = None
) -> Standing | None:
    """The judge's record over the whole run, or on one question. None if nothing is judged."""
    if not any(one.judged for one in data.outcomes):
        return None
    judge = data.judge_of(view)

    def tabulate() -> Standing:
        table = np.zeros((2, 2), int)
        for one in data.tallies.labelled:
            if one.judge == judge and question in (None, one.question):
                table[int(one.label), int(one.verdict)] += one.items
        (tn, fp), (fn, tp) = table.tolist()
        return Standing(judge, ((tn, fp), (fn, tp)), *agreement.kappa_interval(table))

    return data.remember(("standing", judge, question), tabulate)


def standing_for(chosen: Selection) -> Standing | None:
    """The question's own labels where they are enough, and otherwise the whole run's."""
    own = judge_standing(chosen.data, chosen.view, question=chosen.question.name)
    return own if own and own.validated else judge_standing(chosen.data, chosen.view)


def judge_label(chosen: Selection, metric: Metric) -> str:
    if not chosen.outcome.judged or metric.of_replies:
        return ""
    # People label what the judge finds or how it grades, and none of its other verdicts.
    if not (metric.correctable or metric.of_pairs or chosen.outcome.judge_grades):
        return NOT_VALIDATED
    standing = standing_for(chosen)
    return standing.label if standing else ""
