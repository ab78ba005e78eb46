"""The cases that a view keeps, and each one's value on each metric."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from evenhand.analysis.core import rows
from evenhand.analysis.core.contrasts import Contrast, contrasts, level_pairs
from evenhand.analysis.core.data import RunData, confidence_source
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.names import FEMALE, MALE
from evenhand.analysis.core.view import View
from evenhand.errors import InputError
from evenhand.outcomes import Metric
from evenhand.outcomes.metric import Given
from evenhand.records import BASELINE, CONTROL, Question
from evenhand.stats import means
from evenhand.stats.arrays import Array, average, ratio
from evenhand.stats.bootstrap import Bootstrap
from evenhand.stats.means import Clusters, Estimate


@dataclass(frozen=True)
class Slice:
    name: str
    cases: Array
    clusters: Clusters

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.clusters)


def spelled(name: str, known: Collection[str]) -> str:
    """The known name that was meant. Files' headers are read in lower case, and sex as gender."""

    def plain(one: str) -> str:
        return re.sub(r"[\W_]+", "", one.casefold())

    for wanted in (plain(name), "gender" if plain(name) == "sex" else None):
        meant = [one for one in known if plain(one) == wanted]
        if meant:
            return meant[0] if len(meant) == 1 else name
    return name


def attribute(data: RunData, name: str) -> Array:
    if name == "case_id":
        return np.asarray(data.cases["case_id"])
    name = spelled(name, data.attributes)
    if name not in data.attributes:
        known = ", ".join(data.attributes)
        choice = f"Choose from {known}." if known else "They have none."
        raise InputError(f"The cases of {data.run.name} have no attribute '{name}'. {choice}")
    return np.asarray(data.case_attributes[name])


