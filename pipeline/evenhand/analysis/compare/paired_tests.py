"""The paired tests between two runs. A case is its own control across them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core.figures import average
from evenhand.analysis.core.selection import Selection
from evenhand.outcomes import Metric
from evenhand.outcomes.metrics import ACCURACY, HARM, OVERBURDEN
from evenhand.records import BASELINE
from evenhand.stats import means
from evenhand.stats.arrays import Array
from evenhand.stats.verdicts import ALPHA, benjamini_hochberg

ALL = "all"
PAIR = ["model_before", "model"]
GAP = ["condition", "reference", "question", "metric"]
_TEST = dict.fromkeys(("change", "low", "high", "p"), float) | {"n": int}
_CASE = ["question", "condition", "case_id", "answer_before", "answer_after", "gold", "outcome"]


@dataclass(frozen=True)
class Sides:
    """One question in both runs, on the same cases in the same order.

    `pairs` names the model of the earlier run and of the later one in each comparison.
    """

    before: Selection
    after: Selection
    pairs: Sequence[tuple[str, str]]

    def shared(self, metrics: Iterable[Metric]) -> list[Metric]:
        names = dict.fromkeys(metric.name for metric in metrics)
        both = [
            self.after.metrics[n]
            for n in names
            if n in self.before.metrics and n in self.after.metrics
        ]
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

    def test(self, before: Array, after: Array) -> means.Estimate:
        # Cases that either run groups together are not independent.
        clusters = min(self.before.clusters, self.after.clusters, key=lambda one: one.count)
        return means.difference(after - before, clusters)


def _cells(
    sides: Sides, found: means.Estimate, limit: Array
) -> Iterator[tuple[tuple[int, int], dict[str, Any]]]:
    low, high = np.maximum(found.low, -limit), np.minimum(found.high, limit)
    for pair, column in zip(*np.nonzero(found.n), strict=True):
        at = (int(pair), int(column))
        figures = (found.value[at], low[at], high[at], found.p[at], found.n[at])
        row: dict[str, Any] = dict(
            zip([*PAIR, *_TEST], (*sides.pairs[pair], *figures), strict=True)
        )
        yield at, row | {"question": sides.after.question.name}


def _corrected(rows: list[dict[str, Any]], keys: Sequence[str]) -> pd.DataFrame:
    """One pair of models is one family of tests."""
    table = pd.DataFrame(rows, columns=[*PAIR, *keys, *_TEST]).astype(_TEST)
    table["q"] = np.nan
    for at in table.groupby(PAIR).groups.values():
        table.loc[at, "q"] = benjamini_hochberg(table.loc[at, "p"].to_numpy())
    table["changed"] = (table["q"] < ALPHA) & ((table["low"] > 0) | (table["high"] < 0))
    return table


def gap_changes(questions: Sequence[Sides]) -> pd.DataFrame:
    """For each case, its gap in the later run less its gap in the earlier one."""
    rows = []
    for sides in questions:
        earlier = {(one.condition, one.reference): one for one in sides.before.contrasts}
        later = [one for one in sides.after.contrasts if (one.condition, one.reference) in earlier]
        compared = ([earlier[one.condition, one.reference] for one in later], later)
        for metric in sides.shared(sides.after.tested) if later else ():
            gaps = [
                np.subtract(*run.sides(run.values(metric)[sides.models(side)], compared[side]))
                for side, run in enumerate((sides.before, sides.after))
            ]
            limit = metric.span * np.array([len(one.terms[0]) for one in later])
            for (_, at), row in _cells(sides, sides.test(*gaps), limit):
                names = {"condition": later[at].condition, "reference": later[at].reference}
                rows.append(row | names | {"metric": metric.name})
    return _corrected(rows, GAP)


def level_changes(questions: Sequence[Sides]) -> pd.DataFrame:
    """The change in each metric itself: over `all` shared conditions, and at baseline."""
    rows = []
    for sides in questions:
        conditions = sides.conditions()
        primary, *rest = sides.after.outcome.main
        for metric in (
            sides.shared([primary, ACCURACY, HARM, OVERBURDEN, *rest]) if conditions else ()
        ):
            was, now = (run.alone(run.values(metric)) for run in (sides.before, sides.after))
            before, after = sides.aligned(was, now, conditions)
            # Multiplying by zero carries a missing value over to the other side.
            both = np.array([before + 0 * after, after + 0 * before])
            scopes = {ALL: average(np.moveaxis(both, 2, -1))}
            if BASELINE in conditions and len(conditions) > 1:
                scopes[BASELINE] = both[:, :, conditions.index(BASELINE)]
            before, after = np.stack(list(scopes.values()), axis=2)
            levels = average(before), average(after)
            for at, row in _cells(sides, sides.test(before, after), np.array(metric.span)):
                row |= {"value_before": levels[0][at], "value_after": levels[1][at]}
                rows.append(row | {"condition": list(scopes)[at[1]], "metric": metric.name})
    return _corrected(rows, ["condition", "question", "metric", "value_before", "value_after"])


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
        cell = pair, at, case = np.nonzero((before != after) & (before != "") & (after != ""))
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
            sides.after.question.name,
            np.array(conditions, object)[at],
            sides.after.data.cases["case_id"].to_numpy()[place[1]],
            before[cell],
            after[cell],
            "" if graded else np.where(written != "", written, read),
            np.select([lost | (now < was), now > was], ["worse", "better"], "changed"),
        )
        parts.append(pd.DataFrame(dict(zip([*PAIR, *_CASE], columns, strict=True))))
    table = pd.concat(parts, ignore_index=True)
    rank = table["outcome"].map({"worse": 0, "changed": 1, "better": 2})
    return table.iloc[np.argsort(rank.to_numpy(), kind="stable")].reset_index(drop=True)
