"""Progress from work that any verb or page may set off, however deep within it that lies."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[str, int, int], None]
"""Is told what is being done, how much of it is done, and of how much."""

shown: ContextVar[Progress] = ContextVar("shown", default=lambda what, done, total: None)
"""Set by the command or the page that someone is waiting for."""


def report(what: str, done: int, total: int) -> None:
    shown.get()(what, done, total)


@contextmanager
def showing(progress: Progress | None) -> Iterator[None]:
    """Have a verb's own `progress`, if it is given one, hear of the work within."""
    token = shown.set(progress or shown.get())
    try:
        yield
    finally:
        shown.reset(token)
