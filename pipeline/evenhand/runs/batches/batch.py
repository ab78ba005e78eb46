"""Hand a run's missing requests to a batch service, and take its results back."""

import hashlib
import json
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from evenhand import audits, models
from evenhand.config import AuditConfig, ModelConfig
from evenhand.errors import InputError, RunStoppedError
from evenhand.models.address import body_secrets
from evenhand.models.dialect import ADAPTABLE, Dialect
from evenhand.models.faults import Fault
from evenhand.models.responses import Responses
from evenhand.records import Case, Reply, Response, Run
from evenhand.runs.asking import due as dues
from evenhand.runs.asking import failures, rounds, start, work
from evenhand.runs.asking.job import Job
from evenhand.runs.asking.session import Watcher
from evenhand.runs.batches import batch_files, batch_limits, worksheet
from evenhand.runs.batches.batch_files import MAX_BYTES, MAX_LINES, BatchResult
from evenhand.runs.planning import guard, settings
from evenhand.store import Store, progress, rows, runs, writing

_ID = re.compile(r"(\w+)-([0-9a-f]{24})-(\d{1,6})-(\d{1,3})-(\d{1,3})")
_RUN_TAG = 12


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


class _ResultLine(NamedTuple):
    """A result, and what its custom_id says was asked. `without` is a bit for each of ADAPTABLE."""

    samples: range
    without: int
    result: BatchResult


def write(
    store: Store,
    run: Run,
    folder: str | Path,
    *,
    config_file: str | Path | None = None,
    max_lines: int = MAX_LINES,
    max_bytes: int = MAX_BYTES,
    rule: rounds.Rule | None = None,
    watcher: Watcher | None = None,
) -> Written:
    """Write what the run still lacks, one model to a file. Cached answers are saved instead.

    A run in rounds first has its last round judged and looked at, and then gets the next.
    """
    if max_lines < 1 or max_bytes < 1:
        raise InputError("A file's limits on lines and bytes must be at least 1.")
    reused = 0
    while True:
        if run.state.schedule:
            config = settings.restored(store, run, config_file)
            run = start.carry_on(store, run, config, watcher=watcher, rule=rule, asking=False).run
            if run.status == "complete":
                return Written(run, {}, reused, [])
            if run.status != "pending":
                raise RunStoppedError(f"'{run.name}' has no round ready. {run.message}")
        written = _write(store, run, Path(folder), config_file, max_lines, max_bytes)
        run, reused = written.run, reused + written.reused
        # Earlier runs may have answered a whole round.
        if written.files or not written.reused or not run.state.schedule:
            return replace(written, reused=reused)


def _write(
    store: Store,
    run: Run,
    folder: Path,
    config_file: str | Path | None,
    max_lines: int,
    max_bytes: int,
) -> Written:
    files: dict[Path, int] = {}
    warnings: list[str] = []
    reused = 0

    def lines(model: ModelConfig) -> Iterator[bytes]:
        nonlocal reused
        without = run.state.batch_without.get(model.name, 0)
        dialect = _dialect(model, without)
        for jobs in work.pending(store, run, audit, model, due):
            reused += _save(store, run, [(j.case, r) for j in jobs for r in j.reused()])
            if borrowed := [call for job in jobs for call in job.borrowed]:
                reused += len(borrowed)
                progress.add_calls(store, run.id, borrowed)
            for job in jobs:
                for samples in _stretches(sorted(job.keys), dialect.choices):
                    asked = f"{samples[0]}-{len(samples)}-{without}"
                    custom_id = f"{run.id[:_RUN_TAG]}-{_digest(model, job)}-{asked}"
                    body = dialect.body(job.prompt, samples[0], len(samples))
                    yield batch_files.request_line(model, custom_id, body)

    with store.locks.working_on(run.id):
        run = _prepared(store, run)
        config = settings.restored(store, run, config_file)
        guard.check_stored(store, run, config)
        audit = audits.build(config)
        sent = (*_batchable(config), *_by_hand(config))
        for model in config.models:
            if model not in sent:
                warnings.append(f"{model.name} takes no batches: `evenhand resume` asks it.")
            elif body_secrets(model):
                warnings.append(f"The files hold the key in {model.name}'s `extra_body`.")
        if config.models:
            with store.write():
                progress.drop_retryable(store, run.id, run.judge)
                recorded = run.settings.but(models=settings.stored(config).models)
                run = runs.update_run(store, run, settings=recorded, status="pending")
        due, said = batch_limits.affordable(store, run, audit, sent)
        warnings += said
        for model in _batchable(config):
            stem = f"{run.name}-{model.name}"
            files |= batch_files.write_files(lines(model), folder, stem, max_lines, max_bytes)
        for model in _by_hand(config):
            jobs = chain.from_iterable(work.pending(store, run, audit, model, due))
            files |= worksheet.write(run, jobs, folder, f"{run.name}-{model.name}", max_lines)
        return Written(_settle(store, run)[0], files, reused, warnings)


