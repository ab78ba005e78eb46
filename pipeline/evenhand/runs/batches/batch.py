"""Hand a run's missing requests to a batch service, and take its results back."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evenhand import audits, models
from evenhand.config import AuditConfig, ModelConfig
from evenhand.errors import InputError, RunStoppedError
from evenhand.models.address import body_secrets
from evenhand.records import Run
from evenhand.runs.asking import due as dues
from evenhand.runs.asking import failures, rounds, start, work
from evenhand.runs.asking.job import Job
from evenhand.runs.asking.saver import Saver
from evenhand.runs.batches import batch_files, batch_limits, batch_lines, worksheet
from evenhand.runs.batches.batch_files import MAX_BYTES, MAX_LINES
from evenhand.runs.planning import settings
from evenhand.store import Store, runs


@dataclass(frozen=True)
class Written:
    """`files` maps each file to its number of requests. A request may ask for several samples."""

    run: Run
    files: dict[Path, int]
    reused: int
    warnings: list[str]


@dataclass(frozen=True)
class Read:
    """`saved` counts replies, `missing` responses. `skipped` counts lines that were not needed."""

    run: Run
    saved: int
    missing: int
    skipped: int
    warnings: list[str]


def write(
    store: Store,
    run: Run,
    folder: str | Path,
    config_file: str | Path | None = None,
    max_lines: int = MAX_LINES,
    max_bytes: int = MAX_BYTES,
    rule: rounds.Rule | None = None,
) -> Written:
    """Write what the run still lacks, one model to a file. Cached answers are saved instead.

    It first has its last round judged and looked at, and then gets the next.
    """
    if max_lines < 1 or max_bytes < 1:
        raise InputError("A file's limits on lines and bytes must be at least 1.")
    run, reused = _prepared(store, run), 0
    while True:
        config = settings.restored(store, run, config_file)
        run = start.carry_on(store, run, config, rule=rule, asking=False).run
        if run.status == "complete":
            return Written(run, {}, reused, [])
        if run.status != "pending":
            raise RunStoppedError(f"'{run.name}' has no round ready. {run.message}")
        with store.locks.working_on(run.id):
            written = _write(store, run, config, Path(folder), max_lines, max_bytes)
        run, reused = written.run, reused + written.reused
        # Earlier runs may have answered a whole round.
        if written.files or not written.reused:
            return replace(written, reused=reused)


def _write(
    store: Store, run: Run, config: AuditConfig, folder: Path, max_lines: int, max_bytes: int
) -> Written:
    audit, saver, sent = audits.build(config), Saver(store, run), _sent(config)
    due, warnings = batch_limits.affordable(store, run, audit, sent)

    def jobs(model: ModelConfig) -> Iterator[Job]:
        for chunk in work.pending(store, run, audit, model, due):
            for job in chunk:
                saver.keep_reused(job)
                yield job
            saver.write()

    files: dict[Path, int] = {}
    for model in config.models:
        stem = f"{run.name}-{model.name}"
        if model not in sent:
            warnings.append(f"{model.name} takes no batches: `evenhand resume` asks it.")
        elif models.abilities(model).worksheets:
            files |= worksheet.write(run, jobs(model), folder, stem, max_lines)
        else:
            lines = batch_lines.requests(run, model, jobs(model))
            files |= batch_files.write_files(lines, folder, stem, max_lines, max_bytes)
            if body_secrets(model):
                warnings.append(f"The files hold the key in {model.name}'s `extra_body`.")
    return Written(_settle(store, run, dues.of(store, run)), files, saver.saved, warnings)


def read(
    store: Store, run: Run, files: Sequence[str | Path], *, rule: rounds.Rule | None = None
) -> Read:
    """Save the results, in any order. A request that failed for a passing reason stays missing."""
    paths = [Path(file) for file in files]
    by_hand = any(models.abilities(model).worksheets for model in run.settings.models)
    sheets = [path for path in paths if by_hand and path.suffix.lower() in worksheet.SUFFIXES]
    with store.locks.working_on(run.id):
        run = _prepared(store, run)
        filled = worksheet.Filled(run, sheets)
        results = batch_lines.Results(run, [path for path in paths if path not in sheets])
        if not results.lines and not sheets:
            raise InputError(
                f"No line of {', '.join(map(str, files))} answers a request of '{run.name}'. "
                "Check the run's name with `evenhand runs`."
            )
        audit, saver = audits.build(audits.config_of(run)), Saver(store, run)
        # These answers are paid for, so they are saved even if the cache has others.
        uncached, due = replace(run, state=replace(run.state, fresh=True)), dues.of(store, run)
        for model in _sent(audit.config):
            returned = filled if models.abilities(model).worksheets else results
            for jobs in work.pending(store, uncached, audit, model, due):
                for job in jobs:
                    returned.answer(job, saver)
                saver.write()
        run = runs.update_run(store, run, state=replace(run.state, batch_without=results.without))
        due = dues.of(store, run)
        if rule and not (due.ids or run.judge or run.settings.reader):
            run, due = rounds.look(store, run, rule)
        run = _settle(store, run, due)
    skipped = results.lines - results.used + filled.lines - filled.used
    warnings = [*results.warnings(), *filled.warnings(), *failures.mixed_versions(store, run)]
    return Read(run, saver.saved, due.owed, skipped, warnings)


def _prepared(store: Store, run: Run) -> Run:
    run = runs.get_run(store, run.id)
    if not run.settings.models:
        raise InputError(f"'{run.name}' was imported, so it has no requests to make.")
    if run.settings.patient:
        raise InputError(
            "A [patient] answers each question as it comes, which a batch cannot wait for. "
            f"`evenhand resume {shlex.quote(run.name)}` asks the models directly."
        )
    return run


def _sent(config: AuditConfig) -> list[ModelConfig]:
    """The models whose requests can go into files."""
    return [
        model
        for model in config.models
        if models.abilities(model).batches or models.abilities(model).worksheets
    ]


def _settle(store: Store, run: Run, due: dues.Due) -> Run:
    """Record how far the run has come."""
    name = shlex.quote(run.name)
    if due.owed:
        message = f"Waiting for {due.owed:,} replies from a batch."
        if run.settings.converses and any(models.abilities(m).batches for m in run.settings.models):
            message += " Each `batch write` asks for the turns that are due."
    elif cause := failures.unanswered(store, run):
        return runs.update_run(store, run, status="stopped", message=cause)
    elif due.rounds.several and not due.rounds.ended:
        message = f"`evenhand batch write {name}` goes on from the replies that are in."
    elif (run.judge or run.settings.reader) and run.status != "complete":
        helper = "judge" if run.judge else "reader"
        message = f"`evenhand resume {name}` now has the {helper} read them."
    else:
        ended, _ = dues.record(store, run, replace(due.rounds, ended=True))
        return runs.update_run(store, ended, status="complete")
    return runs.update_run(store, run, status="pending", message=message)
