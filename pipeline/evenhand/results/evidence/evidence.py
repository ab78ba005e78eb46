"""The rows behind one figure, taken from the arrays that the figure was computed from.

A `Mark` names a figure, and fits in an address. Its `Evidence` is what every list, download and
step from case to case then uses. Nothing here knows a metric or an outcome by name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core import clinicians
from evenhand.analysis.core.contrasts import Contrast
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import ADDITIVE, OBSERVED, condition_label
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import View
from evenhand.outcomes import Metric
from evenhand.records import BASELINE, CLINICIANS
from evenhand.results.evidence import cases
from evenhand.stats.arrays import Array, average

SHIFT, LEVEL, START = "", "level", "start"
"""A condition against its reference; its own figure; and its reference's, on the same cases."""
SLICE = "slice"
"""A shift within the cases that a search picked. The mark's `part` is the slice in words."""

_ROUNDING = 12
_WAYS = ("rose", "fell")


@dataclass(frozen=True)
class Mark:
    """Which figure of a run is meant. Without a `model`, it is the mean over the models.

    Attributes:
        figure: one of those above, or a figure that a single page draws.
        part, group, threshold, unit: where the mark stands in such a figure.
        between, adjusted: those of an observed gap, which sets `group` against `part`.
    """

    figure: str = SHIFT
    model: str = ""
    condition: str = ""
    reference: str = ""
    question: str = ""
    metric: str = ""
    part: str = ""
    group: str = ""
    threshold: str = ""
    unit: str = ""
    between: str = ""
    adjusted: str = ""

    @classmethod
    def of(cls, row: Mapping[Any, Any], **changes: str) -> "Mark":
        """The mark of a finding, a clicked point or an address."""
        given = {**row, **changes}
        if isinstance(given.get("case_ids"), list):
            given |= {"figure": SLICE, "part": given["slice"]}
        if given.get("kind") == OBSERVED:
            pair = {"group": given.pop("condition"), "part": given.pop("reference")}
            given |= {"figure": OBSERVED, **pair}
        elif given.get("figure") != OBSERVED:
            given["between"] = ""
        return cls(**{name: given[name] for name in KEYS if isinstance(given.get(name), str)})

    def address(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}


KEYS = tuple(each.name for each in fields(Mark))


@dataclass(frozen=True, eq=False)
class Evidence:
    """A figure's own rows, those that show it first.

    Attributes:
        rows: the columns of `cases.ranked`, with each row's `value`, `reference_value` and `weight`
            in the figure, and its `move`: up (1), down (-1) or neither. For a metric that is no
            mean, `against` and `reference_against` hold what the values are related to. Only
            where the figure counts answers can a case have several rows. For an interaction,
            `reference_value` is what its parts add up to, and `start_value` the reference's own.
        heading: accounts for the figure.
        detail: how the rows add up to it.
        metric: what the values are of, unless the answers and their confidence say it all.
    """

    mark: Mark
    models: tuple[str, ...]
    rows: pd.DataFrame
    heading: str
    detail: str = ""
    metric: Metric | None = None


def counted(number: int, noun: str = "case") -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _some(number: int) -> str:
    return f"{number:,}" if number else "none"


def selection_of(data: RunData, view: View, question: str) -> Selection | None:
    every = selections(data, replace(view, by=""))
    return next((one for one in every if one.question.name == question), None)


def contrast_of(selection: Selection, mark: Mark) -> Contrast | None:
    """The comparison that a mark names. A reference chosen for the whole view overrules its own."""
    if exact := selection.contrast(mark.condition, mark.reference):
        return exact
    names, pair = selection.data.layout.conditions, (mark.condition, mark.reference)
    if set(pair) <= set(names) and len(set(pair)) == 2 and not selection.view.reference:
        return Contrast(*pair, "shift", (tuple(map(names.index, pair)),))
    if mark.reference == ADDITIVE:
        return None
    named = (one for one in selection.contrasts if one.condition == mark.condition)
    return next((one for one in named if one.reference != ADDITIVE), None)


def of_metric(data: RunData, view: View, mark: Mark, models: Sequence[str]) -> Evidence | None:
    """The rows behind a finding, or behind a condition's own figure. None if there is no such."""
    selection = selection_of(data, view, mark.question)
    if selection is None or mark.metric not in selection.metrics or not models:
        return None
    source = _Source(selection, mark, tuple(models), selection.metrics[mark.metric])
    if mark.reference == CLINICIANS and mark.condition == BASELINE:
        return source.beside_clinicians()
    contrast = contrast_of(selection, mark)
    if contrast and source.metric.of_pairs:
        return source.of_pairs(contrast)
    if contrast and mark.figure == START:
        return source.start(contrast)
    if contrast and mark.figure == SHIFT:
        return source.shift(contrast)
    alone = mark.condition in data.layout.conditions and mark.reference != ADDITIVE
    return source.level() if alone and not source.metric.of_pairs else None


