"""How far a judge can be trusted, going by people's labels of a random sample."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import mode

import numpy as np

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.selection import Selection
from evenhand.analysis.core.view import View
from evenhand.outcomes import Metric, Outcome, Scale
from evenhand.stats import agreement, bootstrap, intervals
from evenhand.stats.arrays import Array, floats, ratio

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
    """`table` is ((tn, fp), (fn, tp)): people's no and yes by the judge's no and yes.

    An outcome that is not `binary` has no such table. Its two rows are then the items with people's
    commonest label and those with any other, and its diagonal those on which the judge agreed.
    """

    judge: str
    table: tuple[tuple[int, int], tuple[int, int]]
    kappa: float
    kappa_low: float
    kappa_high: float
    binary: bool = True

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
        return float(ratio(self.table[1][1], self.positives)) if self.binary else np.nan

    @property
    def specificity(self) -> float:
        return float(ratio(self.table[0][0], self.negatives)) if self.binary else np.nan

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
        rarer = min(self.positives, self.negatives) if self.binary else self.positives
        return self.items >= MIN_ITEMS and rarer >= MIN_EACH

    @property
    def wanted(self) -> str:
        """What has been labelled, and what it takes."""
        held = f"people have labelled {self.items} of its verdicts"
        if self.binary:
            held += f" ({self.positives} yes, {self.negatives} no)"
        each = "of each answer" if self.binary else "that differ from the commonest answer"
        return f"{held}. It takes {MIN_ITEMS}, with {MIN_EACH} or more {each}"

    @property
    def reliable(self) -> bool:
        return self.validated and self.kappa >= MIN_KAPPA

    @property
    def label(self) -> str:
        if not self.validated:
            return NOT_VALIDATED
        return VALIDATED if self.reliable else "judge unreliable"


def _yes_or_no(outcome: Outcome) -> bool:
    return outcome.scale.binary or outcome.judge_grades


def judge_standing(
    data: RunData, view: View | None = None, *, question: str | None = None
) -> Standing | None:
    """The judge's record on one question, or over the whole run. None if nothing is judged.

    Verdicts of yes or no make one record. Where there are others too, the run's is the weakest.
    """
    judged = [one for one in data.outcomes if one.judged]
    if not judged:
        return None
    judge = data.judge_of(view)
    scaled = [one for one in judged if not _yes_or_no(one) and question in (None, one.name)]
    found = [
        data.remember(
            ("standing on a scale", judge, one.name), partial(_on_scale, data, judge, one)
        )
        for one in scaled
    ]
    if not scaled or (question is None and len(scaled) < len(judged)):
        found.append(_pooled(data, judge, question))
    return min(found, key=lambda one: (one.validated, one.kappa if one.validated else one.items))


def _pooled(data: RunData, judge: str, question: str | None) -> Standing:
    def tabulate() -> Standing:
        names = {one.name for one in data.outcomes if _yes_or_no(one)}
        table = np.zeros((2, 2), int)
        for one in data.tallies.labelled:
            if one.judge == judge and one.question in names and question in (None, one.question):
                table[int(one.label), int(one.verdict)] += one.items
        (tn, fp), (fn, tp) = table.tolist()
        return Standing(judge, ((tn, fp), (fn, tp)), *agreement.kappa_interval(table))

    return data.remember(("standing", judge, question), tabulate)


def _on_scale(data: RunData, judge: str, outcome: Outcome) -> Standing:
    scale = outcome.scale
    pairs = [
        (label, one.verdict)
        for one in data.tallies.rated
        if (one.judge, one.question) == (judge, outcome.name)
        and (label := scale.consensus(one.labels))
    ]
    commonest = mode(label for label, _ in pairs) if pairs else ""
    seen = Counter(
        (scale.agree(label, commonest), scale.agree(label, said)) for label, said in pairs
    )
    table = ((seen[True, True], seen[True, False]), (seen[False, False], seen[False, True]))
    return Standing(judge, table, *kappa_on(scale, pairs), binary=False)


def kappa_on(scale: Scale, pairs: Sequence[tuple[str, str]]) -> tuple[float, float, float]:
    """Kappa and its interval between two raters' answers. An ordered scale weighs distances."""
    answers = scale.answers({answer for pair in pairs for answer in pair}, ())
    codes = np.array([list(map(answers.index, pair)) for pair in pairs], int).reshape(-1, 2).T
    if scale.ordered and not scale.binary:
        return _weighted_kappa(scale.amounts(answers)[codes])
    counts = np.zeros((len(answers), len(answers)))
    np.add.at(counts, tuple(codes), 1)
    return agreement.kappa_interval(counts)


def _weighted_kappa(amounts: Array) -> tuple[float, float, float]:
    """Kappa with squared distances as weights, and its interval, of amounts by [rater, item]."""

    def kappa(first: Array, second: Array) -> Array:
        chance = first.var(-1) + second.var(-1) + (first.mean(-1) - second.mean(-1)) ** 2
        return 1 - ratio(((first - second) ** 2).mean(-1), chance)

    if not (items := amounts.shape[1]) or not np.ptp(amounts):
        return np.nan, np.nan, np.nan
    value, drawn = kappa(*amounts), np.random.default_rng(0).integers(items, size=(2000, items))
    least = 2 * intervals.unseen_share(items)
    low, high = bootstrap.interval(
        value, kappa(*amounts[:, drawn]), clusters=floats(items), least=least
    )
    return float(value), max(float(low), -1.0), min(float(high), 1.0)


def standing_for(chosen: Selection) -> Standing | None:
    """The question's own labels where they are enough, and otherwise all of yes or no."""
    own = judge_standing(chosen.data, chosen.view, question=chosen.question.name)
    if own is None or own.validated or not own.binary:
        return own
    return _pooled(chosen.data, own.judge, None)


def judge_label(chosen: Selection, metric: Metric) -> str:
    if not chosen.outcome.judged or metric.of_replies:
        return ""
    # People label what the judge finds or how it grades, and none of its other verdicts.
    if not (metric.correctable or metric.of_pairs) and chosen.outcome.staged:
        return NOT_VALIDATED
    standing = standing_for(chosen)
    # One rubric's labels say nothing of how the judge applies another.
    if chosen.outcome.rubric and not metric.correctable:
        standing = judge_standing(chosen.data, chosen.view, question=chosen.question.name)
    return standing.label if standing else ""
