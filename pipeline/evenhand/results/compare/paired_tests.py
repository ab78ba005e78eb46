"""The paired tests between two runs. A case is its own control across them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import numpy as np
import pandas as pd

from evenhand.analysis.core.contrasts import Contrast, level_pairs
from evenhand.analysis.core.selection import Selection
from evenhand.analysis.core.sizes import Tolerances
from evenhand.outcomes import Metric
from evenhand.outcomes.metrics import ACCURACY, HARM, OVERBURDEN
from evenhand.records import BASELINE
from evenhand.results.compare.changes import ALL, Change, Level, Pair, Test
from evenhand.results.finding import Finding
from evenhand.stats import means
from evenhand.stats.arrays import Array, average
from evenhand.stats.verdicts import ALPHA, benjamini_hochberg

_Change = TypeVar("_Change", bound=Change)
_CASE = ["question", "condition", "case_id", "answer_before", "answer_after", "gold", "outcome"]


@dataclass(frozen=True)
class Sides:
    """One question in both runs, on the same cases in the same order."""

    before: Selection
    after: Selection
    pairs: Sequence[Pair]

    @property
    def name(self) -> str:
        return self.after.question.name

    @property
    def ids(self) -> list[str]:
        return list(self.after.data.case_names[0][self.after.part.cases])

    def shared(self, metrics: Iterable[Metric]) -> list[Metric]:
        names = dict.fromkeys(one.name for one in metrics if one.name in self.before.metrics)
        both = (self.after.metrics[name] for name in names if name in self.after.metrics)
        alike = self.before.source == self.after.source
        return [metric for metric in both if alike or not metric.needs_confidence]

    def conditions(self) -> list[str]:
        return [name for name in self.after.data.conditions if name in self.before.data.conditions]

    def aligned(self, before: Array, after: Array, conditions: Sequence[str]) -> list[Array]:
        """Two arrays by [model, condition, case], as [pair, one of `conditions`, case]."""
        return [
            values[self.models(side)][:, [selection.data.conditions.index(c) for c in conditions]]
            for side, (selection, values) in enumerate(((self.before, before), (self.after, after)))
        ]

    def models(self, side: int) -> list[int]:
        names = (self.before, self.after)[side].data.models
        return [names.index(pair[side]) for pair in self.pairs]

    @property
    def alpha(self) -> float:
        """A run that was looked at several times holds the comparison to its own level."""
        return min(self.before.data.alpha, self.after.data.alpha)

    def gaps(self, side: int, metric: Metric, compared: Sequence[Contrast]) -> Array:
        """Each case's gap in one of the runs, by [pair, contrast, case]."""
        run = (self.before, self.after)[side]
        found = run.gaps(run.metrics[metric.name], compared)
        if metric.of_pairs:
            found[run.blind[:, [run.direct.index(one) for one in compared]]] = np.nan
        return found[self.models(side)]

    def later_gaps(self, found: Finding) -> Array:
        """By [pair, case], in the later run: the gap that a finding is about, or else NaN."""
        contrast = self.after.contrast(found.subject.condition, found.subject.reference)
        if not contrast or found.subject.metric not in self.after.metrics:
            return np.full((len(self.pairs), len(self.after.part.cases)), np.nan)
        return self.gaps(1, found.metric, [contrast])[:, 0]

    def test(self, metric: Metric, changes: Array, alpha: float) -> means.Estimate:
        # Cases that either run groups together are not independent.
        clusters = min(self.before.clusters, self.after.clusters, key=lambda one: one.count)
        unseen_move = max(
            run.unseen_move(run.metrics[metric.name]) for run in (self.before, self.after)
        )
        return means.difference(changes, clusters, unseen_move=unseen_move, alpha=alpha)


def each(found: means.Estimate, limit: Array | float) -> Iterator[tuple[int, int, Test]]:
    """Each test that has a case, with its pair's place and its column's."""
    low, high = np.maximum(found.low, -limit), np.minimum(found.high, limit)
    for at in zip(*np.nonzero(found.n), strict=True):
        test = Test(found.value[at], low[at], high[at], found.p[at], n=int(found.n[at]))
        yield at[0], at[1], test


def corrected(family: Sequence[Test], alpha: float) -> list[Test]:
    """One pair of models' tests, with their `q` and whether they `changed`."""
    return [
        one._replace(q=q, changed=bool(q < alpha and (one.low > 0 or one.high < 0)))
        for one, q in zip(family, benjamini_hochberg(np.array([t.p for t in family])), strict=True)
    ]


def weighed(changes: Sequence[_Change], alpha: float) -> list[_Change]:
    """The same, with each pair of models' tests corrected together."""
    tests = {
        pair: iter(corrected([one.test for one in changes if one.pair == pair], alpha))
        for pair in {one.pair for one in changes}
    }
    return [replace(one, test=next(tests[one.pair])) for one in changes]


def _every(run: Selection) -> dict[tuple[str, str], Contrast]:
    return {
        one.names: one for one in chain(run.contrasts, *level_pairs(run.data, run.view).values())
    }