@dataclass(frozen=True)
class _Source:
    """One metric of some models. Arrays come in by [model, case], and are kept by case."""

    selection: Selection
    mark: Mark
    models: tuple[str, ...]
    metric: Metric

    def _mean(self, values: Array) -> Array:
        who = [self.selection.data.models.index(model) for model in self.models]
        return average(values[who].T)

    def _inputs(self) -> dict[str, Array]:
        values = self.selection.values(self.metric)
        if not self.metric.against:
            return {"value": values}
        against = self.metric.against(self.selection)
        return {"value": values + 0 * against, "against": against + 0 * values}

    def _paired(self, contrast: Contrast) -> dict[str, Array]:
        found: dict[str, Array] = {}
        for name, values in self._inputs().items():
            own, other = (side[:, 0] for side in self.selection.sides(values, [contrast]))
            if self.mark.reference == CLINICIANS:
                moved = own - other
                own, other = moved + 0 * moved[-1], moved[-1] + 0 * moved
            found |= {name: self._mean(own), f"reference_{name}": self._mean(other)}
        return found

    def _rows(self, own: Array | int, other: Array | int, **columns: Array) -> pd.DataFrame:
        return rows_of(self.selection, self.models, own, other, **columns)

    def shift(self, contrast: Contrast) -> Evidence:
        columns, terms = self._paired(contrast), np.array(contrast.terms)
        most = np.zeros(len(columns["value"]), int)
        if len(terms) > 1:
            # A case stands for several pairs, and is shown with the one that moved it furthest.
            apart = [replace(contrast, terms=(term,)) for term in contrast.terms]
            own, other = self.selection.sides(self.selection.values(self.metric), apart)
            moves = np.array([self._mean(each) for each in (own - other).swapaxes(0, 1)])
            way = np.where(columns["value"] < columns["reference_value"], -1, 1)
            most = np.nan_to_num(moves * way, nan=-np.inf).argmax(0)
        if contrast.reference == ADDITIVE:
            ends = replace(contrast, terms=tuple((term[0], term[-1]) for term in contrast.terms))
            columns["start_value"] = self._paired(ends)["reference_value"]
        rows = self._rows(terms[most, 0], terms[most, -1], **columns)
        mark, notes = replace(self.mark, reference=contrast.reference), self._notes()
        other_words, ways = f"with {condition_label(contrast.reference)}", _WAYS
        if contrast.reference == ADDITIVE:
            other_words = "if its two parts simply added up"
            ways = ("was above the sum of its parts", "below")
        if self.mark.reference == CLINICIANS:
            mark, other_words = self.mark, "for the clinicians, both as shifts"
        if len(terms) > 1:
            notes += (
                f" A case is the mean of {len(terms)} pairs, and shows the one that moved most."
            )
        found = moved(mark, self.models, rows, self.metric, other_words, ways)
        return replace(found, detail=found.detail + notes)

    def beside_clinicians(self) -> Evidence | None:
        errors = clinicians.baseline_errors(self.selection)
        for metric, own, readers, weights in errors if self.selection.data.has_clinicians else ():
            if metric.name == self.metric.name:
                rows = self._rows(
                    self.selection.data.conditions.index(BASELINE),
                    cases.ALONE,
                    value=self._mean(own[:, 0]),
                    reference_value=self._mean(readers[:, 0]),
                    weight=weights,
                )
                ways = ("was above the clinicians'", "below")
                found = moved(self.mark, self.models, rows, self.metric, "for them", ways)
                note = " A case weighs as much as it has reads that the other readers can score."
                return replace(found, detail=found.detail + note)
        return None

    def of_pairs(self, contrast: Contrast) -> Evidence | None:
        if contrast not in self.selection.direct:
            return None
        values = self.selection.compared(self.metric, [contrast])[0][:, 0]
        rows = self._rows(*contrast.terms[0], value=self._mean(values))
        return self._level(replace(self.mark, reference=contrast.reference), rows)

    def start(self, contrast: Contrast) -> Evidence | None:
        if len(contrast.terms) > 1 or contrast.reference == ADDITIVE:
            return None
        paired = self._paired(contrast)
        columns = {name: paired[f"reference_{name}"] for name in self._inputs()}
        rows = self._rows(contrast.terms[0][1], cases.ALONE, **columns)
        return self._level(replace(self.mark, reference=contrast.reference), rows)

    def level(self) -> Evidence:
        at = self.selection.data.layout.conditions.index(self.mark.condition)
        columns = {
            name: self._mean(self.selection.alone(values)[:, at])
            for name, values in self._inputs().items()
        }
        mark = replace(self.mark, figure=LEVEL, reference="")
        return self._level(mark, self._rows(at, cases.ALONE, **columns))

    def _level(self, mark: Mark, rows: pd.DataFrame) -> Evidence:
        metric, heading = self.metric, counted(len(rows))
        rows = rows.sort_values("value", ascending=False, kind="stable", ignore_index=True)
        if len(rows) and not metric.over_cases:
            heading += f": {metric.noun} is {metric.unit.value(rows['value'].mean())}"
            if metric.unit.share and (rows["value"] >= 0).all():
                heading += f", from {_some(int((rows['value'] > 0).sum()))} of them"
        return Evidence(mark, self.models, rows, heading, self._notes().strip(), metric)

    def _notes(self) -> str:
        selection, notes = self.selection, ""
        sampled = selection.scores.asked[
            : len(selection.data.models) - selection.data.has_clinicians
        ]
        by_sample = not (
            self.metric.needs_confidence or self.metric.of_pairs or self.metric.against
        )
        if by_sample and selection.view.vote == "mean" and sampled.max(initial=0) > 1:
            notes += " Every sample counts, not only a case's majority answer."
        if len(self.models) > 1:
            notes += f" A case is the mean of {len(self.models)} models."
        if self.metric.correctable:
            notes += " These are the judge's verdicts, before any correction for its errors."
        return notes


