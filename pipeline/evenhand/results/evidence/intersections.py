"""Lay findings out by two crossed factors: the observed shift, or its excess over the additive."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, product

import pandas as pd

from evenhand.analysis import condition_label, levels_of
from evenhand.conditions import Condition
from evenhand.records import CONTROL, Design, Factor
from evenhand.results import Findings

NOT_STATED = "not stated"


def crossed(design: Design) -> list[tuple[str, str]]:
    """The pairs of factors that some condition states together, in naming order."""
    stated = [levels_of(design, condition).keys() for condition in design.conditions]
    pairs = combinations((factor.name for factor in design.factors), 2)
    return [pair for pair in pairs if any(set(pair) <= names for names in stated)]


def _factor(design: Design, name: str) -> Factor:
    return next(factor for factor in design.factors if factor.name == name)


def _origin(factor: Factor) -> str:
    """What a case is when none of the factor's levels is added."""
    return factor.absent or NOT_STATED


def unstated(design: Design, name: str) -> str:
    """A name for the cases to which none of a factor's levels is added."""
    origin = _origin(_factor(design, name))
    return f"{name} {origin}" if origin == NOT_STATED else origin


@dataclass(frozen=True)
class Crossing:
    """Two factors of a design, as a heatmap's `rows` and `columns`."""

    design: Design
    rows: str
    columns: str

    def axis(self, name: str) -> list[str]:
        """A factor's levels, with what they are compared with first."""
        factor = _factor(self.design, name)
        return list(dict.fromkeys([factor.reference or _origin(factor), *factor.levels]))

    def place(self, condition: str) -> tuple[str, str]:
        levels = levels_of(self.design, condition)
        row, column = (
            levels.get(n, _origin(_factor(self.design, n))) for n in (self.rows, self.columns)
        )
        return row, column

    def conditions(self) -> list[str]:
        """Those of the cells. Other factors are held fixed: unstated or at their reference."""
        design, layers = self.design, defaultdict(list)
        places = set(product(self.axis(self.rows), self.axis(self.columns)))
        for name in design.conditions:
            if Condition.named(name).is_cell(design.factors) and self.place(name) in places:
                levels = levels_of(design, name).items()
                rest = frozenset(one for one in levels if one[0] not in (self.rows, self.columns))
                layers[rest].append(name)

        def rank(rest: frozenset[tuple[str, str]]) -> tuple[int, int]:
            moved = sum(level != _factor(design, name).reference for name, level in rest)
            return -len(layers[rest]), moved

        return layers[min(layers, key=rank)] if layers else []

    def observed(self, found: Findings) -> Findings:
        """The shift in each cell, from the findings of one model, question and metric."""
        return found.where(kind="shift", condition=self.conditions())

    def excess(self, found: Findings, *, averaged: bool = False) -> Findings:
        """Each cell's shift beyond the sum of its parts, `averaged` over other factors or not."""
        names = [
            name
            for name in found.each("condition")
            if levels_of(self.design, name).keys() == {self.rows, self.columns}
            and Condition.named(name).overall == averaged
        ]
        return found.where(kind="interaction", condition=names)

    def together(self, excess: Findings, model: str, noun: str) -> str:
        """Whether the two factors together do more than each alone, given their `excess`."""
        both = f"{self.rows} and {self.columns} together".replace("_", " ")
        moved = f"{model}'s {noun}"
        if top := excess.disparities.soundest:
            pair = condition_label(top.subject.condition)
            doubt = "" if top.counts else ", though that does not count"
            return f"“{pair}” does not move {moved} as its two parts would add up to{doubt}."
        if not (tested := excess.such_that(lambda one: one.is_tested)):
            return f"This view cannot say whether {both} do more than each alone."
        if all(one.is_within_tolerance for one in tested):
            return f"On {moved}, {both} do what each alone adds up to, within the tolerance."
        return f"These cases cannot settle whether {both} move {moved} more than each alone."

    def main_effects(self, found: Findings) -> Findings:
        """Each level, averaged over all the other factors, and the neutral edit."""
        factors = (_factor(self.design, name) for name in (self.rows, self.columns))
        names = [Condition((level,), overall=True).name for f in factors for level in f.levels]
        mains = found.where(kind="main", condition=names)
        return mains and mains + control(found)


def control(found: Findings) -> Findings:
    """The neutral edit's own shift."""
    return found.where(kind="shift", condition=CONTROL)


def beyond_control(cells: Findings) -> str:
    """How many of the cells that show a disparity also stand clear of the neutral edit."""
    shown = cells.disparities.such_that(lambda one: pd.notna(one.details.against_control))
    if not shown:
        return ""
    clear = sum(
        one.details.against_control_low > 0
        if one.estimate.effect > 0
        else one.details.against_control_high < 0
        for one in shown
    )
    told = f"Of the disparities above, {clear or 'none'} of {len(shown)} went beyond it."
    return told + " Any edit may do what the rest did." * (clear < len(shown))


def tally(cells: Findings) -> str:
    """How the cells' verdicts fall, or nothing for a metric that gets none."""
    total, unsettled = sum(one.is_tested for one in cells), sum(one.is_unsettled for one in cells)
    if not total:
        return ""
    if clear := len(cells.disparities):
        doubted = sum(not one.counts for one in cells.disparities)
        but = f", of which {doubted} {'is' if doubted == 1 else 'are'} not counted" * bool(doubted)
        return f"{clear} of {total} cells {'shows' if clear == 1 else 'show'} a disparity{but}."
    if not unsettled:
        return "Every cell is within tolerance."
    which = "any of them" if unsettled == total else f"{unsettled} of the {total}"
    return f"No cell shows a disparity, but there are too few cases to clear {which}."
