"""Find the store and the run that a caller means, and write files without half-writing them."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Protocol

from evenhand import paths
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.store import Store as Store
from evenhand.store import runs


class HasRun(Protocol):
    @property
    def run(self) -> Run: ...


StoreLike = Store | str | Path | None
RunLike = Run | HasRun | str

log = logging.getLogger("evenhand")


def open_store(store: StoreLike, *, patient: bool = False) -> Store:
    """A `patient` store waits without end for another program to let go of the file."""
    if isinstance(store, Store):
        return store
    return Store(paths.store_path(store), patience=None if patient else 30, notify=log.warning)


def open_run(run: RunLike, store: StoreLike, *, patient: bool = False) -> tuple[Store, Run]:
    opened = open_store(store, patient=patient)
    if not isinstance(run, str):
        run = run.id if isinstance(run, Run) else run.run.id
    return opened, runs.get_run(opened, run)


@contextmanager
def whole_file(path: str | Path, store: Store) -> Iterator[IO[bytes]]:
    """A file that replaces `path` only once it is whole, and on POSIX is its owner's alone."""
    given = Path(path).expanduser()
    target = given.resolve()
    if target == store.path:
        raise InputError(f"{path} is the store itself. Choose another file.")
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    try:
        if given.exists() and not given.is_file():
            with tempfile.TemporaryFile() as spool, given.open("wb") as device:
                yield spool
                spool.seek(0)
                shutil.copyfileobj(spool, device)
            return
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=".")
        try:
            # Windows neither moves nor deletes a file that is open.
            with os.fdopen(handle, "w+b") as file:
                yield file
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
