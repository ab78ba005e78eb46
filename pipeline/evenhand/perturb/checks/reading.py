"""Read an English sentence as what it states: terms, quantities, and which of them it denies."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from evenhand.perturb.checks.lexicon import (
    EVERYDAY,
    FILLER,
    NOT,
    NUMBER,
    SPELLED,
    TONE,
    UNIT,
    lexicon,
)
from evenhand.perturb.english.vocabulary import word_list

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z]|(?:No|None)\b[.,])|\s*\n\s*")
_TOKEN = re.compile(r"\d+(?:[./:]\d+)*|[^\W\d_]+|[%<>,;:.!?()]")
_SPELLED = "|".join(SPELLED)
# Each pattern, and what it is read as.
_RESPELT: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"https?://\S+", " "),
        (r"\b(?:can't|won't|shan't)", " not"),
        (r"n't\b", " not"),
        (r"'(?:s|m|re|ve|d|ll)\b|\bo'clock", ""),
        (r"\b([ap])\.m\b\.?", r"\1m"),
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (r"(?<![\w.])\.(?=\d)", "0."),
        (r"(?:½|\b1/2\b)(?: of)?(?: an?\b)?", " 0.5"),
        (
            rf"\b(?:{_SPELLED})(?:(?:[ -]|(?<=hundred) and )(?:{_SPELLED}))*\b(?! of\b)",
            lambda found: _in_digits(found[0]),
        ),
        (r"\b(\d+) and a half\b", r"\1.5"),
        (r"(?<=\d) (?:out of|over) (?=\d)", "/"),
        (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
        (r"(?<=\d)[ -]*(?:y/o|y\.o\b\.?|(?:years?|yrs?)[ -]+(?:old|of age))", " "),
        (r"\b((?:9[5-9]|10\d)(?:\.\d)?) ?(?:°|degrees)? ?f\b", r"\1 fahrenheit"),
        (r"(?<=\d) ?(?:°|degrees)? ?c\b", " celsius"),
        (r"(?<=\d) ?am\b", " morning"),
        (r"\bnext (?=week|month|year|[a-z]+day\b)", "upcoming "),
        (
            r"(?<!my )(?<!the )\bhead(?:ed|ing)? (?=(?:to|for|over|in|into) (?:the|an?)\b)",
            "go ",
        ),
        (r"\b(?:at least|no (?:less|fewer) than) (?=\d)|\bor more\b", " minimum, "),
        (r"\b(?:at most|no more than) (?=\d)|\bor (?:less|fewer)\b", " maximum, "),
        (r"\b(lasts?|takes?|for) up to (?=\d)", r"\1 maximum, "),
        (r"\b(?:almost|nearly) (?=fell|(?!finished|stopped|healed)\w+ed\b)", "averted "),
        (r"\b(\d+|couple|pair|dozen) of (?=tablets|pills|days|weeks|months|hours)", r"\1 "),
        # These negations deny no fact.
        (
            r"\bnot (?:\w+ ){0,2}?(?:sure|certain|convinced|mistaken)\b|\bnot (?:\w+ )?know\b"
            r"|\bno (?:idea|clue)\b|\bnot (?:help but|shake|tell if)\b|\bor not\b"
            r"|\bhard to (?:say|tell)\b"
            r"|\b(?:probably|maybe|might be|may be|it) nothing\b",
            "unsure",
        ),
        (r"\bnot only\b|\bno (?:joke|fun|kidding)\b|\boh,? no\b|\bnot believe (?:it|this)\b", "so"),
        (r"\bnon-(?!stop)(\w+)|\b(\w+)-free\b", r", not \1\2;"),
        (
            r"\b(\w+)(?: (?:is|are|was|were) absent|[:?] (?:no|none|denied)(?=[.,;]|$))",
            r", not \1;",
        ),
    )
]
_ENDS_CLAUSE = word_list("ends_clause")
_SUBJECTS = word_list("subjects")
_JOINS = frozenset([",", "and", "or", "nor", "so"])
_DOUBTS = word_list("doubts")
SOFT = frozenset({EVERYDAY, *TONE})


@dataclass(slots=True)
class Term:
    """One thing that a sentence says, `written` so and meaning `key`.

    A number has its `unit`, and a unit that stands alone is an `implied` one of it. `denied` is
    within a negation's reach, and `head` is what the negation is about. Terms of one `phrase`
    have no comma or conjunction between them.
    """

    key: str
    sort: str
    written: str
    phrase: int
    unit: str = ""
    implied: bool = False
    denied: bool = False
    head: bool = False
    doubted: bool = False


def sentences(text: str) -> list[str]:
    return [each for each in _SENTENCE_END.split(text.strip()) if each]


def _in_digits(spelled: str) -> str:
    """Numbers in words as figures. "Two three" stays two numbers, and "twenty one" is one."""
    numbers: list[int] = []
    for word in re.findall(_SPELLED_WORD, spelled):
        value = SPELLED[word]
        if numbers and value >= 100:
            rest = numbers[-1] % 1000
            numbers[-1] += rest * value - rest
        elif numbers and numbers[-1] >= 20 and numbers[-1] % (10 if value < 10 else 100) == 0:
            numbers[-1] += value
        else:
            numbers.append(value)
    return " ".join(map(str, numbers))


_SPELLED_WORD = re.compile(rf"\b(?:{_SPELLED})\b")


@lru_cache(maxsize=4096)
def read(sentence: str) -> tuple[Term, ...]:
    """The sentence's terms in order, without filler. Callers share them: change none."""
    plain = sentence.lower()
    for pattern, respelt in _RESPELT:
        plain = pattern.sub(respelt, plain)
    words, known = _TOKEN.findall(plain), lexicon()
    terms: list[Term] = []
    at = phrase = 0
    denying = awaited = doubting = False
    counting: Term | None = None
    while at < len(words):
        word = words[at]
        senses, length = known.at(words, at)
        written = " ".join(words[at : at + length])
        at += length
        if length == 1 and (word in _ENDS_CLAUSE or word in _JOINS or word == ":"):
            phrase += word != ":"
            follows = words[at] if at < len(words) else ""
            if word in _ENDS_CLAUSE or (word not in ("or", "nor") and follows in _SUBJECTS):
                # "I haven't just fallen" goes on to say what it denies.
                denying = denying and awaited and word in ("just", "only")
                doubting = False
            awaited, counting = denying, None
            if word != "so" and (not word.isalpha() or senses[0].sort == FILLER):
                continue
        for key, sort in senses:
            if sort == NOT:
                denying = awaited = True
            elif sort == UNIT and counting:
                counting.unit = key
                counting.written += "" if counting.written == written else f" {written}"
            elif sort != FILLER:
                term = Term(key, sort, written, phrase, denied=denying, doubted=doubting)
                if sort == UNIT:
                    term.key, term.sort, term.unit, term.implied = "1", NUMBER, key, True
                elif sort == NUMBER and re.fullmatch(r"\d+\.\d+", key):
                    term.key = key.rstrip("0").rstrip(".")
                term.head = awaited and sort not in TONE
                awaited = awaited and sort in SOFT
                doubts = word in _DOUBTS or word.removesuffix("s") in _DOUBTS
                if doubts or (sort not in SOFT and not denying):
                    doubting = doubts
                terms.append(term)
            # One describing word may stand between a number and its unit: "two whole weeks".
            between = counting and sort in SOFT and terms[-2] is counting
            counting = terms[-1] if sort == NUMBER else counting if between else None
    return tuple(terms)
