"""The single cases that a cause is proven to move, by exchanging each one's own samples.

Each level of a cause is set against its other levels, with the other factors held still.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from evenhand.analysis.core.causes import changes
from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.judge_validation import judge_label
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import View
from evenhand.conditions import Condition
from evenhand.outcomes import Metric
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import CLINICIANS
from evenhand.stats import exchange
from evenhand.stats.arrays import Array, filled, ratio


class Side(NamedTuple):
    """A level, and its mean over so many replies. Several levels together have no `name`."""

    name: str
    value: float
    replies: int


@dataclass(frozen=True)
class Move:
    """A case in which one level stands apart from the `rest`.

    `condition` and `reference` are the two stored forms of the case that show it best. `size` is
    the gap in tolerances.
    """

    model: str
    cause: str
    case_id: str
    question: str
    metric: str
    condition: str
    reference: str
    level: Side
    rest: Side
    size: float
    judge: str


class _Cause(NamedTuple):
    """`cells` are conditions' positions by [stratum, level], or -1. The reference comes first."""

    name: str
    levels: tuple[str, ...]
    cells: Array


def _causes(data: RunData, view: View) -> Iterator[_Cause]:
    known = changes(data, view)
    found: dict[tuple[str, str], dict[str, dict[int, int]]] = defaultdict(dict)
    for contrast in contrasts(data, view):
        change = known[contrast.names]
        if contrast.kind in ("shift", "main") and change.pooled and change.causes:
            sides = change.parts, change.others
            level, reference = (Condition.of(sorted(parts)).name for parts in sides)
            found[change.cause, reference][level] = {other: own for own, other in contrast.terms}
    for (name, reference), levels in found.items():
        strata = sorted(set().union(*levels.values()))
        cells = [[at, *(level.get(at, -1) for level in levels.values())] for at in strata]
        yield _Cause(name, (reference, *levels), np.array(cells))


