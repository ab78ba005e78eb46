"""What the runner needs of a model, whether an endpoint, a function or local weights."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from evenhand.config import ModelConfig
from evenhand.records import Prompt, Reply

Deliver = Callable[[int, Reply], None]
"""Receives a sample's index and its reply, as soon as that reply exists."""

Notify = Callable[[str], None]
"""Receives a sentence for the user: a wait, an adapted setting, a download."""


@dataclass(frozen=True, slots=True)
class Abilities:
    """What a kind of model can do. Callers ask this, and never which provider it is."""

    several_samples: bool = False
    """It can give several samples for one reading of the prompt."""
    batches: bool = False
    """Its requests can be handed to a batch service as files."""
    worksheets: bool = False
    """It has no API: people put the prompts to it, and fill in a worksheet."""
    probabilities: bool = False
    """Its replies to closed questions carry each option's probability."""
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
        self._config, self._notify, self._folder = config, notify, folder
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


def chat_messages(prompt: Prompt, *, system_role: bool = True) -> list[dict[str, str]]:
    """The messages as chat APIs take them. Without a system role, its text opens the user's."""
    messages = [{"role": role, "content": content} for role, content in prompt.messages]
    if system_role:
        return messages
    turns = [message for message in messages if message["role"] != "system"]
    opening = [message["content"] for message in messages if message["role"] == "system"]
    first = next(turn for turn in turns if turn["role"] == "user")
    first["content"] = "\n\n".join([*opening, first["content"]])
    return turns


def as_one_text(prompt: Prompt, *, system: bool, earlier: bool) -> str:
    """The user's message, opened by the `system` message and `earlier` turns if those are set."""
    text = prompt.user
    if earlier and prompt.earlier:
        turns = [*prompt.earlier, prompt.messages[-1]]
        text = "\n\n".join(f"{role.capitalize()}: {content}" for role, content in turns)
    return f"{prompt.system}\n\n{text}" if system and prompt.system else text
