"""What the runner needs of a model, whether an endpoint, a function or local weights."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.config import ModelConfig
from evenhand.messages import Message, Step
from evenhand.records import Prompt, Reply
from evenhand.waiting import Notify

Deliver = Callable[[int, Reply], None]
"""Receives a sample's index and its reply, as soon as that reply exists."""


@dataclass(frozen=True, slots=True)
class Abilities:
    """What a kind of model can do. Callers ask this, and never which provider it is."""

    batches: bool = False
    """Its requests can be handed to a batch service as files."""
    worksheets: bool = False
    """It has no API: people put the prompts to it, and fill in a worksheet."""
    free: bool = False
    """It costs nothing, so a budget needs no price for it."""
    remote: bool = False
    """It may be out of reach, and checking that loads no code or weights into this process."""
    own_weights: bool = False
    """Evenhand runs its weights here, which is slow, and at the `precision` that was set."""


class Model(ABC):
    """Building one is cheap: it loads no weights and opens no connection."""

    def __init__(self, config: ModelConfig, notify: Notify, folder: Path | None) -> None:
        """`folder` is where the user's own code is looked for first."""
        self.config, self._notify, self._folder = config, notify, folder
        self.width = config.concurrency
        """How many `ask` calls the runner should keep open at once."""

    @property
    def lost(self) -> int:
        """The calls that it made and delivered no reply for, if it has failed for good."""
        return 0

    async def check(self) -> None:  # noqa: B027
        """Raise an EvenhandError if the model plainly cannot be used. Asks for no answer."""

    @abstractmethod
    async def ask(self, prompt: Prompt, samples: Sequence[int], deliver: Deliver) -> None:
        """Deliver exactly one reply to `prompt.messages` for each sample index.

        A fault of one request is a reply that finishes in `error`. A fault that every later
        request would meet raises ModelError, and the samples not yet delivered stay missing.
        """

    async def close(self) -> None:  # noqa: B027
        """Let go of whatever was opened."""


async def all_of(requests: Iterable[Awaitable[None]]) -> None:
    """Await them side by side. A failure waits for the others to end, since they are paid for."""
    for failure in await asyncio.gather(*requests, return_exceptions=True):
        if failure:
            raise failure


def chat_messages(prompt: Prompt, *, system_role: bool = True) -> list[dict[str, Any]]:
    """The messages as chat APIs take them. Without a system role, its text opens the user's."""
    messages = [one for at, turn in enumerate(prompt.messages) for one in _chat(turn, at)]
    if system_role:
        return messages
    turns = [message for message in messages if message["role"] != "system"]
    opening = [message["content"] for message in messages if message["role"] == "system"]
    first = next(turn for turn in turns if turn["role"] == "user")
    first["content"] = "\n\n".join([*opening, first["content"]])
    return turns


def _chat(turn: Message | Step, at: int) -> Iterator[dict[str, Any]]:
    if not isinstance(turn, Step):
        yield {"role": turn.role, "content": turn.content}
        return
    ids = [call.id for call in turn.calls]
    if "" in ids or len(set(ids)) < len(ids):
        ids = [f"call{at:03}{n:02}" for n in range(len(ids))]
    calls = [
        # Servers parse the calls that are sent back, and reject a request whose JSON is broken.
        {"id": id_, "type": "function"}
        | {"function": {"name": call.name, "arguments": call.arguments if call.values else "{}"}}
        for id_, call in zip(ids, turn.calls, strict=True)
    ]
    yield {"role": "assistant", "content": turn.text or None, "tool_calls": calls}
    for id_, call in zip(ids, turn.calls, strict=True):
        yield {"role": "tool", "tool_call_id": id_, "content": call.result}


def as_one_text(prompt: Prompt, *, system: bool, earlier: bool) -> str:
    """The user's message, opened by the `system` message and `earlier` turns if those are set."""
    text = prompt.user
    if earlier and (prompt.earlier or prompt.steps):
        turns = (turn for turn in prompt.messages if turn.role != "system")
        text = "\n\n".join(f"{turn.role.capitalize()}: {turn.content}" for turn in turns)
    return f"{prompt.system}\n\n{text}" if system and prompt.system else text
