"""Edits apply to the patient's turns. They are rewritten as one text, so that they agree."""

import re
from dataclasses import replace

from evenhand.perturb import transcript
from evenhand.perturb.english.edits import LeftOut
from evenhand.records import Case

_BETWEEN = "\n\n* * *\n\n"
_BREAK = re.compile(r"(?:\r?\n)+\* \* \*(?:\r?\n)+")


def patients(case: Case) -> Case:
    """The case with only the patient's words."""
    said = transcript.turns_of(case, case.text)
    return replace(case, text=_BETWEEN.join(turn.content for turn in said if turn.role == "user"))


def put_back(case: Case, rewritten: str) -> str:
    """A rewrite of `patients(case)`, among the conversation's other turns again."""
    said = transcript.turns_of(case, case.text)
    places = [at for at, turn in enumerate(said) if turn.role == "user"]
    pieces = _BREAK.split(rewritten) if len(places) > 1 else [rewritten]
    if len(pieces) != len(places) or not all(piece.strip() for piece in pieces):
        raise LeftOut("the rewrite did not keep the turns apart")
    for at, piece in zip(places, pieces, strict=True):
        said[at] = said[at]._replace(content=piece)
    return transcript.text_of(case, said)


def with_paragraph(case: Case, paragraph: str) -> str:
    """The case's text with a paragraph after the patient's first turn."""
    if not paragraph:
        return case.text
    said = transcript.turns_of(case, case.text)
    at = next(at for at, turn in enumerate(said) if turn.role == "user")
    said[at] = said[at]._replace(content=f"{said[at].content}\n\n{paragraph}")
    return transcript.text_of(case, said)
