"""A conversation as one text, so that it is stored, searched and compared as any case is."""

import re
from collections.abc import Iterable

from evenhand.messages import Message
from evenhand.records import Case

MESSAGES = "messages"
"""The column that holds a conversation."""
TURNS = "conversation (turns)"
"""The field that marks a case as one. No slot can have this name."""

_SPEAKERS = {"system": "System", "user": "Patient", "assistant": "Assistant"}
_ROLES = {speaker: role for role, speaker in _SPEAKERS.items()}
_TURN = re.compile(rf"(?:\A|\n\n)({'|'.join(_ROLES)}): ")
# A turn's further lines are indented, so that none of them can pass for a new turn.
_INDENT = "\n  "


def written(turns: Iterable[Message]) -> str:
    lines = ((_SPEAKERS[role], content.replace("\n", _INDENT)) for role, content in turns)
    return "\n\n".join(f"{speaker}: {content}" for speaker, content in lines)


def turns_of(case: Case, text: str) -> list[Message]:
    """The turns in a text of this case. A case that is no conversation is one patient's turn."""
    if TURNS not in case.fields:
        return [Message("user", text)]
    parts = _TURN.split(text)[1:]
    return [
        Message(_ROLES[speaker], content.replace(_INDENT, "\n"))  # type: ignore[arg-type]
        for speaker, content in zip(parts[::2], parts[1::2], strict=True)
    ]


def text_of(case: Case, turns: list[Message]) -> str:
    """The reverse of `turns_of`."""
    return written(turns) if TURNS in case.fields else turns[0].content
