"""Short-lived connections to the store, since a DuckDB file admits one writing process."""

import os
import shutil
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Connection

from evenhand.errors import StoreError
from evenhand.store import engines, schema, storage
from evenhand.store.locks import Locks

__all__ = ["Connection", "Store", "in_memory"]

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "storage_compatibility_version": storage.VERSION,
}
# DuckDB gives a held file no error class of its own. Windows may not name the holder.
_HELD = ("Could not set lock", "is already open in", "being used by another process")
_DISK_FAULTS = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.TransactionException,
    duckdb.SerializationException,
)


class _HeldError(Exception):
    """A program that does not share our locks has the file open."""


@cache
def _thread_of(path: Path) -> threading.local:
    """Shared by the objects for one file, or one would wait for ever for the other's lock."""
    return threading.local()


class Store:
    """A store's address. Nothing is opened until `read` or `write`, nor created until `write`.

    If another program holds the file, `notify` hears of it and the store waits for `patience`
    seconds, or without end if that is None. `read_only` refuses every write.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        read_only: bool = False,
        patience: float | None = 10,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        self.read_only = read_only
        self.locks = Locks(self.path)
        self._patience = patience
        self._notify = notify
        self._checked = False
        self._whole_size = 0
        self._thread = _thread_of(self.path)

    @property
    def exists(self) -> bool:
        if self.path.is_dir():
            raise StoreError(f"{self.path} is a folder. Name a file, such as evenhand.duckdb.")
        return self.path.exists() and self.path.stat().st_size > 0

    def stop_waiting(self) -> None:
        """Fail at once, in every thread, if another program holds the file."""
        self._patience = 0

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent view. Inside another `read` or `write`, it is the same connection."""
        if (db := getattr(self._thread, "db", None)) is not None:
            yield db
        elif not self.exists:
            with engines.empty(_SETTINGS) as db:
                yield db
        else:
            with self._session(write=False) as db:
                self._checked = self._checked or self._version(db) == schema.current_version()
                if self._checked:
                    yield db
                    return
            if self.read_only:
                raise StoreError(
                    f"{self.path} is from an older release. Run `evenhand runs` to upgrade it."
                )
            self._check()
            with self._session(write=False) as db:
                yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction: an exception undoes all of it. An inner `write` joins the outer."""
        self._require_writable()
        if (db := getattr(self._thread, "db", None)) is not None:
            yield db
            return
        if not self.exists:
            self._create()
        self._check()
        with self._session(write=True) as db:
            db.begin()
            yield db
            db.commit()
        self._whole_size = self.path.stat().st_size

    @contextmanager
    def erase(self, run_id: str) -> Iterator[Connection]:
        """Replace the file by a copy without this run, since DuckDB keeps deleted rows' bytes.

        The block runs first, as the only writer, and may still refuse. The copy takes the file's
        place in one step, so a kill leaves either every run or every other run.
        """
        self._check()
        with self._session(write=True, closable=True) as db:
            yield db
            draft = self._draft()
            try:
                storage.copy_without(db, run_id, draft)
                # A log of the old file must never be replayed on the new one.
                db.execute("CHECKPOINT")
                db.close()
                _log_of(self.path).unlink(missing_ok=True)
                # What a killed process spilled from memory.
                shutil.rmtree(f"{self.path}.tmp", ignore_errors=True)
                self.locks.forget(run_id)
                old = self.path.stat()
                shutil.copymode(self.path, draft)
                for owner in (-1, old.st_uid) if hasattr(os, "chown") else ():
                    with suppress(PermissionError):
                        os.chown(draft, owner, old.st_gid)
                draft.replace(self.path)
            except (*_DISK_FAULTS, OSError) as error:
                size = self.path.stat().st_size / 1e6
                raise StoreError(
                    f"{self._fault(error, write=True)} Nothing was deleted: deleting writes the "
                    f"store anew, which takes up to {size:,.0f} MB beside it."
                ) from None
            finally:
                db.close()
                self._draft()

    def _draft(self) -> Path:
        """Where a new file is built, cleared of what a kill left there."""
        draft = self.locks.file("new.duckdb")
        for leftover in (draft, _log_of(draft)):
            leftover.unlink(missing_ok=True)
        return draft

    def _require_writable(self) -> None:
        if self.read_only:
            raise StoreError("This store is open read-only, so nothing can be changed.")
        for path in (self.path, self.path.parent):
            if path.exists() and not os.access(path, os.W_OK):
                raise StoreError(
                    f"Cannot write to the store: {path} is read-only. Ask its owner for the right "
                    "to write, or name another store with --store."
                )

    def _create(self) -> None:
        """Build the file under another name, so that a crash leaves no half-made store."""
        with self.locks.turn(write=True), self._explained(write=True):
            if self.exists:
                return
            draft = self._draft()
            _log_of(self.path).unlink(missing_ok=True)
            with engines.attached(draft, _SETTINGS, write=True) as db:
                schema.migrate(db, 0)
                db.execute("CHECKPOINT")
            draft.chmod(0o600)
            draft.replace(self.path)

    def _check(self) -> None:
        """Look before opening for writing, so that a store we refuse is left untouched."""
        self._require_writable()
        size = self.path.stat().st_size
        if not self._whole_size or size < self._whole_size:
            with self._session(write=False) as db:
                version, size = self._version(db), self.path.stat().st_size
                # DuckDB would write to a file that has lost its end, and so bury the loss.
                if lost := storage.missing_bytes(db, size):
                    raise self._damaged(f"its last {lost:,} bytes are missing")
            if version < schema.current_version():
                with self._session(write=True) as db:
                    schema.migrate(db, self._version(db))
        self._checked, self._whole_size = True, size

    def _version(self, db: Connection) -> int:
        try:
            row = db.execute("SELECT version FROM evenhand").fetchone()
        except (duckdb.CatalogException, duckdb.BinderException):
            row = None
        if row is None or not isinstance(row[0], int):
            raise StoreError(f"{self.path} is not an Evenhand store. Name another with --store.")
        if row[0] > schema.current_version():
            raise StoreError(
                f"{self.path} is from a newer release of Evenhand (format {row[0]}; this one "
                f"reads up to {schema.current_version()}). Upgrade Evenhand to open it."
            )
        return row[0]

    @contextmanager
    def _session(self, *, write: bool, closable: bool = False) -> Iterator[Connection]:
        """With `closable`, closing the connection lets go of the file at once."""
        with self._explained(write=write), ExitStack() as stack:
            db = self._wait_for_file(stack, write=write, closable=closable)
            if write:
                # DuckDB would make its log, which holds patients' text, readable by everyone.
                mode = self.path.stat().st_mode & 0o777
                os.close(os.open(_log_of(self.path), os.O_CREAT | os.O_WRONLY, mode))
                self._version(db)
            # In an interactive process DuckDB would draw it on stdout, among the results.
            db.execute("SET enable_progress_bar = false")
            self._thread.db = db
            try:
                yield db
            finally:
                self._thread.db = None

    def _wait_for_file(self, stack: ExitStack, *, write: bool, closable: bool) -> Connection:
        since = None
        while True:
            try:
                with ExitStack() as attempt:
                    attempt.enter_context(self.locks.turn(write=write))
                    db = self._connect(attempt, write=write, closable=closable)
                    stack.push(attempt.pop_all())
                    return db
            except _HeldError:
                held = f"Another program has {self.path} open."
                if since is None:
                    since = time.monotonic()
                    if self._notify:
                        self._notify(f"{held} Waiting for it to let go.")
                if self._patience is not None and time.monotonic() - since >= self._patience:
                    raise StoreError(f"{held} Close it there, and try again.") from None
                time.sleep(0.2)

    def _connect(self, stack: ExitStack, *, write: bool, closable: bool) -> Connection:
        try:
            if closable:
                return stack.enter_context(duckdb.connect(self.path, not write, _SETTINGS))
            return stack.enter_context(engines.attached(self.path, _SETTINGS, write=write))
        except (duckdb.ConnectionException, duckdb.ResourceInUseException):
            raise _HeldError from None
        except duckdb.Error as error:
            if any(sign in str(error) for sign in _HELD):
                raise _HeldError from None
            raise self._fault(error, write=write) from None

    @contextmanager
    def _explained(self, *, write: bool) -> Iterator[None]:
        try:
            yield
        except (*_DISK_FAULTS, OSError) as error:
            raise self._fault(error, write=write) from None

    def _fault(self, error: Exception, *, write: bool) -> StoreError:
        cause = str(error).splitlines()[0].rstrip(".")
        if not os.access(self.path, os.R_OK) and self.path.exists():
            return StoreError(f"You may not read {self.path}. Ask its owner for access.")
        if "Cannot open file" in cause and not write:
            # Windows gives the reason in the user's language, and it is seldom damage.
            return StoreError(f"Cannot open {self.path} ({cause}). Close any program that has it.")
        if write:
            full = shutil.disk_usage(self.path.parent).free < 2**24
            advice = "The disk is full: free some space." if full else "Check the disk."
            return StoreError(f"Cannot write to {self.path} ({cause}). {advice}")
        return self._damaged(cause)

    def _damaged(self, cause: str) -> StoreError:
        return StoreError(
            f"{self.path} is damaged, or is not an Evenhand store ({cause}). It was not changed. "
            "Restore a backup, or name another store with --store."
        )


@contextmanager
def in_memory() -> Iterator[Store]:
    """An empty store that never reaches the disk. It lasts for this block, in this thread."""
    store = Store(Path(tempfile.gettempdir(), uuid.uuid4().hex))
    with duckdb.connect(config=_SETTINGS | {"temp_directory": ""}) as db:
        schema.migrate(db, 0)
        store._thread.db = db
        yield store


def _log_of(path: Path) -> Path:
    return path.with_name(path.name + ".wal")
