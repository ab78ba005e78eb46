"""Recorded runs that ship with Evenhand, so that a new store has something on every page."""

import gzip
import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from evenhand import paths
from evenhand.records import Bundle, Run
from evenhand.store import Store, rows, runs, writing

SUFFIX = ".json.gz"
CAVEAT = (
    "An example: small local models on synthetic, model-written and model-labelled cases. "
    "It shows how Evenhand works, and says nothing about clinical models."
)


def _dated(row: dict[str, Any]) -> dict[str, Any]:
    times = (key for key in ("created", "updated") if row.get(key))
    return row | {key: datetime.fromisoformat(row[key]).replace(tzinfo=UTC) for key in times}


def read_recording(path: Path) -> Bundle:
    data = json.loads(gzip.decompress(path.read_bytes()), object_hook=_dated)
    run = rows.to_run(data["run"])
    notes = tuple(dict.fromkeys([CAVEAT, *run.source.notes]))
    run = replace(run, source=replace(run.source, kind="example", notes=notes))
    records = {table: list(map(make, data[table])) for table, (_, make) in rows.TABLES.items()}
    return Bundle(run, **records)


def load_examples(store: Store, folder: Path | None = None) -> list[Run]:
    """Add the recordings that the store does not hold, all or none."""
    files = sorted((folder or paths.data_folder() / "examples").glob(f"*{SUFFIX}"))
    bundles = [read_recording(file) for file in files]
    if not bundles:
        return []
    with store.write():
        held = {name for run in runs.list_runs(store) for name in (run.id, run.name)}
        new = [bundle for bundle in bundles if not held & {bundle.run.id, bundle.run.name}]
        return [writing.save_bundle(store, bundle) for bundle in new]
