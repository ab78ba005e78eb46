"""The cases that a view keeps, and each one's value on each metric."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.analysis.core.contrasts import Contrast, contrasts
from evenhand.analysis.core.data import RunData, confidence_source
from evenhand.analysis.core.names import FEMALE, MALE
from evenhand.analysis.core.view import View
from evenhand.errors import InputError
from evenhand.outcomes import Metric
from evenhand.outcomes.metric import Given
from evenhand.records import CLINICIANS, Question
from evenhand.stats.arrays import Array, ratio
from evenhand.stats.bootstrap import Bootstrap
from evenhand.stats.means import Clusters


@dataclass(frozen=True)
class Slice:
    name: str
    cases: Array
    clusters: Clusters

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.clusters)


def _attribute(data: RunData, name: str) -> Array:
    if name == "case_id":
        return np.asarray(data.cases["case_id"])
    if name not in data.attributes:
        known = ", ".join(data.attributes)
        choice = f"Choose from {known}." if known else "They have none."
        raise InputError(f"The cases of {data.run.name} have no attribute '{name}'. {choice}")
    return np.asarray(data.case_attributes[name])


def slices(data: RunData, view: View) -> list[Slice]:
    """The view's cases: one slice, or one for each value of `by`. None is empty."""
    if view.clinician_stable and not data.has_clinicians:
        raise InputError(
            f"{data.run.name} holds no clinicians' reads, so it has no clinician-stable cases. "
            "Import reads, or leave that option out."
        )

    def cut() -> list[Slice]:
        kept = np.ones(len(data.cluster_codes), bool)
        for name, values in dict(view.where).items():
            allowed = set(values)
            kept &= np.array([value in allowed for value in _attribute(data, name)], bool)
        cases = np.flatnonzero(kept)
        names = _attribute(data, view.by)[cases] if view.by else np.full(len(cases), "")
        distinct, which = np.unique(names, return_inverse=True)
        groups = ((str(name), cases[which == at]) for at, name in enumerate(distinct))
        return [Slice(name, own, Clusters(data.cluster_codes[own])) for name, own in groups]

    return data.remember(("slices", view.by, view.where), cut)


def _missing(codes: Array) -> Array:
    return np.where(codes >= 0, codes, np.nan)


def _right(given: Given) -> Array:
    within = (given.position >= given.low) & (given.position <= given.high)
    return np.where(given.low >= 0, within, np.nan)


