"""Take in a run's records as they arrive, from a model or a file, and write them in batches."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from evenhand.records import Case, Exclusion, Judgment, Reply, Response, Run, Variant
from evenhand.runs.asking import work
from evenhand.runs.asking.job import Job
from evenhand.store import Store, progress, rows, runs, writing

INTERVAL = 0.4
_MAX_AGE = 1.0
_MAX_ROWS = 10_000


@dataclass
class Batch:
    """`judged` lists each (case, model) whose earlier verdicts these judgments replace."""

    variants: list[Variant] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    judgments: list[Judgment] = field(default_factory=list)
    calls: list[progress.Call] = field(default_factory=list)
    judged: list[tuple[str, str]] = field(default_factory=list)
    message: str | None = None


class Saver:
    """Add to `batch` between awaits, and what was added together is saved together.

    Attributes:
        saved: how many replies it has written.
        reused: for each of those that came from another run, when it was given.
        seen: is shown each response that is kept, with what was read from it.
    """

    def __init__(self, store: Store, run: Run) -> None:
        self.batch = Batch()
        self.saved = 0
        self.reused: list[datetime | None] = []
        self.seen: Callable[[Case, Response, list[Judgment]], None] = lambda *_: None
        self._store = store
        self._run = run
        self._writing: asyncio.Future[None] | None = None
        self._since = 0.0

    def keep(self, case: Case, response: Response) -> None:
        response, judgments = work.parsed(self._run.design, case, response)
        self.batch.responses.append(response)
        self.batch.judgments += judgments
        self.seen(case, response, judgments)

    def keep_reused(self, job: Job) -> None:
        """Copy what other runs gave the job, so that this run stays whole without them."""
        self.batch.calls += job.borrowed
        for response in job.cached:
            self.keep(job.case, response)

    def receive(
        self, job: Job, sample: int, reply: Reply, created: datetime | None = None
    ) -> Job | None:
        """Keep a sample's reply. Returns the next turn, unless it ends the conversation."""
        following, created = job.after(sample, reply), created or rows.now()
        if following or job.follow_ups:
            self.batch.calls += job.calls(sample, reply, created)
        if not following:
            self.keep(job.case, job.response(sample, reply, created))
        return following

    async def keep_up(self) -> None:
        """Hold back new calls while the store is behind, so that little is ever unsaved."""
        while len(self.batch.responses) + len(self.batch.variants) > _MAX_ROWS or (
            self._writing and time.monotonic() - self._since > _MAX_AGE
        ):
            # Everyone waits for the one write. A write each would let them go one at a time.
            await (asyncio.shield(self._writing) if self._writing else self.flush())

    async def flush(self) -> None:
        # Shielded: a batch that has been taken must be written even if the run is cancelled.
        while self._writing:
            await asyncio.shield(self._writing)
        batch, self.batch = self.batch, Batch()
        if batch != Batch():
            self._writing, self._since = asyncio.ensure_future(self._save(batch)), time.monotonic()
            await asyncio.shield(self._writing)

    def write(self) -> None:
        """As `flush`, outside an event loop."""
        batch, self.batch = self.batch, Batch()
        if batch != Batch():
            self._write(batch)

    async def _save(self, batch: Batch) -> None:
        try:
            await asyncio.to_thread(self._write, batch)
        finally:
            self._writing = None

    def _write(self, batch: Batch) -> None:
        store, run = self._store, self._run
        with store.write():
            progress.drop_verdicts(store, run.id, run.judge, batch.judged)
            writing.add_records(
                store,
                run.id,
                variants=batch.variants,
                exclusions=batch.exclusions,
                responses=batch.responses,
                judgments=batch.judgments,
            )
            progress.add_calls(store, run.id, batch.calls)
            if batch.message is not None:
                runs.update_run(store, run, message=batch.message)
        replies: list[Response | progress.Call] = [*batch.responses, *batch.calls]
        self.saved += len(replies)
        self.reused += [one.created for one in replies if one.reused]
