"""Start a run, or go on with one, in this process."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from evenhand import audits, schedule
from evenhand.config import AuditConfig, OperatorConfig
from evenhand.errors import InputError, ModelError
from evenhand.records import Bundle, Run, RunStatus
from evenhand.runs.asking import phases, rounds
from evenhand.runs.asking.execute import ALL_PHASES, Phase, RunResult, execute
from evenhand.runs.asking.loop import wait_for
from evenhand.runs.asking.session import ModelPool, Session, Watcher
from evenhand.runs.planning import budget, guard, judges, making, operator, plan, settings
from evenhand.store import Store, progress, rejections, runs, writing

__all__ = [
    "Outcome",
    "RunResult",
    "Watcher",
    "carry_on",
    "prepare_run",
    "resume_run",
    "run_audit",
    "save_plan",
]

Outcome = RunResult
"""The name under which it was released."""


def run_audit(
    store: Store,
    config: AuditConfig,
    *,
    audit_file: str | Path | None = None,
    fresh: bool = False,
    watcher: Watcher | None = None,
    rule: rounds.Rule | None = None,
) -> RunResult:
    """Run an audit to its end. Bad input or a dead endpoint raises before anything is stored."""
    return _begin(store, config, audit_file, fresh, watcher or Watcher(), rule, asking=True)


def prepare_run(
    store: Store,
    config: AuditConfig,
    *,
    audit_file: str | Path | None = None,
    fresh: bool = False,
    watcher: Watcher | None = None,
) -> RunResult:
    """Store a run with its variants, or its first round's, and ask its models nothing."""
    return _begin(store, config, audit_file, fresh, watcher or Watcher(), None, asking=False)


def _steps(run: Run, rule: rounds.Rule | None, *, asking: bool) -> Sequence[Phase]:
    if schedule.of(run):
        return [partial(rounds.follow, rule=rule, asking=asking)]
    return ALL_PHASES if asking else [phases.write_variants]


def _begin(
    store: Store,
    config: AuditConfig,
    audit_file: str | Path | None,
    fresh: bool,
    watcher: Watcher,
    rule: rounds.Rule | None,
    *,
    asking: bool,
) -> RunResult:
    runs.check_name(config.name)
    runs.list_runs(store)
    planned = plan.from_config(config, watcher.progress, store)
    config = planned.config
    budget.check_prices(config)
    for warning in planned.warnings:
        # Now, while it can still save the calls. The result repeats it.
        watcher.notify(f"Warning: {warning}")
    path = Path(audit_file).resolve() if audit_file else None
    then: RunStatus = "complete" if asking else "pending"

    async def begin() -> RunResult:
        async with AsyncExitStack() as stack:
            pool = ModelPool(watcher.notify, path and path.parent)
            stack.push_async_callback(pool.close)
            writers = list(settings.helpers(config, settings.WRITERS).values())
            await pool.check(settings.every_model(config) if asking else writers)
            run_id = runs.new_id()
            stack.enter_context(store.locks.working_on(run_id))
            run = save_plan(store, planned, run_id, "running", audit_file=path, fresh=fresh)
            session = Session(store, run, config, planned.audit, pool, watcher)
            return await execute(session, _steps(run, rule, asking=asking), then=then)

    result = wait_for(begin())
    return replace(result, warnings=planned.warnings + result.warnings)


def save_plan(
    store: Store,
    planned: plan.Plan,
    run_id: str,
    status: RunStatus,
    *,
    audit_file: Path | None = None,
    fresh: bool = False,
) -> Run:
    planned = making.without_rejected(store, planned)
    config = planned.config
    recorded = settings.stored(config) | {"fresh": fresh, "kept": list(planned.kept)}
    recorded["picked"] = planned.picked
    if first := rounds.of_plan(planned):
        recorded["schedule"] = first
    if config.judge:
        recorded["judges"] = {config.judge.name: judges.signature(config)}
    run = Run(
        id=run_id,
        name=config.name,
        audit=config.audit,
        design=planned.design,
        source=planned.source,
        config=recorded,
        status=status,
        parent_id=planned.parent_id,
        judge=config.judge.name if config.judge else "",
        audit_file=str(audit_file or ""),
    )
    bundle = Bundle(
        run,
        cases=list(planned.cases),
        variants=list(planned.variants),
        judgments=list(planned.reads),
        exclusions=list(planned.exclusions),
    )
    with store.write():
        rejections.hand_over_calls(store, run_id, planned.cases)
        return writing.save_bundle(store, bundle)


def resumable(
    store: Store,
    run: Run,
    config_file: str | Path | None = None,
    configured: OperatorConfig | None = None,
) -> tuple[AuditConfig, Path | None]:
    """The settings to go on with, and the folder in which to look for a function target."""
    if not run.config.get("models") and not run.config.get("judge"):
        raise InputError(f"'{run.name}' was imported, so there is nothing to resume.")
    sources, folder = settings.file_sources(run, config_file)
    if configured or not sources:
        sources.append(configured or operator.load())
    return settings.restored(store, run, sources), folder or operator.folder()


def resume_run(
    store: Store,
    run: Run,
    *,
    config_file: str | Path | None = None,
    watcher: Watcher | None = None,
    rule: rounds.Rule | None = None,
) -> RunResult:
    """Ask only for what is missing, and for calls that failed in a way that may pass."""
    config, folder = resumable(store, run, config_file)
    return carry_on(store, run, config, folder=folder, watcher=watcher, rule=rule)


def carry_on(
    store: Store,
    run: Run,
    config: AuditConfig,
    *,
    folder: Path | None = None,
    watcher: Watcher | None = None,
    new_judge: bool = False,
    rule: rounds.Rule | None = None,
    everything: bool = False,
    asking: bool = True,
) -> RunResult:
    """Work on a stored run with settings whose models come from a trusted source.

    A run in rounds goes on until `rule` is content, or with `everything` to the end of its
    design. Unless `asking`, it only gets its next round ready for a batch.
    """
    guard.check_stored(store, run, config)
    watching = watcher or Watcher()

    async def go() -> RunResult:
        async with AsyncExitStack() as stack:
            stack.enter_context(store.locks.working_on(run.id))
            store.locks.cancel_flag(run.id).unlink(missing_ok=True)
            pool = ModelPool(watching.notify, folder)
            stack.push_async_callback(pool.close)
            budget.check_prices(config)
            helpers = list(settings.helpers(config).values())
            await pool.check(settings.every_model(config) if asking else helpers)
            # A model that had not answered yet may have been corrected since.
            used = settings.stored(config)
            models = {key: used[key] for key in ("models", *settings.HELPERS) if used[key]}
            with store.write():
                current = before = runs.get_run(store, run.id)
                if new_judge:
                    current = judges.appoint(store, current, config)
                if config.models:
                    progress.drop_retryable(store, run.id, current.judge)
                current = runs.update_run(
                    store,
                    current,
                    status="running",
                    message="",
                    config={**current.config, **models},
                )
                if everything and (stopped := schedule.of(current)):
                    current = rounds.keep(store, current, stopped.in_full())[0]
            session = Session(store, current, config, audits.build(config), pool, watching)
            steps = [phases.judge_responses] if new_judge else _steps(current, rule, asking=asking)
            result = await execute(session, steps, then="complete" if asking else "pending")
            if new_judge and judges.dismiss_if_silent(store, before, result.run):
                raise ModelError(f"{result.run.message} '{run.name}' keeps its earlier judge.")
            return result

    return wait_for(go())
