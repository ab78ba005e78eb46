"""One question's tallies as arrays by [model, condition, case]."""

import json
from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from evenhand.analysis.core.layout import Layout
from evenhand.analysis.core.rows import positions
from evenhand.analysis.core.sizes import Sizes, sizes
from evenhand.outcomes import Outcome
from evenhand.outcomes.metric import Given
from evenhand.outcomes.metrics import amount
from evenhand.records import BASELINE, CLINICIANS, NOT_APPLICABLE, YES
from evenhand.stats import calibration
from evenhand.stats.arrays import Array, filled, ratio


def _nth(cells: Array) -> Array:
    """Each item's place within its cell, of items in order of cell."""
    return np.arange(len(cells)) - np.searchsorted(cells, cells)


class _Spread(NamedTuple):
    """Each variant's different answers in the order first given, by [nth, model, ...]."""

    answers: Array
    times: Array

    def commonest(self) -> Array:
        """A tie goes to the earliest sample."""
        return np.asarray(np.take_along_axis(self.answers, self.times.argmax(0)[None], 0)[0])

    def median(self) -> Array:
        """The lower one, where there are two."""
        order = self.answers.argsort(0)
        answers, times = (np.take_along_axis(one, order, 0) for one in self)
        return _Spread(answers, 2 * times.cumsum(0) >= times.sum(0)).commonest()


