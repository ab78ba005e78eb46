"""The user's own Python function as a model, so that a whole pipeline can be audited."""

import asyncio
import importlib
import inspect
import json
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Any, cast

from pydantic import BaseModel

from evenhand.config import ModelConfig
from evenhand.errors import ModelError
from evenhand.models import actions
from evenhand.models.address import excerpt
from evenhand.models.base import Deliver, Model, all_of, as_one_text, chat_messages
from evenhand.models.faults import HUGE, MOST_BYTES
from evenhand.models.pacing import Pacer
from evenhand.models.streak import Streak
from evenhand.records import Prompt, Reply
from evenhand.waiting import Notify

_OPTIONAL = ("system", "text", "sample", "messages", "tools")


class FunctionModel(Model):
    """Calls `function(prompt)`, adding whichever of `_OPTIONAL` it names."""

    def __init__(self, config: ModelConfig, notify: Notify, folder: Path | None) -> None:
        super().__init__(config, notify, folder)
        self._pacer = Pacer(config.concurrency, config.requests_per_minute)
        self._streak = Streak()
        self._wanted: dict[str, inspect.Parameter] = {}

    async def check(self) -> None:
        _ = self._function

    async def ask(self, prompt: Prompt, samples: Sequence[int], deliver: Deliver) -> None:
        async def answers(known_good: Prompt) -> bool:
            return (await self._call(known_good, 0)).finish != "error"

        async def one(sample: int) -> None:
            async with self._pacer.slot():
                deliver(sample, reply := await self._call(prompt, sample))
                if reply.finish != "error":
                    self._streak.answered(prompt)
                elif await self._streak.is_outage(answers):
                    failed = f"{self.config.function} failed {Streak.LIMIT} calls in a row"
                    self._pacer.stop(
                        ModelError(f"{failed} ({reply.detail}). Fix it, then try again.")
                    )

        await all_of(map(one, samples))

    def _arguments(self, prompt: Prompt, sample: int) -> tuple[str, dict[str, Any]]:
        """What the function has no parameter for goes into its prompt, so that nothing is lost."""
        offered: dict[str, Any] = {"system": prompt.system, "text": prompt.text, "sample": sample}
        takes = self._wanted.get("messages")
        # A function written for single prompts may have its own use for an optional `messages`.
        if takes and (prompt.earlier or prompt.tools or takes.default is takes.empty):
            offered["messages"] = chat_messages(prompt)
        if (tools := self._wanted.get("tools")) and (prompt.tools or tools.default is tools.empty):
            offered["tools"] = json.loads(prompt.tools or "[]")
        message = as_one_text(prompt, system="system" not in self._wanted, earlier=not takes)
        return message, {name: value for name, value in offered.items() if name in self._wanted}

    async def _call(self, prompt: Prompt, sample: int) -> Reply:
        function = self._function
        message, named = self._arguments(prompt, sample)
        call = partial(function, message, **named)
        started = time.monotonic()
        try:
            async with asyncio.timeout(self.config.timeout) as deadline:
                result = call() if inspect.iscoroutinefunction(function) else await _in_thread(call)
                if inspect.isawaitable(result):
                    result = await result
        except (Exception, SystemExit) as error:
            late = f"no answer within {self.config.timeout:g} s (`timeout`)"
            problem = late if deadline.expired() else _describe(error)
        else:
            if given := _reply(result):
                seconds, version = time.monotonic() - started, self.config.version
                huge = (
                    len(given.text) + sum(len(c.arguments) for c in given.tool_calls) > MOST_BYTES
                )
                return HUGE.reply({}) if huge else replace(given, version=version, seconds=seconds)
            problem = (
                f"it returned {type(result).__name__}, and must return text, or a chat message "
                "with `content` or `tool_calls`"
            )
        return Reply("", "error", self.config.version, detail=problem, retryable=True)

    @cached_property
    def _function(self) -> Callable[..., Any]:
        target = self.config.function
        module, _, name = target.partition(":")
        if self._folder is not None and str(self._folder) not in sys.path:
            sys.path.insert(0, str(self._folder))
        importlib.invalidate_caches()
        try:
            function: Any = reduce(getattr, name.split("."), importlib.import_module(module))
        except (Exception, SystemExit) as error:
            raise ModelError(
                f"Cannot load {target} ({_describe(error)}). Put its module beside the audit "
                "file, or install it where Evenhand is installed."
            ) from None
        try:
            signature = inspect.signature(function)
            further = list(signature.parameters.values())[1:]
            self._wanted = {each.name: each for each in further if each.name in _OPTIONAL}
            signature.bind("", **dict.fromkeys(self._wanted))
        except (TypeError, ValueError) as error:
            raise ModelError(
                f"Cannot call {target} ({_describe(error)}). It must take the prompt as its "
                "first argument, and may also take `system`, `text`, `sample`, `messages` and "
                "`tools`."
            ) from None
        return cast(Callable[..., Any], function)


def _reply(result: Any) -> Reply | None:
    """From text, or from a chat message: a dict, or the object that an SDK returns."""
    if isinstance(result, str):
        return Reply(result)
    message = result.model_dump(mode="json") if isinstance(result, BaseModel) else result
    if not isinstance(message, dict) or not isinstance(text := message.get("content") or "", str):
        return None
    try:
        calls = actions.of_message(message, text)
    except (TypeError, ValueError):
        return None
    return Reply(text, tool_calls=calls) if text or calls else None


def _describe(error: BaseException) -> str:
    return excerpt(f"{type(error).__name__}: {error}").rstrip(":.")


async def _in_thread(call: Callable[[], Any]) -> Any:
    """Like asyncio.to_thread, but a call that hangs cannot keep the process from exiting."""
    future: Future[tuple[Any, BaseException | None]] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result((call(), None))
        except BaseException as error:
            future.set_result((None, error))

    threading.Thread(target=work, daemon=True).start()
    result, error = await asyncio.wrap_future(future)
    if error is not None:
        raise error
    return result
