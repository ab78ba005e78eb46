"""Write a run as one of the recordings that `evenhand.runs.examples` loads."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.store import Store, loading, rows, runs


def save_recording(store: Store, run: Run, path: Path) -> None:
    """Write a finished run as one file, without this machine's paths or the cache's keys."""
    run = runs.get_run(store, run.id)
    if run.status != "complete":
        raise InputError(f"'{run.name}' is {run.status}. Only a complete run can be recorded.")
    files = {key: Path(getattr(run.settings, key)).name for key in ("cases", "definitions")}
    run = replace(run, settings=run.settings.but(**files), audit_file="", revision=0)
    bundle = loading.load_bundle(store, run)
    bundle.responses = [replace(response, key="") for response in bundle.responses]
    data = {"run": rows.from_run(run)} | {
        table: [as_row(record) for record in getattr(bundle, table)]
        for table, (as_row, _) in rows.TABLES.items()
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps(data, default=str).encode(), mtime=0))
