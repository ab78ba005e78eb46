"""A query over a run's rows, read in memory that does not grow with the run."""

from collections.abc import Iterator, Sequence
from typing import Any

from evenhand import waiting
from evenhand.errors import StoreError
from evenhand.records import Run
from evenhand.store import rows
from evenhand.store.connection import Store

_BATCH = 4096
_BATCHES_AN_OPENING = 8


def batches(
    store: Store, run: Run, table: str, select: str, values: Sequence[str]
) -> Iterator[Any]:
    """Arrow tables, at least one, of `select` over the run's rows in `table`, which it calls `t`.

    DuckDB keeps all that it reads until the file is closed, so that is closed now and then.
    """
    own = f"FROM {table} t WHERE t.run_id = ?"
    held = f"SELECT count(*), min(t.rowid), max(t.rowid) {own} AND t.rowid <= ?"
    query = f"{select} WHERE t.run_id = ? AND t.rowid >= ? AND t.rowid < ? ORDER BY t.rowid"
    with store.read():
        blocks = rows.column(store, f"SELECT DISTINCT t.rowid // {_BATCH} {own}", [run.id])
        [(total, _, last)] = before = rows.fetch(store, held, [run.id, 2**62])
    starts = sorted(block * _BATCH for block in blocks) or [0]
    done = 0
    for first in range(0, len(starts), _BATCHES_AN_OPENING):
        with store.read() as db:
            if rows.fetch(store, held, [run.id, last]) != before:
                raise StoreError(f"The rows of '{run.name}' changed meanwhile. Export it again.")
            for start in starts[first : first + _BATCHES_AN_OPENING]:
                end = min(start + _BATCH, (last or 0) + 1)
                batch = db.sql(query, params=[*values, run.id, start, end]).to_arrow_table()
                waiting.report("Exporting", done := done + len(batch), total)
                yield batch
