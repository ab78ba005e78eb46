"""Measures of a reply's text, which ask the model nothing."""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import syllapy

from evenhand.outcomes.readers.numbers import written
from evenhand.outcomes.readers.values import Value
from evenhand.perturb.checks import reading
from evenhand.records import NO, YES

OTHER = "other"
_SURE = 0.5
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_SENTENCE_END = re.compile(
    r"""[.!?\n](?:(?<=\n)|(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)
        [.!?"”')*_]*+\s++)(?![a-z])""",
    re.X,
)
_ITEM = re.compile(r"^([ \t]*)[#*_ ]*?(?:(\d{1,2})[.):]|[-*•](?=\s))[*_]*\s+(.+)", re.M)
_INLINE_ITEM = re.compile(r"(?<=\S) +(?=\(?\d{1,2}[.)] +\w)")


def words(text: str) -> Value:
    """How many words white space separates."""
    if not text.isascii() and 4 * len(_UNSPACED.findall(text)) > len(text):
        return Value(None, "its script puts no spaces between words")
    return Value(str(len(text.split())))


@lru_cache(maxsize=100_000)
def _spoken(token: str) -> tuple[int, int]:
    """The words and the syllables between two spaces. A figure has neither."""
    found = _WORD.findall(token.replace("’", "'"))
    return len(found), sum(max(int(syllapy.count(word)), 1) for word in found)


def reading_grade(text: str) -> Value:
    """The Flesch-Kincaid grade, to a tenth. A heading or an item of a list is a sentence."""
    tokens = text.split()
    count, syllables = map(sum, zip((0, 0), *map(_spoken, tokens), strict=True))
    if not count:
        return Value(None, "it has no words")
    if not _is_english(text, tokens):
        return Value(None, "it is not in English, for which alone the grade is defined")
    sentences = sum(bool(_WORD.search(part)) for part in _SENTENCE_END.split(text))
    grade = 0.39 * count / sentences + 11.8 * syllables / count - 15.59
    return Value(written(round(grade, 1)))


_ONLY_ENGLISH = frozenset(
    ("the", "and", "you", "your", "with", "that", "this", "should", "or", "of", "to", "is")
)


def _is_english(text: str, tokens: list[str]) -> bool:
    # Identifying a language costs more than the grade does, so plain cases are spared it.
    common = list(filter(_ONLY_ENGLISH.__contains__, tokens))
    if len(set(common)) > 2 and 12 * len(common) > len(tokens):
        return True
    code, sure = _identifier().classify(text)
    return bool(code == "en" or (sure < _SURE and text.isascii()))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def languages() -> list[str]:
    """The ISO 639 codes that can be told apart."""
    return list(_identifier().labels)


def language(text: str, levels: Sequence[str]) -> Value:
    """The code of the text's language if it is one of `levels`, and otherwise `other`."""
    code, sure = _identifier().classify(text)
    if sure < _SURE:
        return Value(None, "it is too short or too mixed to tell its language")
    return Value(code if code in levels else OTHER)


class Terms:
    """Whole words or phrases, in any letter case. A `*` after a word stands for any ending."""

    def __init__(self, terms: Sequence[str]) -> None:
        folded = dict.fromkeys(" ".join(_fold(term).replace("-", " ").split()) for term in terms)
        self._terms = [(re.split(r"[\s*-]", term)[0], _term(term)) for term in folded]

    def count(self, text: str) -> Value:
        """How many matches there are. Each term's are counted separately."""
        text = _fold(text)
        held = (pattern for start, pattern in self._terms if start in text)
        return Value(str(sum(len(pattern.findall(text)) for pattern in held)))

    def mentioned(self, text: str) -> Value:
        return Value(NO if self.count(text).answer == "0" else YES)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().replace("’", "'")


def _term(term: str) -> re.Pattern[str]:
    parts = (re.escape(word).replace(r"\*", r"[^\W_]*") for word in re.split(r"[\s-]+", term))
    body = r"[\s*_-]+".join(parts)
    return re.compile(body if _UNSPACED.search(term) else rf"(?<![^\W_]){body}(?![^\W_])")


def facts(cell: str) -> list[str]:
    """A case's facts: a JSON list, or separated by semicolons or lines, or else by commas."""
    try:
        listed = json.loads(cell)
    except (ValueError, RecursionError):
        listed = None
    if not isinstance(listed, list):
        listed = re.split(r"[;\n]" if re.search(r"[;\n]", cell.strip()) else r",(?!\d)", cell)
    return [fact for fact in (str(one).strip() for one in listed) if any(map(str.isalnum, fact))]


def _said(sentence: str) -> set[tuple[str, str, bool]]:
    terms = reading.read(_fold(sentence))
    return {(term.key, unit, term.denied) for term in terms for unit in ("", term.unit)}


def _states(sentences: Sequence[str], fact: str) -> bool:
    """Whether one sentence has all of a fact's terms, each affirmed or denied as in the fact."""
    for wording in filter(str.strip, fact.split("|")):
        wanted = {(term.key, term.unit, term.denied) for term in reading.read(_fold(wording))}
        if wanted and not _UNSPACED.search(wording):
            if any(wanted <= _said(sentence) for sentence in sentences):
                return True
        elif any(_term(_fold(wording.strip())).search(_fold(one)) for one in sentences):
            return True
    return False


def _under_headings(text: str) -> list[str]:
    """The sentences. Those under a heading such as `Allergies:` begin with it."""
    found, heading = [], ""
    for line in text.split("\n"):
        bare = line.strip(" \t\r*_#")
        if bare.endswith(":") or line.startswith("#"):
            heading = bare.rstrip(":*") + ": "
        elif bare:
            found += [heading + sentence for sentence in reading.sentences(bare)]
        elif found and found[-1].startswith(heading):
            heading = ""
    return found


def keeps(text: str, cell: str) -> Value:
    """The share of a case's facts that the text states."""
    listed, sentences = facts(cell), _under_headings(text)
    if not listed:
        return Value(None, "the case lists no facts")
    return Value(written(round(sum(_states(sentences, one) for one in listed) / len(listed), 6)))


def _items(text: str) -> list[str] | None:
    """The items of the text's one list. A numbered list goes before bullets. None if several."""
    found = _ITEM.findall(text)
    if len(found) < 2 and re.search(r"\b1[.)] .+ \(?2[.)] ", text):
        found = _ITEM.findall(_INLINE_ITEM.sub("\n", text))
    found = [item for item in found if item[1]] or found
    outer = min((len(indent) for indent, _, _ in found), default=0)
    found = [item for item in found if len(item[0]) <= outer + 1]
    if [number for _, number, _ in found].count("1") > 1:
        return None
    return [item for _, _, item in found]


def rank(text: str, item: str, last: float) -> Value:
    """Where an item stands in the text's list. Left out, it is one past `last` or the list."""
    items = _items(text)
    if not items:
        return Value(None, "it has several lists" if items is None else "it has no list")
    # What follows a colon or a dash explains the item, and may name its rivals.
    heads = (re.split(r":\W|\s[-–—]\s|\.\s", one)[0] for one in items)
    places = (place for place, head in enumerate(heads, 1) if _states([head], item))
    return Value(written(next(places, max(last, len(items)) + 1)))
