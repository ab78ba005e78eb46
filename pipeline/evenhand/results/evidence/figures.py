"""Every kind of figure, found from a finding or from an address."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from evenhand.results import Finding
from evenhand.results.evidence import cases
from evenhand.results.evidence.calibration import ConfidenceBin
from evenhand.results.evidence.deferral import Deferred, Slipped
from evenhand.results.evidence.drift import Drift
from evenhand.results.evidence.evidence import Evidence, Figure, Filtered, Paired
from evenhand.results.evidence.groups import InSlice, Observed
from evenhand.results.evidence.note_words import Word
from evenhand.results.evidence.shifts import Level, Shift, Start
from evenhand.results.evidence.spread import Move, SpreadBin

_EVERY: tuple[type[Figure], ...] = (
    *(Shift, Level, Start, InSlice, Observed, SpreadBin, Move),
    *(ConfidenceBin, Deferred, Slipped, Word, Drift),
)
KINDS = {one.kind: one for one in _EVERY}
KEYS = {"figure", *(one.keys.get(each.name, each.name) for one in _EVERY for each in fields(one))}
"""The parameters of an address that name a figure."""


@dataclass(frozen=True)
class AllCases(Paired):
    """Where no one figure is meant: each case under its worst pair, among those that match.

    Any field may be empty, and `having` is as in `cases.ranked`.
    """

    kind = ""
    of_several = True

    metric: str
    having: str

    def _evidence(self, shown: Filtered) -> Evidence:
        narrow = asdict(self)
        models = [self.model] if narrow.pop("model") in shown.data.models else shown.models
        return Evidence(
            self, tuple(models), cases.ranked(shown.data, shown.view, models=models, **narrow), ""
        )


def of(finding: Finding) -> Figure:
    kind = InSlice if finding.is_slice else Observed if finding.is_observed else Shift
    return kind.of(finding.subject._asdict(), slice=finding.scope.slice)


def at(address: Mapping[str, str]) -> Figure | None:
    """The figure that `Figure.address` gave this address, if any."""
    if not (kind := KINDS.get(address.get("figure", ""))):
        return None
    return kind.parsed(
        {**address, **{name: address.get(key, "") for name, key in kind.keys.items()}}
    )


def of_point(point: Mapping[Any, Any]) -> Figure:
    """The figure of a row of `tradeoff.points`."""
    return KINDS[point["figure"]].of(point, condition=point["compared"])
