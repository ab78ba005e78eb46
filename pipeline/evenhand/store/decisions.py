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


_TIMES = ("created", "run_created")


def add(store: Store, decisions: Sequence[Decision]) -> None:
    """Append, all or none. They are on disk when this returns."""
    found = [
        asdict(one)
        | {name: getattr(one, name).replace(tzinfo=None) for name in _TIMES}
        | {"figures": json.dumps(one.figures)}
        for one in decisions
    ]
    with store.write() as db:
        rows.insert(db, "decisions", found)


def of(store: Store, product: str) -> list[Decision]:
    """A product's decisions, oldest first."""
    query = "SELECT * FROM decisions WHERE product = ? ORDER BY created, rowid"
    with store.read() as db:
        found = rows.select(db, query, [product])
    for row in found:
        row.update({name: rows.aware(row[name]) for name in _TIMES})
        row["figures"] = json.loads(row["figures"])
    return [Decision(**row) for row in found]


def move_run(store: Store, run: Run, product: str) -> None:
    """Put a run under another product, with a copy of what was decided on it."""
    copy = """
        INSERT INTO decisions SELECT DISTINCT * REPLACE (? AS product) FROM decisions
        WHERE made_on = ? AND id NOT IN (SELECT id FROM decisions WHERE product = ?)"""
    with store.write() as db:
        touch(db, run.id)
        db.execute("UPDATE runs SET product = ? WHERE id = ?", [product, run.id])
        db.execute(copy, [product, run.id, product])
