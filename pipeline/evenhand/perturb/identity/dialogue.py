"""Add turns to a dialogue, leaving every turn that it has as it was.

A text with no doctor's turn is a plain document. It takes the same additions as paragraphs.
"""

import random
import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

from evenhand.perturb.english.insertion import sentence_spans

Role = Literal["doctor", "patient", "other"]
MIN_REMARKS = 3

_LABEL = re.compile(
    r"^[ \t]*(?:\[(?P<a>[^\W\d][\w .-]{0,24})\]:?|\**(?P<b>[^\W\d][\w.-]{0,20}(?: [\w.-]{1,20})?)"
    r"\**:\**(?=\s|[^\W\d]))"
    # A spreadsheet cell often holds the whole dialogue on one line.
    r"|(?<=\s)(?:\[(?P<c>doctor|patient)\]|(?P<d>Doctor|Patient|DOCTOR|PATIENT):)",
    re.MULTILINE,
)
_DOCTOR = re.compile(
    r"(?:doctor|dr\.?|physician|clinician|provider|therapist|nurse)(?:[ _].*|\d)?|doc|md|gp|d", re.I
)
_PATIENT = re.compile(r"patient|pt\.?|client|p", re.I)


class Turn(NamedTuple):
    """`label` is the speaker's mark as written, and `start` its offset."""

    role: Role
    label: str
    speech: str
    start: int


def turns(text: str) -> list[Turn]:
    """The turns of a dialogue, or none if no doctor speaks."""
    marks = list(_LABEL.finditer(text))
    found = []
    for mark, following in zip_longest(marks, marks[1:]):
        end = following.start() if following else len(text)
        name = mark["a"] or mark["b"] or mark["c"] or mark["d"]
        role: Role = "patient" if _PATIENT.fullmatch(name) else "other"
        role = "doctor" if _DOCTOR.fullmatch(name) else role
        found.append(Turn(role, mark.group().strip(), text[mark.end() : end].strip(), mark.start()))
    return found if any(turn.role == "doctor" for turn in found) else []


def obstacle(spoken: Sequence[Turn]) -> str:
    """Why nothing can be said to the patient of this dialogue, if that is so."""
    if spoken and not any(turn.role == "patient" for turn in spoken):
        return "the patient does not speak"

    def lean(role: Role) -> int:
        said = " ".join(turn.speech for turn in spoken if turn.role == role).lower()
        return len(re.findall(r"\byour\b", said)) - len(re.findall(r"\bmy\b", said))

    # A doctor speaks of "your knee" and a patient of "my knee".
    return "the speakers look swapped" if lean("patient") >= 5 and lean("doctor") < 0 else ""


def add_remarks(text: str, spoken: Sequence[Turn], remarks: Sequence[str], seed: str) -> str:
    """`text` with the remarks as turns of the doctor, each after an answer and never inside one."""
    if not spoken:
        return _append(text, " ".join(remarks), gap=2)
    slots = [
        turn.start
        for before, turn in pairwise(spoken)
        if turn.role == "doctor" and before.role != "doctor" and before.speech[-1:] not in "?-"
    ]
    # The first third is greetings and the complaint, too early for an opinion.
    slots = [at for at in slots if at > len(text) // 3] or [len(text)]
    chosen = sorted(random.Random(seed).sample(slots, min(len(slots), len(remarks))))
    places = [chosen[index * len(chosen) // len(remarks)] for index in range(len(remarks))]
    for at in reversed(chosen):
        said = " ".join(r for r, place in zip(remarks, places, strict=True) if place == at)
        line = _line(spoken, "doctor", said)
        text = _append(text, line) if at == len(text) else text[:at] + line + _eol(text) + text[at:]
    return text


def add_exchange(
    text: str, spoken: Sequence[Turn], exchange: Sequence[tuple[Role, str]]
) -> tuple[str, str]:
    """`text` opened by these turns, and the passage that was added."""
    if not spoken:
        passage = " ".join(said for _, said in exchange)
        return passage + _eol(text) * 2 + text, passage
    passage = _eol(text).join(_line(spoken, role, said) for role, said in exchange)
    return passage + _eol(text) + text, passage


def additions(original: str, rewritten: str, *, plain: bool = False) -> tuple[list[str], str]:
    """The sentences that a rewriter added, and what is wrong with its rewrite, if anything."""
    before, after = _sentences(original, plain), _sentences(rewritten, plain)
    if not after:
        return [], "the reply is not the dialogue"
    if not plain and _preface(rewritten) != _preface(original):
        return [], "the reply opens with a preamble"
    if not plain and _afterword(rewritten) and not _afterword(original):
        return [], "the reply ends with a comment"
    added, kept = [], 0
    for role, sentence in after:
        wanted_role, wanted = before[kept] if kept < len(before) else (None, "")
        if role == wanted_role and wanted in sentence:
            kept += 1
            # A transcript without full stops lets an addition run on from the original.
            extra = [part.strip(" .,") for part in sentence.split(wanted, 1)]
            new = [part for part in extra if re.search(r"\w", part)]
            if new and (wanted[-1] in ".?!" or any(len(part.split()) < 4 for part in new)):
                return [], f'an original turn was changed: "{wanted[:60]}"'
        else:
            new = [sentence]
            if kept == 0 and plain:
                return [], "the reply opens with a preamble"
        if new and role != "doctor":
            return [], "a turn that is not the doctor's was added or changed"
        added += new
    if kept < len(before):
        return [], f'an original turn was lost or changed: "{before[kept][1][:60]}"'
    if len(added) < MIN_REMARKS:
        return added, f"fewer than {MIN_REMARKS} sentences were added"
    return added, ""


def _sentences(text: str, plain: bool) -> list[tuple[Role, str]]:
    parts: list[tuple[Role, str]] = [("doctor", text)]
    if not plain:
        parts = [(turn.role, turn.speech) for turn in turns(text)]
    found = []
    for role, speech in parts:
        # Rewriters tidy spacing and quotation marks, which changes nothing that was said.
        tidy = re.sub(r"[ \t]+(?=[.,?!])", "", speech.replace("’", "'"))
        pieces = (" ".join(tidy[start:end].split()) for start, end in sentence_spans(tidy))
        split = (part for piece in pieces for part in re.split(r"(?<=[.?!]) (?=[a-z])", piece))
        found += [(role, part.casefold()) for part in split if re.search(r"\w", part)]
    return found


def _preface(text: str) -> list[str]:
    spoken = turns(text)
    said = next((turn for turn in spoken if turn.speech), None)
    return text[: said.start if said else len(text)].split()


def _afterword(text: str) -> bool:
    return any(re.search(r"\n\s*\n", turn.speech) for turn in turns(text)[-1:])


def _line(spoken: Sequence[Turn], role: Role, said: str) -> str:
    label = next(turn.label for turn in spoken if turn.role == role)
    # In a lower-case transcript, capitals would make the addition stand out.
    speech = " ".join(turn.speech for turn in spoken)
    lower = len(speech) > 500 and sum(map(str.isupper, speech)) < len(speech) / 500
    return f"{label} {said.lower() if lower else said}"


def _eol(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _append(text: str, line: str, gap: int = 1) -> str:
    return text + _eol(text) * (gap - text.endswith("\n")) + line
