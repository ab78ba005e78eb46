"""DuckDB engines, to which a store's file is attached only while it is in use.

Starting an engine takes eight times as long as attaching a file, and the file is opened often.
"""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Connection

from evenhand.store import schema

ROW_GROUP = 16_384
"""How many new rows DuckDB gathers in memory before it writes them. Its default is 122,880."""


@dataclass
class _Engine:
    db: Connection
    users: int = 0
    failed: bool = False


_engines: dict[Path, _Engine] = {}
_idle: list[_Engine] = []
_empty: list[_Engine] = []
_turn = threading.Lock()


@contextmanager
def attached(path: Path, settings: Mapping[str, Any], *, write: bool) -> Iterator[Connection]:
    """A connection to the file. The caller admits many readers at a time, or one writer.

    Readers share one attachment, since closing a second would drop the process's lock on the file.
    """
    with _turn:
        engine = _engines.get(path) or _free(settings, f"{path}.tmp")
        if not engine.users:
            quoted = str(path).replace("'", "''")
            mode = f"READ_WRITE, ROW_GROUP_SIZE {ROW_GROUP}" if write else "READ_ONLY"
            try:
                engine.db.execute(f"ATTACH '{quoted}' AS store (TYPE duckdb, {mode})")
            except BaseException:
                engine.db.close()
                raise
        engine.users += 1
        _engines[path] = engine
    try:
        with engine.db.cursor() as db:
            db.execute("USE store")
            yield db
    except BaseException:
        # A fault of the disk leaves an engine unusable.
        engine.failed = True
        raise
    finally:
        with _turn:
            engine.users -= 1
            if not engine.users:
                _release(path, engine)


def _free(settings: Mapping[str, Any], spill: str) -> _Engine:
    """An engine with no file, which keeps in the folder `spill` what memory cannot hold."""
    if _idle:
        engine = _idle.pop()
        # One that has used its folder refuses another.
        with suppress(duckdb.Error):
            engine.db.execute("SET temp_directory = ?", [spill])
            return engine
        engine.db.close()
    return _Engine(duckdb.connect(config={**settings, "temp_directory": spill}))


def empty(settings: Mapping[str, Any]) -> Connection:
    """A connection for reading a store that does not exist yet: every table, and no row."""
    with _turn:
        if not _empty:
            db = duckdb.connect(config=dict(settings))
            schema.migrate(db, 0)
            _empty.append(_Engine(db))
        return _empty[0].db.cursor()


def _release(path: Path, engine: _Engine) -> None:
    kept = False
    try:
        # What was committed is in the log, so a checkpoint that fails here loses nothing.
        with suppress(duckdb.Error):
            engine.db.execute("DETACH store")
            kept = not engine.failed
    finally:
        del _engines[path]
        if kept and not _idle:
            _idle.append(engine)
        else:
            engine.db.close()


def _forget() -> None:
    """A forked process has none of its parent's threads, so it can neither use nor close these."""
    global _turn
    _turn = threading.Lock()
    _inherited.extend([*_engines.values(), *_idle, *_empty])
    for held in (_engines, _idle, _empty):
        held.clear()


_inherited: list[_Engine] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
