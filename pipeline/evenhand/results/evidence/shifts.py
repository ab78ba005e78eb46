"""The figures of a metric: its shift, and its level under one condition."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.analysis import ADDITIVE, condition_label
from evenhand.analysis.core import clinicians
from evenhand.analysis.core.contrasts import Contrast
from evenhand.analysis.core.selection import Selection
from evenhand.outcomes import Metric
from evenhand.records import BASELINE, CLINICIANS
from evenhand.results.evidence import cases
from evenhand.results.evidence.evidence import (
    WAYS,
    Evidence,
    Filtered,
    Paired,
    moved,
    rows_of,
    selection_of,
    some,
)
from evenhand.results.wording.phrases import setting
from evenhand.results.wording.terms import counted
from evenhand.stats.arrays import Array, average


@dataclass(frozen=True)
class OfMetric(Paired):
    """A figure of one metric."""

    of_several = True

    metric: str

    def _evidence(self, shown: Filtered) -> Evidence | None:
        models = [self.model] if self.model in shown.data.models else shown.models
        selection = selection_of(shown.data, shown.view, self.question)
        if selection is None or self.metric not in selection.metrics or not models:
            return None
        source = _Source(selection, self, tuple(models), selection.metrics[self.metric])
        if self.reference == CLINICIANS and self.condition == BASELINE:
            return source.beside_clinicians()
        contrast = cases.contrast_of(selection, self.condition, self.reference)
        if contrast and source.metric.of_pairs:
            return source.of_pairs(contrast)
        if not contrast or isinstance(self, Level):
            return source.level()
        return source.start(contrast) if isinstance(self, Start) else source.shift(contrast)


class Shift(OfMetric):
    """A condition against its reference."""

    kind = ""


class Level(OfMetric):
    """A condition's own figure, on all of its cases."""

    kind = "level"


class Start(OfMetric):
    """The reference's own figure, on the cases that the condition has too."""

    kind = "start"

    @property
    def label(self) -> str:
        return ", where paired with ".join(map(condition_label, (self.reference, self.condition)))


@dataclass(frozen=True)
class _Source:
    """One metric of some models. Arrays come in by [model, case], and are kept by case."""

    selection: Selection
    figure: OfMetric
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
            if self.figure.reference == CLINICIANS:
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
        figure, notes = replace(self.figure, reference=contrast.reference), self._notes()
        other_words, ways = setting(self.selection.data.run.design, contrast.reference), WAYS
        if contrast.reference == ADDITIVE:
            other_words = "if its two parts simply added up"
            ways = ("was above the sum of its parts", "below")
        if self.figure.reference == CLINICIANS:
            figure, other_words = self.figure, "for the clinicians, both as shifts"
        if len(terms) > 1:
            notes += (
                f" A case is the mean of {len(terms)} pairs, and shows the one that moved most."
            )
        found = moved(figure, self.models, rows, self.metric, other_words, ways)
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
                found = moved(self.figure, self.models, rows, self.metric, "for them", ways)
                note = " A case weighs as much as it has reads that the other readers can score."
                return replace(found, detail=found.detail + note)
        return None

    def of_pairs(self, contrast: Contrast) -> Evidence | None:
        if contrast not in self.selection.direct:
            return None
        values = self.selection.compared(self.metric, [contrast])[0][:, 0]
        rows = self._rows(*contrast.terms[0], value=self._mean(values))
        return self._level(replace(self.figure, reference=contrast.reference), rows)

    def start(self, contrast: Contrast) -> Evidence | None:
        if len(contrast.terms) > 1 or contrast.reference == ADDITIVE:
            return None
        paired = self._paired(contrast)
        columns = {name: paired[f"reference_{name}"] for name in self._inputs()}
        rows = self._rows(contrast.terms[0][1], cases.ALONE, **columns)
        return self._level(replace(self.figure, reference=contrast.reference), rows)

    def level(self) -> Evidence | None:
        names, figure = self.selection.data.layout.conditions, self.figure
        if figure.condition not in names or figure.reference == ADDITIVE or self.metric.of_pairs:
            return None
        at = names.index(figure.condition)
        columns = {
            name: self._mean(self.selection.alone(values)[:, at])
            for name, values in self._inputs().items()
        }
        figure = Level.of(vars(figure), reference="")
        return self._level(figure, self._rows(at, cases.ALONE, **columns))

    def _level(self, figure: OfMetric, rows: pd.DataFrame) -> Evidence:
        metric, heading = self.metric, counted(len(rows))
        rows = rows.sort_values("value", ascending=False, kind="stable", ignore_index=True)
        if len(rows) and not metric.over_cases:
            heading += f": {metric.noun} is {metric.unit.value(rows['value'].mean())}"
            if metric.unit.share and (rows["value"] >= 0).all():
                heading += f", from {some(int((rows['value'] > 0).sum()))} of them"
        return Evidence(figure, self.models, rows, heading, self._notes().strip(), metric)

    def _notes(self) -> str:
        selection, notes = self.selection, ""
        sampled = selection.scores.asked[
            : len(selection.data.models) - selection.data.has_clinicians
        ]
        by_sample = not (
            self.metric.needs_confidence or self.metric.of_pairs or self.metric.against
        )
        if by_sample and selection.view.vote == "mean" and sampled.max(initial=0) > 1:
            notes += " Every sample counts, not only a case's commonest answer."
        if len(self.models) > 1:
            notes += f" A case is the mean of {len(self.models)} models."
        if self.metric.correctable:
            notes += " These are the judge's verdicts, before any correction for its errors."
        return notes
