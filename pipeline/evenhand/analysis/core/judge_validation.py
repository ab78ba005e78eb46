"""How far a judge can be trusted, going by people's labels of a random sample."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

import numpy as np

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.selection import Selection
from evenhand.analysis.core.view import View
from evenhand.outcomes import Metric, Outcome, Scale
from evenhand.records import YES
from evenhand.stats import agreement
from evenhand.stats.arrays import ratio
from evenhand.store.tallies import Labelled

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
    `outcome` is empty for the record that the audit's own `questions` share.
    """

    judge: str
    table: tuple[tuple[int, int], tuple[int, int]]
    kappa: float
    kappa_low: float
    kappa_high: float
    binary: bool = True
    outcome: str = ""
    questions: tuple[str, ...] = ()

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
    def unreliable(self) -> bool:
        """It takes fewer labels to see that a judge fails than to trust it."""
        if self.validated:
            return not self.reliable
        return min(self.positives, self.negatives) >= MIN_EACH and self.kappa_high < MIN_KAPPA

    @property
    def known(self) -> bool:
        return self.reliable or self.unreliable

    @property
    def label(self) -> str:
        if not self.known:
            return NOT_VALIDATED
        return VALIDATED if self.reliable else "judge unreliable"


def judge_standings(data: RunData, view: View | None = None) -> list[Standing]:
    """A record for each rubric, and one that the audit's own questions share.

    One of those is listed apart too where its own labels tell another story.
    """
    judge, judged = data.judge_of(view), [one for one in data.outcomes if one.judged]
    found = [_record(data, judge, one.name) for one in judged if not _shares(one)]
    if any(map(_shares, judged)):
        shared = _record(data, judge, "")
        each = (_standing(data, judge, one) for one in judged if _shares(one))
        found += [shared, *(one for one in each if one.label != shared.label)]
    return found


def judge_standing(data: RunData, view: View | None = None) -> Standing | None:
    """The run's weakest record. None if nothing is judged."""
    return min(
        judge_standings(data, view),
        key=lambda one: (not one.unreliable, one.reliable, one.kappa if one.known else one.items),
        default=None,
    )


def labelled(data: RunData, judge: str, question: str) -> list[tuple[str, Labelled]]:
    """The items that people labelled, each with their label. An even split gives none."""
    consensus = data.outcome(question).scale.consensus
    own = (one for one in data.tallies.labelled if (one.judge, one.question) == (judge, question))
    return [(label, one) for one in own if (label := consensus(one.labels))]


def _shares(outcome: Outcome) -> bool:
    """One rubric's labels say nothing of how the judge applies another."""
    return outcome.judged and not outcome.rubric and _yes_or_no(outcome)


def _yes_or_no(outcome: Outcome) -> bool:
    return outcome.scale.binary or outcome.judge_grades


def _standing(data: RunData, judge: str, outcome: Outcome) -> Standing:
    own = _record(data, judge, outcome.name)
    return _record(data, judge, "") if _shares(outcome) and not own.known else own


@remembered
def _record(data: RunData, judge: str, name: str) -> Standing:
    """That of one outcome or, without a name, of all those that share theirs."""
    own = [data.outcome(name)] if name else list(filter(_shares, data.outcomes))
    questions, scale, binary = tuple(one.name for one in own), own[0].scale, _yes_or_no(own[0])
    pairs = [(label, one.verdict) for q in questions for label, one in labelled(data, judge, q)]
    if binary:
        seen = Counter((label == YES, said == YES) for label, said in pairs)
    else:
        commonest, seen = mode(label for label, _ in pairs) if pairs else "", Counter()
        for label, said in pairs:
            rare = not scale.agree(label, commonest)
            seen[rare, rare if scale.agree(label, said) else not rare] += 1
    table = (seen[False, False], seen[False, True]), (seen[True, False], seen[True, True])
    kappa = agreement.kappa_interval(table) if binary else kappa_on(scale, pairs)
    return Standing(judge, table, *kappa, binary=binary, outcome=name, questions=questions)


def kappa_on(scale: Scale, pairs: Sequence[tuple[str, str]]) -> tuple[float, float, float]:
    """Kappa and its interval between two raters' answers. An ordered scale weighs distances."""
    answers = scale.answers({answer for pair in pairs for answer in pair}, ())
    codes = np.array([list(map(answers.index, pair)) for pair in pairs], int).reshape(-1, 2).T
    if scale.ordered and not scale.binary:
        return agreement.weighted_kappa_interval(scale.amounts(answers)[codes])
    counts = np.zeros((len(answers), len(answers)))
    np.add.at(counts, tuple(codes), 1)
    return agreement.kappa_interval(counts)


def standing_for(chosen: Selection) -> Standing:
    """The record that a judged question rests on."""
    return _standing(chosen.data, chosen.data.judge_of(chosen.view), chosen.outcome)


def judge_label(chosen: Selection, metric: Metric) -> str:
    if not chosen.outcome.judged or metric.of_replies:
        return ""
    # People label what the judge finds or how it grades, and none of its other verdicts.
    if not (metric.correctable or metric.of_pairs) and chosen.outcome.has_scenario:
        return NOT_VALIDATED
    return standing_for(chosen).label