class Selection:
    """One question on one slice: the `Answers` that its metrics are worked out from.

    Arrays are by [model, condition or contrast, case].
    """

    def __init__(self, data: RunData, view: View, part: Slice, question: Question) -> None:
        self.data, self.view, self.part, self.question = data, view, part, question
        self.scores = data.scores(question, view)
        self.outcome = self.scores.outcome
        self.clusters = part.clusters
        self.contrasts = contrasts(data, view)
        self.direct = [contrast for contrast in self.contrasts if contrast.direct]
        self.source = confidence_source(data, view)
        self._everything = len(part.cases) == len(data.cluster_codes)

    def take(self, values: Array) -> Array:
        return values if self._everything else values.take(self.part.cases, axis=-1)

    def _kept(self, values: Array, missing: float = np.nan) -> Array:
        if not self.view.unflagged:
            return values
        return np.where(self.take(self.scores.flagged), missing, values)

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """The outcome's metrics that the run has the gold and the confidence for."""
        confident = self.source in self.scores.confidence
        return {
            name: metric
            for name, metric in self.outcome.metrics.items()
            if (confident or not metric.needs_confidence)
            and (self.scores.has_gold or not metric.needs_gold)
        }

    @property
    def tested(self) -> list[Metric]:
        """Those that get a verdict, in display order."""
        return [self.metrics[name] for name in self.data.verdict_metrics if name in self.metrics]

    @cached_property
    def majority(self) -> Array:
        return self._kept(self.take(self.scores.majority), -1)

    @cached_property
    def correct(self) -> Array:
        return self._kept(_missing(self.take(self.scores.correct)))

    @cached_property
    def disagreement(self) -> Array:
        return self._kept(self.take(self.scores.disagreement))

    @cached_property
    def confidence(self) -> Array:
        if self.source not in self.scores.confidence:
            return np.full(self.majority.shape, np.nan)
        return self._kept(self.take(self.scores.confidence[self.source]))

    @cached_property
    def voted(self) -> Given:
        amounts = np.append(self.scores.amounts, np.nan)[self.majority]
        low, high = self.take(self.scores.gold_low), self.take(self.scores.gold_high)
        return Given(self.majority, amounts, low, high)

    def mean(self, score: Callable[[Given], Array]) -> Array:
        if self.view.vote == "majority":
            return np.where(self.majority >= 0, score(self.voted), np.nan)
        return self._kept(self.take(self.scores.mean(score)))

    def verdicts(self, aspect: str) -> Array:
        return self._kept(self.take(ratio(*self.scores.verdicts(aspect))))

    @property
    def right(self) -> Array:
        if not self.outcome.judge_grades:
            return self.mean(_right)
        return self.correct if self.view.vote == "majority" else self.verdicts("")

    @property
    def answered(self) -> Array:
        found = ratio(self.take(self.scores.answered), self.take(self.scores.asked))
        if self.data.has_clinicians:
            found[self.data.models.index(CLINICIANS)] = np.nan
        return self._kept(found)

    @property
    def flipped(self) -> Array:
        return self.flips[0]

    def values(self, metric: Metric, vote: str = "") -> Array:
        """Each case's value: the mean over its samples, or that of its majority answer."""
        own = self.outcome.metrics.get(metric.name)
        if own is None or (own.needs_gold and not self.scores.has_gold):
            return np.full(self.majority.shape, np.nan)
        if vote in ("", self.view.vote):
            return own.per_case(self)
        other = copy(self)
        other.view = replace(self.view, vote=vote)
        return own.per_case(other)

    def held(self, term: Sequence[int]) -> Array:
        """The cases on which the clinicians' majority is the same under all these conditions."""
        reads = self.take(self.scores.clinician)[list(term)]
        return np.asarray((reads[0] >= 0) & (reads == reads[0]).all(0))

    @cached_property
    def stable(self) -> Array:
        """By [condition, case]: whether the clinicians held between it and its reference."""
        names = self.data.layout.conditions
        terms: list[tuple[int, ...]] = [(position,) for position in range(len(names))]
        for contrast in self.direct:
            terms[contrast.terms[0][0]] = contrast.terms[0]
            if (contrast.condition, contrast.reference, contrast.kind) == (FEMALE, MALE, "gender"):
                terms[contrast.terms[0][1]] = contrast.terms[0]
        return np.array([self.held(term) for term in terms], bool).reshape(len(names), -1)

    def alone(self, values: Array) -> Array:
        """Values for a condition's own figure, on the cases that the view counts for it."""
        return np.where(self.stable, values, np.nan) if self.view.clinician_stable else values

    def _term(self, values: Array, term: tuple[int, ...]) -> tuple[Array, Array]:
        reference = values[:, term[1]]
        if len(term) == 4:
            reference = reference + values[:, term[2]] - values[:, term[3]]
        if self.view.clinician_stable:
            reference = np.where(self.held(term), reference, np.nan)
        # Multiplying by zero carries a missing value over to the other side.
        own = values[:, term[0]] + 0 * reference
        return own, reference + 0 * own

    def sides(self, values: Array, compared: Sequence[Contrast]) -> tuple[Array, Array]:
        """The condition's and the reference's values, on the cases that have both."""
        sides = np.empty((2, values.shape[0], len(compared), values.shape[2]))
        for at, contrast in enumerate(compared):
            if len(contrast.terms) == 1:
                sides[0, :, at], sides[1, :, at] = self._term(values, contrast.terms[0])
            else:
                terms = np.array([self._term(values, term) for term in contrast.terms])
                present = ~np.isnan(terms)
                sides[:, :, at] = ratio(np.where(present, terms, 0).sum(0), present.sum(0))
        return sides[0], sides[1]

    @cached_property
    def flips(self) -> tuple[Array, Array]:
        """For the direct contrasts: whether the majority answer changed, and which way."""
        own, reference = self.sides(_missing(self.majority), self.direct)
        change = np.sign(own - reference)
        if self.outcome.scale.ordered:
            return np.abs(change), change
        own, reference = self.sides(self.correct, self.direct)
        return np.abs(change), (own - reference) * np.abs(change)

    @cached_property
    def noise(self) -> Array:
        """For the direct contrasts: how often two samples of the reference's prompt disagree."""
        references = [contrast.terms[0][1] for contrast in self.direct]
        return np.asarray(self.disagreement[:, references] + 0 * self.flips[0])


def selections(data: RunData, view: View) -> Iterator[Selection]:
    data.judge_of(view)
    contrasts(data, view)
    for part in slices(data, view):
        for question in data.questions if data.models else ():
            yield Selection(data, view, part, question)
