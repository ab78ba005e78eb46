"""Runs started from a page. Each has a process of its own, and so outlives the dashboard."""

import asyncio
import math
import os
import pkgutil
from collections.abc import Sequence
from functools import partial

from evenhand import models
from evenhand.config import AuditConfig, OperatorConfig, OutcomeConfig
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.runs.asking.pool import Pool
from evenhand.runs.asking.start import save_plan
from evenhand.runs.launching import apart
from evenhand.runs.planning import guard, judges, rerun, settings
from evenhand.runs.planning.rerun import Request
from evenhand.runs.previews.estimate import Estimate, estimate
from evenhand.runs.rescoring import scoring
from evenhand.store import Store, runs
from evenhand.store import progress as counts


def over_cap(bill: Estimate, configured: OperatorConfig) -> str:
    """Why the run may not start. One that may settle within the cap is stopped if it does not."""
    cap = configured.dashboard.max_calls
    needed = bill.expected_calls if bill.rounds > 1 else bill.calls
    if needed <= cap:
        return ""
    fit = cap * bill.cases // needed
    advice = f"about {fit:,} cases, or fewer" if fit else "fewer replies or"
    return (
        f"This run needs {'up to' if needed == bill.calls else 'about'} {needed:,} calls. "
        f"The limit here is {cap:,} calls a run. Choose {advice} versions of each case, or ask "
        "whoever runs this dashboard to raise it."
    )


def start(store: Store, configured: OperatorConfig, request: Request) -> Run:
    """Store the new run and return once its process is at work."""
    require_writable(store)
    planned = rerun.plan_for(store, configured, request)
    if why := over_cap(estimate(store, planned), configured):
        raise InputError(why)
    check_endpoints(planned.config)
    with store.locks.mutex("launch"):
        require_room(store, configured)
        if runs.find_run(store, planned.config.name):
            raise InputError(f"A run is already named '{planned.config.name}'. Choose another.")
        run = save_plan(store, planned, runs.new_id(), "pending")
        return _detach(store, run, planned.config.at(configured.file))


def resume(store: Store, configured: OperatorConfig, run: Run) -> Run:
    return _go_on(store, configured, run, settings.restored(store, run, None, configured))


def rejudge(store: Store, configured: OperatorConfig, run: Run) -> Run:
    """Have the operator's judge grade the run. Earlier judges' verdicts are kept."""
    config = judges.judging_config(store, run, configured)
    return _go_on(store, configured, run, config, new_judge=True)


def _go_on(
    store: Store, configured: OperatorConfig, run: Run, config: AuditConfig, new_judge: bool = False
) -> Run:
    require_writable(store)
    guard.check_stored(store, run, config)
    check_endpoints(config)
    calls = min(configured.dashboard.max_calls, config.max_calls or math.inf)
    with store.locks.mutex("launch"):
        require_room(store, configured, run)
        return _detach(store, run, config.but(max_calls=calls), new_judge)


def why_not_judged(configured: OperatorConfig, run: Run, rubrics: int) -> str:
    """Why the operator's judge may not read the run's replies for this many rubrics."""
    calls, cap = rubrics * run.planned, configured.dashboard.max_calls
    if rubrics and not configured.acting_judge:
        return "No judge is configured for this dashboard."
    limit = f"Judging would take {calls:,} calls, and the limit here is {cap:,} a run."
    return limit if calls > cap else ""


def score(
    store: Store, configured: OperatorConfig, run: Run, added: Sequence[OutcomeConfig]
) -> scoring.Scored:
    """Read further outcomes from the run's replies here, and leave any rubric to a process."""
    require_writable(store)
    judged = sum(bool(each.judge) for each in added)
    if why := why_not_judged(configured, run, judged):
        raise InputError(why)
    judge = configured.acting_judge if judged else None
    config = AuditConfig(
        name=run.name, outcomes=list(added), judge=judge, identifiers=configured.identifiers
    )
    check_endpoints(config)
    scored = scoring.score(store, run, config, ask_judge=False)
    if judged:
        scored.run = rejudge(store, configured, scored.run)
    return scored


def cancel(store: Store, run: Run) -> None:
    """Ask the run's process to save what it has and stop. The run can be resumed."""
    require_writable(store)
    if store.locks.alive(run.id):
        store.locks.cancel_flag(run.id).touch()


def cancelling(store: Store, run: Run) -> bool:
    """Whether the run has been asked to stop, and has yet to."""
    return (
        run.status == "running" and store.locks.usable and store.locks.cancel_flag(run.id).exists()
    )


def progress(store: Store, run: Run) -> tuple[int, float]:
    """The answers so far, and their share of all. That is 0 until the variants are written."""
    done = counts.total_responses(store, run.id)
    return done, min(1.0, done / run.planned) if run.planned else 0.0


def failed_calls(store: Store, run: Run) -> int:
    """Those of a finished run that `resume` would ask again."""
    finished = run.status == "complete" and run.settings.models
    return counts.count_retryable(store, run.id) if finished else 0


def require_writable(store: Store) -> None:
    if store.read_only or os.environ.get("EVENHAND_READ_ONLY") == "1":
        raise InputError("This dashboard is read-only, so it cannot start or stop a run.")


def require_room(store: Store, configured: OperatorConfig, run: Run | None = None) -> None:
    running = [each for each in runs.list_runs(store) if each.status == "running"]
    if run and any(each.id == run.id for each in running):
        raise InputError(f"'{run.name}' is running already.")
    if len(running) >= configured.dashboard.max_runs:
        raise InputError(
            f"The dashboard starts no run while {len(running)} are under way "
            f"({', '.join(each.name for each in running)}). Wait for one, or cancel it."
        )


def check_endpoints(config: AuditConfig) -> None:
    """Fail before anything is stored. Functions and local weights stay out of this process."""
    remote = [model for model in config.every_model if models.abilities(model).remote]
    Pool(config).run(remote, lambda: asyncio.sleep(0))


def _detach(store: Store, run: Run, config: AuditConfig, new_judge: bool = False) -> Run:
    # By name, since it hands the runner a rule for stopping that lies above this package.
    work = pkgutil.resolve_name("evenhand.api.worker:work")
    before = runs.get_run(store, run.id)
    apart.detach(
        partial(work, store.path, before, config, new_judge),
        store.locks.file(f"{run.id}.log"),
        lambda: runs.get_run(store, run.id).revision != before.revision,
    )
    return runs.get_run(store, run.id)
