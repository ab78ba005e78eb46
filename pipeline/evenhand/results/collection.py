"""Findings together: looked up, narrowed and ranked, and made from or into the engine's tables."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import fields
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

        def column(name: str) -> list[Any]:
            if name in _PARTS:
                own = map(column, _PARTS[name]._fields)
                return list(map(_PARTS[name]._make, zip(*own, strict=True)))
            if name not in table:
                return [""] * len(table)
            values = table[name]
            whole = values.dtype == "Int64"
            return list((values.to_numpy(object, na_value=None) if whole else values).tolist())

        shared, columns = [one.name for one in fields(Finding)][1:], dict(table.dtypes.items())
        rows = zip(*map(column, shared), strict=True)
        if "confirmed" not in table:
            return cls((Finding(data, *row) for row in rows), columns)
        own = {one.name: column(one.name) for one in fields(Slice) if one.kw_only}
        slices = (
            Slice(data, *row, **{name: own[name][at] for name in own})
            for at, row in enumerate(rows)
        )
        return cls(slices, columns | {"sentence": "str"})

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


def _says(finding: Finding) -> Hashable:
    return finding.model, finding.subject.either_way, finding.verdict, finding.counts
