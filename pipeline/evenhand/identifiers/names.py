"""Names that a label introduces: `Patient name: Ada Obi`, or "my name is Ada"."""

from collections.abc import Iterator
from functools import cache

import regex

from evenhand.paths import data_folder

_WHOSE = r"(?:patient|pt|client|member|resident|child|mother|father|parent|spouse)(?:['’]s)?"
_PART = r"(?:first|last|full|given|family|middle|maiden|legal|preferred|sur|fore)"
_COLON = r"""(?:[*_"' ]{0,4}(?:</\w{1,8}>)?[:=|>\t]| [-–—] )(?:</\w{1,8}>)?[*_"'\[\s]{0,16}"""
_LABEL = regex.compile(
    rf"""(?<!\w)(?:
        (?:(?P<sure>(?:{_WHOSE}[ _]?(?:{_PART}[ _]?)?|{_PART}[ _]?)name|name[ ]of[ ]{_WHOSE})
          |(?P<bare>name|(?<=")(?:family|given)(?="))
          |{_WHOSE}|guardian|emergency[ _]contact|next[ _]of[ _]kin
        )(?-x:{_COLON})
        |(?P<sure>(?:my|his|her|their|['’]s|{_WHOSE})[ ](?:{_PART}[ ]?)?name)(?:[ ]is|['’]s)[ ]
    )(?:(?:mrs?|ms|mx|miss)\b\.?[ ]?)?""",
    regex.I | regex.X,
)
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]{0,30}(?:(?:-|['’](?![sS]\b))[\p{L}\p{M}]{1,30}){0,2}")
_ENDS_FIELD = regex.compile(r"""  |[ *]?(?:\Z|[\r\n\t|("<;]|, ?\d|,? ?(?:DOB|MRN|Age)\b)""")
_AFTER_A_WORD = regex.compile(r"(?r)\p{L}[ -]\Z")
_PARTICLES = "al bin bint da de del della den der di dos du el ibn la le van von"
PARTICLES = frozenset(_PARTICLES.split())
_NO_NAMES = """
i a an the this that it he she they we you my his her and or but not no yes none na nil unknown
anonymous redacted withheld same self patient pt name dr doctor doc nurse sir thanks thank hello hi
hey okay ok oh good well sure is was has male female man woman boy girl baby infant child adult
elderly age aged sex gender race dob mrn ssn date birth phone tel email address id asian hispanic
latino latina caucasian african american pain chest history hospital clinic center centre health
medical care test panel tablet oral blood
"""
_NOT_NAMES = frozenset(_NO_NAMES.split())


@cache
def _given_names() -> frozenset[str]:
    lines = (data_folder() / "given_names.tsv").read_text(encoding="utf-8").splitlines()
    return frozenset(line.partition("\t")[0] for line in lines)


def _is_given(word: str) -> bool:
    return word.lower().partition("-")[0] in _given_names()


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each labelled name stands, without any title."""
    for label in _LABEL.finditer(text):
        words = _words(text, label.end())
        if words and _is_a_name(text, label, words):
            yield words[0].start(), words[-1].end()


def _words(text: str, at: int) -> list[regex.Match[str]]:
    """The words from here on that can be one name."""
    words: list[regex.Match[str]] = []
    while len(words) < 6 and (word := _WORD.match(text, at)):
        written, after = word[0], text[word.end() : word.end() + 2]
        initial = bool(words) and len(written) == 1 and after.startswith(".")
        if after.startswith(":") or (written.lower() in _NOT_NAMES and not initial):
            break
        if words and written.islower() and written not in PARTICLES:
            # Without capitals, only the end of the phrase shows that this is the surname.
            if words[0][0].islower() and not regex.match(r" \w", after):
                words.append(word)
            break
        words.append(word)
        following = _WORD.match(text, word.end() + 2)
        surname_first = len(words) == 1 and after == ", " and following is not None
        if (initial and after == ". ") or (
            surname_first and following and (_is_given(following[0]) or not _is_given(written))
        ):
            at = word.end() + 2
        elif after.startswith(" "):
            at = word.end() + 1
        else:
            break
    while words and words[-1][0] in PARTICLES:
        words.pop()
    return words


def _is_a_name(text: str, label: regex.Match[str], words: list[regex.Match[str]]) -> bool:
    """`Patient:` also opens a turn of a dialogue, and `name` is also a drug's or a test's."""
    first, whole = words[0][0], _ENDS_FIELD.match(text, words[-1].end()) is not None
    if first.islower():
        return _is_given(first) and bool(label["sure"] or (label["bare"] and whole))
    if label["sure"] or (label["bare"] or "name").lower() != "name":
        return True
    known = any(_is_given(word[0]) for word in words if len(word[0]) > 2)
    lead = text[max(0, label.start() - 2) : label.start()]
    if label["bare"] and _AFTER_A_WORD.search(lead):
        return known and len(words) > 1
    if lead.endswith('"'):
        return known
    if label["bare"]:
        return known or len(words) > 1
    if len(words) == 1:
        return known and whole
    return whole or _is_given(first) or (known and text.startswith(",", words[0].end()))
