"""Progress and notices from work that any verb or page may set off, however deep it lies."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

Progress = Callable[[str, int, int], None]
"""Is told what is being done, how much of it is done, and of how much."""

Notify = Callable[[str], None]
"""Receives a sentence for the user: a wait, an adapted setting, a download."""


class Watcher(NamedTuple):
    """Where work reports its progress and its notices."""

    progress: Progress = lambda what, done, total: None
    notify: Notify = lambda message: None


shown: ContextVar[Watcher] = ContextVar("shown", default=Watcher())  # noqa: B039
"""Set by the command or the page that someone is waiting for."""


def report(what: str, done: int, total: int) -> None:
    shown.get().progress(what, done, total)


def tell(message: str) -> None:
    shown.get().notify(message)


@contextmanager
def showing(progress: Progress | None = None, notify: Notify | None = None) -> Iterator[None]:
    """Have whichever of these is given hear of the work within."""
    outer = shown.get()
    token = shown.set(Watcher(progress or outer.progress, notify or outer.notify))
    try:
        yield
    finally:
        shown.reset(token)
