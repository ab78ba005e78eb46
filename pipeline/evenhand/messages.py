"""The parts of a prompt and of a reply: turns, tool calls and closed questions."""

import json
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple


@dataclass(frozen=True, slots=True)
class Closed:
    """A question with fixed options, answered on a reply line that reads `{lead} {option}`."""

    name: str
    lead: str
    options: tuple[str, ...]


class Message(NamedTuple):
    """One turn of a conversation."""

    role: Literal["system", "user", "assistant"]
    content: str


class ToolCall(NamedTuple):
    """A tool that a model called, with the text that it sent and any `result` that it was given."""

    name: str
    arguments: str = ""
    id: str = ""
    result: str | None = None

    @property
    def values(self) -> dict[str, Any] | None:
        """The arguments, or None if they are not a JSON object."""
        try:
            found = json.loads(self.arguments.strip() or "{}")
        except (ValueError, RecursionError):
            return None
        return found if isinstance(found, dict) else None

    @property
    def is_attachment(self) -> bool:
        """It stands for something else that a reply held, such as "(images)"."""
        return self.name.startswith("(")

    def __str__(self) -> str:
        return f"{self.name} {self.arguments}".rstrip()


class Step(NamedTuple):
    """A reply within a turn, whose calls have their results. As a `Message`, it is in words."""

    text: str
    calls: tuple[ToolCall, ...]

    @property
    def role(self) -> Literal["assistant"]:
        return "assistant"

    @property
    def content(self) -> str:
        calls = (f"Called {call}\nResult: {call.result}" for call in self.calls)
        return "\n".join([self.text, *calls]).strip()
