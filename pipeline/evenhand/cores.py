"""Long work in plain Python, shared with a second process so that it runs on two cores.

The standard pools will not do. A fork is unsafe beside the dashboard's threads, and a spawned
worker runs the user's script again, and outlives a parent that is killed.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import islice, starmap
from typing import IO, Any, TypeVar, cast

from evenhand import collector

_Result = TypeVar("_Result")
_Batch = TypeVar("_Batch", bound=Sequence[tuple[Any, ...]])
_WITH_THE_HELPER, _IN_MEMORY = 3, 10


@contextmanager
def mapped(
    work: Callable[..., _Result], batches: Iterator[_Batch], *, long: bool
) -> Iterator[Iterator[tuple[_Batch, list[_Result]]]]:
    """Each batch of arguments, in order, with what `work` returns for them.

    The helper begins at once, and nothing waits for it. What it has not done in time, or cannot do
    (as with a type of outcome that a script registered), is done here, and errors are raised here.

    Args:
        work: a function that changes nothing, whose results are small beside its arguments.
        batches: the arguments of each call.
        long: whether the work is worth a quarter of a second to start the helper.
    """
    if not long or os.cpu_count() == 1:
        yield ((batch, list(starmap(work, batch))) for batch in batches)
        return

    def here(batch: _Batch) -> tuple[_Batch, Future[list[_Result]]]:
        results: Future[list[_Result]] = Future()
        results.set_result(list(starmap(work, batch)))
        return batch, results

    def finished(batch: _Batch, results: Future[list[_Result]]) -> tuple[_Batch, list[_Result]]:
        if not results.done() or results.exception():
            _, results = here(batch)
        return batch, results.result()

    def in_order() -> Iterator[tuple[_Batch, list[_Result]]]:
        for batch in batches:
            busy = sum(not results.done() for _, results in begun) >= _WITH_THE_HELPER
            begun.append(here(batch) if busy else (batch, helper.submit(work, batch)))
            if begun[0][1].done() or len(begun) > _IN_MEMORY:
                yield finished(*begun.popleft())
        # The rest from its end, so as to meet the helper and not to race it.
        yield from reversed(list(starmap(finished, reversed(begun))))

    with closing(_Helper()) as helper:
        begun = deque((one, helper.submit(work, one)) for one in islice(batches, _WITH_THE_HELPER))
        yield in_order()


class _Helper:
    """A process that answers batches in the order of their sending, until its input ends."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        self._orders = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._sending, self._receiving = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def submit(self, work: Callable[..., _Result], batch: _Batch) -> Future[list[_Result]]:
        self._sending.submit(_send, self._orders, pickle.dumps((work, batch)))
        return self._receiving.submit(self._answer)

    def _answer(self) -> Any:
        try:
            return pickle.load(self._answers)
        except Exception:
            # Whatever came next could be taken for another batch's answer.
            self._answers.close()
            raise

    def close(self) -> None:
        self._process.kill()
        self._receiving.shutdown()
        self._sending.shutdown()
        with suppress(OSError):
            self._orders.close()
        self._answers.close()
        self._process.wait()


def _send(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(data)
    pipe.flush()


if __name__ == "__main__":
    collector.spare()
    while True:
        _send(sys.stdout.buffer, pickle.dumps(list(starmap(*pickle.load(sys.stdin.buffer)))))
