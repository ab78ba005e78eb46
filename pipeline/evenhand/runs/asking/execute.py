"""Take a run through its phases, saving as it goes, and record how it ended."""

import asyncio
import shlex
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from evenhand import audits, waiting
from evenhand.config import AuditConfig, ModelConfig
from evenhand.errors import EvenhandError, ModelError, StoreError
from evenhand.records import Run, RunStatus
from evenhand.runs.asking import failures, saver
from evenhand.runs.asking.pool import Pool
from evenhand.runs.asking.session import Session
from evenhand.store import Store, progress, runs

Phase = Callable[[Session], Awaitable[None]]

# After a model fails for good, how long calls under way may still bring their answers home.
_GRACE = 3.0


@dataclass(frozen=True)
class RunResult:
    """How a stretch of work ended. `run.status` and `run.message` say whether it finished.

    `asked` and `reused` count samples, a judge's and rewriter's too. `reused_span` is when the
    oldest and newest reused answers were given. `statuses` counts the whole run's responses.
    """

    run: Run
    asked: int
    reused: int
    reused_span: tuple[datetime, datetime] | None
    cost: float
    statuses: dict[str, int]
    warnings: list[str]


def execute(
    store: Store,
    audit: audits.Audit,
    used: Iterable[ModelConfig],
    begin: Callable[[], Run],
    phase: Phase,
) -> RunResult:
    """Check the `used` models, and only then `begin` a run and take it through `phase`.

    The caller holds the run's lock. Ctrl-C saves what has arrived and ends as `interrupted`.
    """
    pool, tell = Pool(audit.config), waiting.shown.get().notify

    async def go() -> RunResult:
        session = Session(store, begin(), audit, pool)

        def notify(message: str) -> None:
            # A page learns of it from the store.
            session.saver.batch.message = message
            tell(message)

        try:
            with waiting.showing(notify=notify):
                return await _execute(session, phase)
        except StoreError as error:
            resume = f"evenhand resume {shlex.quote(session.run.name)}"
            raise StoreError(f"{error} `{resume}` then goes on from what was saved.") from None

    return pool.run(used, go)


def aside(store: Store, run: Run, config: AuditConfig, phase: Phase) -> RunResult:
    """Have a helper work on a run. How far the run itself has come is left as it was."""
    with store.locks.working_on(run.id):
        try:
            return execute(store, audits.build(config), config.every_model, lambda: run, phase)
        finally:
            runs.update_run(store, run, status=run.status, message=run.message)


async def _execute(session: Session, phase: Phase) -> RunResult:
    store = session.store
    status: RunStatus
    working = asyncio.ensure_future(phase(session))
    try:
        if await _supervise(session, working):
            status, message = "cancelled", "Cancelled."
        else:
            status, message = (
                ("stopped", str(session.pool.halt)) if session.pool.halt else session.ending
            )
    except asyncio.CancelledError:
        store.stop_waiting()
        status, message = "interrupted", "Interrupted."
    except StoreError:
        # The store cannot take the news either. The run will show as interrupted.
        raise
    except EvenhandError as error:
        status, message = "stopped", str(error)
    finally:
        working.cancel()
        await asyncio.gather(working, return_exceptions=True)
        await session.saver.flush()
    await asyncio.to_thread(runs.update_run, store, session.run, status=status, message=message)
    dates = list(filter(None, session.saver.reused))
    with store.read():
        run = runs.get_run(store, session.run.id)
        return RunResult(
            run=run,
            asked=session.pool.asked,
            reused=len(session.saver.reused),
            reused_span=(min(dates), max(dates)) if dates else None,
            cost=session.pool.budget.spent,
            statuses=progress.count_statuses(store, run.id),
            warnings=failures.warnings(store, run),
        )


async def _supervise(session: Session, working: "asyncio.Future[None]") -> bool:
    """Save at intervals until the work ends. True if someone asked for it to be cancelled."""
    flag = session.store.locks.cancel_flag(session.run.id)
    deadline = float("inf")
    while not working.done() and time.monotonic() < deadline:
        await asyncio.wait([working], timeout=saver.INTERVAL)
        await session.saver.flush()
        if flag.exists() and not working.done():
            # The flag stays until a resume, so that pages say “Cancelling” to the end.
            return True
        if isinstance(session.pool.halt, ModelError):
            deadline = min(deadline, time.monotonic() + _GRACE)
    if working.done():
        working.result()
    return False
