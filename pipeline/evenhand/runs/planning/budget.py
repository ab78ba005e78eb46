"""Tokens, prices, and the limits that stop a run."""

import asyncio
import math
from collections import Counter
from collections.abc import Sequence

from evenhand import models
from evenhand.config import AuditConfig, ModelConfig
from evenhand.errors import InputError, RunStoppedError
from evenhand.records import Prompt, Reply

_CHARACTERS_A_TOKEN = 4
_TOKENS_A_CLOSED_ANSWER = 12
_ROUNDING = 1e-9


def tokens_in(text: str) -> int:
    return -(-len(text) // _CHARACTERS_A_TOKEN)


def expected_tokens(model: ModelConfig, prompt: Prompt) -> tuple[int, int]:
    """A rough count of (prompt, completion) tokens for one sample. Reasoning is not foreseen."""
    written = _TOKENS_A_CLOSED_ANSWER * len(prompt.closed) or prompt.max_tokens // 2
    read = tokens_in("".join(message.content for message in prompt.messages) + prompt.tools)
    return read, min(written, model.max_tokens or written)


def priced(model: ModelConfig) -> bool:
    return models.abilities(model).free or (model.input_price, model.output_price) != (None, None)


def cost(model: ModelConfig, prompt_tokens: float, completion_tokens: float) -> float:
    paid = prompt_tokens * (model.input_price or 0) + completion_tokens * (model.output_price or 0)
    return paid / 1e6


def check_prices(config: AuditConfig) -> None:
    if config.max_cost is None:
        return
    for model in config.every_model:
        if not priced(model):
            raise InputError(
                f"max_cost needs prices: give '{model.name}' an input_price and an output_price "
                "(for a million tokens)."
            )


class Budget:
    """What one `run` or `resume` may spend. A call is one sample asked of any model."""

    def __init__(self, config: AuditConfig) -> None:
        check_prices(config)
        self._max_calls = config.max_calls
        self._max_cost = config.max_cost
        self._admitted = 0
        self._open: Counter[str] = Counter()
        self._reserved = 0.0
        self._dearest: dict[str, float] = {}
        self._released = asyncio.Event()
        self.spent = 0.0

    @property
    def limited(self) -> bool:
        return (self._max_calls, self._max_cost) != (None, None)

    @property
    def used(self) -> float:
        """The share that is gone of whichever limit is nearer."""
        return self.share(self._admitted, self.spent)

    def share(self, calls: int, cost: float) -> float:
        return max(calls / (self._max_calls or math.inf), cost / (self._max_cost or math.inf))

    async def spend(
        self, model: models.Model, prompt: Prompt, samples: Sequence[int], deliver: models.Deliver
    ) -> Sequence[int]:
        """Ask for as many of the samples as it can afford now, and return the rest."""
        config = model.config
        allowed, held = self._admit(config, prompt, len(samples))
        if not allowed:
            self._released.clear()
            await self._released.wait()
            return samples
        unanswered = allowed

        def answered(sample: int, reply: Reply) -> None:
            nonlocal unanswered
            unanswered -= 1
            self._charge(config, prompt, reply)
            self._release(config, 1, held)
            deliver(sample, reply)

        try:
            await model.ask(prompt, samples[:allowed], answered)
        finally:
            self._release(config, unanswered, held)
        return samples[allowed:]

    def _admit(self, model: ModelConfig, prompt: Prompt, wanted: int) -> tuple[int, float]:
        """How many of the samples may be asked, and the cost held back for each until it ends.

        None may if that depends on what open calls turn out to cost.
        """
        if self._max_calls is not None:
            wanted = min(wanted, self._max_calls - self._admitted)
            if not wanted:
                raise RunStoppedError(f"Reached max_calls ({self._max_calls:,}).")
        held = 0.0
        if self._max_cost is not None:
            held = cost(model, *expected_tokens(model, prompt))
            held = max(held, self._dearest.get(model.name, 0))
        if self._max_cost is not None and held:
            room = self._max_cost - self.spent - self._reserved
            wanted = max(0, int(min(wanted, room / held + _ROUNDING)))
            if not wanted and not self._open.total():
                raise RunStoppedError(f"The next call could pass max_cost ({self._max_cost:g}).")
            # Reasoning can cost a hundred times the estimate, so the first call goes alone.
            if model.name not in self._dearest:
                wanted = 0 if self._open[model.name] else min(wanted, 1)
        self._admitted += wanted
        self._open[model.name] += wanted
        self._reserved += held * wanted
        return wanted, held

    def _release(self, model: ModelConfig, calls: int, held: float) -> None:
        """These admitted calls have ended, answered or not."""
        self._open[model.name] -= calls
        self._reserved -= held * calls
        self._released.set()

    def _charge(self, model: ModelConfig, prompt: Prompt, reply: Reply) -> None:
        if reply.finish == "error":
            return
        read, written = reply.prompt_tokens, reply.completion_tokens
        paid = cost(
            model,
            expected_tokens(model, prompt)[0] if read is None else read,
            tokens_in(reply.text) if written is None else written,
        )
        self.spent += paid
        if reply.finish != "filtered":
            self._dearest[model.name] = max(paid, self._dearest.get(model.name, 0))