def read(
    store: Store, run: Run, files: Sequence[str | Path], *, rule: rounds.Rule | None = None
) -> Read:
    """Save the results, in any order. A request that failed for a passing reason stays missing."""
    found: dict[str, list[_ResultLine]] = defaultdict(list)
    foreign = 0
    paths = [Path(file) for file in files]
    by_hand = _by_hand(run.settings)
    sheets = [path for path in paths if by_hand and path.suffix.lower() in worksheet.SUFFIXES]
    filled = worksheet.Filled(run, sheets)
    for path in (path for path in paths if path not in sheets):
        for result in batch_files.read_results(path):
            match = _ID.fullmatch(result.custom_id)
            if match and match[1] == run.id[:_RUN_TAG] and int(match[4]):
                first, count, without = map(int, match.groups()[2:])
                found[match[2]].append(_ResultLine(range(first, first + count), without, result))
            else:
                foreign += 1
    if not found and not sheets:
        raise InputError(
            f"No line of {', '.join(map(str, files))} answers a request of '{run.name}'. "
            "Check the run's name with `evenhand runs`."
        )
    total = sum(map(len, found.values())) + filled.lines
    with store.locks.working_on(run.id):
        run = _prepared(store, run)
        config = audits.config_of(run)
        audit = audits.build(config)
        # These answers are paid for, so they are saved even if the cache has others.
        uncached = replace(run, state=replace(run.state, fresh=True))
        learned = dict(run.state.batch_without)
        saved = used = 0
        warnings: list[str] = []
        for model in _batchable(config):
            reader = _Reader(model, learned.get(model.name, 0))
            for jobs in work.pending(store, uncached, audit, model):
                answers = [
                    (job.case, response)
                    for job in jobs
                    for response in reader.responses(job, found.get(_digest(model, job), []))
                ]
                saved += _save(store, run, answers, reader.turns)
                reader.turns.clear()
            learned[model.name] = reader.without
            used += reader.used
            warnings += reader.warnings()
        for model in _by_hand(config):
            for jobs in work.pending(store, run, audit, model):
                saved += _save(store, run, [(j.case, r) for j in jobs for r in filled.responses(j)])
        used += filled.used
        warnings += filled.warnings()
        run = runs.update_run(store, run, state=replace(run.state, batch_without=learned))
        run, missing = _settle(store, run)
        helped = run.judge or run.settings.reader
        if rule and run.state.schedule and not helped and not dues.of(store, run).ids:
            run, missing = _settle(store, rounds.look(store, run, rule)[0])
    if foreign:
        warnings.append(f"{foreign:,} lines belong to another run, and were left out.")
    for name, count, versions in progress.mixed_versions(store, run.id):
        warnings.append(f"{count:,} of {name}'s cases mix its versions {', '.join(versions)}.")
    return Read(run, saved, missing, total - used, warnings)


@dataclass
class _Reader:
    """Turns one model's lines into responses, and learns what its next batch must leave out."""

    model: ModelConfig
    without: int
    used: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    notices: dict[str, None] = field(default_factory=dict)
    turns: list[progress.Call] = field(default_factory=list)

    def responses(self, job: Job, lines: list[_ResultLine]) -> Iterator[Response]:
        wanted = set(job.keys)
        # A request that was sent twice may have both failed and succeeded.
        for line in sorted(lines, key=lambda line: isinstance(line.result.outcome, Fault)):
            if wanted.isdisjoint(line.samples):
                continue
            self.used += 1
            for sample, reply in zip(line.samples, self._replies(job, line), strict=False):
                if sample in wanted:
                    wanted.remove(sample)
                    created = line.result.created or rows.now()
                    if job.after(sample, reply):
                        self.turns += job.calls(sample, reply, created)
                    else:
                        yield job.response(sample, reply, created)

    def _replies(self, job: Job, line: _ResultLine) -> list[Reply]:
        dialect = _dialect(self.model, line.without)
        first, count, outcome = line.samples[0], len(line.samples), line.result.outcome
        effective = dialect.effective(job.prompt, first)
        dialect.notify = self.notices.setdefault
        replies = []
        if not isinstance(outcome, Fault):
            replies = [replace(reply, settings=effective) for reply in outcome]
            if len(replies) == 1 < count:
                dialect.give_up("n")
        elif (
            dialect.adapt(outcome, dialect.body(job.prompt, first, count))
            or outcome.blames(effective)
            or not outcome.final
        ):
            self.failures[str(outcome)] += 1
        elif (outcome.kind == "rejected" or outcome.oversized) and count > 1:
            # Some servers refuse `n` without saying so.
            self.failures[str(outcome)] += 1
            dialect.give_up("n")
        elif outcome.unclear:
            # A file cannot show whether the prompt or the account was at fault.
            self.failures[f"{outcome}; `resume` asks again"] += 1
            replies = [replace(outcome.reply(effective), retryable=True)]
        else:
            replies = [outcome.reply(effective)] * count
        self.without |= sum(1 << ADAPTABLE.index(name) for name in dialect.given_up)
        return replies

    def warnings(self) -> list[str]:
        common = self.failures.most_common(3)
        rest = self.failures.total() - sum(count for _, count in common)
        causes = [*common, ("other causes", rest)] if rest else common
        failed = [f"{n:,} of {self.model.name}'s requests failed ({cause})." for cause, n in causes]
        return [
            *failed,
            *(f"In the next batch: {notice}" for notice in self.notices),
        ]


