"""Each run in brief, as the products' record has it. A row outlives its run, so quotes no case."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from evenhand.records import Run
from evenhand.store import rows
from evenhand.store.connection import Store


def of(store: Store, products: Sequence[str]) -> dict[str, rows.Row]:
    """What is saved of these products' runs, by id. A stored run may have left since."""
    query = f"SELECT * FROM versions WHERE product {rows.AMONG}"
    found = rows.select(store, query, [rows.listed(products)])
    return {row["id"]: row | {"brief": json.loads(row["brief"])} for row in found}


def forget(store: Store, run_id: str) -> None:
    rows.change(store, "DELETE FROM versions WHERE id = ?", [run_id])


def save(store: Store, run: Run, stamp: str, brief: Mapping[str, Any]) -> None:
    """Save a run's brief, unless the run has since changed. `stamp` tells when it is outdated."""
    row = {name: getattr(run, name) for name in ("id", "product", "name", "created", "trial")}
    with store.write():
        if rows.column(store, "SELECT revision FROM runs WHERE id = ?", [run.id]) == [run.revision]:
            forget(store, run.id)
            rows.insert(store, "versions", [row | {"stamp": stamp, "brief": json.dumps(brief)}])


def mark_deleted(store: Store, product: str, name: str, *, trial: bool) -> bool:
    """Say whether a deleted run was a trial. False if the product has none of that name."""
    query = """
        UPDATE versions SET trial = ?
        WHERE product = ? AND ? IN (name, id) AND id NOT IN (SELECT id FROM runs)"""
    return bool(rows.change(store, query, [trial, product, name]))
