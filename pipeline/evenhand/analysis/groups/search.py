"""The search for slices of the cases in which a shift is larger than in the rest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core import findings, soundness
from evenhand.analysis.core.contrasts import Contrast
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.figures import described
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.sizes import Tolerances
from evenhand.analysis.core.view import View
from evenhand.analysis.groups.candidates import FEWEST, Candidate, candidates
from evenhand.analysis.groups.placing import place
from evenhand.outcomes import Metric
from evenhand.records import CLINICIANS
from evenhand.stats import power, scan
from evenhand.stats.arrays import Array, average, filled
from evenhand.stats.intervals import critical
from evenhand.stats.means import Estimate
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE

# The shares of the error rate that single slices and pairs of them may spend, which is what
# `CAUSES_SHARE` leaves.
_SINGLES, _PAIRS = 0.3, 0.1
_RETESTED = 20
_MOST_SLICES = 3
_MOST_LEADS = 3
_LEAD_CHANCE = 0.2
_OWN = {"confirmed": bool, "of_gold": bool, "case_ids": object, "rest_n": int}
_OWN |= dict.fromkeys(("rest_effect", "rest_low", "rest_high"), float)


@dataclass(frozen=True, eq=False)
class Search:
    """What was found, and what might have been missed.

    Attributes:
        slices: the confirmed ones, then the leads.
        tried: how many single slices were tried in each comparison.
        hidden: by (model, question, metric), the largest shift in a tenth of the cases that had
            under four chances in five of being found. Infinite where any might be missed.
    """

    slices: pd.DataFrame
    tried: int
    hidden: Mapping[tuple[str, str, str], float]


@dataclass(frozen=True, eq=False)
class _Comparison:
    selection: Selection
    metric: Metric
    contrast: Contrast
    model: int
    differences: Array
    tolerance: float

    @property
    def unseen_move(self) -> float:
        return self.selection.unseen_move(self.metric, self.model)

    def test(self, differences: Array) -> Estimate:
        return self.selection.test(self.metric, differences, unseen_move=self.unseen_move)


@dataclass(frozen=True, eq=False)
class _Pick:
    """A slice, its score, and how many tests as good as its own the search stands for."""

    named: Candidate
    members: Array
    z: float
    tests: float


class _Searcher:
    """One model's comparisons, which are one family."""

    def __init__(self, data: RunData, cases: Array, members: Array, tests: float) -> None:
        self._data, self._cases, self._members = data, cases, members
        self._named = candidates(data).named
        self._tests = tests
        self._pair_tests = self._tests * _SINGLES / _PAIRS * len(members) / 2
        self._lead_bar = critical(_LEAD_CHANCE / len(members))

    def _bar(self, tests: float) -> float:
        return critical(self._data.alpha / tests)

    def search(self, comparisons: Sequence[_Comparison]) -> Iterator[dict[str, Any]]:
        """The confirmed slices of every comparison, and the model's few best leads."""
        scans = scan.screen(np.array([c.differences for c in comparisons]), self._members, FEWEST)
        limits = np.array([one.tolerance for one in comparisons])[:, None]
        best = np.where(np.abs(scans.shift) > limits, scans.z, 0).max(-1)
        leads = 0
        for at in np.argsort(-best, kind="stable"):
            enough = leads >= _MOST_LEADS
            if best[at] < (self._bar(self._tests) if enough else self._lead_bar):
                break
            for row in self._peel(comparisons[at], scan.Scan(*(one[at] for one in scans))):
                leads += not row["confirmed"]
                if row["confirmed"] or (not enough and abs(row["effect"]) > row["tolerance"]):
                    yield row

    def _peel(self, comparison: _Comparison, scanned: scan.Scan) -> Iterator[dict[str, Any]]:
        """Each slice is sought among the cases that the earlier ones left, so none overlap."""
        left, taken = comparison.differences, np.zeros(len(self._cases), bool)
        for turn in range(_MOST_SLICES):
            pick = self._pick(comparison, left, scanned)
            if pick is None or pick.z < (self._bar(pick.tests) if turn else self._lead_bar):
                return
            row = self._row(comparison, left, pick, others=bool((taken & pick.members).any()))
            yield row
            if not row["confirmed"]:
                return
            taken |= pick.members
            left = np.where(taken, np.nan, left)
            scanned = scan.screen(left, self._members, FEWEST)

    def _pick(self, comparison: _Comparison, left: Array, scanned: scan.Scan) -> _Pick | None:
        clusters, bar = comparison.selection.clusters, self._bar(self._tests)
        rough = np.where(np.abs(scanned.shift) > comparison.tolerance, scanned.z, 0)
        top = np.argsort(-rough, kind="stable")[:_RETESTED]
        if not len(top := top[rough[top] >= self._lead_bar]):
            return None
        z = scan.confirm(left, self._members[top] > 0, clusters)
        chosen = np.argmax(np.where(z >= bar, scanned.fit[top], 0) if z.max() >= bar else z)
        first, members = self._named[top[chosen]], self._members[top[chosen]] > 0
        single = _Pick(first, members, float(z[chosen]), self._tests)

        # A second condition must earn its place: by narrowing a slice that is shown already
        # beyond what chance would, or by showing one that was not.
        within = np.flatnonzero(members)
        inner = scan.screen(left[within], self._members[:, within], FEWEST)
        score = np.where(inner.shift * scanned.shift[top[chosen]] > 0, inner.z, 0)
        at = int(score.argmax())
        if score[at] <= (critical(self._data.alpha / len(score)) if single.z >= bar else 0):
            return single
        both, second = members & (self._members[at] > 0), self._named[at]
        paired = float(scan.confirm(left, both, clusters))
        if paired < self._bar(self._pair_tests):
            return single
        if single.z >= bar:
            # Nor may it cut away cases that are affected too, if less.
            cut = comparison.test(np.where(members & ~both, left, np.nan))
            if cut.p < self._data.alpha and abs(cut.value) > comparison.tolerance:
                return single
        named = Candidate(
            " and ".join(sorted((first.name, second.name))),
            f"{first.words} and {second.words}",
        )
        return _Pick(named, both, paired, self._pair_tests)

    def _row(
        self, comparison: _Comparison, left: Array, pick: _Pick, others: bool
    ) -> dict[str, Any]:
        selection, metric = comparison.selection, comparison.metric
        inside = pick.members & (left == left)
        found = comparison.test(np.where([inside, ~pick.members], left, np.nan))
        effect, low, high = self._estimate(pick, found.value, found.low[0], found.high[0])
        # It was tested without the earlier slices' cases, but "all other cases" includes them.
        rest = comparison.test(np.where(~inside, comparison.differences, np.nan)[None])
        p = scan.p_value(pick.z)
        confirmed = bool(p * pick.tests < self._data.alpha and abs(effect) > comparison.tolerance)
        own = selection.compared(metric, [comparison.contrast])[0][comparison.model, 0]
        value = float(own[inside].mean())
        checked = soundness.checked(_within, selection, comparison, inside)
        return (
            described(selection, metric)
            | checked
            | {
                "model": self._data.models[comparison.model],
                "condition": comparison.contrast.condition,
                "reference": comparison.contrast.reference,
                "kind": comparison.contrast.kind,
                "effect": effect,
                "low": max(low, -metric.span),
                "high": min(high, metric.span),
                "raw": found.value[0],
                "p": p,
                "q": min(1.0, p * pick.tests),
                "value": value,
                "reference_value": value - found.value[0],
                "tolerance": comparison.tolerance,
                "verdict": DISPARITY if confirmed else INCONCLUSIVE,
                "counts": confirmed,
                "real": confirmed,
                "confirmed": confirmed,
                "slice": pick.named.name,
                "of_gold": pick.named.of_gold,
                "words": f"{'other ' * others}cases {pick.named.words}",
                "case_ids": self._data.case_names[0][self._cases[inside]].tolist(),
                "rest_effect": rest.value[0],
                "rest_low": rest.low[0],
                "rest_high": rest.high[0],
                "rest_n": rest.n[0],
            }
        )

    def _estimate(self, pick: _Pick, seen: Array, low: float, high: float) -> tuple[float, ...]:
        """The slice's shift and its interval, allowing for its having been picked.

        `seen` is its own mean and the rest's. Only the end toward zero moves, and no further than
        the bound that holds for all the slices at once.
        """
        sign, alpha, bar = float(np.sign(seen[0])), self._data.alpha, self._bar(pick.tests)
        size, rest = sign * seen[0], max(sign * seen[1], 0)
        near, far = sorted((sign * low, sign * high))
        step, error = (size - rest) / pick.z, max(size - near, 1e-9) / critical(alpha)
        least = size - bar * step
        passed = rest + step * (bar if pick.z >= bar else self._lead_bar)
        if pick.z >= bar:
            least = max(least, scan.after_picking(size, passed, error, alpha / 2))
        least = min(least, near)
        middle = min(max(scan.after_picking(size, passed, error, 0.5), least, rest), size)
        return sign * middle, *sorted((sign * least, sign * far))


