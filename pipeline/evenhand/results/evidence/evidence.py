"""A figure, and the rows behind it, taken from the arrays that it was computed from.

Each kind of `Figure` is a small value that fits in an address. Its `Evidence` is what every list,
download and step from case to case then uses. Nothing here knows a metric or an outcome by name.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from evenhand.analysis import ADDITIVE, RunData, View, condition_label
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import WHOLE
from evenhand.outcomes import Metric
from evenhand.outcomes.metrics import CARE_RATE
from evenhand.results.evidence import cases
from evenhand.results.wording.terms import counted
from evenhand.stats.arrays import Array
from evenhand.store import Store

_ROUNDING = 12
WAYS = ("rose", "fell")


@dataclass(frozen=True)
class Filtered:
    """A run as a reader has filtered it. A figure that names no model is the mean of `models`."""

    data: RunData
    view: View = WHOLE
    models: Sequence[str] = ()

    @property
    def store(self) -> Store:
        assert self.data.store
        return self.data.store


@dataclass(frozen=True)
class Figure(ABC):
    """One number on a page, and the way to its cases."""

    kind: ClassVar[str]
    """Its `figure` in an address."""
    keys: ClassVar[Mapping[str, str]] = {}
    """The fields that have another name in an address."""
    of_several: ClassVar[bool] = False
    """Without a `model` of the run, it stands for all those shown."""

    model: str
    question: str

    @classmethod
    def of(cls, row: Mapping[Any, Any], **changes: Any) -> Self:
        """From a row or a clicked mark, whose columns are named as the fields are."""
        given = {**row, **changes}
        types: dict[str, Any] = {one.name: one.type for one in fields(cls)}
        return cls(**{name: type_(given.get(name, "")) for name, type_ in types.items()})

    @classmethod
    def parsed(cls, given: Mapping[Any, Any]) -> Self | None:
        """The same from what a reader can type. None if a number is no number."""
        try:
            return cls.of(given)
        except ValueError:
            return None

    def address(self) -> dict[str, str]:
        named = {self.keys.get(name, name): str(value) for name, value in asdict(self).items()}
        return {key: value for key, value in ({"figure": self.kind} | named).items() if value}

    def evidence(self, shown: Filtered) -> "Evidence | None":
        """The rows behind it, or None if this view of the run has no such figure."""
        data = shown.data
        known = self.model in data.models and any(self.question == q.name for q in data.questions)
        return self._evidence(shown) if known or self.of_several else None

    @abstractmethod
    def _evidence(self, shown: Filtered) -> "Evidence | None": ...

    @property
    @abstractmethod
    def label(self) -> str:
        """The patients or conditions that it is about."""


@dataclass(frozen=True)
class Paired(Figure):
    """A figure of one condition, most often beside its reference."""

    condition: str
    reference: str

    @property
    def label(self) -> str:
        return pair_label(self.condition, self.reference)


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

    figure: Figure
    models: tuple[str, ...]
    rows: pd.DataFrame
    heading: str
    detail: str = ""
    metric: Metric | None = None


def pair_label(condition: str, reference: str) -> str:
    label = condition_label(condition)
    if reference == ADDITIVE:
        return f"{label}, beyond its parts"
    return f"{label} against {condition_label(reference)}" if reference else label


def some(number: int) -> str:
    return f"{number:,}" if number else "none"


def unfiltered(view: View, case_ids: Iterable[str] = ()) -> View:
    """The same way of scoring, on these cases or else on all of them."""
    return replace(
        view, by="", where={"case_id": case_ids}, clinician_stable=False, unflagged=False
    )


def selection_of(data: RunData, view: View, question: str) -> Selection | None:
    every = selections(data, replace(view, by=""))
    return next((one for one in every if one.question.name == question), None)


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
    return cases.described(selection, models, own, other, case, columns)


def named_rows(data: RunData, view: View, figure: Figure, table: pd.DataFrame) -> pd.DataFrame:
    """The same from a table of `case_id`, `condition`, figures, and a `reference` if they pair."""
    selection = selection_of(data, view, figure.question)
    assert selection is not None
    names = pd.Index(data.layout.conditions)
    ids = pd.Index(data.case_names[0, selection.part.cases])
    keys = table.reindex(columns=["condition", "reference", "case_id"]).astype(object)
    own, other = (names.get_indexer(pd.Index(keys[side])) for side in ("condition", "reference"))
    case = ids.get_indexer(pd.Index(keys["case_id"]))
    columns = {str(name): table[name].to_numpy(float) for name in table if name not in keys}
    return cases.described(selection, [figure.model], own, other, case, columns)


def moved(
    figure: Figure,
    models: tuple[str, ...],
    rows: pd.DataFrame,
    metric: Metric,
    other: str,
    ways: tuple[str, str] = WAYS,
) -> Evidence:
    """Paired rows: first those that moved as the figure did, then those that moved against it.

    Within each, flagged rewrites come last, since their change may have a good reason.

    Args:
        other: what follows the reference's figure in a sentence.
        ways: the words for a move up, and for a move down.
    """
    change = (rows["value"] - rows["reference_value"]).round(_ROUNDING)
    if rows.empty:
        return Evidence(figure, models, rows, counted(0), metric=metric)
    if metric.over_cases:
        size = change.abs() + (rows["against"] - rows["reference_against"]).abs().round(_ROUNDING)
        rows = rows.iloc[np.argsort(-size.to_numpy(), kind="stable")].reset_index(drop=True)
        heading = f"{counted(len(rows))}: {some(int((size > 0).sum()))} changed"
        detail = f"{metric.label} is no mean over cases, so no single case moves it up or down."
        return Evidence(figure, models, rows, heading, detail, metric)
    own, reference = (
        float(np.average(rows[name], weights=rows["weight"]))
        for name in ("value", "reference_value")
    )
    along = (change * rows["weight"]).to_numpy() * (-1 if own < reference else 1)
    rows = rows.assign(move=np.sign(change).astype(int))
    order = np.lexsort((-np.abs(along), rows["flagged"], along < 0, along == 0))
    rows = rows.iloc[order].reset_index(drop=True)
    up, down = (some(int((rows["move"] == way).sum())) for way in (1, -1))
    noun = "care" if metric.name == CARE_RATE.name else metric.noun
    heading = f"{counted(len(rows))}: {noun} {ways[0]} in {up} and {ways[1]} in {down}"
    unit = metric.unit
    detail = (
        f"On these cases it is {unit.value(own)}, against {unit.value(reference)} {other}: "
        f"{unit.shift(own - reference)}."
    )
    return Evidence(figure, models, rows, heading, detail, metric)
