"""What a line of a batch asks, and which request a line of its results answers."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evenhand.config import ModelConfig
from evenhand.models.address import batch_path
from evenhand.models.dialect import ADAPTABLE, Dialect
from evenhand.models.faults import Fault
from evenhand.models.responses import Responses
from evenhand.records import Reply, Run
from evenhand.runs.asking.job import Job
from evenhand.runs.asking.saver import Saver
from evenhand.runs.batches.batch_files import BatchResult, read_results
from evenhand.runs.planning import settings

_ID = re.compile(r"(\w+)-([0-9a-f]{24})-(\d{1,6})-(\d{1,3})-(\d{1,3})")
_RUN_TAG = 12


def requests(run: Run, model: ModelConfig, jobs: Iterable[Job]) -> Iterator[bytes]:
    without = run.state.batch_without.get(model.name, 0)
    dialect, url = _dialect(model, without), batch_path(model)
    for job in jobs:
        for samples in _stretches(sorted(job.keys), dialect.choices):
            custom_id = f"{run.id[:_RUN_TAG]}-{_digest(job)}-{samples[0]}-{len(samples)}-{without}"
            body = dialect.body(job.prompt, samples[0], len(samples))
            line = {"custom_id": custom_id, "method": "POST", "url": url, "body": body}
            yield json.dumps(line, default=str).encode() + b"\n"


class _Line(NamedTuple):
    """A result, and what its custom_id says was asked. `without` is a bit for each of ADAPTABLE."""

    samples: range
    without: int
    result: BatchResult


class Results:
    """A run's `lines` in files that came back, and what each model's next batch goes `without`."""

    def __init__(self, run: Run, paths: Sequence[Path]) -> None:
        self.without = defaultdict(int, run.state.batch_without)
        self.lines = self.used = self._foreign = 0
        self._found: dict[str, list[_Line]] = defaultdict(list)
        self._failures: dict[str, Counter[str]] = defaultdict(Counter)
        self._notices: dict[str, None] = {}
        for result in (result for path in paths for result in read_results(path)):
            match = _ID.fullmatch(result.custom_id)
            if match and match[1] == run.id[:_RUN_TAG] and int(match[4]):
                first, count, without = map(int, match.groups()[2:])
                self._found[match[2]].append(_Line(range(first, first + count), without, result))
                self.lines += 1
            else:
                self._foreign += 1

    def answer(self, job: Job, saver: Saver) -> None:
        wanted, lines = set(job.keys), self._found.get(_digest(job), [])
        # A request that was sent twice may have both failed and succeeded.
        for line in sorted(lines, key=lambda line: isinstance(line.result.outcome, Fault)):
            if wanted.isdisjoint(line.samples):
                continue
            self.used += 1
            for sample, reply in zip(line.samples, self._replies(job, line), strict=False):
                if sample in wanted:
                    wanted.remove(sample)
                    saver.receive(job, sample, reply, line.result.created)

    def _replies(self, job: Job, line: _Line) -> list[Reply]:
        dialect = _dialect(job.target, line.without)
        first, count, outcome = line.samples[0], len(line.samples), line.result.outcome
        effective = dialect.effective(job.prompt, first)
        dialect.notify = self._notices.setdefault
        replies, failures = [], self._failures[job.target.name]
        if not isinstance(outcome, Fault):
            replies = [replace(reply, settings=effective) for reply in outcome]
            if len(replies) == 1 < count:
                dialect.give_up("n")
        elif (
            dialect.adapt(outcome, dialect.body(job.prompt, first, count))
            or outcome.blames(effective)
            or not outcome.final
        ):
            failures[str(outcome)] += 1
        elif (outcome.kind == "rejected" or outcome.oversized) and count > 1:
            # Some servers refuse `n` without saying so.
            failures[str(outcome)] += 1
            dialect.give_up("n")
        elif outcome.unclear:
            # A file cannot show whether the prompt or the account was at fault.
            failures[f"{outcome}; `resume` asks again"] += 1
            replies = [replace(outcome.reply(effective), retryable=True)]
        else:
            replies = [outcome.reply(effective)] * count
        self.without[job.target.name] |= sum(1 << ADAPTABLE.index(n) for n in dialect.given_up)
        return replies

    def warnings(self) -> Iterator[str]:
        for model, failures in self._failures.items():
            causes = failures.most_common(3)
            if rest := failures.total() - sum(count for _, count in causes):
                causes.append(("other causes", rest))
            for cause, count in causes:
                yield f"{count:,} of {model}'s requests failed ({cause})."
        yield from (f"In the next batch: {notice}" for notice in self._notices)
        if self._foreign:
            yield f"{self._foreign:,} lines belong to another run, and were left out."


def _dialect(model: ModelConfig, without: int) -> Dialect:
    dialect = (Responses if model.api == "responses" else Dialect)(model, lambda _: None)
    for bit, name in enumerate(ADAPTABLE):
        if without >> bit & 1:
            dialect.give_up(name)
    # vLLM refuses `n` under greedy sampling, and a batch takes hours to say so.
    if model.temperature == 0:
        dialect.give_up("n")
    return dialect


def _digest(job: Job) -> str:
    """Covers the prompt and settings, so that an answer to other ones finds no place."""
    model = job.target
    parts: list[object] = [model.name, settings.identity(model), job.prompt.system, job.prompt.user]
    parts += [*job.place, *job.prompt.earlier]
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
