"""Cases and variants that someone rejected in a preview, and the replies that a preview paid for.

A rejection belongs to a case's id and text, so it holds in every audit of that case, and ends when
the text is corrected.
"""

import hashlib
from collections.abc import Sequence

from evenhand.records import Case, Exclusion
from evenhand.store import rows
from evenhand.store.connection import Store
from evenhand.store.traces import PREVIEW as PREVIEW

RULE = "rejected in a preview"


def _digest(case: Case) -> str:
    return hashlib.sha256(case.text.encode(errors="replace")).hexdigest()


def add(store: Store, case: Case, condition: str, reason: str) -> None:
    """Reject the case's variant under a `condition` or, without one, the whole case."""
    row = {"case_id": case.id, "digest": _digest(case), "condition": condition, "reason": reason}
    with store.write():
        remove(store, case, condition)
        rows.insert(store, "rejections", [row | {"created": rows.now()}])


def remove(store: Store, case: Case, condition: str) -> bool:
    """Take a rejection back. False if there was none."""
    query = "DELETE FROM rejections WHERE case_id = ? AND digest = ? AND condition = ?"
    return bool(rows.change(store, query, [case.id, _digest(case), condition]))


def of(store: Store, cases: Sequence[Case], conditions: Sequence[str]) -> list[Exclusion]:
    """What was rejected of these cases, whole or under these conditions, oldest first."""
    query = f"SELECT * FROM rejections WHERE condition {rows.AMONG} ORDER BY rowid"
    found = rows.select(store, query, [rows.listed(["", *conditions])])
    named = {case.id: case for case in cases}
    return [
        Exclusion(row["case_id"], RULE, row["reason"], row["condition"])
        for row in found
        if row["case_id"] in named and _digest(named[row["case_id"]]) == row["digest"]
    ]


def hand_over_calls(store: Store, run_id: str, cases: Sequence[Case]) -> None:
    """Make a preview's replies the run's own: it uses them even if fresh, and they go with it."""
    query = f"UPDATE calls SET run_id = ? WHERE run_id = ? AND case_id {rows.AMONG}"
    rows.change(store, query, [run_id, PREVIEW, rows.listed(case.id for case in cases)])
