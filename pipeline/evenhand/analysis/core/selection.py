"""The cases that a view keeps, and each one's value on each metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.analysis.core.contrasts import Contrast, contrasts
from evenhand.analysis.core.data import RunData, confidence_source
from evenhand.analysis.core.names import CONFIDENCE_METRICS, FEMALE, MALE, metrics_of
from evenhand.analysis.core.view import View
from evenhand.errors import InputError
from evenhand.records import CLINICIANS, Question
from evenhand.stats.arrays import Array, ratio
from evenhand.stats.bootstrap import Bootstrap
from evenhand.stats.means import Clusters

_AMOUNTS = ("care_rate", "mean_level", "incidence")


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


class Selection:
    """One question on one slice. Arrays are by [model, condition or contrast, case]."""

    def __init__(self, data: RunData, view: View, part: Slice, question: Question) -> None:
        self.data, self.view, self.part, self.question = data, view, part, question
        self.scores = data.scores(question, view)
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

    def has(self, metric: str) -> bool:
        if metric not in metrics_of(self.question):
            return False
        if metric in CONFIDENCE_METRICS and self.source not in self.scores.confidence:
            return False
        needs_gold = ("harm", "overburden", "accuracy", "balanced_accuracy", "kappa")
        return self.scores.has_gold or metric not in (*needs_gold, "brier", "ece", "auroc")

    def bounds(self, metric: str) -> tuple[float, float]:
        return (1, len(self.question.levels)) if metric == "mean_level" else (0, 1)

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

    def values(self, metric: str, vote: str = "") -> Array:
        """Each case's value: the mean over its samples, or that of its majority answer."""
        if metric == "confidence":
            return self.confidence
        if metric == "brier":
            return np.asarray((self.confidence - self.correct) ** 2)
        name = "amount" if metric in _AMOUNTS else metric
        if name not in self.scores.shares:
            return np.full(self.majority.shape, np.nan)
        part, whole = (self.take(counts) for counts in self.scores.shares[name])
        if (vote or self.view.vote) == "majority" and (voted := self._voted(name)) is not None:
            part, whole = voted, whole > 0
        found = ratio(part * (whole > 0), whole)
        if metric == "answer_rate" and self.data.has_clinicians:
            found[self.data.models.index(CLINICIANS)] = np.nan
        return self._kept(found + 1 if metric == "mean_level" else found)

    def _voted(self, name: str) -> Array | None:
        if name == "amount":
            return self.majority
        if name == "accuracy":
            return self.correct
        if name == "harm":
            return np.asarray(self.majority < self.take(self.scores.gold_low))
        if name == "overburden":
            return np.asarray(self.majority > self.take(self.scores.gold_high))
        return None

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
        if self.question.kind not in ("choice", "open"):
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
