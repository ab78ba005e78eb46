"""Progress from work that any verb or page may set off, however deep within it that lies."""

from collections.abc import Callable
from contextvars import ContextVar

Progress = Callable[[str, int, int], None]
"""Is told what is being done, how much of it is done, and of how much."""

shown: ContextVar[Progress] = ContextVar("shown", default=lambda what, done, total: None)
"""Set by the command or the page that someone is waiting for."""
