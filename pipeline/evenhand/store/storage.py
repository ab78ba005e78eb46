"""The store as DuckDB lays it out on disk: whether it is all there, and a clean copy of it."""

from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from evenhand.store import traces

# Older DuckDB clients can then open the file too.
VERSION = "v1.2.0"
_HEADERS = 3 * 4096
_COPY = "evenhand_copy"

_TABLES = """
SELECT schema_name, table_name, bool_or(column_name = 'run_id')
FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (database_name, schema_name, table_name)
WHERE database_name = current_database() GROUP BY ALL
"""
_SIZE = """
SELECT block_size, total_blocks FROM pragma_database_size()
WHERE database_name = current_database()
"""
_LAST_BLOCK = """
SELECT max(greatest(block_id, list_max(additional_block_ids))) FROM pragma_storage_info(?)
"""


def _name(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def missing_bytes(db: Connection, size: int) -> int:
    """How far the data runs past the end of a file of this size."""
    block, blocks = db.execute(_SIZE).fetchall()[0]
    if _HEADERS + blocks * block <= size:
        return 0
    # DuckDB trims free blocks off the end and still counts them, so only those in use tell.
    used = db.execute("SELECT max(block_id) FROM pragma_metadata_info()").fetchall()
    for schema, table, _ in db.execute(_TABLES).fetchall():
        used += db.execute(_LAST_BLOCK, [_name(schema, table)]).fetchall()
    last: int = max((row[0] for row in used if row[0] is not None), default=-1)
    return max(0, int(_HEADERS + (last + 1) * block - size))


def copy_without(db: Connection, run_id: str, target: Path) -> None:
    """Write all but one run to a new file. A table belongs to runs if it has a `run_id`."""
    source = db.execute("SELECT current_database()").fetchall()[0][0]
    path = str(target).replace("'", "''")
    db.execute(f"ATTACH '{path}' AS {_COPY} (STORAGE_VERSION '{VERSION}')")
    db.execute(f"COPY FROM DATABASE {_name(source)} TO {_COPY} (SCHEMA)")
    special = {("main", table): kept for table, kept in traces.without(db, run_id).items()}
    for schema, table, of_runs in db.execute(_TABLES).fetchall():
        owner = "id" if table == "runs" else "run_id" if of_runs else "NULL"
        others = f"FROM {_name(source, schema, table)} WHERE {owner} IS DISTINCT FROM $run"
        query, values = special.get((schema, table), (others, {"run": run_id}))
        db.execute(f"INSERT INTO {_name(_COPY, schema, table)} {query}", values)
    db.execute(
        f"UPDATE {_COPY}.runs SET parent_id = '', revision = revision + 1 WHERE parent_id = ?",
        [run_id],
    )
    db.execute(f"CHECKPOINT {_COPY}")
    db.execute(f"DETACH {_COPY}")