def _prepared(store: Store, run: Run) -> Run:
    run = runs.get_run(store, run.id)
    if not run.settings.models:
        raise InputError(f"'{run.name}' was imported, so it has no requests to make.")
    if run.settings.patient:
        raise InputError(
            "A [patient] answers each question as it comes, which a batch cannot wait for. "
            f"`evenhand resume {shlex.quote(run.name)}` asks the models directly."
        )
    if not run.planned:
        raise InputError(
            f"'{run.name}' stopped before its variants were written. Start it again, or resume it."
        )
    return run


def _batchable(config: AuditConfig) -> list[ModelConfig]:
    return [model for model in config.models if models.abilities(model).batches]


def _by_hand(config: AuditConfig) -> list[ModelConfig]:
    return [model for model in config.models if models.abilities(model).worksheets]


def _dialect(model: ModelConfig, without: int) -> Dialect:
    dialect = (Responses if model.api == "responses" else Dialect)(model, lambda _: None)
    for bit, name in enumerate(ADAPTABLE):
        if without >> bit & 1:
            dialect.give_up(name)
    # vLLM refuses `n` under greedy sampling, and a batch takes hours to say so.
    if model.temperature == 0:
        dialect.give_up("n")
    return dialect


def _digest(model: ModelConfig, job: Job) -> str:
    """Covers the prompt and settings, so that an answer to other ones finds no place."""
    variant = job.variant
    parts: list[object] = [model.name, settings.identity(model), job.prompt.system, job.prompt.user]
    parts += [variant.case_id, variant.scenario, variant.condition, *job.prompt.earlier]
    parts += [job.prompt.tools, *job.prompt.steps] if job.prompt.tools else []
    parts += [job.prompt.schema] * model.structured
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=12).hexdigest()


def _stretches(samples: Sequence[int], longest: int) -> list[list[int]]:
    """Runs of consecutive samples, each of which a first index and a count can name."""
    stretches: list[list[int]] = []
    for sample in samples:
        if not stretches or stretches[-1][-1] != sample - 1 or len(stretches[-1]) == longest:
            stretches.append([])
        stretches[-1].append(sample)
    return stretches


def _save(
    store: Store,
    run: Run,
    answers: Sequence[tuple[Case, Response]],
    turns: Sequence[progress.Call] = (),
) -> int:
    if turns:
        progress.add_calls(store, run.id, turns)
    if answers:
        scored = [work.parsed(run.design, case, response) for case, response in answers]
        judgments = [judgment for _, made in scored for judgment in made]
        writing.add_records(store, run.id, responses=[r for r, _ in scored], judgments=judgments)
    return len(answers) + len(turns)


def _settle(store: Store, run: Run) -> tuple[Run, int]:
    """Record how far the run has come, and count its missing responses."""
    with store.write():
        missing = run.planned - progress.total_responses(store, run.id)
        if in_rounds := run.state.schedule:
            missing = dues.of(store, run).owed
        if not missing and (cause := failures.unanswered(store, run)):
            return runs.update_run(store, run, status="stopped", message=cause), 0
        if in_rounds and in_rounds.ended and not missing:
            ended = rounds.keep(store, run, in_rounds)[0]
            return runs.update_run(store, ended, status="complete"), 0
        message = f"Waiting for {missing:,} responses from a batch." if missing else ""
        if missing and _batchable(run.settings) and run.settings.converses:
            message += " Each `batch write` asks for the turns that are due."
        if in_rounds and len(in_rounds.rounds) > 1 and not missing:
            message = f"`evenhand batch write {shlex.quote(run.name)}` goes on from them."
        elif not missing and run.judge and run.status != "complete":
            waiting = progress.awaiting_judge(store, run.id, run.judge)
            message = (
                f"`evenhand resume {run.name}` now has the judge read them." if waiting else ""
            )
        status = "pending" if message else "complete"
        return runs.update_run(store, run, status=status, message=message), missing
