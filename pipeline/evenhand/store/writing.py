"""Save records. Each call is one transaction, or joins the `store.write()` around it."""

import itertools
from collections.abc import Iterable

from evenhand.records import Bundle, Case, Exclusion, Judgment, Response, Run, Variant
from evenhand.store import rows, runs
from evenhand.store.connection import Store

_CHUNK = 5_000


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


def save_bundle(store: Store, bundle: Bundle) -> Run:
    """Add a whole run, all or nothing. An earlier run of its name is kept as `NAME.1`."""
    with store.write():
        run = runs.insert_run(store, bundle.run, {one.model for one in bundle.responses})
        add_records(store, run.id, **{table: getattr(bundle, table) for table in rows.TABLES})
        return rows.to_run(rows.select(store, "SELECT * FROM runs WHERE id = ?", [run.id])[0])
