"""What the phases of a run share: its models, budget and saver, and the way it stops."""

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
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

from evenhand import audits, models
from evenhand.config import AuditConfig, ModelConfig
from evenhand.errors import EvenhandError, ModelError, RunStoppedError
from evenhand.models.base import Deliver, Model, Notify
from evenhand.records import Ask, Prompt, Reply, Run, RunStatus
from evenhand.runs.asking import due as dues
from evenhand.runs.asking import unreadable
from evenhand.runs.asking.saver import Saver
from evenhand.runs.planning.budget import Budget, check_prices
from evenhand.schedule import Schedule
from evenhand.store import Store, progress, rows
from evenhand.waiting import Progress

Task = Callable[[], Awaitable[None]]

_CAUSES_SHOWN = 3
_Item = TypeVar("_Item")
_Chunks = Iterator[Sequence[_Item]] | AsyncIterator[Sequence[_Item]]


@dataclass
class Watcher:
    """Where a run reports its progress and its notices."""

    progress: Progress = lambda what, done, total: None
    notify: Notify = lambda message: None


@dataclass
class ModelPool:
    """The models of a run, built on first use. `notify` may be replaced at any time."""

    notify: Notify
    folder: Path | None = None
    _built: dict[str, Model] = field(default_factory=dict)

    def __getitem__(self, config: ModelConfig) -> Model:
        key = config.model_dump_json()
        if key not in self._built:
            self._built[key] = models.build(config, self._say, folder=self.folder)
        return self._built[key]

    @property
    def lost(self) -> int:
        return sum(model.lost for model in self._built.values())

    def _say(self, message: str) -> None:
        self.notify(message)

    @asynccontextmanager
    async def checked(self, used: Iterable[ModelConfig]) -> AsyncIterator[Self]:
        """Once the `used` models are known to answer, so that nothing is stored if one doesn't."""
        try:
            for config in used:
                await self[config].check()
            yield self
        finally:
            for model in self._built.values():
                await model.close()


def pool_for(
    config: AuditConfig, used: Iterable[ModelConfig], watcher: Watcher
) -> AbstractAsyncContextManager[ModelPool]:
    check_prices(config)
    return ModelPool(watcher.notify, config.folder).checked(used)


class Session:
    """One stretch of work on a run, from `run` or `resume` until it ends or stops."""

    def __init__(
        self, store: Store, run: Run, audit: audits.Audit, pool: ModelPool, watcher: Watcher
    ) -> None:
        self.store, self.run, self.audit, self.pool = store, run, audit, pool
        self.config = audit.config
        self.budget = Budget(self.config)
        self.saver = Saver(store, run)
        self.show_progress = watcher.progress
        self.asked = 0
        self.halt: EvenhandError | None = None
        self.ending: tuple[RunStatus, str] = "complete", ""
        """The run's status and message, if nothing stops the work."""
        self.watch: unreadable.Watch | None = None
        self._explained: set[str] = set()
        self.tell = watcher.notify
        pool.notify = self.notify

    def notify(self, message: str) -> None:
        self.saver.batch.message = message
        self.tell(message)

    async def record(self, rounds: Schedule) -> dues.Due:
        self.run, due = await asyncio.to_thread(dues.record, self.store, self.run, rounds)
        return due

    async def ask(
        self, model: ModelConfig, prompt: Prompt, samples: Sequence[int], deliver: Deliver
    ) -> None:
        """Ask within the budget. Raises once the run has to stop."""

        def answered(sample: int, reply: Reply) -> None:
            self.asked += 1
            if reply.finish == "error":
                self._explain_failure(model, reply.detail)
            deliver(sample, reply)

        while samples:
            await self.saver.keep_up()
            if self.halt:
                raise self.halt
            samples = await self.budget.spend(self.pool[model], prompt, samples, answered)

    async def reply(self, model: ModelConfig, prompt: Prompt, sample: int) -> Reply:
        replies: list[Reply] = []
        await self.ask(model, prompt, [sample], lambda _, reply: replies.append(reply))
        return replies[0]

    def _explain_failure(self, model: ModelConfig, cause: str) -> None:
        """Say the first few causes at once, so that nobody waits hours for a count of errors."""
        notice = f"A call to {model.name} failed ({cause})."
        if notice not in self._explained and len(self._explained) < _CAUSES_SHOWN:
            self._explained.add(notice)
            self.notify(notice)

    async def each(
        self, chunks: _Chunks[_Item], do: Callable[[_Item], Awaitable[None]], width: int
    ) -> None:
        """Do every item, `width` at a time, reading the next chunk on a thread meanwhile.

        A halt starts no more of them, but lets those under way end: they are paid for.
        """
        items = _read_ahead(chunks)
        turn = asyncio.Lock()

        async def worker() -> None:
            while not self.halt:
                async with turn:
                    item = await anext(items, None)
                if item is None:
                    return
                try:
                    await do(item)
                except (ModelError, RunStoppedError) as error:
                    self.halt = self.halt or error

        async with aclosing(items):
            await together([worker() for _ in range(width)])

    def writers(self, case_ids: Sequence[str]) -> dict[str, dict[str, Ask]]:
        """For each case, any rewriter and any checker, by role."""
        roles = {role: self.helpers(role, m, case_ids) for role, m in self.config.writers.items()}
        return {key: {role: asks[key] for role, asks in roles.items()} for key in case_ids}

    @property
    def writing_width(self) -> int:
        return max((self.pool[model].width for model in self.config.writers.values()), default=1)

    def helpers(self, role: str, model: ModelConfig, case_ids: Sequence[str]) -> dict[str, Ask]:
        """A judge or the like for each case, which is asked nothing twice, nor what is stored."""
        own_only = self.run.state.fresh
        earlier = progress.cached_calls(self.store, self.run.id, role, case_ids, own_only=own_only)
        return {key: self._helper(role, model, key, earlier) for key in case_ids}

    def _helper(
        self, role: str, model: ModelConfig, case_id: str, earlier: dict[str, progress.Call]
    ) -> Ask:
        asked: dict[tuple[Prompt, int], asyncio.Future[Reply]] = {}

        async def call(prompt: Prompt, sample: int) -> Reply:
            key = models.request_key(model, prompt, sample)
            if old := earlier.get(key):
                self.saver.batch.calls += [old] if old.reused else []
                return old.reply
            reply = await self.reply(model, prompt, sample)
            if key and reply.finish != "error":
                self.saver.batch.calls.append(progress.Call(case_id, role, key, reply, rows.now()))
            return reply

        async def ask(prompt: Prompt, sample: int) -> Reply:
            if (prompt, sample) not in asked:
                asked[prompt, sample] = asyncio.ensure_future(call(prompt, sample))
            try:
                return await asked[prompt, sample]
            except (ModelError, RunStoppedError) as error:
                self.halt = self.halt or error
                await asyncio.gather(*asked.values(), return_exceptions=True)
                raise

        return ask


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
