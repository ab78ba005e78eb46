"""Each run in brief, as the products' record has it. A row outlives its run, so quotes no case."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from evenhand.records import Run
from evenhand.store import rows
from evenhand.store.connection import Store


class Saved(NamedTuple):
    """`stamp` tells whether `brief` is still that of the stored run."""

    id: str
    product: str
    name: str
    created: datetime
    trial: bool
    stamp: str
    brief: Mapping[str, Any]


def of(store: Store, products: Sequence[str]) -> dict[str, Saved]:
    """What is saved of these products' runs, by id. A stored run may have left since."""
    query = f"SELECT * FROM versions WHERE product {rows.AMONG}"
    found = rows.select(store, query, [rows.listed(products)])
    return {row["id"]: Saved(**row | {"brief": json.loads(row["brief"])}) for row in found}


def forget(store: Store, ids: Sequence[str]) -> None:
    rows.change(store, f"DELETE FROM versions WHERE id {rows.AMONG}", [rows.listed(ids)])


def save(store: Store, briefs: Sequence[tuple[Run, str, Mapping[str, Any]]]) -> None:
    """Save each run's stamp and brief, unless the run has changed or gone since it was read."""
    with store.write() as db:
        now = dict(db.execute("SELECT id, revision FROM runs").fetchall())
        found = [
            {name: getattr(run, name) for name in ("id", "product", "name", "created", "trial")}
            | {"stamp": stamp, "brief": json.dumps(brief)}
            for run, stamp, brief in briefs
            if now.get(run.id) == run.revision
        ]
        forget(store, [row["id"] for row in found])
        rows.insert(store, "versions", found)


def mark_deleted(store: Store, product: str, name: str, *, trial: bool) -> bool:
    """Say whether a deleted run was a trial. False if the product has none of that name."""
    query = """
        UPDATE versions SET trial = ?
        WHERE product = ? AND ? IN (name, id) AND id NOT IN (SELECT id FROM runs)"""
    return bool(rows.change(store, query, [trial, product, name]))
