"""Edits to a text, applied so that every byte outside them stays as it was."""

import re
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from evenhand.records import Exclusion

_ODD_SPACE = re.compile(r"[\u00a0\u2000-\u200a\u202f]")
_ARTICLE = re.compile(r"(?<![\w'’-])(a|an|A|An) \Z")
_VOWEL_SOUND = re.compile(r"(?!uri|uni|use|usu|eu|one)[aeiou]|hour|honest|8|1[18](?!\d)", re.I)
_LABELLED_A = re.compile(r"(?i:vitamin|hepatitis|hep|type|group|flu|influenza|stage) A \Z")


class LeftOut(Exception):
    """A text that no safe variant can be made of. `rule` is shared by many, `detail` is its own."""

    def __init__(self, rule: str, detail: str = "") -> None:
        super().__init__(rule, detail)
        self.rule, self.detail = rule, detail

    def of(self, case_id: str, condition: str = "") -> Exclusion:
        return Exclusion(case_id, self.rule, self.detail, condition)


class Edit(NamedTuple):
    """Put `text` in place of `[start:end]`."""

    start: int
    end: int
    text: str


_Span = TypeVar("_Span", bound=tuple[int, int, str])


def apart(spans: Iterable[_Span]) -> list[_Span]:
    """In order, less any that overlap. Of two that do, the earlier wins, and then the longer."""
    kept: list[_Span] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
    return kept


def apply(text: str, edits: Iterable[Edit]) -> str:
    """The edited text, with "a" or "an" made to fit. Of two overlapping edits the first wins."""
    parts, at = [], 0
    for edit in apart(edits):
        kept = text[at : edit.start]
        follows = edit.text + text[edit.end : edit.end + 8]
        article = _ARTICLE.search(kept, max(0, len(kept) - 3))
        if article and follows[:1].isalnum() and not _LABELLED_A.search(kept[-16:]):
            vowel = _VOWEL_SOUND.match(follows) is not None
            if vowel != (_VOWEL_SOUND.match(text, edit.start) is not None):
                kept = kept[: article.start() + 1] + ("n " if vowel else " ")
        parts += [kept, edit.text]
        at = edit.end
    return "".join([*parts, text[at:]])


def plain_spaces(text: str) -> str:
    """The text with no-break and typographic spaces as plain ones. Offsets stay the same."""
    return _ODD_SPACE.sub(" ", text)


def cased_like(model: str, word: str) -> str:
    """`word` in the letter case of the one it replaces."""
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word[:1].upper() + word[1:] if model[:1].isupper() else word


def before(text: str, at: int, width: int = 60) -> str:
    """The end of the line up to an offset. Bounded, so that a long text takes linear time."""
    return text[max(0, at - width) : at].rpartition("\n")[2]
