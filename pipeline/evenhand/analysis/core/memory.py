"""The one cache: a result is kept on the revision of the run that it was computed from."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from evenhand.analysis.core.data import RunData

_Given = ParamSpec("_Given")
_Result = TypeVar("_Result")


def remembered(
    function: Callable[Concatenate[RunData, _Given], _Result],
) -> Callable[Concatenate[RunData, _Given], _Result]:
    """Compute `function(data, ...)` once for each set of arguments, which must be hashable.

    Every caller gets the same object, so none may alter it.
    """

    @wraps(function)
    def recall(data: RunData, /, *args: _Given.args, **named: _Given.kwargs) -> _Result:
        key = (function, args, frozenset(named.items()))
        return data.remember(key, lambda: function(data, *args, **named))

    return recall
