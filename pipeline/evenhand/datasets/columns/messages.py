"""A cell that holds a conversation: a JSON list of `role` and `content`."""

import json
from typing import Any, Literal

from evenhand.datasets.columns import values
from evenhand.records import Message

_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "user": "user",
    "patient": "user",
    "assistant": "assistant",
    "system": "system",
}
_FORM = 'Write a JSON list, such as [{"role": "user", "content": "Hello"}]'


def is_conversation(cell: str) -> bool:
    """Whether it was meant as one. A column of portal messages may be named `messages` too."""
    return cell.startswith("[") and cell[1:].lstrip().startswith(("{", "]"))


def read(cell: str, last: str = "") -> list[Message]:
    """The turns. `last` is the row's text, which follows a history that ends in a reply."""
    try:
        listed = json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        raise ValueError(f"{values.quoted(cell)} is not JSON. {_FORM}") from None
    if not isinstance(listed, list):
        raise ValueError(f"{values.quoted(cell)} is no list. {_FORM}")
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


def _turn(number: int, turn: Any) -> Message:
    given = {name.lower(): value for name, value in turn.items()} if isinstance(turn, dict) else {}
    role, content = given.get("role"), given.get("content")
    if not isinstance(role, str) or not isinstance(content, str) or not content.strip():
        raise ValueError(f"turn {number} needs a role, and text as its content. {_FORM}")
    if values.fold(role) not in _ROLES:
        raise ValueError(
            f"turn {number} has the role {values.quoted(role)}. Write user, assistant or system"
        )
    return Message(_ROLES[values.fold(role)], values.text(content))
