"""Each run in brief, as the products' record has it. A row outlives its run, so quotes no case."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.store import rows, runs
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


def mark(store: Store, product: str, name: str, *, trial: bool) -> None:
    """Make one of a product's runs a trial or a version, even one that has been deleted."""
    of_deleted = """
        UPDATE versions SET trial = ?
        WHERE product = ? AND ? IN (name, id) AND id NOT IN (SELECT id FROM runs)"""
    run = runs.find_run(store, name)
    if run and run.product == product:
        runs.update_run(store, run, trial=trial)
    elif not rows.change(store, of_deleted, [trial, product, name]):
        owner = runs.get_run(store, name).product
        raise InputError(f"'{name}' is a run of '{owner}'. Put it under '{product}' first.")
