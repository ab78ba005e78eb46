"""The models that some work asks: how they are checked, kept within limits, and stopped."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Sequence,
)
from contextlib import aclosing, contextmanager
from typing import TypeVar

from evenhand import models, waiting
from evenhand.config import AuditConfig, ModelConfig
from evenhand.errors import EvenhandError, ModelError, RunStoppedError
from evenhand.models.base import Deliver, Model
from evenhand.records import Prompt, Reply
from evenhand.runs.asking.loop import wait_for
from evenhand.runs.planning.budget import Budget

_CAUSES_SHOWN = 3
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Chunks = Iterator[Sequence[_Item]] | AsyncIterator[Sequence[_Item]]


class Pool:
    """An audit's models, built on first use. `halt` is why they may be asked no more."""

    def __init__(self, config: AuditConfig) -> None:
        self.budget, self._folder = Budget(config), config.folder
        self.halt: EvenhandError | None = None
        self._built: dict[str, Model] = {}
        self._answered = 0
        self._explained: set[str] = set()

    def __getitem__(self, config: ModelConfig) -> Model:
        key = config.model_dump_json()
        if key not in self._built:
            self._built[key] = models.build(config, waiting.tell, folder=self._folder)
        return self._built[key]

    @property
    def asked(self) -> int:
        return self._answered + sum(model.lost for model in self._built.values())

    def run(self, used: Iterable[ModelConfig], work: Callable[[], Awaitable[_Result]]) -> _Result:
        """Work once the `used` models are known to answer, so nothing is stored if one doesn't."""

        async def checked() -> _Result:
            try:
                for config in used:
                    await self[config].check()
                return await work()
            finally:
                for model in self._built.values():
                    await model.close()

        return wait_for(checked())

    async def ask(
        self, model: ModelConfig, prompt: Prompt, samples: Sequence[int], deliver: Deliver
    ) -> None:
        """Ask within the budget. Raises once the work has to stop."""

        def answered(sample: int, reply: Reply) -> None:
            self._answered += 1
            if reply.finish == "error":
                self._explain_failure(model, reply.detail)
            deliver(sample, reply)

        while samples:
            if self.halt:
                raise self.halt
            samples = await self.budget.spend(self[model], prompt, samples, answered)

    async def reply(self, model: ModelConfig, prompt: Prompt, sample: int = 0) -> Reply:
        replies: list[Reply] = []
        await self.ask(model, prompt, [sample], lambda _, reply: replies.append(reply))
        return replies[0]

    def _explain_failure(self, model: ModelConfig, cause: str) -> None:
        """Say the first few causes at once, so that nobody waits hours for a count of errors."""
        notice = f"A call to {model.name} failed ({cause})."
        if notice not in self._explained and len(self._explained) < _CAUSES_SHOWN:
            self._explained.add(notice)
            waiting.tell(notice)

    @contextmanager
    def halting(self) -> Iterator[None]:
        """A model that fails for good, or a limit that is reached, becomes the `halt`."""
        try:
            yield
        except (ModelError, RunStoppedError) as error:
            self.halt = self.halt or error

    async def each(
        self, chunks: _Chunks[_Item], do: Callable[[_Item], Awaitable[None]], *used: ModelConfig
    ) -> None:
        """Do every item, as many at a time as the `used` models take. Chunks are read ahead.

        A halt starts no more of them, but lets those under way end: they are paid for.
        """
        items, turn = _read_ahead(chunks), asyncio.Lock()
        width = max((self[model].width for model in used), default=1)

        async def worker() -> None:
            while not self.halt:
                async with turn:
                    item = await anext(items, None)
                if item is None:
                    return
                with self.halting():
                    await do(item)

        async with aclosing(items):
            await together([worker() for _ in range(width)])


async def _read_ahead(chunks: _Chunks[_Item]) -> AsyncGenerator[_Item, None]:
    def fetch() -> asyncio.Future[Sequence[_Item] | None]:
        if isinstance(chunks, AsyncIterator):
            return asyncio.ensure_future(anext(chunks, None))
        return asyncio.ensure_future(asyncio.to_thread(next, chunks, None))

    coming = fetch()
    try:
        while (chunk := await coming) is not None:
            coming = fetch()
            for item in chunk:
                yield item
    finally:
        coming.cancel()


async def together(work: Sequence[Coroutine[None, None, None]]) -> None:
    """Await all. The first failure cancels the rest and is raised as it is, not in a group."""
    try:
        async with asyncio.TaskGroup() as group:
            for item in work:
                group.create_task(item)
    except ExceptionGroup as failed:
        raise failed.exceptions[0] from None
