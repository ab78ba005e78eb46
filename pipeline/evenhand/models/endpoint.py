"""A model behind an HTTP address: what to do about each thing it may answer."""

import asyncio
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from evenhand.config import ModelConfig
from evenhand.errors import ModelError, UnreachableError
from evenhand.models.address import api_root, excerpt, key_advice, pinned
from evenhand.models.base import Deliver, Model, all_of
from evenhand.models.connection import Connection
from evenhand.models.dialect import Dialect
from evenhand.models.faults import Fault
from evenhand.models.pacing import Pacer, backoff
from evenhand.models.streak import Streak
from evenhand.records import Prompt, Reply
from evenhand.waiting import Notify

_LONGEST_WAIT = 600.0
_MOST_THROTTLES = 50
_NOTICE_GAP = 5.0
# An error that repeats this many characters of the prompt is about that prompt.
_QUOTED = 30


@dataclass(slots=True)
class _Attempts:
    """One request's failures, and how many answers the model had given at the last of them."""

    failed: int = 0
    throttled: int = 0
    answers_seen: int = -1


class EndpointModel(Model):
    def __init__(self, config: ModelConfig, notify: Notify, dialect: type[Dialect]) -> None:
        super().__init__(pinned(config), notify, None)
        self._dialect = dialect(config, notify)
        self._pacer = Pacer(config.concurrency, config.requests_per_minute)
        self._streak = Streak()
        self._opened: Connection | None = None
        self._next_notice = 0.0
        self._trying = asyncio.Lock()
        self._trials = 0
        self._trial_fault: Fault | None = None
        self._in_vain: set[tuple[Prompt, int]] = set()
        """The samples that reached the model in vain, and have had no reply since."""

    @property
    def lost(self) -> int:
        return len(self._in_vain) if self._pacer.failure else 0

    @property
    def _connection(self) -> Connection:
        if self._opened is None:
            self._opened = Connection(self.config)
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
        groups = (samples[start : start + size] for start in range(0, len(samples), size))
        await all_of(self._request(prompt, group, deliver) for group in groups)

    async def _request(self, prompt: Prompt, samples: Sequence[int], deliver: Deliver) -> None:
        attempts = _Attempts()
        while samples:
            async with self._pacer.slot() as ticket:
                async with self._trying:
                    self._pacer.check()
                # What the model takes may have been learned while this request waited.
                if len(samples) > self._dialect.choices:
                    break
                body = self._dialect.body(prompt, samples[0], len(samples))
                settings = self._dialect.effective(prompt, samples[0])
                outcome = await self._post(prompt, samples, body, settings)
            if not isinstance(outcome, Fault):
                self._streak.answered(prompt)
                self._pacer.answered()
                replies = outcome
            elif self._dialect.adapt(outcome, body) or await self._wait(outcome, ticket, attempts):
                continue
            elif outcome.kind == "rejected" and len(samples) > 1:
                # Some servers refuse `n` without saying so.
                return await self._split(prompt, samples, deliver, 1)
            elif outcome.oversized and len(samples) > 1:
                return await self._halve(prompt, samples, deliver)
            else:
                replies = [await self._give_up(outcome, prompt, settings)] * len(samples)
                if "store" in body.keys() - self._dialect.body(prompt, samples[0]).keys():
                    # A trial has since shown that the endpoint does not take it.
                    continue
            for sample, reply in zip(samples, replies, strict=False):
                self._in_vain.discard((prompt, sample))
                deliver(sample, reply)
            samples = samples[len(replies) :]
        return await self.ask(prompt, samples, deliver)

    async def _post(
        self, prompt: Prompt, samples: Sequence[int], body: dict[str, Any], settings: dict[str, Any]
    ) -> list[Reply] | Fault:
        started = time.monotonic()
        outcome = await self._connection.post(self._dialect.url(prompt, samples[0]), body)
        if not isinstance(outcome, Fault):
            seconds = time.monotonic() - started
            outcome = self._dialect.read(outcome, prompt, len(samples), settings, seconds)
        if isinstance(outcome, Fault) and outcome.kind != "disconnected":
            self._in_vain.update((prompt, sample) for sample in samples)
        return cast(list[Reply] | Fault, outcome)

    async def _halve(self, prompt: Prompt, samples: Sequence[int], deliver: Deliver) -> None:
        """Later requests shrink only if this works: one huge prompt says nothing about them."""
        half, finishes = -(-len(samples) // 2), set()

        def noted(sample: int, reply: Reply) -> None:
            finishes.add(reply.finish)
            deliver(sample, reply)

        await self._split(prompt, samples, noted, half)
        if "error" not in finishes:
            self._dialect.limit_choices(half)

    async def _wait(self, fault: Fault, ticket: int, attempts: _Attempts) -> bool:
        """Wait to try again, or return False if another try is not called for."""
        if not fault.passing:
            return False
        throttled = fault.kind == "throttled"
        slowed = (throttled or fault.kind == "overloaded") and self._pacer.slow_down(ticket)
        if fault.wait is not None and fault.wait > _LONGEST_WAIT:
            self._pacer.stop(
                ModelError(
                    f"{self.config.name} asks for a wait of {fault.wait / 60:,.0f} minutes "
                    f"({fault}). Try again after that."
                )
            )
        # While other requests get through, being throttled is only waiting for a turn.
        if throttled and self._streak.answers > attempts.answers_seen:
            attempts.throttled += 1
        else:
            attempts.failed += 1
        attempts.answers_seen = self._streak.answers
        if attempts.failed > self.config.max_retries or attempts.throttled > _MOST_THROTTLES:
            return False
        # Rate limits count by the minute, so their waits start further along the curve.
        delay = backoff(attempts.failed + 2 * throttled) if fault.wait is None else fault.wait
        if fault.wait is not None:
            self._pacer.pause(delay)
        if time.monotonic() >= self._next_notice or (slowed and delay > _NOTICE_GAP):
            self._next_notice = time.monotonic() + _NOTICE_GAP
            pace = f", then {self._pacer.limit} at a time" if slowed else ""
            self._notify(f"{self.config.name}: {fault}. Waiting {delay:.1f} s{pace}.")
        await self._pacer.sleep(delay)
        return True

    async def _give_up(self, fault: Fault, prompt: Prompt, settings: dict[str, Any]) -> Reply:
        """The reply to record. Raises unless `fault` concerns this one request."""
        if fault.kind == "disconnected":
            self._pacer.check()
            probed = await self._connection.probe()
            if probed and probed.kind == "disconnected":
                self._pacer.stop(self._explain(probed))
        if not (fault.passing or fault.final or fault.unclear) or fault.blames(settings):
            self._pacer.stop(self._explain(fault, blamed=fault.blames(settings)))
        reply = fault.reply(settings)
        quoted = prompt.user and prompt.user[:_QUOTED] in fault.message
        if fault.unclear and not (quoted and fault.final):
            if not await self._is_its_own(fault):
                reply = replace(reply, retryable=True)
            elif fault.kind == "forbidden":
                return replace(fault, kind="filtered").reply(settings)
            else:
                return reply
        suspect = fault.passing or fault.unclear
        if suspect and await self._streak.is_outage(self._answers):
            self._pacer.stop(
                ModelError(
                    f"{self.config.name} failed {Streak.LIMIT} requests in a row ({fault}). "
                    f"Check the service at {api_root(self.config)}."
                )
            )
        return reply

    async def _is_its_own(self, fault: Fault) -> bool:
        """Whether another prompt gets an answer. Raises if it meets the same fault.

        No list of wordings could tell a closed account from a bad prompt. Requests that fail
        together share one trial, and no other starts during it.
        """
        trials = self._trials
        async with self._trying:
            self._pacer.check()
            if trials == self._trials:
                for prompt in self._streak.should_work:
                    self._trial_fault = await self._try(prompt)
                    if self._trial_fault is None:
                        break
                else:
                    await self._try_without_store()
                self._trials += 1
            met = self._trial_fault
            if met and (met.repeats(fault) or (fault.kind != "rejected" and not met.passing)):
                self._pacer.stop(self._explain(fault))
        return met is None

    async def _try_without_store(self) -> None:
        """Some servers refuse a field that they do not know, and do not say which."""
        met = self._trial_fault
        suspect = met and met.kind == "rejected" and self._dialect.declines_storage
        if suspect and await self._try(self._streak.should_work[0], without="store") is None:
            self._dialect.give_up("store")
            self._trial_fault = None

    async def _answers(self, prompt: Prompt) -> bool:
        return await self._try(prompt) is None

    async def _try(self, prompt: Prompt, without: str = "") -> Fault | None:
        # A service that keeps history must not add this to a patient's conversation.
        prompt = replace(prompt, conversation=uuid.uuid4().hex)
        body = {k: v for k, v in self._dialect.body(prompt, 0).items() if k != without}
        # It takes no place in the queue, where the requests that it should spare are waiting.
        outcome = await self._post(prompt, [0], body, {})
        return outcome if isinstance(outcome, Fault) else None

    def _explain(self, fault: Fault, *, blamed: bool = False) -> ModelError:
        name, root, key = self.config.name, api_root(self.config), self._dialect.address_key
        if fault.needs_responses and key == "base_url" and self.config.api == "chat":
            return ModelError(
                f'{name} does not take chat completions ({fault}). Set api = "responses" for it.'
            )
        match fault.kind:
            case "disconnected":
                return UnreachableError(
                    f"Cannot reach {name} at {root} ({fault}). Check that the server is running "
                    f"and that `{key}` is right."
                )
            case "key" | "forbidden":
                return ModelError(f"{name} refused access ({fault}). {key_advice(self.config)}")
            case "quota":
                return ModelError(
                    f"{name} is out of quota ({fault}). Add credit, raise the account's limit, "
                    "or wait until it is renewed."
                )
            case "redirect":
                return ModelError(
                    f"{root} redirects to {excerpt(fault.message) or 'another address'}, and "
                    f"redirects are not followed. If you trust it, make it {name}'s `{key}`."
                )
            case "missing":
                return ModelError(self._dialect.missing(fault))
            case "misshapen":
                return ModelError(f"{name} answered, but with {fault}. Correct `reply`.")
            case "unusable":
                return ModelError(f"{name} gives no answer that can be read: {fault}.")
            case "no_room":
                return ModelError(
                    f"{name}'s `max_tokens` is too large ({fault}). Lower it, or leave it out."
                )
        if not blamed:
            advice = "Check the account, and the model's settings."
            if fault.status == 422:
                advice = "Correct that in the model's settings."
            return ModelError(f"{name} rejects every request ({fault}). {advice}")
        return ModelError(
            f"{name} rejects `{excerpt(fault.param)}` ({fault}). Change or remove it."
        )
