"""When the next request may start: concurrency that backs off and recovers, and a rate cap."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

from evenhand.errors import ModelError

FIRST_DELAY = 0.5
LONGEST_DELAY = 30.0


def backoff(attempt: int) -> float:
    """Seconds before retry number `attempt`, from 1. Jitter keeps retries from bunching."""
    return min(FIRST_DELAY * 2.5 ** min(attempt - 1, 10), LONGEST_DELAY) * random.uniform(0.5, 1)


class Pacer:
    """Halves the open requests on overload, and adds one back for each round of answers."""

    def __init__(self, concurrency: int, per_minute: float | None = None) -> None:
        self.limit = concurrency
        self.failure: ModelError | None = None
        self._most = concurrency
        self._gap = 60 / per_minute if per_minute else 0.0
        self._open = self._answers = self._round = 0
        self._next_start = 0.0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()
        self._stopped = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        """Wait for a turn, first come first served. Yields a ticket for `slow_down`."""
        async with self._queue:
            while True:
                self.check()
                if self._open >= self.limit:
                    self._freed.clear()
                    await self._freed.wait()
                elif (wait := self._next_start - time.monotonic()) > 0:
                    await self.sleep(wait)
                else:
                    break
            self._next_start = time.monotonic() + self._gap
            self._open += 1
        try:
            yield self._round
        finally:
            self._open -= 1
            self._freed.set()

    def answered(self) -> None:
        self._answers += 1
        if self._answers >= self.limit and self.limit < self._most:
            self.limit += 1
            self._answers = 0
            self._freed.set()

    def slow_down(self, ticket: int) -> bool:
        """Halve once for all the requests that were open together. True for the first of them."""
        if ticket != self._round:
            return False
        self._round += 1
        self._answers = 0
        self.limit = max(1, self.limit // 2)
        return True

    def pause(self, seconds: float) -> None:
        """Start nothing for this long."""
        self._next_start = max(self._next_start, time.monotonic() + seconds)

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopped.wait()

    def stop(self, error: ModelError) -> NoReturn:
        """Fail this request, those that wait and every later one, so that nothing more is sent."""
        self.failure = self.failure or error
        self._stopped.set()
        self._freed.set()
        raise type(self.failure)(str(self.failure))

    def check(self) -> None:
        if self.failure:
            self.stop(self.failure)