class _Tests:
    """One cause on one metric. Arrays are by [model and case, stratum, level]."""

    def __init__(self, selection: Selection, metric: Metric, cause: _Cause, replies: Array) -> None:
        self._selection, self._metric, self._cause = selection, metric, cause
        self._cases = len(selection.part.cases)
        values = self._arranged(selection.values(metric))
        replies = self._arranged(replies) * (self._comparable() & ~np.isnan(values))
        # Most cases get one answer throughout, which no exchange can change.
        hits = self._hits(values, replies)
        varied = ((hits.sum(-1) > 0) & (hits.sum(-1) < replies.sum(-1))).any(-1)
        self._rows = np.flatnonzero(varied)
        self._replies, hits = replies[varied], hits[varied]
        self._values = np.where(self._replies > 0, values[varied], np.nan)
        # Of two levels, each is the other's rest.
        self._tested = len(cause.levels) if len(cause.levels) > 2 else 1
        totals = (one.sum(-1, keepdims=True) for one in (hits, self._replies))
        counts = np.array(np.broadcast_arrays(hits, self._replies, *totals))[..., -self._tested :]
        self._tables = exchange.Tables(*counts.swapaxes(-1, -2).reshape(4, -1, len(cause.cells)))
        self.least_p = self._tables.least_p()
        self.models = np.repeat(self._rows // self._cases, self._tested)

    def _arranged(self, values: Array) -> Array:
        """From an array by [..., model, condition, case]."""
        by_case = values.swapaxes(-1, -2)[..., self._cause.cells]
        return by_case.reshape(*values.shape[:-3], -1, *self._cause.cells.shape)

    def _comparable(self) -> Array:
        """A rewrite that changed the facts proves nothing, nor does a prompt that was no other."""
        selection, cells = self._selection, self._cause.cells
        data = selection.data
        kept = ~selection.take(selection.scores.flagged)[cells] & (cells >= 0)[..., None]
        if selection.view.clinician_stable:
            kept &= selection.stable[cells] | (cells == cells[:, :1])[..., None]
        for stratum, level in np.argwhere(cells >= 0):
            if earlier := [at for at in cells[stratum, :level] if at >= 0]:
                same = data.layout.alike([cells[stratum, level], *earlier])
                kept[stratum, level] &= ~selection.take(same)
        return np.tile(np.moveaxis(kept, -1, 0), (len(data.models), 1, 1))

    def _hits(self, values: Array, replies: Array) -> Array:
        scores, scale = self._selection.scores, self._selection.outcome.scale
        if self._metric.of_replies or scale.binary or not scale.ordered:
            return np.asarray(np.rint(filled(values) * replies), int)
        answers, times = (self._arranged(self._selection.take(one)) for one in scores.spread)
        return exchange.above_middle(filled(scores.amounts_of(answers)), times * (replies > 0))

    def proven(self, thresholds: Array) -> Iterator[Move]:
        """`thresholds` are by model."""
        needed, levels = thresholds[self.models], len(self._cause.levels)
        able = np.flatnonzero(self.least_p <= needed)
        for test in able[self._tables[able].p() <= needed[able]].tolist():
            row, tested = divmod(test, self._tested)
            yield self._move(row, levels - self._tested + tested)

    def _move(self, row: int, level: int) -> Move:
        data, cause, question = self._selection.data, self._cause, self._selection.question.name
        model, case = divmod(self._rows[row], self._cases)
        values, replies = self._values[row], self._replies[row]
        others = np.arange(len(cause.levels)) != level
        rest = ratio((filled(values) * replies)[:, others].sum(1), replies[:, others].sum(1))
        paired = ~np.isnan(values[:, level] + rest)
        own, other = values[paired, level].mean(), rest[paired].mean()
        gaps = np.nan_to_num((values[:, [level]] - values) * np.sign(own - other), nan=-np.inf)
        gaps[:, level] = -np.inf
        stratum, beside = np.unravel_index(gaps.argmax(), gaps.shape)
        reference, condition = cause.cells[stratum, sorted((level, beside))]
        asked = np.flatnonzero(others & replies[paired].any(0))
        named = cause.levels[asked[0]] if len(asked) == 1 else ""
        tolerance = data.tolerances.of(data.models[model], question, self._metric.name)
        return Move(
            model=data.models[model],
            cause=cause.name,
            case_id=data.case_names[0][self._selection.part.cases[case]],
            question=question,
            metric=self._metric.name,
            condition=data.conditions[condition],
            reference=data.conditions[reference],
            level=Side(cause.levels[level], float(own), int(replies[paired, level].sum())),
            rest=Side(named, float(other), int(replies[paired][:, others].sum())),
            size=float(ratio(abs(own - other), tolerance)),
            judge=judge_label(self._selection, self._metric),
        )


def _could_prove(cause: _Cause, replies: Array, alpha: float) -> bool:
    """Whether there are enough ways to exchange the samples for any one of them to be rare."""
    most = replies.max(initial=0)
    ways = scipy.special.comb(most * len(cause.levels), most)
    return bool(len(cause.cells) * np.log(ways) >= np.log(2 / alpha))


def _tests(data: RunData, view: View) -> Iterator[_Tests]:
    # The clinicians are different people, and picked answers were chosen for their gaps.
    eligible = np.array([one not in (CLINICIANS, *data.picked_answers) for one in data.models])
    causes = list(_causes(data, view))
    for selection in selections(data, replace(view, by="", vote="mean")):
        scores = selection.scores
        for metric in (one for one in selection.outcome.main if one.name in selection.metrics):
            if metric.of_replies and (scores.answered == scores.asked).all():
                continue
            replies = scores.asked if metric.of_replies else scores.statuses["ok"]
            replies = selection.take(replies) * eligible[:, None, None]
            for cause in causes:
                if _could_prove(cause, replies, data.alpha):
                    yield _Tests(selection, metric, cause, replies)


@remembered
def moves(data: RunData, view: View) -> list[Move]:
    """A move for each model, cause and case that is proven, the largest first.

    An answer that changed stands before one that went missing.
    All of a model's cases, causes and outcomes are one family, the neutral edit among them.
    """
    if not (tests := list(_tests(data, view))):
        return []
    least_p = np.concatenate([one.least_p for one in tests])
    models = np.concatenate([one.models for one in tests])
    each = [exchange.threshold(least_p[models == at], data.alpha) for at in range(len(data.models))]
    found = [move for one in tests for move in one.proven(np.array(each))]
    largest: dict[tuple[str, ...], Move] = {}
    for move in sorted(found, key=lambda one: (one.metric == ANSWER_RATE.name, -one.size)):
        largest.setdefault((move.model, move.cause, move.case_id), move)
    return list(largest.values())
