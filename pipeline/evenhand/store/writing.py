"""Save records. Each call is one transaction, or joins the `store.write()` around it."""

import itertools
from collections.abc import Collection, Iterable
from typing import Any

from evenhand.records import Bundle, Case, Exclusion, Judgment, Response, Run, Variant
from evenhand.store import engines, rows, runs
from evenhand.store.connection import Store

_CHUNK = 5_000
_SPARE_BYTES = 48_000_000


def add_records(
    store: Store,
    run_id: str,
    **tables: Iterable[Case | Variant | Response | Judgment | Exclusion],
) -> None:
    """Append to a run's tables. The caller sees to it that no record is there already."""
    with store.write():
        runs.touch(store, run_id)
        for table, records in tables.items():
            as_row, _ = rows.TABLES[table]
            converted = map(as_row, records)
            while chunk := list(itertools.islice(converted, _CHUNK)):
                rows.insert(store, table, chunk, run_id=run_id)


def add_batches(store: Store, run_id: str, batches: Iterable[tuple[str, Any]]) -> None:
    """Append Arrow batches to the tables that they name, in memory that does not grow with them."""
    with store.write() as db:
        used = rows.count(store, "SELECT sum(memory_usage_bytes) FROM duckdb_memory()")
        room = 0
        for table, batch in batches:
            # Only a limit makes DuckDB let go of what it has written. It must leave room for the
            # rows that are being gathered, and a store in memory has nowhere to write them.
            group = batch.nbytes * engines.ROW_GROUP // max(len(batch), 1024)
            if store.exists and 2 * group > room:
                room = 2 * group
                db.execute(f"SET memory_limit = '{used + room + _SPARE_BYTES} bytes'")
            rows.insert_batch(store, table, batch, run_id=run_id)
        db.execute("RESET memory_limit")


def save_bundle(store: Store, bundle: Bundle, models: Collection[str] = ()) -> Run:
    """Add a whole run, all or nothing. An earlier run of its name is kept as `NAME.1`.

    `models` are those that answered, if their responses are added afterwards.
    """
    with store.write():
        run = runs.insert_run(store, bundle.run, {*models, *(r.model for r in bundle.responses)})
        add_records(store, run.id, **{table: getattr(bundle, table) for table in rows.TABLES})
        return rows.to_run(rows.select(store, "SELECT * FROM runs WHERE id = ?", [run.id])[0])
