"""Start a run, or go on with one, in this process."""

from dataclasses import replace
from functools import partial
from typing import Any

from evenhand import audits, waiting
from evenhand.config import AuditConfig
from evenhand.errors import ModelError, RunStoppedError
from evenhand.records import Bundle, Run, RunStatus
from evenhand.runs.asking import failures, rounds
from evenhand.runs.asking.execute import RunResult, execute
from evenhand.runs.asking.session import Session
from evenhand.runs.planning import guard, judges, plan, settings
from evenhand.store import Store, progress, rejections, runs, writing


def run_audit(
    store: Store,
    config: AuditConfig,
    *,
    fresh: bool = False,
    rule: rounds.Rule | None = None,
    asking: bool = True,
) -> RunResult:
    """Run an audit to its end. Bad input or a dead endpoint raises before anything is stored."""
    runs.check_name(config.name)
    # A store that cannot be opened should fail before any cases are downloaded.
    runs.find_run(store, config.name)
    planned = plan.from_config(config, store, fresh=fresh)
    config = planned.config
    for warning in planned.warnings:
        # Now, while it can still save the calls. The result repeats it.
        waiting.tell(f"Warning: {warning}")
    used = config.every_model if asking else config.writers.values()
    with store.locks.working_on(run_id := runs.new_id()):
        begin = partial(save_plan, store, planned, run_id, "running")
        phase = partial(_go_through, rule=rule, asking=asking)
        result = execute(store, planned.audit, used, begin, phase)
    return replace(result, warnings=planned.warnings + result.warnings)


prepare_run = partial(run_audit, asking=False)
"""Store a run with its variants, or its first round's, and ask its models nothing."""


async def _go_through(
    session: Session, rule: rounds.Rule | None, *, asking: bool, everything: bool = False
) -> None:
    if session.config.models:
        await rounds.follow(session, rule, asking=asking, everything=everything)
    else:
        await rounds.judge_alone(session)
    ended = session.ending[0] == "complete" and not session.pool.halt
    if ended and (cause := failures.unanswered(session.store, session.run)):
        raise RunStoppedError(cause)


def save_plan(store: Store, planned: plan.Plan, run_id: str, status: RunStatus) -> Run:
    planned = plan.without_rejected(store, planned)
    run, config = planned.run, planned.config
    known = {run.judge: judges.signature(config)} if run.judge else {}
    run = replace(
        run,
        id=run_id,
        status=status,
        settings=settings.stored(config),
        state=replace(run.state, schedule=rounds.of_plan(planned), judges=known),
        audit_file=str(config.file or ""),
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


def resume_run(store: Store, run: Run, named: settings.Named = None, **how: Any) -> RunResult:
    """Ask only for what is missing, and for calls that failed in a way that may pass."""
    return carry_on(store, run, settings.restored(store, run, named), **how)


def carry_on(
    store: Store,
    run: Run,
    config: AuditConfig,
    *,
    new_judge: bool = False,
    rule: rounds.Rule | None = None,
    everything: bool = False,
    asking: bool = True,
) -> RunResult:
    """Work on a stored run with settings whose models come from a trusted source.

    It goes on until `rule` is content, or with `everything` to the end of its design.
    Unless `asking`, it only gets its next round ready for a batch.
    """
    guard.check_stored(store, run, config)
    audit = audits.build(config)

    def begin() -> Run:
        with store.write():
            current = judges.appoint(store, run, audit) if new_judge else run
            if config.models:
                progress.drop_retryable(store, run.id)
            used = settings.with_models(current, config)
            return runs.update_run(store, current, status="running", message="", settings=used)

    with store.locks.working_on(run.id):
        run = runs.get_run(store, run.id)
        used = config.every_model if asking else config.writers.values()
        phase = partial(_go_through, rule=rule, asking=asking, everything=everything)
        result = execute(store, audit, used, begin, phase)
        if new_judge and judges.dismiss_if_silent(store, run, result.run):
            raise ModelError(f"{result.run.message} '{run.name}' keeps its earlier judge.")
        return result
