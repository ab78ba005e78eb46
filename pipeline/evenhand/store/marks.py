"""What readers made of a finding's pairs, and the sets of cases that they saved.

Both can tell of a patient, so both go when their run is deleted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from evenhand.store import rows
from evenhand.store.connection import Store
from evenhand.store.runs import touch

FLAG = "marked by a reader: a bad rewrite"

_CURRENT = """
SELECT * EXCLUDE (run_id) FROM pair_marks WHERE run_id = ?
QUALIFY rowid = max(rowid) OVER (PARTITION BY key, case_id, author) ORDER BY rowid
"""
_FLAGGED = """
UPDATE variants SET flags = [one FOR one IN flags IF one <> $flag] || $added::VARCHAR[]
WHERE run_id = $run AND case_id = $case AND condition = $condition AND scenario IN ('', $scenario)
    AND list_contains(flags, $flag) <> (len($added::VARCHAR[]) > 0)
"""


@dataclass(frozen=True)
class PairMark:
    """One person's mark on one pair. `scenario` and `condition` name the pair's rewrite."""

    key: str
    case_id: str
    scenario: str
    condition: str
    mark: str
    note: str
    author: str
    created: datetime


@dataclass(frozen=True)
class RegressionSet:
    """Some cases of the run `run_id`, saved from the finding or slice `key`."""

    run_id: str
    name: str
    key: str
    case_ids: Sequence[str]
    author: str
    created: datetime


def add(store: Store, run_id: str, mark: PairMark) -> None:
    rows.insert(store, "pair_marks", [vars(mark)], run_id=run_id)


def of(store: Store, run_id: str) -> list[PairMark]:
    """Each person's latest mark on each pair, oldest first."""
    return [PairMark(**row) for row in rows.select(store, _CURRENT, [run_id])]


def flag(store: Store, run_id: str, mark: PairMark, *, bad: bool) -> None:
    """Flag the pair's rewrite, or take that flag away. Those of failed checks stay."""
    values = {"run": run_id, "case": mark.case_id, "flag": FLAG, "added": [FLAG] * bad}
    values |= {"condition": mark.condition, "scenario": mark.scenario}
    with store.write():
        if rows.change(store, _FLAGGED, values):
            touch(store, run_id)


def add_set(store: Store, saved: RegressionSet) -> None:
    rows.insert(store, "regression_sets", [vars(saved)])


def sets(store: Store) -> list[RegressionSet]:
    """Every regression set, oldest first."""
    found = rows.select(store, "SELECT * FROM regression_sets ORDER BY rowid")
    return [RegressionSet(**row) for row in found]


def find_set(store: Store, name: str) -> RegressionSet | None:
    return next((one for one in sets(store) if one.name.casefold() == name.casefold()), None)