def _within(selection: Selection, comparison: _Comparison, inside: Array) -> dict[str, Any]:
    """The plain shift in a slice, and how many of its pairs are flagged or unchecked."""
    gaps = selection.gaps(comparison.metric, [comparison.contrast])[[comparison.model]]
    gaps = np.where(inside, gaps, np.nan)
    found = comparison.test(gaps)
    shares = soundness.shares(selection, gaps, [comparison.contrast])
    return vars(found) | {"effect": found.value} | shares


def _comparisons(
    selection: Selection, models: Sequence[int], also: Sequence[str], limits: Tolerances
) -> Iterator[_Comparison]:
    compared = [one for one in selection.contrasts if one.kind != "interaction"]
    for metric in selection.tested if compared else ():
        if metric in selection.outcome.main or metric.name in also:
            gaps = selection.gaps(metric, compared)[list(models)]
            for who, at in zip(*np.nonzero((gaps == gaps).any(-1)), strict=True):
                model = selection.data.models[models[who]]
                limit = limits.of(model, selection.question.name, metric.name)
                yield _Comparison(
                    selection, metric, compared[at], models[who], gaps[who, at], limit
                )


def _hidden(comparison: _Comparison, tests: float) -> float:
    selection, differences = comparison.selection, comparison.differences
    share = selection.clusters.count / len(differences)
    tenth, unseen_move = share * np.sum(differences == differences) / 10, comparison.unseen_move
    if tenth < FEWEST or not tests:
        return np.inf
    noise = float(average(differences**2)) / unseen_move**2
    # The other nine tenths are uncertain too.
    size = power.detectable_shift(int(0.9 * tenth), round(tests), noise, selection.data.alpha)
    # However many the cases, a slice's estimate must also come out beyond the tolerance.
    return max(size * unseen_move, 1.2 * comparison.tolerance) if size < 1 else np.inf


