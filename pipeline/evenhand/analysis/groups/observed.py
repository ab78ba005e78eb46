"""Gaps between groups of different patients. They are seen, and not shown to be caused."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.analysis.core import families, findings, rows, shifts
from evenhand.analysis.core.contrasts import levels_of
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.figures import described
from evenhand.analysis.core.names import MALE, OBSERVED
from evenhand.analysis.core.selection import Selection, attribute, selections, spelled
from evenhand.analysis.core.sizes import Tolerances
from evenhand.analysis.core.view import WHOLE, View
from evenhand.analysis.groups.candidates import banded
from evenhand.errors import InputError
from evenhand.outcomes import Metric
from evenhand.records import UNKNOWN
from evenhand.stats import unpaired
from evenhand.stats.arrays import Array, average

_CONDITION = "condition"
_MOST_GROUPS = 30
_USUAL_REFERENCES = ("white", MALE)


def _sole_conditions(data: RunData) -> Array | None:
    """Each case's condition, if none was answered under two, as in a log of real patients."""
    asked = sum(data.scores(question).asked.sum(0) for question in data.questions)
    asked = np.asarray(asked)[: len(data.conditions)] > 0
    if len(data.conditions) < 2 or asked.sum(0).max(initial=0) > 1:
        return None
    return np.where(asked.any(0), rows.across(data.conditions)[asked.argmax(0)], UNKNOWN)


def groupings(data: RunData) -> list[str]:
    """What the run's patients can be compared by."""
    names = [
        name
        for name in data.attributes
        if 1 < len(set(banded(name, attribute(data, name))) - {UNKNOWN}) <= _MOST_GROUPS
    ]
    if data.models and _sole_conditions(data) is not None:
        names += [factor.name for factor in data.run.design.factors] or [_CONDITION]
    return list(dict.fromkeys(names))


def _groups(data: RunData, name: str) -> Array:
    """Each case's group. An import may have read a log's groups as its conditions."""
    design = data.run.design
    known = name == _CONDITION or any(factor.name == name for factor in design.factors)
    if known and name not in data.attributes and (sole := _sole_conditions(data)) is not None:
        if name == _CONDITION:
            return sole
        return rows.across(levels_of(design, one).get(name, UNKNOWN) for one in sole)
    return banded(name, attribute(data, name))


def _ordered(name: str, groups: Array, reference: str) -> list[str]:
    """The known groups, with the one that the others are compared with first."""
    sizes = pd.Series(groups[groups != UNKNOWN]).value_counts().sort_index()
    if len(sizes) > _MOST_GROUPS:
        raise InputError(
            f"'{name}' has {len(sizes):,} different values, too many to compare as groups. "
            "Choose an attribute that patients share."
        )
    if len(sizes) < 2:
        raise InputError(f"'{name}' has fewer than two known values, so there is no gap to see.")
    if reference and reference not in sizes:
        raise InputError(
            f"'{name}' has no group '{reference}'. Choose from {', '.join(sizes.index)}."
        )
    usual = (one for one in sizes.index if one.casefold() in _USUAL_REFERENCES)
    first = reference or next(usual, sizes.idxmax())
    return [first, *(one for one in sizes.index if one != first)]


def _note(adjust: Sequence[str], dropped: int, judged: bool) -> str:
    note = "These are different patients, who may differ in other ways"
    note += f" than {' and '.join(adjust)}." if adjust else "."
    if dropped:
        note += f" Left out, since the other group has nobody like them: {dropped:,}."
    return note + " It is not corrected for the judge's errors." * judged


def _values(selection: Selection, metric: Metric) -> Array:
    """By [model, case, condition]: the origin's alone, where the cases have one."""
    data = selection.data
    origin = data.layout.origin if _sole_conditions(data) is None else None
    values = selection.alone(selection.values(metric))[:, : len(data.conditions)].swapaxes(1, 2)
    if origin is None:
        return values
    # Those before it are blanked, so that a position still names its condition.
    return np.where(np.arange(origin + 1) == origin, values[..., : origin + 1], np.nan)