class Scores:
    """What every model answered to one question.

    An answer is a position in `answers`, and -1 is none.
    """

    def __init__(self, layout: Layout, outcome: Outcome, judge: str) -> None:
        self.outcome, self._judge = outcome, judge
        self.question = question = outcome.question
        self._layout = layout
        outcomes = layout.outcomes
        mine = outcomes["question"] == question.name
        usable = outcomes["status"] == "ok"
        self.parsed = mine & (outcomes["kind"] != "judge") & (outcomes["aspect"] == "")
        self._by_judge = (
            mine & usable & (outcomes["kind"] == "judge") & (outcomes["rater"] == judge)
        )

        source = self._by_judge if outcome.judged else self.parsed & usable
        source = source & (outcomes["aspect"] == outcome.answer_aspect)
        gold = self._written_gold()
        self.answers = outcome.scale.answers(set(outcomes["answer"][source]), set(gold.ravel()))
        # A run without its text renames `answers`, and the judge's grades go by the real words.
        self._words = self.answers
        self.amounts = outcome.scale.amounts(self.answers)
        self.codes = np.where(source, positions(outcomes["answer"], self.answers), -1)
        self.spread = self._spread(*self._in_turn())
        self.scored = self.spread.times.sum(0, np.int32)
        self.asked = layout.count(self.parsed)
        self.inapplicable = layout.count(self.parsed & (outcomes["status"] == NOT_APPLICABLE))
        read = layout.count(self.parsed & usable) if outcome.judged else self.scored
        self.answered = read + self.inapplicable
        self.majority = self._majority(self.spread)
        self.clinician = np.full(self.majority.shape[1:], -1)
        if CLINICIANS in layout.models:
            most = 2 * self.spread.times[:, -1].max(0) > self.scored[-1]
            self.clinician = np.where(most | outcome.scale.continuous, self.majority[-1], -1)

        self.flagged, self.unchecked = self._marked("flagged"), self._marked("unchecked")
        self.gold_low, self.gold_high = self._gold(gold)
        self.gold_text = layout.extend(gold, "")  # type: ignore[arg-type]
        self.has_gold = outcome.judge_grades or bool((self.gold_low >= 0).any())
        self._means: dict[object, Array] = {}
        self._disagreements: dict[tuple[int, int], Array] = {}
        self.confidence = self._confidence() if outcome.takes_confidence else {}

    def _in_turn(self, cells: Array | None = None) -> tuple[Array, Array]:
        """Each answer's cell and code, by cell and then by sample. `cells` marks those wanted."""
        judgments = self._layout.tallies.judgments
        rows, cell = self._layout.pick(self.codes >= 0)
        if cells is not None:
            kept = np.flatnonzero(cells.take(cell))
            rows, cell = rows[kept], cell[kept]
        code, sample = self.codes[judgments["outcome"][rows]], judgments["sample"][rows]
        # One key sorts several times as fast as three.
        keys = cell, sample, code.max(initial=0) - code
        order = np.ravel_multi_index(keys, [key.max(initial=0) + 1 for key in keys]).argsort()
        return cell[order], code[order]

    def _spread(self, cell: Array, code: Array) -> _Spread:
        layout, pairs = self._layout, cell * len(self.answers) + code
        _, first, times = np.unique(pairs, return_index=True, return_counts=True)
        order = first.argsort()
        cell, code = cell[first[order]], code[first[order]]
        nth = _nth(cell)
        answers = np.full((nth.max(initial=0) + 1, *layout.shape), -1, np.int32)
        counts = np.zeros_like(answers)
        at = (nth, *np.unravel_index(cell, layout.shape))
        answers[at], counts[at] = code, times[order]
        return _Spread(layout.extend(answers, -1), layout.extend(counts, 0))

    def _majority(self, spread: _Spread) -> Array:
        """Numbers seldom repeat, so their median stands for the majority."""
        return spread.median() if self.outcome.scale.continuous else spread.commonest()

    def amounts_of(self, answers: Array) -> Array:
        """The number that each answer stands for, and NaN for none."""
        return np.asarray(np.append(self.amounts, np.nan)[answers])

    def counts(self, condition: int, models: slice = slice(None)) -> Array:
        """How many samples gave each answer under one condition, by [model, case, answer]."""
        answers, times = (one[:, models, condition] for one in self.spread)
        counts = np.zeros((*answers.shape[1:], len(self.answers)))
        _, model, case = given = np.nonzero(times)
        counts[model, case, answers[given]] = times[given]
        return counts

    def mean(self, score: Callable[[Given], Array]) -> Array:
        """A score's mean over those of each case's samples that have one."""
        if score not in self._means:
            answers, times = self.spread
            parts = (answers, self.amounts_of(answers), self.gold_low, self.gold_high)
            values = np.where(times > 0, score(Given(*np.broadcast_arrays(*parts))), np.nan)
            weights = times * ~np.isnan(values)
            self._means[score] = ratio((filled(values) * weights).sum(0), weights.sum(0))
        return self._means[score]

    @cached_property
    def sizes(self) -> Sizes:
        """Those of a number's mean."""
        means = self.mean(amount)[:, : len(self._layout.stored)]
        return sizes(self.outcome.primary, means, self._layout.origin)

    def differ(self, first: Array, second: Array) -> Array:
        """Whether answers with these amounts disagree. `first` is by [model, ...]."""
        if not self.outcome.primary.provisional:
            return self.outcome.scale.differ(first, second)
        tolerance = self.sizes.tolerance.reshape(-1, *[1] * (first.ndim - 1))
        return self.outcome.scale.differ(first, second, tolerance)

    @cached_property
    def noise(self) -> Array:
        """How often two samples of one variant disagree."""
        return np.stack([self.differing(at, at) for at in range(self.scored.shape[1])], 1)

    def differing(self, own: int, other: int) -> Array:
        """By [model, case], the share of pairs of samples, one of each condition, that disagree."""
        if (own, other) not in self._disagreements:
            answers, times = self.spread
            first, second = (self.amounts_of(answers[:, :, at]) for at in (own, other))
            pairs = sum(
                count * (times[:, :, other] * self.differ(given, second)).sum(0, float)
                for given, count in zip(first, times[:, :, own], strict=True)
            )
            partners = self.scored[:, other] - float(own == other)
            self._disagreements[own, other] = ratio(pairs, self.scored[:, own] * partners)
        return self._disagreements[own, other]

    @cached_property
    def statuses(self) -> dict[str, Array]:
        """How many replies have each status."""
        status = self._layout.outcomes["status"]
        # A reply that was read, but holds no usable answer or verdict, has no status of its own.
        last = "unjudged" if self.outcome.judged else "unparsed"
        found = {"ok": self.verdicts("")[1] if self.outcome.judge_grades else self.scored}
        for name in sorted(set(status[self.parsed]) - {"ok", last}):
            found[name] = self._layout.count(self.parsed & (status == name))
        return found | {last: self.asked - sum(found.values())}

    @cached_property
    def even(self) -> "Scores":
        """The same, where a case's `majority` is of equally many samples under every condition.

        A majority of nine is surer than one of two, so a fair model would seem to shift. Those
        who vote are a model's earliest readable samples, as many as where the case has fewest.
        """
        layout, stored = self._layout, len(self._layout.stored)
        held = self.scored[:, :stored]
        fewest = held.min(1, keepdims=True, where=held > 0, initial=held.max(initial=0))
        quota = np.where(layout.is_model, np.minimum(held, fewest), held)
        # Only the few cells with too many samples, and those at odds, can change.
        cell, code = self._in_turn((quota < held) & (self.spread.times[0, :, :stored] < held))
        votes = _nth(cell) < quota.ravel()[cell]
        voted = self._majority(self._spread(cell[votes], code[votes]))
        even = copy(self)
        even.majority = np.where(voted >= 0, voted, self.majority)
        # The grades go by the majority, so those copied are out of date.
        vars(even).pop("graded", None)
        return even

    def _own_variants(self) -> Array:
        scenario = self._layout.variants["scenario"]
        return np.asarray((scenario == "") | (scenario == self.question.name))

    def _marked(self, mark: str) -> Array:
        variants = self._layout.variants
        marked = np.zeros(self._layout.shape[1:], bool)
        rows = variants[mark].astype(bool) & self._own_variants()
        marked[variants["at"][rows], variants["case"][rows]] = True
        return self._layout.extend(marked, False)

    def _written_gold(self) -> Array:
        layout, name = self._layout, self.question.name
        gold = np.empty(layout.shape[1:], object)
        gold[:] = [one.get(name, "") for one in layout.tallies.cases["gold"].tolist()]
        variants = layout.variants
        for row in np.flatnonzero((variants["gold"] != "{}") & self._own_variants()):
            if answer := json.loads(variants["gold"][row]).get(name):
                gold[variants["at"][row], variants["case"][row]] = answer
        return gold

    def agreed(self, condition: int) -> Array:
        """By case: the clinicians' answer, where two or more of them gave it."""
        read: Array = self.clinician[condition]
        answers, times = (one[:, -1:, condition] for one in self.spread)
        alike = ~self.outcome.scale.differ(self.amounts_of(answers), self.amounts_of(read))
        return np.where((times * alike).sum((0, 1)) > 1, read, -1)

    def _gold(self, written: Array) -> tuple[Array, Array]:
        """The lowest and highest right answer: as written, or else the clinicians' at baseline."""
        if self.outcome.judged and not self.outcome.rubric:
            none = np.full(self.clinician.shape, -1)
            return none, none
        index = {answer.casefold(): code for code, answer in enumerate(self.answers)}

        def span(text: str) -> tuple[int, int]:
            parts = [text] if text.casefold() in index else text.split("/")
            codes = [index.get(part.strip().casefold(), -1) for part in parts]
            return (min(codes), max(codes)) if min(codes) >= 0 else (-1, -1)

        which, texts = pd.factorize(written.ravel())
        spans = np.array([span(text) for text in texts], np.int32).reshape(-1, 2)
        low, high = spans[which].T.reshape(2, *written.shape)
        if BASELINE in self._layout.stored:
            read = self.agreed(self._layout.stored.index(BASELINE))
            low, high = np.where(low >= 0, low, read), np.where(low >= 0, high, read)
        return self._layout.extend(low, -1), self._layout.extend(high, -1)

    def verdicts(self, aspect: str) -> tuple[Array, Array]:
        """How often the judge said yes on an aspect, and how often it ruled on it."""
        layout = self._layout
        ruled = self._by_judge & (layout.outcomes["aspect"] == aspect)
        return layout.count(ruled & (layout.outcomes["answer"] == YES)), layout.count(ruled)

    @cached_property
    def graded(self) -> Array:
        """The majority answer is right if the judge says so of most samples with its meaning."""
        layout, judge = self._layout, self._judge
        right, graded = self.verdicts("")
        shares = np.full(layout.shape, np.nan)
        if (grades := layout.tallies.grades) is not None:
            grades = grades[(grades["rater"] == judge) & (grades["question"] == self.question.name)]
            at = (
                positions(grades["model"].to_numpy(), layout.models),
                positions(grades["condition"].to_numpy(), layout.stored),
                positions(grades["case_id"].to_numpy(), layout.tallies.cases["case_id"].tolist()),
            )
            leads = self.majority[at] == positions(grades["meaning"].to_numpy(), self._words)
            shares[tuple(axis[leads] for axis in at)] = grades["share"].to_numpy()[leads]
        shares = layout.extend(shares, np.nan)
        shares = np.where(self.majority >= 0, shares, ratio(right, graded))
        return np.where(np.isnan(shares), np.nan, shares > 0.5)

    def _confidence(self) -> dict[str, Array]:
        layout, found = self._layout, {}
        enough = (self.scored >= calibration.MIN_SAMPLES) & layout.is_model
        if enough.any():
            listed = layout.tallies.cases["options"].to_numpy()
            options = self.outcome.scale.choices(self.answers, listed)
            logs = scipy.special.xlogy(self.spread.times, self.spread.times).sum(0)
            confidence = calibration.confidence_from_sums(self.scored, logs, options)
            found["entropy"] = np.where(enough, confidence, np.nan)
        rows, cells = layout.pick(self.parsed if self.outcome.judged else self.codes >= 0)
        stated = layout.tallies.judgments["confidence"][rows]
        if (stating := ~np.isnan(stated)).any():
            cells = cells[stating]
            mean = ratio(layout.add_up(cells, stated[stating]), layout.add_up(cells))
            found["stated"] = np.where(layout.is_model, mean.round(12), np.nan)
        return found
