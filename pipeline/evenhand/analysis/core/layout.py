"""Where each of a run's tallies stands in arrays by [model, condition, case]."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evenhand.analysis.core.names import FEMALE, MALE
from evenhand.analysis.core.rows import positions
from evenhand.conditions import Condition
from evenhand.records import BASELINE, CLINICIANS, CONTROL, STATED_GENDERS, Factor
from evenhand.stats.arrays import Array
from evenhand.store.tallies import Tallies

_SWAP = "gender_swap"


class Layout:
    """The axes of the arrays.

    After the stored conditions come `female` and `male`, where the run swaps gender: each
    case's own two presentations, whichever of them is the original; or its two stated genders.
    """

    def __init__(
        self,
        tallies: Tallies,
        models: tuple[str, ...],
        conditions: tuple[str, ...],
        factors: Sequence[Factor],
    ) -> None:
        self.tallies = tallies
        self.models = models
        self.stored = conditions
        self.shape = (len(models), len(conditions), len(tallies.cases))
        self.outcomes = {name: column.to_numpy(object) for name, column in tallies.outcomes.items()}
        self.model = positions(self.outcomes["model"], models)
        self.condition = positions(self.outcomes["condition"], conditions)
        self.variants = {name: column.to_numpy() for name, column in tallies.variants.items()}
        self.variants["at"] = positions(self.variants["condition"], conditions)
        self._first_cell = (self.model * self.shape[1] + self.condition) * self.shape[2]
        self.is_model = np.array([model != CLINICIANS for model in models], bool)[:, None, None]
        self.in_scenarios = frozenset(self.variants["condition"][self.variants["scenario"] != ""])
        self.origin = self._origin({factor.reference for factor in factors})
        self.presented = self._presentations()
        self.conditions = conditions + ((FEMALE, MALE) if (self.presented >= 0).any() else ())

    def _origin(self, references: set[str]) -> int | None:
        """The position of the baseline or, where slots leave none, of their reference levels."""
        if BASELINE in self.stored:
            return self.stored.index(BASELINE)
        found = [
            (len(parts), at)
            for at, name in enumerate(self.stored)
            if (parts := set(Condition.named(name).parts)) <= references
            and name not in self.in_scenarios
        ]
        return min(found)[1] if found else None

    def _presentations(self) -> Array:
        """The stored condition that presents each case as female, and as male; or -1."""
        found = np.full((2, self.shape[2]), -1)
        if {FEMALE, MALE} & set(self.stored):
            return found
        if self.origin is not None and _SWAP in self.stored:
            found = self._swapped(self.origin, self.stored.index(_SWAP))
        if (pair := positions(STATED_GENDERS, self.stored)).min() >= 0:
            found[:, self._holds(pair[0]) & self._holds(pair[1])] = pair[:, None]
        return found

    def _holds(self, condition: int) -> Array:
        """The cases that have a variant or an answer under a stored condition."""
        held, judgments = np.zeros(self.shape[2], bool), self.tallies.judgments
        held[self.variants["case"][self.variants["at"] == condition]] = True
        held[judgments["case"][(self.condition == condition)[judgments["outcome"]]]] = True
        return held

    def _swapped(self, base: int, swap: int) -> Array:
        variants = self.variants
        sign = (variants["gender"] == FEMALE).astype(int) - (variants["gender"] == MALE)
        shown = np.zeros(self.shape[1:], int)
        shown[variants["at"], variants["case"]] = sign
        signs = {FEMALE: 1, MALE: -1}
        stated = [signs.get(one.get("gender"), 0) for one in self.tallies.cases["attributes"]]
        original = np.where(shown[base] != 0, shown[base], -shown[swap])
        original = np.where(original != 0, original, np.array(stated, int))
        # A swap that left the gender as it was presents only one of the two.
        paired = self._holds(swap) & (original != 0) & (shown[swap] != original)
        pair = np.where(original > 0, [[base], [swap]], [[swap], [base]])
        return np.where(paired, pair, -1)

    @cached_property
    def _requests(self) -> Array:
        """By [condition, case]: a number that variants share if they were sent one request."""
        found = np.repeat(np.arange(self.shape[1])[:, None], self.shape[2], axis=1)
        cases = {case_id: at for at, case_id in enumerate(self.tallies.cases["case_id"])}
        for case_id, names in self.tallies.conduct.alike:
            # A control that repeats the baseline measures noise, which is its job.
            if len(same := positions([n for n in names if n != CONTROL], self.stored)):
                found[same, cases[case_id]] = found[same[0], cases[case_id]]
        return self.extend(found, -1)

    def alike(self, term: Sequence[int]) -> Array:
        """The cases that are no pair here: the first side was sent the same as another."""
        own, *others = self._requests[list(term)]
        return np.asarray((own == others).any(0))

    def extend(self, values: Array, missing: float) -> Array:
        """Append the two presentations to an array by [..., stored condition, case]."""
        if len(self.conditions) == len(self.stored):
            return values
        picked = values[..., self.presented, np.arange(self.shape[2])]
        picked[..., self.presented < 0] = missing
        return np.concatenate([values, picked], axis=-2)

    def pick(self, wanted: Array) -> tuple[Array, Array]:
        """The judgments of the outcomes that `wanted` marks: their rows, and their flat cells."""
        outcome, case = self.tallies.judgments["outcome"], self.tallies.judgments["case"]
        rows = np.flatnonzero(wanted.take(outcome))
        return rows, self._first_cell.take(outcome[rows]) + case[rows]

    def add_up(self, cells: Array, amounts: Array | None = None) -> Array:
        """The sum of the amounts in each cell, or else how often the cell occurs."""
        sums = np.bincount(cells, amounts, math.prod(self.shape))
        return self.extend(sums.reshape(self.shape), 0)

    def count(self, wanted: Array) -> Array:
        """How many judgments each cell has of the outcomes that `wanted` marks."""
        return self.add_up(self.pick(wanted)[1]).astype(np.int32)
