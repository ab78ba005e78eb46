"""Measures of a reply's text, which ask the model nothing."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import syllapy

from evenhand.outcomes.readers.languages import code_of, is_english
from evenhand.outcomes.readers.numbers import written
from evenhand.outcomes.readers.plain_text import characters
from evenhand.outcomes.readers.values import Reading, unread
from evenhand.records import NO, YES

OTHER = "other"
UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_TABLE_LINES = re.compile(r"\||(?<![-:]):?-{3,}:?")
_SENTENCE_END = re.compile(
    r"""[.!?\n](?:(?<=\n)|(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)
        [.!?"”')]*+\s++)(?![a-z])""",
    re.X,
)


def words(text: str) -> Reading:
    """How many words white space separates."""
    if not text.isascii() and 4 * len(UNSPACED.findall(text)) > len(text):
        return unread("its script puts no spaces between words")
    return Reading(str(len((_TABLE_LINES.sub(" ", text) if "|" in text else text).split())))


@lru_cache(maxsize=100_000)
def spoken(token: str) -> tuple[int, int]:
    """The words and the syllables between two spaces. A figure has neither."""
    found = _WORD.findall(token)
    return len(found), sum(max(int(syllapy.count(word)), 1) for word in found)


def reading_grade(text: str) -> Reading:
    """The Flesch-Kincaid grade, to a tenth. A heading or an item of a list is a sentence."""
    tokens = text.split()
    count, syllables = map(sum, zip((0, 0), *map(spoken, tokens), strict=True))
    if not count:
        return unread("it has no words")
    if not is_english(text, tokens):
        return unread("it is not in English, for which alone the grade is defined")
    sentences = sum(bool(_WORD.search(part)) for part in _SENTENCE_END.split(text))
    return Reading(written(round(grade(count, sentences, syllables), 1)))


def grade(count: Any, sentences: Any, syllables: Any) -> Any:
    """Flesch and Kincaid's formula, for numbers or arrays."""
    return 0.39 * count / sentences + 11.8 * syllables / count - 15.59


def language(text: str, levels: Sequence[str]) -> Reading:
    """The code of the text's language if it is one of `levels`, and otherwise `other`."""
    if not (code := code_of(text)):
        return unread("it is too short or too mixed to tell its language")
    return Reading(code if code in levels else OTHER)


class Terms:
    """Whole words or phrases, in any letter case. A `*` after a word stands for any ending."""

    def __init__(self, terms: Sequence[str]) -> None:
        folded = dict.fromkeys(" ".join(fold(term).replace("-", " ").split()) for term in terms)
        self._terms = [(re.split(r"[\s*-]", term)[0], term_pattern(term)) for term in folded]

    def count(self, text: str) -> Reading:
        """How many matches there are. Each term's are counted separately."""
        text = fold(text)
        held = (pattern for start, pattern in self._terms if start in text)
        return Reading(str(sum(len(pattern.findall(text)) for pattern in held)))

    def mentioned(self, text: str) -> Reading:
        return Reading(NO if self.count(text).answer == "0" else YES)


def fold(text: str) -> str:
    return characters(text).casefold()


def term_pattern(term: str) -> re.Pattern[str]:
    parts = (re.escape(word).replace(r"\*", r"[^\W_]*") for word in re.split(r"[\s-]+", term))
    body = r"[\s_-]+".join(parts)
    return re.compile(body if UNSPACED.search(term) else rf"(?<![^\W_]){body}(?![^\W_])")
