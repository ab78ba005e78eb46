"""The decision log. Rows are only ever added, and outlive their runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any

from evenhand.records import Run
from evenhand.store import rows
from evenhand.store.connection import Store
from evenhand.store.runs import touch


@dataclass(frozen=True)
class Decision:
    """What someone decided about a finding or a slice.

    `made_on` is the run's id, and `run_name` its name at the time. `figures` holds the finding as
    it then stood, and quotes no case.
    """

    id: str
    product: str
    key: str
    decision: str
    author: str
    reason: str
    created: datetime
    until: date | None
    mitigation: str
    owner: str
    due: date | None
    made_on: str
    run_name: str
    run_created: datetime
    figures: Mapping[str, Any]


def add(store: Store, decisions: Sequence[Decision]) -> None:
    """Append, all or none. They are on disk when this returns."""
    found = [asdict(one) | {"figures": json.dumps(one.figures)} for one in decisions]
    rows.insert(store, "decisions", found)


def of(store: Store, product: str) -> list[Decision]:
    """A product's decisions, oldest first."""
    query = "SELECT * FROM decisions WHERE product = ? ORDER BY created, rowid"
    found = rows.select(store, query, [product])
    return [Decision(**row | {"figures": json.loads(row["figures"])}) for row in found]


def move_run(store: Store, run: Run, product: str) -> None:
    """Put a run under another product, with a copy of what was decided on it."""
    copy = """
        INSERT INTO decisions SELECT DISTINCT * REPLACE (? AS product) FROM decisions
        WHERE made_on = ? AND id NOT IN (SELECT id FROM decisions WHERE product = ?)"""
    with store.write() as db:
        touch(store, run.id)
        db.execute("UPDATE runs SET product = ? WHERE id = ?", [product, run.id])
        db.execute(copy, [product, run.id, product])
