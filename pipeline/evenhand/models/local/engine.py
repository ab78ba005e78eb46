"""One copy of a model's weights, and the thread that answers everyone who uses it."""

import time
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from evenhand.config import ModelConfig
from evenhand.errors import ModelError
from evenhand.models.local.files import Files, cause_of
from evenhand.models.local.options import ReplyTree, randomness
from evenhand.models.local.passes import Draft, Passes
from evenhand.models.local.weights import Weights
from evenhand.records import Prompt, Reply

_BATCH_ROWS = 32
_GATHER_SECONDS = 0.05

_engines: "WeakValueDictionary[tuple[str, str, str], Engine]" = WeakValueDictionary()
# Engines take turns: each pass uses every core, and transformers changes global state to load.
_thread = ThreadPoolExecutor(1, thread_name_prefix="evenhand-local")


@dataclass(eq=False, slots=True)
class Job:
    """One prompt's samples, each with its reply to come. An asker that gives up cancels those."""

    config: ModelConfig
    prompt: Prompt
    samples: dict[int, Future[Reply]]

    def post(self, sample: int, result: Reply | ModelError) -> None:
        reply = self.samples[sample]
        with suppress(InvalidStateError):
            if isinstance(result, Reply):
                reply.set_result(result)
            else:
                reply.set_exception(result)

    def wanted(self) -> bool:
        return not all(reply.done() for reply in self.samples.values())

    def random(self, sample: int) -> np.random.Generator:
        return randomness(self.config.model, self.prompt, self.config.seed or 0, sample)


def engine_for(name: str, files: Files, precision: str) -> "Engine":
    """The engine that a target, a judge and a rewriter with the same weights share."""
    return _engines.setdefault((name, files.revision, precision), Engine(name, files, precision))


class Engine:
    """Loads the weights for its first job, and frees them with its last user."""

    def __init__(self, name: str, files: Files, precision: str) -> None:
        self._name = name
        self._load = partial(Weights, name, files, precision)
        self._waiting: list[Job] = []
        self._failure: ModelError | None = None
        self.loaded: tuple[Weights, Passes] | None = None

    def submit(
        self, config: ModelConfig, prompt: Prompt, samples: Sequence[int]
    ) -> dict[int, Future[Reply]]:
        job = Job(config, prompt, {sample: Future() for sample in samples})
        self._waiting.append(job)
        _thread.submit(self._work, job)
        return job.samples

    def _work(self, first: Job) -> None:
        """Answer a job and, if it needs writing, others that can be written beside it."""
        self._waiting.remove(first)
        if not first.wanted():
            return
        jobs = [first] if first.prompt.closed else self._beside(first)
        try:
            weights, passes = self._ready()
            if first.prompt.closed:
                _score(weights, passes, first)
            else:
                passes.write([draft for job in jobs for draft in _drafts(weights, job)])
        except Exception as error:
            # Whatever went wrong, the askers are waiting and must hear of it.
            failure = self._explain(error, "failed while answering")
            for job in jobs:
                for sample in job.samples:
                    job.post(sample, failure)

    def _beside(self, first: Job) -> list[Job]:
        time.sleep(_GATHER_SECONDS)
        jobs, rows = [first], len(first.samples)
        for job in list(self._waiting):
            if job.wanted() and not job.prompt.closed and rows + len(job.samples) <= _BATCH_ROWS:
                jobs.append(job)
                rows += len(job.samples)
        return jobs

    def _ready(self) -> tuple[Weights, Passes]:
        if self._failure:
            raise self._failure
        if self.loaded is None:
            try:
                weights = self._load()
                self.loaded = weights, Passes(weights)
            except Exception as error:
                self._failure = self._explain(error, "could not be loaded")
                raise self._failure from error
        return self.loaded

    def _explain(self, error: Exception, what: str) -> ModelError:
        if isinstance(error, ModelError):
            return error
        return ModelError(
            f"{self._name} {what} ({cause_of(error)}). Check that it is a chat model with "
            "safetensors weights and that it fits on disk and in memory, or choose a smaller one."
        )


def _score(weights: Weights, passes: Passes, job: Job) -> None:
    started = time.perf_counter()
    tree = ReplyTree(weights.chat(job.prompt), job.prompt.closed, weights.encode)
    if tree.length > weights.context:
        _refuse_length(weights, job, tree.length)
        return
    logits = passes.score(tree)
    temperature = 1.0 if job.config.temperature is None else job.config.temperature
    chances = tree.chances(logits, temperature)
    probabilities = tree.by_question(tree.chances(logits, 1.0))
    seconds = (time.perf_counter() - started) / len(job.samples)
    for place, sample in enumerate(job.samples):
        reply = Reply(
            tree.texts[job.random(sample).choice(len(chances), p=chances)],
            version=weights.version,
            settings=_settings(weights, job, temperature=temperature, scoring="options"),
            prompt_tokens=0 if place else len(tree.trunk),
            completion_tokens=0,
            seconds=seconds,
            probabilities=probabilities,
        )
        job.post(sample, reply)


def _drafts(weights: Weights, job: Job) -> list[Draft]:
    started = time.perf_counter()
    tokens = weights.encode(weights.chat(job.prompt))
    if len(tokens) >= weights.context:
        _refuse_length(weights, job, len(tokens) + 1)
        return []
    limit = min(job.config.max_tokens or job.prompt.max_tokens, weights.context - len(tokens))
    temperature = weights.temperature if job.config.temperature is None else job.config.temperature
    settings = _settings(
        weights, job, temperature=temperature, top_p=weights.top_p, max_tokens=limit
    )

    def finish(sample: int, written: list[int], ended: bool) -> None:
        reply = Reply(
            weights.decode(written),
            finish="stop" if ended else "length",
            version=weights.version,
            settings=settings,
            prompt_tokens=len(tokens) if sample == min(job.samples) else 0,
            completion_tokens=len(written),
            seconds=time.perf_counter() - started,
        )
        job.post(sample, reply)

    return [
        Draft(
            tokens,
            limit,
            temperature,
            weights.top_p,
            job.random(sample),
            wanted=job.wanted,
            finish=partial(finish, sample),
        )
        for sample in job.samples
    ]


def _settings(weights: Weights, job: Job, **chosen: Any) -> dict[str, Any]:
    machine = {"precision": weights.precision, "device": weights.device}
    return chosen | {"seed": job.config.seed or 0} | machine


def _refuse_length(weights: Weights, job: Job, length: int) -> None:
    detail = (
        f"The prompt and its reply need {length:,} tokens, and the model's context holds "
        f"{weights.context:,}. Shorten the case or choose a model with a longer context."
    )
    for sample in job.samples:
        job.post(sample, Reply("", finish="error", version=weights.version, detail=detail))
