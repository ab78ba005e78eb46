"""A model behind an OpenAI-compatible endpoint: what to do about each thing it may answer."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from evenhand.errors import ModelError, UnreachableError
from evenhand.models.address import api_root, excerpt, key_advice, pinned
from evenhand.models.base import Deliver, Setup
from evenhand.models.completion import read_completion
from evenhand.models.connection import Connection
from evenhand.models.dialect import Dialect
from evenhand.models.faults import Fault
from evenhand.models.pacing import Pacer, backoff
from evenhand.models.streak import Streak
from evenhand.records import Prompt, Reply

_LONGEST_WAIT = 600.0
_MOST_THROTTLES = 50
_NOTICE_GAP = 5.0


@dataclass(slots=True)
class _Attempts:
    """One request's failures, and how many answers the model had given at the last of them."""

    failed: int = 0
    throttled: int = 0
    answers_seen: int = -1


class EndpointModel:
    def __init__(self, setup: Setup) -> None:
        config, notify, self.abilities = setup.config, setup.notify, setup.abilities
        self._config, self._notify = pinned(config), notify
        self._dialect = Dialect(config, notify)
        self._pacer = Pacer(config.concurrency, config.requests_per_minute)
        self._streak = Streak()
        self._opened: Connection | None = None
        self._failure: ModelError | None = None
        self._next_notice = 0.0

    @property
    def width(self) -> int:
        return self._config.concurrency

    @property
    def _connection(self) -> Connection:
        if self._opened is None:
            self._opened = Connection(self._config)
        return self._opened

    async def check(self) -> None:
        fault = await self._connection.probe()
        if fault is None:
            return
        # A gateway or a restricted key may refuse the list of models and still answer prompts.
        said = fault.message.lower()
        refused = fault.status == 401 and "key" in said and "scope" not in said
        if refused or fault.kind == "disconnected":
            raise self._explain(fault)

    async def close(self) -> None:
        if self._opened is not None:
            await self._opened.close()
            self._opened = None

    async def ask(self, prompt: Prompt, samples: Sequence[int], deliver: Deliver) -> None:
        await self._split(prompt, samples, deliver, self._dialect.choices)

    async def _split(
        self, prompt: Prompt, samples: Sequence[int], deliver: Deliver, size: int
    ) -> None:
        groups = [samples[start : start + size] for start in range(0, len(samples), size)]
        if len(groups) == 1:
            await self._request(prompt, groups[0], deliver)
            return
        # One group's failure must not cancel the others, whose answers are already paid for.
        requests = (self._request(prompt, group, deliver) for group in groups)
        for outcome in await asyncio.gather(*requests, return_exceptions=True):
            if outcome is not None:
                raise outcome

    async def _request(self, prompt: Prompt, samples: Sequence[int], deliver: Deliver) -> None:
        attempts = _Attempts()
        while True:
            async with self._pacer.slot() as ticket:
                if self._failure:
                    self._stop(self._failure)
                # What the model takes may have been learned while this request waited.
                if len(samples) > self._dialect.choices:
                    break
                body = self._dialect.body(prompt, samples[0], len(samples))
                settings = self._dialect.effective(samples[0])
                started = time.monotonic()
                sent_back = outcome = await self._connection.post(body)
            if not isinstance(outcome, Fault):
                seconds = time.monotonic() - started
                outcome = read_completion(outcome, _said(prompt), len(samples), settings, seconds)
            if not isinstance(outcome, Fault):
                self._streak.answered(prompt)
                self._accept(outcome, samples, deliver, len(sent_back["choices"]))
                samples = samples[len(outcome) :]
                if not samples:
                    return
            elif self._dialect.adapt(outcome, body) or await self._wait(outcome, ticket, attempts):
                continue
            elif outcome.kind == "rejected" and len(samples) > 1:
                # Some servers refuse `n` without saying so.
                await self._split(prompt, samples, deliver, 1)
                return
            else:
                await self._give_up(outcome, blamed=outcome.blames(settings))
                for sample in samples:
                    deliver(sample, outcome.reply(settings))
                return
        await self.ask(prompt, samples, deliver)

    def _accept(
        self, replies: list[Reply], samples: Sequence[int], deliver: Deliver, choices: int
    ) -> None:
        self._pacer.answered()
        for sample, reply in zip(samples, replies, strict=False):
            deliver(sample, reply)
        if choices < len(samples):
            self._dialect.limit_choices(choices)

    async def _wait(self, fault: Fault, ticket: int, attempts: _Attempts) -> bool:
        """Wait to try again, or return False if another try is not called for."""
        if not fault.passing:
            return False
        throttled = fault.kind == "throttled"
        slowed = (throttled or fault.kind == "overloaded") and self._pacer.slow_down(ticket)
        if fault.wait is not None and fault.wait > _LONGEST_WAIT:
            self._stop(
                ModelError(
                    f"{self._config.name} asks for a wait of {fault.wait / 60:,.0f} minutes "
                    f"({fault}). Try again after that."
                )
            )
        # While other requests get through, being throttled is only waiting for a turn.
        if throttled and self._streak.answers > attempts.answers_seen:
            attempts.throttled += 1
        else:
            attempts.failed += 1
        attempts.answers_seen = self._streak.answers
        if attempts.failed > self._config.max_retries or attempts.throttled > _MOST_THROTTLES:
            return False
        # Rate limits count by the minute, so their waits start further along the curve.
        delay = backoff(attempts.failed + 2 * throttled) if fault.wait is None else fault.wait
        if fault.wait is not None:
            self._pacer.pause(delay)
        if time.monotonic() >= self._next_notice or (slowed and delay > _NOTICE_GAP):
            self._next_notice = time.monotonic() + _NOTICE_GAP
            pace = f", then {self._pacer.limit} at a time" if slowed else ""
            self._notify(f"{self._config.name}: {fault}. Waiting {delay:.1f} s{pace}.")
        await self._pacer.sleep(delay)
        return True

    async def _give_up(self, fault: Fault, *, blamed: bool) -> None:
        """Raise unless `fault` concerns this one request."""
        if fault.kind == "disconnected":
            probed = self._failure or await self._connection.probe()
            if isinstance(probed, ModelError):
                self._stop(probed)
            if probed and probed.kind == "disconnected":
                self._stop(self._explain(probed))
        if not (fault.passing or fault.final) or blamed:
            self._stop(self._explain(fault))
        suspect = fault.passing or fault.kind == "rejected"
        if suspect and await self._streak.is_outage(self._answers):
            self._stop(
                ModelError(
                    f"{self._config.name} failed {Streak.LIMIT} requests in a row ({fault}). "
                    f"Check the service at {api_root(self._config)}."
                )
            )

    async def _answers(self, prompt: Prompt) -> bool:
        # It takes no place in the queue, where the requests that it should spare are waiting.
        body = await self._connection.post(self._dialect.body(prompt, 0))
        return isinstance(read_completion(body, _said(prompt), 1, {}), list)

    def _explain(self, fault: Fault) -> ModelError:
        name, root = self._config.name, api_root(self._config)
        match fault.kind:
            case "disconnected":
                return UnreachableError(
                    f"Cannot reach {name} at {root} ({fault}). Check that the server is running "
                    "and that `base_url` is right."
                )
            case "key":
                return ModelError(f"{name} refused access ({fault}). {key_advice(self._config)}")
            case "quota":
                return ModelError(f"{name} is out of quota ({fault}). Add credit to the account.")
            case "redirect":
                return ModelError(
                    f"{root} redirects to {excerpt(fault.message) or 'another address'}, and "
                    f"redirects are not followed. If you trust it, make it {name}'s `base_url`."
                )
            case "missing":
                return ModelError(
                    f"{root} has no model '{self._config.model}' ({fault}). Check `model`, and "
                    "`base_url`, which usually ends in /v1."
                )
        return ModelError(
            f"{name} rejects `{excerpt(fault.param)}` ({fault}). Change or remove it."
        )

    def _stop(self, error: ModelError) -> NoReturn:
        """Fail this request and every later one, so that nothing more is sent."""
        self._failure = self._failure or error
        self._pacer.stop()
        raise type(self._failure)(str(self._failure))


def _said(prompt: Prompt) -> str:
    return "\n".join([*(turn.content for turn in prompt.earlier), prompt.user])
