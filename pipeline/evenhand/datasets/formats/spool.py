"""Values that wait on disk, so that a large import needs no more memory than a small one."""

import io
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from evenhand.errors import InputError

_T = TypeVar("_T")
_IN_MEMORY = 16_000_000
BATCH = 2048


def batched(items: Iterable[_T]) -> Iterator[list[_T]]:
    rest = iter(items)
    while batch := list(islice(rest, BATCH)):
        yield batch


class Spool:
    """Its file has no name, so nothing else can read it, and a killed process leaves nothing."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        # A page's script may start again before its last pass has ended.
        self._turn = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, value: object) -> int:
        """Keep a value, and return the place to `get` it from."""
        try:
            place = self._file.seek(0, io.SEEK_END)
            pickle.dump(value, self._file)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot keep the rows in {tempfile.gettempdir()} ({error.strerror}). Free some "
                "space there, or set TMPDIR to another folder."
            ) from None
        return place

    def get(self, place: int) -> Any:
        with self._turn:
            self._file.seek(place)
            return pickle.load(self._file)