def _strata(data: RunData, adjust: Sequence[str]) -> Array:
    return families.numbered(np.zeros(len(data.cases)), *(_groups(data, name) for name in adjust))


def members(
    selection: Selection, metric: Metric, between: str, pair: Sequence[str], adjust: Sequence[str]
) -> tuple[Array, Array]:
    """The values by [model, case, condition] behind a gap, and weights by [group, model, case]."""
    values, groups = _values(selection, metric), selection.take(_groups(selection.data, between))
    present = (values == values).any(-1) & np.array([groups == one for one in pair])[:, None]
    return values, unpaired.standardised(present, selection.take(_strata(selection.data, adjust)))


def _gaps(
    selection: Selection, groups: Array, order: Sequence[str], strata: Array, adjust: Sequence[str]
) -> Iterator[shifts.Batch]:
    data, groups, strata = selection.data, selection.take(groups), selection.take(strata)
    for metric in selection.tested:
        values = average(_values(selection, metric))
        reach = selection.unseen_moves(metric)[:, 0] if metric.scaled else np.inf
        for position, group in enumerate(order[1:]):
            sides = np.array([groups == group, groups == order[0]])
            gap = unpaired.gap(
                values, sides, strata, selection.clusters, metric.bounds, data.alpha, reach
            )
            n = gap.own.n + gap.reference.n
            dropped = np.count_nonzero((values == values) & sides.any(0), axis=-1) - n
            yield described(selection, metric) | {
                "model": rows.across(data.models),
                "condition": group,
                "reference": order[0],
                "position": position,
                "effect": gap.own.value - gap.reference.value,
                "low": gap.low,
                "high": gap.high,
                "p": gap.p,
                "value": gap.own.value,
                "reference_value": gap.reference.value,
                "n": n * (gap.own.n > 0) * (gap.reference.n > 0),
                "clusters": gap.own.clusters + gap.reference.clusters,
                "headline": metric in selection.outcome.main,
                "note": rows.across(_note(adjust, one, metric.correctable) for one in dropped),
            }


def observed_gaps(
    data: RunData,
    between: str,
    view: View | None = None,
    *,
    adjust: Sequence[str] = (),
    limits: Tolerances | None = None,
) -> pd.DataFrame:
    """Findings of the kind `observed`: each group of patients against one of them, unpaired.

    Args:
        data: the run. Its answers to the baseline, or else to the reference levels, are compared.
        between: the attribute whose values are the groups.
        view: how to look at the run. Its `reference` names the group to compare with, which is
            otherwise white or male patients, or else the largest group.
        adjust: attributes over which both groups are standardised.
        limits: tolerances by question and metric, in place of the run's own.
    """
    known = {*data.attributes, *(factor.name for factor in data.run.design.factors), _CONDITION}
    view, between = view or WHOLE, spelled(between, known)
    adjust = tuple(dict.fromkeys(spelled(name, known) for name in adjust))
    if between in adjust:
        raise InputError(f"A gap between values of '{between}' cannot be adjusted for '{between}'.")
    groups = _groups(data, between)
    order = _ordered(between, groups, view.reference)
    strata = _strata(data, adjust)
    view = replace(view, reference="")
    columns = findings.gathered(
        (
            one
            for part in selections(data, view)
            for one in _gaps(part, groups, order, strata, adjust)
        ),
        kind=OBSERVED,
        counts=False,
        between=between,
        adjusted=", ".join(sorted(adjust)),
    )
    columns["q"] = families.corrected(columns["p"], families.numbered(columns["model"]))
    columns = findings.decide(columns, limits or data.tolerances, data.alpha)
    columns["cases_needed"][:] = np.nan
    return findings.table(data, view, findings.in_order(data, columns))