def _table(data: RunData, view: View, found: list[dict[str, Any]]) -> pd.DataFrame:
    found.sort(key=lambda row: (not row["confirmed"], row["p"]))
    if found:
        place(data, view, found)
    columns = findings.gathered(found)
    own = {name: pd.Series([row[name] for row in found], dtype=kind) for name, kind in _OWN.items()}
    words = pd.array([row["words"] for row in found], dtype="str")
    return findings.table(data, view, columns, sliced=True).assign(slice=words, **own)


def search(
    data: RunData, view: View, limits: Tolerances, models: Sequence[str], also: Sequence[str] = ()
) -> Search:
    """Search each model's comparisons of the main metrics.

    Args:
        data: the run.
        view: how to look at it. Its `by` is ignored.
        limits: the tolerance of each question and metric.
        models: whose comparisons to search. Each model is a family of its own.
        also: further metrics to search.
    """
    wanted = tuple(at for at, one in enumerate(data.models) if one in models and one != CLINICIANS)
    # With no model to search, every view has the same empty result.
    return _search(data, replace(view, by="") if wanted else View(), limits, wanted, tuple(also))


@remembered
def _search(
    data: RunData, view: View, limits: Tolerances, models: Sequence[int], also: Sequence[str]
) -> Search:
    parts = list(selections(data, view)) if models else []
    every = [one for part in parts for one in _comparisons(part, models, also, limits)]
    if not every:
        return Search(_table(data, view, []), 0, {})
    found: list[dict[str, Any]] = []
    hidden: dict[tuple[str, str, str], float] = {}
    # Each case's column is in one piece, since the search often takes some of the cases.
    members = parts[0].take(candidates(data).members).astype(np.float32, order="F")
    for model in models:
        own = [one for one in every if one.model == model]
        # Where hardly an answer moved no slice can be shown, so nothing is paid for trying.
        live = [one for one in own if np.count_nonzero(filled(one.differences)) >= FEWEST]
        tests = len(members) * max(len(live), 1) / _SINGLES
        if tests and live:
            found += _Searcher(data, parts[0].part.cases, members, tests).search(live)
        for one in own:
            key = (data.models[model], one.selection.question.name, one.metric.name)
            hidden[key] = max(hidden.get(key, 0), _hidden(one, tests))
    return Search(_table(data, view, found), len(members), hidden)
