"""Show a problem as one message, wherever on the page it arises."""

from collections.abc import Iterator
from contextlib import contextmanager

from evenhand.errors import EvenhandError
from evenhand.ui.parts import context, text


@contextmanager
def explained() -> Iterator[None]:
    """End the block on an error that the reader can act on, and go on with the page."""
    try:
        yield
    except context.PageEnded:
        pass
    except EvenhandError as error:
        text.fail(str(error))


def on_script_error(error: Exception) -> bool:
    """Cover widget callbacks and fragments, which run outside the page's own guard."""
    if isinstance(error, EvenhandError):
        text.fail(str(error))
    return isinstance(error, EvenhandError | context.PageEnded)