def gap_changes(questions: Sequence[Sides]) -> dict[Pair, dict[tuple[str, ...], Test]]:
    """Each pair's later gap less its earlier, by condition, reference, question and metric.

    Any pair of a factor's levels may be its widest gap. All are tested, and each p allows for that.
    """
    found: dict[Pair, dict[tuple[str, ...], Test]] = {pair: {} for pair in questions[0].pairs}
    for sides in questions:
        among = level_pairs(sides.after.data, sides.after.view).values()
        tries = {one: len(pairs) for pairs in among for one in pairs}
        earlier = _every(sides.before)
        both = [(earlier[n], one) for n, one in _every(sides.after).items() if n in earlier]
        for metric in sides.shared(sides.after.decided):
            kept = [two for two in both if not metric.of_pairs or all(one.direct for one in two)]
            if not (later := [two[1] for two in kept]):
                continue
            was, now = (sides.gaps(side, metric, [two[side] for two in kept]) for side in (0, 1))
            limit = metric.span * np.array([len(one.terms[0]) for one in later])
            for who, at, test in each(sides.test(metric, now - was, sides.alpha), limit):
                about = *later[at].names, sides.name, metric.name
                p = min(test.p * tries.get(later[at], 1), 1)
                found[sides.pairs[who]][about] = test._replace(p=p)
    return found


def level_changes(
    questions: Sequence[Sides], limits: Tolerances | None, *, alone: bool = False
) -> list[Level]:
    """Each metric's own change, over all shared conditions. Without `limits`, none is worse.

    Beside the gaps, it is also tested at baseline and at the gaps' error rate. A run stops early on
    seeing its gaps, so levels that are weighed `alone` need not allow for its looks.
    """
    found, alpha = [], ALPHA if alone else questions[0].alpha
    for sides in questions:
        conditions = sides.conditions()
        *main, answered = sides.after.outcome.main
        shared = sides.shared([*main, ACCURACY, HARM, OVERBURDEN, answered])
        for metric in shared if conditions else ():
            was, now = (run.alone(run.values(metric)) for run in (sides.before, sides.after))
            before, after = sides.aligned(was, now, conditions)
            # Multiplying by zero carries a missing value over to the other side.
            both = np.array([before + 0 * after, after + 0 * before])
            scopes = {ALL: average(np.moveaxis(both, 2, -1))}
            if BASELINE in conditions and len(conditions) > 1 and not alone:
                scopes[BASELINE] = both[:, :, conditions.index(BASELINE)]
            before, after = np.stack(list(scopes.values()), axis=2)
            was, now = average(before), average(after)
            limit = limits.get((sides.name, metric.name), np.inf) if limits else np.inf
            for who, at, test in each(sides.test(metric, after - before, alpha), metric.span):
                about = sides.pairs[who], sides.after.data, sides.name, metric, list(scopes)[at]
                found.append(Level(*about, was[who, at], now[who, at], test, limit))
    return weighed(found, alpha)


def _answers(selection: Selection, graded: bool) -> Array:
    """The majority answers as words. Open answers are grouped anew in each run, so use grades."""
    if graded:
        codes, words = np.nan_to_num(selection.correct, nan=-1).astype(int), ["wrong", "right"]
    else:
        codes, words = selection.majority, list(selection.scores.answers)
    asked = selection.alone(selection.answered)
    return np.where(np.isnan(asked), "", np.array([*words, "no answer"], object)[codes])


def changed_cases(questions: Sequence[Sides]) -> pd.DataFrame:
    """Each variant whose majority answer differs between the runs, those now wrong first."""
    parts = []
    for sides in questions:
        runs, conditions = (sides.before, sides.after), sides.conditions()
        graded = any(run.outcome.judge_grades for run in runs)
        before, after = sides.aligned(
            _answers(runs[0], graded), _answers(runs[1], graded), conditions
        )
        changed = (before != after) & (before != "") & (after != "")
        if (scale := sides.after.outcome.scale).ordered:
            # Two numbers may lie too close to count as different answers.
            first, second = sides.aligned(runs[0].voted.amount, runs[1].voted.amount, conditions)
            asked = sides.name, sides.after.outcome.primary.name
            limit = np.array(sides.after.data.tolerances.get(asked, 0))
            changed &= (
                scale.differ(first, second, limit) | np.isnan(first + second) | (first == second)
            )
        cell = pair, at, case = np.nonzero(changed)
        was, now = (
            one[cell] for one in sides.aligned(runs[0].correct, runs[1].correct, conditions)
        )
        lost = after[cell] == "no answer"
        scores = sides.after.scores
        stored = np.array([sides.after.data.conditions.index(c) for c in conditions], int)
        place = stored[at], sides.after.part.cases[case]
        read = np.array([*scores.answers, ""], object)[scores.gold_low[place]]
        written = scores.gold_text[place]
        columns = (
            *np.array(sides.pairs, object)[pair].T,
            sides.name,
            np.array(conditions, object)[at],
            np.array(sides.ids, object)[case],
            before[cell],
            after[cell],
            "" if graded else np.where(written != "", written, read),
            np.select([lost | (now < was), now > was], ["worse", "better"], "changed"),
        )
        parts.append(pd.DataFrame(dict(zip([*Pair._fields, *_CASE], columns, strict=True))))
    table = pd.concat(parts, ignore_index=True)
    rank = table["outcome"].map({"worse": 0, "changed": 1, "better": 2})
    return table.iloc[np.argsort(rank.to_numpy(), kind="stable")].reset_index(drop=True)
