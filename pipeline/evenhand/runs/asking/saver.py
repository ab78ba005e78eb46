"""Collect a run's records as they arrive, and write them in batches."""

import asyncio
import time
from dataclasses import dataclass, field

from evenhand.records import Exclusion, Judgment, Response, Run, Variant
from evenhand.store import Store, progress, runs, writing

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
    """Add to `batch` between awaits, and what was added together is saved together."""

    def __init__(self, store: Store, run: Run) -> None:
        self.batch = Batch()
        self._store = store
        self._run = run
        self._writing: asyncio.Future[None] | None = None
        self._since = 0.0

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
