"""What the phases of a run share: its models, its saver, and the helpers' stored replies."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from evenhand import audits, models
from evenhand.config import ModelConfig
from evenhand.errors import ModelError, RunStoppedError
from evenhand.records import Ask, Prompt, Reply, Run, RunStatus
from evenhand.runs.asking import due as dues
from evenhand.runs.asking import unreadable
from evenhand.runs.asking.pool import Pool
from evenhand.runs.asking.saver import Saver
from evenhand.schedule import Schedule
from evenhand.store import Store, progress, rows

Task = Callable[[], Awaitable[None]]


class Session:
    """One stretch of work on a run, from `run` or `resume` until it ends or stops."""

    def __init__(self, store: Store, run: Run, audit: audits.Audit, pool: Pool) -> None:
        self.store, self.run, self.audit, self.pool = store, run, audit, pool
        self.config = audit.config
        self.saver = Saver(store, run)
        self.ending: tuple[RunStatus, str] = "complete", ""
        """The run's status and message, if nothing stops the work."""
        self.watch: unreadable.Watch | None = None
        self.fetching = asyncio.Lock()
        """Held while the next requests are read from the store."""

    async def record(self, rounds: Schedule) -> dues.Due:
        self.run, due = await asyncio.to_thread(dues.record, self.store, self.run, rounds)
        return due

    def writers(self, case_ids: Sequence[str]) -> dict[str, dict[str, Ask]]:
        """For each case, any rewriter and any checker, by role."""
        roles = {role: self.helpers(role, m, case_ids) for role, m in self.config.writers.items()}
        return {key: {role: asks[key] for role, asks in roles.items()} for key in case_ids}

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
            await self.saver.keep_up()
            reply = await self.pool.reply(model, prompt, sample)
            if key and reply.finish != "error":
                self.saver.batch.calls.append(progress.Call(case_id, role, key, reply, rows.now()))
            return reply

        async def ask(prompt: Prompt, sample: int) -> Reply:
            if (prompt, sample) not in asked:
                asked[prompt, sample] = asyncio.ensure_future(call(prompt, sample))
            try:
                return await asked[prompt, sample]
            except (ModelError, RunStoppedError) as error:
                self.pool.halt = self.pool.halt or error
                await asyncio.gather(*asked.values(), return_exceptions=True)
                raise

        return ask
