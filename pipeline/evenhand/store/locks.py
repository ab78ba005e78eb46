"""File locks kept in a folder beside the store. The system frees them when a process dies."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, ReadWriteLock, Timeout

from evenhand.errors import InputError, StoreError

_POLL = 0.005


class Locks:
    def __init__(self, store: Path) -> None:
        self.folder = store.with_name(store.name + ".locks")

    def file(self, name: str) -> Path:
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise StoreError(
                f"Cannot write in {self.folder.parent}: {error.strerror}. "
                "Name another store with --store."
            ) from None
        return self.folder / name

    @property
    def usable(self) -> bool:
        """False on a read-only volume, where there is no writer to keep out either."""
        return os.access(self.folder if self.folder.is_dir() else self.folder.parent, os.W_OK)

    def mutex(self, name: str) -> FileLock:
        return FileLock(self.file(f"{name}.lock"), poll_interval=_POLL)

    @contextmanager
    def turn(self, *, write: bool) -> Iterator[None]:
        """Many readers or one writer.

        Whoever is next waits inside the turnstile, so a stream of readers cannot starve a writer.
        """
        with ExitStack() as stack:
            if write or self.usable:
                try:
                    lock = ReadWriteLock(self.file("access.lock"), is_singleton=False)
                    stack.callback(lock.close)
                    with self.mutex("turnstile"):
                        stack.enter_context(lock.write_lock() if write else lock.read_lock())
                except (OSError, ValueError, sqlite3.Error) as error:
                    raise StoreError(f"Cannot take a lock in {self.folder}: {error}.") from None
            yield

    @contextmanager
    def working_on(self, run_id: str) -> Iterator[None]:
        """Mark a run as alive for as long as this process works on it, and as not cancelled."""
        lock = FileLock(self.file(f"{run_id}.lock"), thread_local=False)
        try:
            with self.mutex("probe"):
                lock.acquire(blocking=False)
        except Timeout:
            raise InputError("This run is running. Wait for it, or cancel it first.") from None
        try:
            self.cancel_flag(run_id).unlink(missing_ok=True)
            yield
        finally:
            lock.release()

    def alive(self, run_id: str) -> bool:
        if not self.usable:
            return False
        # A probe holds the lock for an instant, which another probe would take for a live run.
        with self.mutex("probe"):
            try:
                with FileLock(self.file(f"{run_id}.lock"), blocking=False):
                    return False
            except Timeout:
                return True

    def cancel_flag(self, run_id: str) -> Path:
        """A file whose presence asks the run's process to stop."""
        return self.file(f"{run_id}.cancel")

    def forget(self, run_id: str) -> None:
        for leftover in self.folder.glob(f"{run_id}.*"):
            leftover.unlink(missing_ok=True)
