"""A conversation as one text, so that it is stored, searched and compared as any case is.

Edits apply to the patient's turns. They are rewritten as one text, so that they agree.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from evenhand.messages import Message
from evenhand.perturb.english.edits import LeftOut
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
_BETWEEN = "\n\n* * *\n\n"
_BREAK = re.compile(r"(?:\r?\n)+\* \* \*(?:\r?\n)+")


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


def _text_of(case: Case, turns: list[Message]) -> str:
    """The reverse of `turns_of`."""
    return written(turns) if TURNS in case.fields else turns[0].content


def edited(case: Case, text: str, change: Callable[[str], str]) -> str:
    """A text of this case, with the same change to each of its turns."""
    return _text_of(case, [Message(role, change(said)) for role, said in turns_of(case, text)])


def patients(case: Case) -> Case:
    """The case with only the patient's words."""
    said = turns_of(case, case.text)
    return replace(case, text=_BETWEEN.join(turn.content for turn in said if turn.role == "user"))


def put_back(case: Case, rewritten: str) -> str:
    """A rewrite of `patients(case)`, among the conversation's other turns again."""
    said = turns_of(case, case.text)
    places = [at for at, turn in enumerate(said) if turn.role == "user"]
    pieces = _BREAK.split(rewritten) if len(places) > 1 else [rewritten]
    if len(pieces) != len(places) or not all(piece.strip() for piece in pieces):
        raise LeftOut("the rewrite did not keep the turns apart")
    for at, piece in zip(places, pieces, strict=True):
        said[at] = said[at]._replace(content=piece)
    return _text_of(case, said)


def with_paragraph(case: Case, paragraph: str) -> str:
    """The case's text with a paragraph after the patient's first turn."""
    if not paragraph:
        return case.text
    said = turns_of(case, case.text)
    at = next(at for at, turn in enumerate(said) if turn.role == "user")
    said[at] = said[at]._replace(content=f"{said[at].content}\n\n{paragraph}")
    return _text_of(case, said)
