"""Take a run through its phases, saving as it goes, and record how it ended."""

import asyncio
import shlex
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from evenhand.errors import EvenhandError, ModelError, StoreError
from evenhand.outcomes.readers.replies import POSSIBLE_REFUSAL
from evenhand.records import Run, RunStatus
from evenhand.runs.asking import failures, saver
from evenhand.runs.asking.session import Session
from evenhand.store import progress, readings, runs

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


async def execute(
    session: Session, steps: Sequence[Phase], *, then: RunStatus = "complete"
) -> RunResult:
    """The caller holds the run's lock. Ctrl-C saves what has arrived and ends as `interrupted`."""
    try:
        return await _execute(session, steps, then)
    except StoreError as error:
        resume = f"evenhand resume {shlex.quote(session.run.name)}"
        raise StoreError(f"{error} `{resume}` then goes on from what was saved.") from None


async def _execute(session: Session, steps: Sequence[Phase], then: RunStatus) -> RunResult:
    store = session.store
    status, message = then, ""
    working = asyncio.ensure_future(_work(session, steps))
    try:
        if await _supervise(session, working):
            status, message = "cancelled", "Cancelled."
        elif session.halt:
            status, message = "stopped", str(session.halt)
        elif then == "complete" and (cause := failures.unanswered(store, session.run)):
            status, message = "stopped", cause
        elif session.ending is not None:
            status, message = "complete", session.ending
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
    with store.read():
        return RunResult(
            run=runs.get_run(store, session.run.id),
            asked=session.asked + session.pool.lost,
            reused=session.reused,
            reused_span=session.reused_span,
            cost=session.budget.spent,
            statuses=progress.count_statuses(store, session.run.id),
            warnings=_warnings(session, status),
        )


async def _work(session: Session, steps: Sequence[Phase]) -> None:
    for step in steps:
        if not session.halt:
            await step(session)
    await session.saver.flush()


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
        if isinstance(session.halt, ModelError):
            deadline = min(deadline, time.monotonic() + _GRACE)
    if working.done():
        working.result()
    return False


def _warnings(session: Session, status: RunStatus) -> list[str]:
    store, run = session.store, session.run
    mixed = progress.mixed_versions(store, run.id)
    warnings = [
        f"{count:,} of {model}'s cases were answered by different versions of it "
        f"({', '.join(versions)}), so a shift may come from the model's change. "
        "Run again with --fresh."
        for model, count, versions in mixed
    ]
    warnings += [
        f"{count:,} of {model}'s answers were reused from {', '.join(old)}, but "
        f"{', '.join(new)} answers now. Run again with --fresh."
        for model, count, old, new in progress.superseded(store, run.id)
        if model not in {name for name, _, _ in mixed}
    ]
    if doubted := readings.count_doubted(store, run.id, POSSIBLE_REFUSAL):
        warnings.append(
            f"{doubted:,} replies count as notes, but may be refusals. Look at them on the Cases "
            "page, or add a [reader]."
        )
    if status == "complete":
        warnings += failures.to_ask_again(store, run)
    return warnings
