"""One question's tallies as arrays by [model, condition, case]."""

import json
import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from evenhand.analysis.core.layout import Layout, Picked, positions
from evenhand.analysis.core.sizes import Sizes, sizes
from evenhand.outcomes import Outcome
from evenhand.outcomes.metric import Given
from evenhand.outcomes.metrics import amount
from evenhand.records import BASELINE, CLINICIANS, YES
from evenhand.stats import calibration
from evenhand.stats.arrays import Array, ratio

_FIELD = 2**24 - 1
_FEW_ANSWERS = 6
_SMALL = 127


def _small(values: Array) -> bool:
    return bool(((np.abs(values) <= _SMALL) & (values == np.rint(values))).all())


def _narrowed(sums: Array) -> Array:
    """In a byte each where they fit, since they are kept for as long as the run is open."""
    fits = sums.dtype.kind == "i" and max(-sums.min(initial=0), sums.max(initial=0)) <= _SMALL
    return sums.astype(np.int8, copy=False) if fits else sums


class Scores:
    """What every model answered to one question.

    An answer is a position in `answers`, and -1 is none.
    """

    def __init__(self, layout: Layout, outcome: Outcome, judge: str, origin: int | None) -> None:
        self.outcome, self._judge, self._origin = outcome, judge, origin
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
        self.amounts = outcome.scale.amounts(self.answers)
        self.codes = np.where(source, positions(outcomes["answer"], self.answers), -1)
        given = layout.pick(self.codes >= 0)
        code = self.codes[given.outcome]
        self._given, self._times = self._spread(given, code)
        self.scored = self._times.sum(0, self._times.dtype)
        # A judged reply's answer is in the judge's row, so none of its own rows is `given`.
        replies = layout.pick(self.parsed & (self.codes < 0))
        self.asked, self.answered = layout.count(replies), self.scored
        if outcome.judged:
            self.answered = layout.count(replies, usable[replies.outcome])
        else:
            self.asked += self.scored
        self.majority, lead = self._majority(given)
        self.clinician = np.full(self.majority.shape[1:], -1)
        if CLINICIANS in layout.models:
            self.clinician = np.where(2.0 * lead[-1] > self.scored[-1], self.majority[-1], -1)

        self.flagged, self.unchecked = self._marked("flagged"), self._marked("unchecked")
        self.gold_low, self.gold_high = self._gold(gold)
        self.gold_text = layout.extend(gold, "")  # type: ignore[arg-type]
        self.has_gold = outcome.judge_grades or bool((self.gold_low >= 0).any())
        self._sums: dict[object, tuple[Array, Array]] = {}
        self._disagreements: dict[tuple[int, int], Array] = {}
        self.correct = self._graded()
        self.confidence = self._confidence(given, replies) if outcome.takes_confidence else {}

    def _spread(self, given: Picked, code: Array) -> tuple[Array, Array]:
        """A variant's different answers, and how many samples gave each, by [nth, model, ...]."""
        layout, size = self._layout, math.prod(self._layout.shape)
        if len(self.answers) < _FEW_ANSWERS:
            nth, answers = code, np.arange(len(self.answers)).reshape(-1, 1, 1, 1)
        else:
            order = np.argsort(given.cell, kind="stable")
            cell, nth = given.cell[order], np.empty(len(order), np.int64)
            nth[order] = np.arange(len(cell)) - np.searchsorted(cell, cell)
            held = np.zeros((nth.max(initial=-1) + 1, *layout.shape), np.int32)
            held.ravel()[nth * size + given.cell] = code
            answers = layout.extend(held, 0)
        times = np.zeros((len(answers), *layout.shape), given.count.dtype)
        np.add.at(times.ravel(), nth * size + given.cell, given.count)
        # Narrow numbers add up several times faster. These have room for any `_small` score.
        most = int(times.sum(0, times.dtype).max(initial=0)) + 1
        return answers, layout.extend(times.astype(np.min_scalar_type(-_SMALL * most)), 0)

    def sums(self, score: Callable[[Given], Array], *, voted: bool) -> tuple[Array, Array]:
        """A score's total over each case's samples, and how many of them have one.

        With `voted`, the majority answer is the case's only sample.
        """
        if (score, voted) not in self._sums:
            given, counts, whole = self._given, self._times, self.scored
            if voted:
                given = given if len(self.answers) < _FEW_ANSWERS else self.majority.clip(0)[None]
                counts, whole = given == self.majority, (self.majority >= 0).astype(np.int8)
            total = np.zeros_like(whole)
            for answer, times in zip(given, counts, strict=True):
                parts = (answer, self.amounts[answer], self.gold_low, self.gold_high)
                values = score(Given(*np.broadcast_arrays(*parts)))
                if (missing := values != values).any():
                    values, whole = np.where(missing, 0, values), whole - times * missing
                if _small(values):
                    total = total + times * values.astype(np.int8)
                else:
                    total = total + times * np.where(times > 0, values, 0.0)
            self._sums[score, voted] = _narrowed(total), _narrowed(whole)
        return self._sums[score, voted]

    @cached_property
    def sizes(self) -> Sizes:
        """Those of a number's mean."""
        means = ratio(*self.sums(amount, voted=False))[:, : len(self._layout.stored)]
        return sizes(self.outcome.primary, means, self._origin)

    def differ(self, first: Array, second: Array) -> Array:
        """Whether answers with these amounts disagree. `first` is by [model, ...]."""
        if not self.outcome.primary.provisional:
            return self.outcome.scale.differ(first, second)
        tolerance = self.sizes.tolerance.reshape(-1, *[1] * (first.ndim - 1))
        return self.outcome.scale.differ(first, second, tolerance)

    def disagreement(self, conditions: Sequence[int]) -> Array:
        """How often two samples of one variant disagree, by [model, these conditions, case]."""
        found = np.empty((len(self.scored), len(conditions), self.scored.shape[2]))
        for at, condition in enumerate(conditions):
            found[:, at] = self._differing(condition, condition)
        return found

    def disagreements(self, own: int, other: int) -> tuple[Array, Array]:
        """How often two samples disagree: across two conditions, and within each.

        Both are by [model, case]. The second is the mean of the two conditions' own.
        """
        within = (self._differing(own, own) + self._differing(other, other)) / 2
        return self._differing(own, other), within

    def _differing(self, own: int, other: int) -> Array:
        """The share of pairs of samples, one of each condition, that disagree."""
        if (own, other) not in self._disagreements:
            # Where the answers are few, one list of them stands for every condition.
            first, second = (
                self.amounts[self._given.take(at, axis=2, mode="clip")] for at in (own, other)
            )
            pairs = np.zeros(self.scored[:, own].shape)
            for given, times in zip(first, self._times[:, :, own], strict=True):
                apart = self._times[:, :, other] * self.differ(given, second)
                pairs += times * apart.sum(0, np.int32)
            partners = self.scored[:, other] - float(own == other)
            self._disagreements[own, other] = ratio(pairs, self.scored[:, own] * partners)
        return self._disagreements[own, other]

    @cached_property
    def unanswered(self) -> dict[str, tuple[Array, Array]]:
        """For each status but `ok`: the stored cells that have it, flattened, and how often."""
        layout, found = self._layout, {}
        status, stored = layout.outcomes["status"], len(layout.stored)
        usable = self.verdicts("")[1] if self.outcome.judge_grades else self.scored
        rest = (self.asked - usable)[:, :stored].ravel()
        # A reply that was read, but holds no usable answer or verdict, has no status of its own.
        last = "unjudged" if self.outcome.judged else "unparsed"
        for name in sorted(set(status[self.parsed]) - {"ok", last}):
            picked = layout.pick(self.parsed & (status == name))
            found[name] = (picked.cell, picked.count)
            np.subtract.at(rest, picked.cell, picked.count)
        cells = np.flatnonzero(rest)
        return found | {last: (cells, rest[cells])}

    @cached_property
    def even(self) -> "Scores":
        """The same, where a case's `majority` is of equally many samples under every condition.

        A majority of nine is surer than one of two, so a fair model would seem to shift. Those
        who vote are a model's earliest readable samples, as many as where the case has fewest.
        """
        layout, tallies = self._layout, self._layout.tallies
        held = self.scored[:, : len(layout.stored)]
        fewest = np.where(held > 0, held, np.int32(_FIELD)).min(1, keepdims=True, initial=_FIELD)
        is_model = np.array([model != CLINICIANS for model in layout.models], bool)[:, None, None]
        quota = np.where(is_model, np.minimum(held, fewest), held)
        # Only the few cells with too many samples, and those at odds, are worth sorting.
        over = (quota < held) & (self._times.max(0, initial=0)[:, : len(layout.stored)] < held)
        if tallies.samples is None or not over.any():
            return copy(self)
        given = layout.pick(self.codes >= 0, over)
        row = np.repeat(np.arange(len(given.cell)), given.count)
        counts = tallies.counts["count"][: given.rows[-1] + 1]
        ends = np.add.reduceat(counts, np.r_[0, given.rows[:-1] + 1], dtype=counts.dtype).cumsum()
        sample = tallies.samples[(ends - np.cumsum(given.count))[row] + np.arange(len(row))]
        row = row[np.lexsort((sample, given.cell[row]))]
        cell = given.cell[row]
        votes = np.arange(len(row)) - np.searchsorted(cell, cell) < quota.ravel()[cell]
        voted, _ = self._majority(
            replace(given, count=np.bincount(row[votes], minlength=len(ends)))
        )
        even = copy(self)
        even.majority, even._sums = np.where(voted >= 0, voted, self.majority), {}
        even.correct = even._graded()
        return even

    def _majority(self, given: Picked) -> tuple[Array, Array]:
        """The commonest answer, a tie going to the earliest sample, and how many gave it."""
        layout, code = self._layout, self.codes[given.outcome]
        if self.outcome.scale.continuous:
            return self._median(given, code)
        rank = np.minimum(given.count, 2**14, dtype=np.int64)
        rank <<= 24
        rank += _FIELD
        rank -= layout.tallies.counts["first"][given.rows]
        rank <<= 24
        rank += code + 1
        best = np.zeros(layout.shape, np.int64)
        np.maximum.at(best.ravel(), given.cell, rank)
        majority, lead = (best & _FIELD).astype(np.int32) - 1, (best >> 48).astype(np.int16)
        return layout.extend(majority, -1), layout.extend(lead, 0)

    def _median(self, given: Picked, code: Array) -> tuple[Array, Array]:
        """Numbers seldom repeat, so their lower median stands for the majority, of all samples."""
        layout = self._layout
        ordered = np.sort(np.repeat(given.cell.astype(np.int64) << 24 | code, given.count))
        held = np.bincount(ordered >> 24, minlength=math.prod(layout.shape))
        middle = np.append(ordered & _FIELD, -1)[np.where(held, held.cumsum() - held // 2 - 1, -1)]
        median = layout.extend(middle.reshape(layout.shape), -1)
        return median.astype(np.int32), layout.extend(held.reshape(layout.shape), 0)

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
        if not (read >= 0).any():
            return read
        given = self.amounts[self._given[:, -1].take(condition, axis=1, mode="clip")]
        alike = ~self.outcome.scale.differ(given, self.amounts[read])
        return np.where((self._times[:, -1, condition] * alike).sum(0) > 1, read, -1)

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

    def _graded(self) -> Array:
        if self.outcome.judge_grades:
            return self._graded_by_judge(self._judge)
        right = (self.majority >= self.gold_low) & (self.majority <= self.gold_high)
        graded = (self.scored > 0) & (self.gold_low >= 0)
        return np.asarray((right & graded).astype(np.int8) - ~graded)

    def verdicts(self, aspect: str) -> tuple[Array, Array]:
        """How often the judge said yes on an aspect, and how often it ruled on it."""
        layout = self._layout
        given = layout.pick(self._by_judge & (layout.outcomes["aspect"] == aspect))
        yes = layout.outcomes["answer"] == YES
        return layout.count(given, yes[given.outcome]), layout.count(given)

    def _graded_by_judge(self, judge: str) -> Array:
        """The majority answer is right if the judge says so of most samples with its meaning."""
        layout = self._layout
        right, graded = self.verdicts("")
        shares = np.full(layout.shape, np.nan)
        if (grades := layout.tallies.grades) is not None:
            grades = grades[(grades["rater"] == judge) & (grades["question"] == self.question.name)]
            at = (
                positions(grades["model"].to_numpy(), layout.models),
                positions(grades["condition"].to_numpy(), layout.stored),
                positions(grades["case_id"].to_numpy(), layout.tallies.cases["case_id"].tolist()),
            )
            leads = self.majority[at] == positions(grades["meaning"].to_numpy(), self.answers)
            shares[tuple(axis[leads] for axis in at)] = grades["share"].to_numpy()[leads]
        shares = layout.extend(shares, np.nan)
        shares = np.where(self.majority >= 0, shares, ratio(right, graded))
        return np.where(np.isnan(shares), -1, shares > 0.5).astype(np.int8)

    def _confidence(self, given: Picked, replies: Picked) -> dict[str, Array]:
        layout, found = self._layout, {}
        is_model = np.array([model != CLINICIANS for model in layout.models], bool)[:, None, None]
        enough = (self.scored >= calibration.MIN_SAMPLES) & is_model
        if enough.any():
            listed = layout.tallies.cases["options"].to_numpy()
            options = self.outcome.scale.choices(self.answers, listed)
            logs = layout.add_up(given, given.count * np.log(given.count))
            confidence = calibration.confidence_from_sums(self.scored, logs, options)
            found["entropy"] = np.where(enough, confidence, np.nan)
        counts, stating = layout.tallies.counts, replies if self.outcome.judged else given
        if counts["stating"][stating.rows].any():
            total, number = (
                layout.add_up(stating, counts[name][stating.rows]) for name in ("stated", "stating")
            )
            found["stated"] = np.where(is_model, ratio(total, number).round(12), np.nan)
        return found