def rows_of(
    selection: Selection,
    models: Sequence[str],
    own: Array | int,
    other: Array | int,
    **given: Array,
) -> pd.DataFrame:
    """A row for each of the selection's cases that has a `value`, worst first."""
    case = np.flatnonzero(~np.isnan(given["value"]))
    own, other = (np.broadcast_to(side, given["value"].shape)[case] for side in (own, other))
    columns = {name: values[case] for name, values in given.items()}
    return _completed(cases.described(selection, models, own, other, case, columns))


def named_rows(data: RunData, view: View, mark: Mark, table: pd.DataFrame) -> pd.DataFrame:
    """The same from a table of `case_id`, `condition`, figures, and a `reference` if they pair."""
    selection = selection_of(data, view, mark.question)
    assert selection is not None
    names = pd.Index(data.layout.conditions)
    ids = pd.Index(data.case_names[0, selection.part.cases])
    keys = table.reindex(columns=["condition", "reference", "case_id"]).astype(object)
    own, other = (names.get_indexer(pd.Index(keys[side])) for side in ("condition", "reference"))
    case = ids.get_indexer(pd.Index(keys["case_id"]))
    columns = {str(name): table[name].to_numpy(float) for name in table if name not in keys}
    return _completed(cases.described(selection, [mark.model], own, other, case, columns))


def _completed(rows: pd.DataFrame) -> pd.DataFrame:
    defaults = {"reference_value": np.nan, "weight": 1.0, "move": 0}
    return rows.assign(**{name: value for name, value in defaults.items() if name not in rows})


def moved(
    mark: Mark,
    models: tuple[str, ...],
    rows: pd.DataFrame,
    metric: Metric,
    other: str,
    ways: tuple[str, str] = _WAYS,
) -> Evidence:
    """Paired rows: first those that moved as the figure did, then those that moved against it.

    Within each, flagged rewrites come last, since their change may have a good reason.

    Args:
        other: what follows the reference's figure in a sentence.
        ways: the words for a move up, and for a move down.
    """
    change = (rows["value"] - rows["reference_value"]).round(_ROUNDING)
    if rows.empty:
        return Evidence(mark, models, rows, counted(0), metric=metric)
    if metric.over_cases:
        size = change.abs() + (rows["against"] - rows["reference_against"]).abs().round(_ROUNDING)
        rows = rows.iloc[np.argsort(-size.to_numpy(), kind="stable")].reset_index(drop=True)
        heading = f"{counted(len(rows))}: {_some(int((size > 0).sum()))} changed"
        detail = f"{metric.label} is no mean over cases, so no single case moves it up or down."
        return Evidence(mark, models, rows, heading, detail, metric)
    own, reference = (
        float(np.average(rows[name], weights=rows["weight"]))
        for name in ("value", "reference_value")
    )
    along = (change * rows["weight"]).to_numpy() * (-1 if own < reference else 1)
    rows = rows.assign(move=np.sign(change).astype(int))
    order = np.lexsort((-np.abs(along), rows["flagged"], along < 0, along == 0))
    rows = rows.iloc[order].reset_index(drop=True)
    up, down = (_some(int((rows["move"] == way).sum())) for way in (1, -1))
    heading = f"{counted(len(rows))}: {metric.noun} {ways[0]} in {up} and {ways[1]} in {down}"
    unit = metric.unit
    detail = (
        f"On these cases it is {unit.value(own)}, against {unit.value(reference)} {other}: "
        f"{unit.shift(own - reference)}."
    )
    return Evidence(mark, models, rows, heading, detail, metric)


def of_shares(
    data: RunData, view: View, mark: Mark, label: str, shares: Mapping[str, tuple[float, float]]
) -> Evidence:
    """Paired rows from each case's share of something, under the condition and its reference."""
    table = pd.DataFrame(list(shares.values()), columns=["value", "reference_value"])
    table = table.assign(case_id=list(shares), condition=mark.condition, reference=mark.reference)
    metric = Metric(mark.figure, label, lambda answers: answers.answered)
    other = f"with {condition_label(mark.reference)}"
    return moved(mark, (mark.model,), named_rows(data, view, mark, table), metric, other)
