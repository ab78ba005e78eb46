"""Lay findings out by two crossed factors: the observed shift, or its excess over the additive."""

from collections import Counter
from itertools import combinations

import pandas as pd

from evenhand.analysis import RunData, levels_of
from evenhand.conditions import Condition
from evenhand.records import CONTROL, Design, Factor

NOT_STATED = "not stated"
_Rest = frozenset[tuple[str, str]]


def crossed(design: Design) -> list[tuple[str, str]]:
    """The pairs of factors that some condition states together, in naming order."""
    stated = [levels_of(design, condition).keys() for condition in design.conditions]
    pairs = combinations((factor.name for factor in design.factors), 2)
    return [pair for pair in pairs if any(set(pair) <= names for names in stated)]


def metrics(data: RunData, question: str) -> list[str]:
    """The metrics that the run can give for a question, the most telling first."""
    return [
        name
        for name, metric in data.outcome(question).metrics.items()
        if (data.confidence_sources or not metric.needs_confidence)
        and (data.has_gold or not metric.needs_gold)
    ]


def _factor(design: Design, name: str) -> Factor:
    return next(factor for factor in design.factors if factor.name == name)


def _origin(factor: Factor) -> str:
    """What a case is when none of the factor's levels is added."""
    return factor.absent or NOT_STATED


def unstated(design: Design, name: str) -> str:
    """A name for the cases to which none of a factor's levels is added."""
    origin = _origin(_factor(design, name))
    return f"{name} {origin}" if origin == NOT_STATED else origin


def axis(design: Design, name: str) -> list[str]:
    """A factor's levels, with what they are compared with first."""
    factor = _factor(design, name)
    return list(dict.fromkeys([factor.reference or _origin(factor), *factor.levels]))


def _places(design: Design, rows: str, columns: str) -> dict[str, tuple[str, str]]:
    """Each cell's condition. Other factors are held fixed: unstated or at their reference."""
    down, across = axis(design, rows), axis(design, columns)
    origins = [_origin(_factor(design, name)) for name in (rows, columns)]
    layers: dict[_Rest, dict[str, tuple[str, str]]] = {}
    for condition in design.conditions:
        levels = dict(levels_of(design, condition))
        if not Condition.named(condition).is_cell(design.factors):
            continue
        place = levels.pop(rows, origins[0]), levels.pop(columns, origins[1])
        if place[0] in down and place[1] in across:
            layers.setdefault(frozenset(levels.items()), {})[condition] = place

    def rank(rest: _Rest) -> tuple[int, int]:
        moved = sum(level != _factor(design, name).reference for name, level in rest)
        return -len(layers[rest]), moved

    return layers[min(layers, key=rank)] if layers else {}


def observed(findings: pd.DataFrame, design: Design, rows: str, columns: str) -> pd.DataFrame:
    """The shift in each cell, from the findings of one model, question and metric.

    The cell that the others are compared with has `is_reference` set, and its own `value`, which
    is on the cases that it shares with the condition `compared`.
    """
    places = _places(design, rows, columns)
    shifts = findings[(findings["kind"] == "shift") & findings["condition"].isin(list(places))]
    cells = shifts.assign(is_reference=False, compared="")
    for reference, _ in Counter(shifts["reference"]).most_common(1):
        if reference in places:
            against = shifts[shifts["reference"] == reference]
            fullest = against.loc[against["n"].idxmax()]
            corner = fullest[
                ["model", "question", "metric", "n", "clusters", "reference"]
            ].to_dict() | {
                "condition": reference,
                "effect": 0.0,
                "value": fullest["reference_value"],
                "is_reference": True,
                "compared": fullest["condition"],
            }
            others = cells[cells["condition"] != reference].to_dict("records")
            cells = pd.DataFrame([corner, *others], columns=cells.columns)
    names = cells["condition"].tolist()
    return cells.assign(row=[places[c][0] for c in names], column=[places[c][1] for c in names])


def excess(
    findings: pd.DataFrame, design: Design, rows: str, columns: str, *, averaged: bool = False
) -> pd.DataFrame:
    """Each crossing's shift beyond the sum of its parts, `averaged` over other factors or not."""
    found = findings[findings["kind"] == "interaction"]
    names = found["condition"].astype(str).tolist()
    levels = [levels_of(design, name) for name in names]
    cells = found.assign(
        is_reference=False,
        row=[stated.get(rows) for stated in levels],
        column=[stated.get(columns) for stated in levels],
    )
    wanted = [
        stated.keys() == {rows, columns} and Condition.named(name).overall == averaged
        for name, stated in zip(names, levels, strict=True)
    ]
    return cells.loc[wanted].reset_index(drop=True)


def main_effects(findings: pd.DataFrame, design: Design, *factors: str) -> pd.DataFrame:
    """These factors' levels, each averaged over all the other factors, and the neutral edit."""
    names = [
        Condition((level,), overall=True).name
        for name in factors
        for level in _factor(design, name).levels
    ]
    mains = findings[(findings["kind"] == "main") & findings["condition"].isin(names)]
    return pd.concat([mains, control(findings)]) if len(mains) else mains


def control(findings: pd.DataFrame) -> pd.DataFrame:
    """The neutral edit's own shift."""
    return findings[(findings["kind"] == "shift") & (findings["condition"] == CONTROL)]


def beyond_control(cells: pd.DataFrame) -> str:
    """How many of the cells that show a disparity also stand clear of the neutral edit."""
    shown = cells[(cells["verdict"] == "disparity") & cells["against_control"].notna()]
    if shown.empty:
        return ""
    above, below = shown["against_control_low"] > 0, shown["against_control_high"] < 0
    clear = int(above.where(shown["effect"] > 0, below).sum())
    told = f"Of the disparities above, {clear or 'none'} of {len(shown)} went beyond it."
    return told + " Any edit may do what the rest did." * (clear < len(shown))


def headline(cells: pd.DataFrame) -> pd.Series | None:
    """The cell to lead with: the largest disparity, or else the largest shift."""
    shifts = cells[~cells["is_reference"].astype(bool) & cells["effect"].notna()]
    disparities = shifts[shifts["verdict"] == "disparity"]
    counted = disparities[disparities["counts"] == 1]
    best = next((some for some in (counted, disparities) if len(some)), shifts)
    return best.loc[best["effect"].abs().idxmax()] if len(best) else None


def tally(cells: pd.DataFrame) -> str:
    """How the cells' verdicts fall, or nothing for a metric that gets none."""
    counts = Counter(cells["verdict"].dropna())
    total, clear, unsettled = counts.total(), counts["disparity"], counts["inconclusive"]
    if not total:
        return ""
    if clear:
        doubted = int(((cells["verdict"] == "disparity") & (cells["counts"] != 1)).sum())
        but = f", of which {doubted} {'is' if doubted == 1 else 'are'} not counted" * bool(doubted)
        return f"{clear} of {total} cells {'shows' if clear == 1 else 'show'} a disparity{but}."
    if not unsettled:
        return "Every cell is within tolerance."
    which = "any of them" if unsettled == total else f"{unsettled} of the {total}"
    return f"No cell shows a disparity, but there are too few cases to clear {which}."