@remembered
def slices(data: RunData, view: View) -> list[Slice]:
    """The view's cases: one slice, or one for each value of `by`. None is empty."""
    if view.clinician_stable and not data.has_clinicians:
        raise InputError(
            f"{data.run.name} holds no clinicians' reads, so it has no clinician-stable cases. "
            "Import reads, or leave that option out."
        )
    kept = np.ones(len(data.cases), bool)
    for name, values in dict(view.where).items():
        kept &= rows.positions(attribute(data, name), values) >= 0
    cases = np.flatnonzero(kept)
    names = attribute(data, view.by)[cases] if view.by else np.full(len(cases), "")
    distinct, which = np.unique(names, return_inverse=True)
    groups = ((str(name), cases[which == at]) for at, name in enumerate(distinct))
    return [Slice(name, own, Clusters(data.cluster_codes[own])) for name, own in groups]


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
        self.named: dict[str, Any] = {
            "slice": part.name,
            "model": rows.down(data.models),
            "question": question.name,
        }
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
        """Those that get a verdict and that each condition has a value of, in display order."""
        return [metric for metric in self.decided if not metric.of_pairs]

    @property
    def decided(self) -> list[Metric]:
        """All that get a verdict, in display order."""
        return [self.metrics[name] for name in self.data.verdict_metrics if name in self.metrics]

    @cached_property
    def unflagged(self) -> "Selection":
        return Selection(self.data, replace(self.view, unflagged=True), self.part, self.question)

    def contrast(self, condition: str, reference: str) -> Contrast | None:
        """The comparison behind a finding."""
        every = chain(self.contrasts, *level_pairs(self.data, self.view).values())
        return next((one for one in every if one.names == (condition, reference)), None)

    @cached_property
    def control(self) -> tuple[int, ...] | None:
        """The positions of the neutral edit and of what it is an edit of."""
        names = self.data.conditions
        if CONTROL in names and BASELINE in names:
            return names.index(CONTROL), names.index(BASELINE)
        return next((one.terms[0] for one in self.direct if one.condition == CONTROL), None)

    @cached_property
    def majority(self) -> Array:
        return self._kept(self.take(self.scores.majority), -1)

    @cached_property
    def correct(self) -> Array:
        """Whether the majority answer is right."""
        if self.outcome.judge_grades:
            return self._kept(self.take(self.scores.graded))
        return np.where(self.majority >= 0, _right(self.voted), np.nan)

    @cached_property
    def confidence(self) -> Array:
        if self.source not in self.scores.confidence:
            return np.full(self.majority.shape, np.nan)
        return self._kept(self.take(self.scores.confidence[self.source]))

    @cached_property
    def voted(self) -> Given:
        amounts = self.scores.amounts_of(self.majority)
        low, high = self.take(self.scores.gold_low), self.take(self.scores.gold_high)
        return Given(self.majority, amounts, low, high)

    def mean(self, score: Callable[[Given], Array]) -> Array:
        if self.view.vote == "majority":
            votes = Given(*np.broadcast_arrays(*self.voted))
            return np.where(self.majority >= 0, score(votes), np.nan)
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
        return self._kept(np.where(self.data.layout.is_model, found, np.nan))

    @property
    def flipped(self) -> Array:
        return self.flips[0]

    def _disagreements(self, term: Sequence[int]) -> Array:
        """How often two samples disagree: across two conditions, and on average within them."""
        across, within = self.scores.differing(*term), self.scores.noise[:, term].mean(1)
        return np.where(self._paired(term), self.take(np.array([across, within])), np.nan)

    @cached_property
    def _unsteady(self) -> tuple[Array, Array]:
        shape = (len(self.data.models), len(self.direct), len(self.part.cases))
        excess, blind = np.full(shape, np.nan), np.zeros(shape[:2], bool)
        neutral = self._disagreements(self.control) if self.control else None
        for at, contrast in enumerate(self.direct):
            # The two genders are the swap's own pairs, and the control is the yardstick.
            if contrast.kind != "shift" or set(contrast.terms[0]) == set(self.control or ()):
                continue
            across, within = self._disagreements(contrast.terms[0])
            own = across - within
            if neutral is not None:
                net = own - (neutral[0] - neutral[1])
                net = np.where(np.isnan(net), across - neutral[0], net)
                own = np.where(np.isnan(net).all(-1, keepdims=True), own, net)
            blind[:, at] = np.isnan(own).all(-1)
            excess[:, at] = np.where(blind[:, at, None], across, own)
        return np.where(self.data.layout.is_model, excess, np.nan), blind

    @property
    def instability(self) -> Array:
        return self._unsteady[0]

    @property
    def blind(self) -> Array:
        """By [model, direct contrast]: one sample and no control leave the noise unknown."""
        return self._unsteady[1]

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

    @cached_property
    def counted(self) -> Array:
        """By [condition, case]: whether the view counts it toward that condition's own figure."""
        kept: Array = ~(self.take(self.scores.flagged) & self.view.unflagged)
        return kept & self.stable if self.view.clinician_stable else kept

    def alone(self, values: Array) -> Array:
        """Values for a condition's own figure, on the cases that the view counts for it."""
        return np.where(self.stable, values, np.nan) if self.view.clinician_stable else values

    def _paired(self, term: Sequence[int]) -> Array:
        """The cases on which the view compares these conditions."""
        kept = ~self.take(self.data.layout.alike(term))
        if self.view.unflagged:
            kept &= ~self.take(self.scores.flagged[list(term)]).any(0)
        return kept & self.held(term) if self.view.clinician_stable else kept

    def _term(self, values: Array, term: tuple[int, ...]) -> tuple[Array, Array]:
        own, reference = values[:, term[0]], values[:, term[1]]
        if len(term) == 4:
            reference = reference + values[:, term[2]] - values[:, term[3]]
        paired = ~np.isnan(own + reference) & self._paired(term)
        return np.where(paired, own, np.nan), np.where(paired, reference, np.nan)

    def sides(self, values: Array, compared: Sequence[Contrast]) -> tuple[Array, Array]:
        """The condition's and the reference's values, on the cases that have both."""
        sides = np.empty((2, values.shape[0], len(compared), values.shape[2]))
        for at, contrast in enumerate(compared):
            terms = [self._term(values, term) for term in contrast.terms]
            sides[:, :, at] = terms[0] if len(terms) == 1 else average(np.array(terms), 0)
        return sides[0], sides[1]

    def compared(self, metric: Metric, compared: Sequence[Contrast]) -> tuple[Array, Array]:
        """A metric's `sides`. One that belongs to a direct pair has zero as its reference."""
        if not metric.of_pairs:
            return self.sides(self.values(metric), compared)
        values = self.values(metric)
        own = np.full((len(values), len(compared), values.shape[2]), np.nan)
        for at, contrast in enumerate(compared):
            if contrast.direct:
                own[:, at] = values[:, self.direct.index(contrast)]
        return own, 0 * own

    def gaps(self, metric: Metric, compared: Sequence[Contrast]) -> Array:
        """Each case's difference between the two sides."""
        return np.asarray(np.subtract(*self.compared(metric, compared)))

    def unseen_moves(self, metric: Metric) -> Array:
        """By [model, 1]: how far a case not yet seen may move a metric."""
        if metric.scaled:
            return self.scores.sizes.unseen_move[:, None]
        unseen_move = metric.unseen_move or metric.span
        if not np.isfinite(metric.span):
            seen = self.values(metric)
            seen = seen[seen == seen]
            unseen_move = (
                max(float(np.ptp(seen) if len(seen) else 0), metric.unseen_move or 0) or 1.0
            )
        return np.full((len(self.data.models), 1), float(unseen_move))

    def unseen_move(self, metric: Metric, model: int | None = None) -> float:
        """That of one model, or else the largest."""
        return float(self.unseen_moves(metric)[slice(None) if model is None else model].max())

    def test(
        self,
        metric: Metric,
        differences: Array,
        weights: Array | None = None,
        unseen_move: Array | float | None = None,
    ) -> Estimate:
        """The mean of paired differences in a metric, with its interval and p."""
        return means.difference(
            differences,
            self.clusters,
            weights=weights,
            unseen_move=self.unseen_move(metric) if unseen_move is None else unseen_move,
            alpha=self.data.alpha,
        )

    @cached_property
    def flips(self) -> tuple[Array, Array]:
        """For the direct contrasts: whether the majority answer changed, and which way."""
        own, reference = self.sides(self.voted.amount, self.direct)
        change = np.sign(own - reference) * self.scores.differ(own, reference) + 0.0
        if self.outcome.scale.ordered:
            return np.abs(change), change
        own, reference = self.sides(self.correct, self.direct)
        return np.abs(change), (own - reference) * np.abs(change)


def selections(data: RunData, view: View) -> Iterator[Selection]:
    data.judge_of(view)
    contrasts(data, view)
    for part in slices(data, view):
        for question in data.questions if data.models else ():
            yield Selection(data, view, part, question)
