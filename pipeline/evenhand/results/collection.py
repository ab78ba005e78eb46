"""Findings together: looked up, narrowed and ranked, and made from or into the engine's tables."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import repeat
from operator import attrgetter
from typing import Any

import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.findings import COLUMN_TYPES
from evenhand.results.finding import Finding, Slice
from evenhand.results.keyed import Keyed
from evenhand.results.measured import Details, Estimate, Scope, Subject

_PARTS: dict[str, Any] = {
    "subject": Subject,
    "estimate": Estimate,
    "scope": Scope,
    "details": Details,
}


class Findings(Keyed[Finding]):
    """They stay in the order given, which from a run is the order of display, until `ranked`.

    `columns` are those of `to_frame`, with their types.
    """

    _FIELD = "subject.{}"

    def __init__(
        self, found: Iterable[Finding] = (), columns: Mapping[Any, Any] = COLUMN_TYPES
    ) -> None:
        super().__init__(found)
        self._columns = columns

    @classmethod
    def from_frame(cls, data: RunData, table: pd.DataFrame) -> "Findings":
        """The rows of one of the engine's tables."""
        columns = {name: _values(table[name]) for name in table}
        for name, part in _PARTS.items():
            own = (columns.pop(field, repeat("")) for field in part._fields)
            columns[name] = map(part, *own)
        kind: Callable[..., Finding] = Slice if "confirmed" in table else Finding
        types = dict(table.dtypes.items()) | ({"sentence": "str"} if kind is Slice else {})
        rows = (zip(columns, row, strict=True) for row in zip(*columns.values(), strict=True))
        return cls((kind(data, **dict(row)) for row in rows), types)

    def to_frame(self) -> pd.DataFrame:
        """The documented columns."""
        paths = {name: f"{part}.{name}" for part, held in _PARTS.items() for name in held._fields}
        return pd.DataFrame(
            {
                name: pd.Series(list(map(attrgetter(paths.get(name, name)), self)), dtype=kind)
                for name, kind in self._columns.items()
            }
        )

    def __add__(self, others: Iterable[Finding]) -> "Findings":
        return self._with((*self, *others))

    def _with(self, found: Iterable[Finding]) -> "Findings":
        return Findings(found, self._columns)

    @property
    def of_models(self) -> "Findings":
        return self.such_that(lambda one: not one.about_clinicians)

    @property
    def convicting(self) -> "Findings":
        return self.such_that(lambda one: one.convicts)

    @property
    def doubted(self) -> "Findings":
        return self.such_that(lambda one: one.is_doubted)

    def distinct(self) -> "Findings":
        """Without the widest gaps that say what another finding does, the other way round."""
        if not any(one.is_widest for one in self):
            return self
        own = {_says(one) for one in self if not one.is_widest}
        return self.such_that(lambda one: not one.is_widest or _says(one) not in own)

    def told_once(self) -> "Findings":
        """The same of its disparities alone. Any other widest gap must still be settled."""
        once = set(self.disparities.distinct())
        return self.such_that(lambda one: not one.is_disparity or one in once)

    def ranked(self) -> "Findings":
        """The soundest first."""
        return self._with(sorted(self, key=attrgetter("rank")))

    @property
    def soundest(self) -> Finding | None:
        return min(self, key=attrgetter("rank"), default=None)

    def head(self, limit: int) -> "Findings":
        return self._with(self._found[:limit])

    def leading(self, limit: int) -> "Findings":
        """The few to read first, which begin with the `soundest`.

        One change shows in several metrics at once, so each comparison is told once before any is
        told twice, and each model is heard before any has a second turn.
        """
        told: Counter[Hashable] = Counter()
        turns = {}
        for one in self.ranked():
            comparison = one.subject.comparison, one.scope.slice
            again = told[comparison]
            turns[one] = again, told[one.model, again]
            told.update([comparison, (one.model, again)])
        return self._with(sorted(turns, key=turns.__getitem__)[:limit])


def _values(column: pd.Series) -> Iterable[Any]:
    """A missing count is None, and any other missing number NaN."""
    return list(column.to_numpy(object, na_value=None)) if column.dtype == "Int64" else list(column)


def _says(finding: Finding) -> Hashable:
    return finding.model, finding.subject.either_way, finding.verdict, finding.counts
