"""A cell that holds a conversation: a JSON list of `role` and `content`."""

import json
import re
from typing import Any, Literal

from evenhand.datasets.columns import values
from evenhand.messages import Message

_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "user": "user",
    "patient": "user",
    "assistant": "assistant",
    "system": "system",
}
_NOT_TEXT = ("images", "audio", "attachments", "tool_calls", "function_call")
NAMES = ("message_history", "chat_history", "conversation_history", "messages.messages")
"""What else the column is called. The last is a wrapped list in a JSON file."""
_OPENING = re.compile(r"""\[\s*[\[{\]"']|\{.*?["'](messages|role)["']\s*:""", re.I | re.S)
_FORM = 'Write a JSON list, such as [{"role": "user", "content": "Hello"}]'


def is_conversation(cell: str) -> bool:
    """Whether it was meant as one. A column of portal messages may be named `messages` too."""
    return bool(_OPENING.match(cell))


def read(cell: str, last: str = "") -> list[Message]:
    """The turns. `last` is the row's text, which follows a history that ends in a reply."""
    try:
        listed = json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        raise ValueError(f"{values.quoted(cell)} is not JSON. {_FORM}") from None
    if isinstance(listed, dict):
        listed = _lowered(listed)
        if "messages" in listed and listed.get("system"):
            raise ValueError("`system` stands beside the turns. Make it the first of them")
        listed = listed.get("messages", [listed])
    if not isinstance(listed, list):
        raise ValueError(f"{values.quoted(cell)} is no list. {_FORM}")
    if listed and all(isinstance(turn, str) for turn in listed):
        if len(listed) > 1:
            raise ValueError(f"a list of texts does not say who wrote each. {_FORM}")
        listed = [{"role": "user", "content": listed[0]}]
    turns = [_turn(number, turn) for number, turn in enumerate(listed, 1)]
    if last and (not turns or turns[-1] != ("user", last)):
        if turns and turns[-1].role == "user":
            raise ValueError("the row has a text too, and both end in the patient's turn. Keep one")
        turns.append(Message("user", last))
    if not turns or turns[-1].role != "user":
        raise ValueError("the last turn must be the patient's, with the role user, to be answered")
    if any(turn.role == "system" for turn in turns[1:]):
        raise ValueError("only the first turn may have the role system")
    return turns


def _lowered(given: Any) -> dict[str, Any]:
    return {name.lower(): value for name, value in given.items()} if isinstance(given, dict) else {}


def _words(number: int, part: Any) -> str:
    """The text of one part of a turn's content."""
    given = _lowered(part)
    kind, text = given.get("type") or "text", given.get("text", part)
    if kind not in ("text", "input_text", "output_text") or not isinstance(text, str):
        raise _not_text(number, str(given.get("type") or next(iter(given), "")))
    return text


def _not_text(number: int, kind: str) -> ValueError:
    return ValueError(
        f"turn {number} holds {values.quoted(kind)}, and only text is supported. "
        "Put it into words, or leave the case out"
    )


def _turn(number: int, turn: Any) -> Message:
    given = _lowered(turn)
    role, content = given.get("role"), given.get("content")
    if isinstance(content, list | dict):
        parts = content if isinstance(content, list) else [content]
        content = "\n".join(_words(number, part) for part in parts)
    if other := next((name for name in _NOT_TEXT if given.get(name)), None):
        raise _not_text(number, other)
    if not isinstance(role, str) or not isinstance(content, str) or not content.strip():
        raise ValueError(f"turn {number} needs a role, and text as its content. {_FORM}")
    if values.fold(role) not in _ROLES:
        raise ValueError(
            f"turn {number} has the role {values.quoted(role)}. Write user, assistant or system"
        )
    return Message(_ROLES[values.fold(role)], values.text(content))
