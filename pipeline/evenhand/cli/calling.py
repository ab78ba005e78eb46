"""How a command hands its options to the verb of `evenhand` that does its work."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

from typer import Exit

from evenhand import waiting
from evenhand.cli import show
from evenhand.cli.options import StorePath

if TYPE_CHECKING:
    import pandas as pd

    from evenhand.analysis import RunData
    from evenhand.store import Store

_Result = TypeVar("_Result")
_STORE = inspect.Parameter(
    "store", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=StorePath
)
_options: ContextVar[dict[str, Any]] = ContextVar("options")


def command(body: Callable[..., None]) -> Callable[..., None]:
    """The command with a `--store` and a progress bar, and its options at hand for `call`."""

    @wraps(body)
    def run(**options: Any) -> None:
        with show.progress_bar() as progress:
            waiting.shown.set(watcher := waiting.Watcher(progress, show.note))
            _options.set(options | {"watcher": watcher})
            del options["store"]
            body(**options)

    own = inspect.signature(body)
    run.__signature__ = own.replace(parameters=[*own.parameters.values(), _STORE])  # type: ignore[attr-defined]
    return run


def call(verb: Callable[..., _Result], **instead: Any) -> _Result:
    """Call a verb with each of the command's options that it has a parameter for.

    An option that is None is left to the verb's default. A verb that reports as it works does so
    to the terminal.
    """
    taken, options = inspect.signature(verb).parameters, _options.get()
    offered = options | {"tell": show.note if options.get("json") else show.say}
    given = {name: one for name, one in offered.items() if name in taken and one is not None}
    return verb(**given | instead)


def listed(verb: Callable[..., "pd.DataFrame"], **instead: Any) -> "pd.DataFrame":
    """The verb's table, to put in words. With `--json` it is printed, and the command ends."""
    frame = call(verb, **instead)
    if _options.get()["json"]:
        show.as_json(frame)
        raise Exit
    return frame


def opened(*, patient: bool = False) -> "Store":
    """The command's store."""
    from evenhand.api.places import open_store

    return open_store(_options.get()["store"], patient=patient)


def loaded(run: str) -> "RunData":
    from evenhand import analysis
    from evenhand.api.places import open_run

    return analysis.load(*open_run(run, opened()))
