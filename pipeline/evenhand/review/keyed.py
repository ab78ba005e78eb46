"""Until its last caller has moved."""

from typing import Any


def Keyed(*given: Any) -> Any:
    return given
