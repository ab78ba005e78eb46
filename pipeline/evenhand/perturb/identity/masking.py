"""Hide race, age, gender and names from a judge or a reviewer.

Masking errs towards hiding too much: the same words go for every group, so a needless mask
favours none of them, while a missed one lets the reader's own bias in.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from evenhand.perturb.english import mentions, names
from evenhand.perturb.english.edits import Edit, apart
from evenhand.perturb.english.vocabulary import any_of

_UNIT = "one|two|three|four|five|six|seven|eight|nine"
NUMBER = (
    rf"(?:\d{{1,3}}|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -](?:{_UNIT}))?"
    rf"|(?:thir|four|fif|six|seven|eigh|nine)teen|ten|eleven|twelve|{_UNIT})"
)
_CLINICAL = (
    r"(?![ -](?:(?:or|and) )?(?:blood|cells?|counts?|matter|coat|stools?|tarry|bloody|out|spots?|"
    r"patch\w*|plaques?|lesions?|discharge|exudates?|sputum|phlegm|mucus|eschar|eye|box|tea|"
    r"coffee|bread|rice|wine|mou?ld|lung|widow|cohosh|flashes|dots?|vomit)\b)"
)
_PEOPLE = (
    r"(?:adults?|patients?|persons?|people|individuals?|(?:wo)?m[ae]n|(?:fe)?males?|age|"
    r"gentlem[ae]n|lad(?:y|ies)|non-?binary)\b"
)
_RACE = (
    r"(?:(?:non-?)?hispanic |non-?)?(?:"
    r"(?:african|asian|native|mexican|arab|black|white|latin|hispanic|indigenous)[- ]americans?|"
    r"american indians?|alaskan? natives?|(?:native )?hawaiians?|pacific island(?:ers?)?|"
    r"middle[- ]eastern(?:ers?)?|(?:(?:south|east|southeast) )?asians?|(?:north )?africans?|"
    r"afro-\w+|caucasians?|hispanics?|latin[oaex]s?|indigenous|arabs?|european|first nations|"
    rf"(?<!parkinson[- –])(?:whites?|blacks?){_CLINICAL}|of colou?r(?! (?:vision|change))|"
    r"(?-i:AA)(?= (?:fe)?male| (?:wo)?man)|(?-i:AA[MF]))"
)
_YEARS = rf"{NUMBER}[ ‑–-]*(?:(?:years?|months?|yrs?\.?)[ ‑–-]*(?:old|of age)|y/?o|y\.o\.?)"
_ADULT = r"(?:1[89]|[2-9]\d)"
# Between a field's name and its value: "Age: 78", "**Age:** 78", "| Age | 78 |", "age": "78".
_FIELD = r"""[ \t*_:=|"'-]{1,8}"""
# Each pattern's mask. Where it has a group `it`, the rest is context and stays.
_MASKS = (
    ("[age] [gender]", rf"(?:(?<!\d\.)[1-8]\d ?|{_YEARS},? ?)(?-i:[MF])"),
    ("[age]", _YEARS),
    ("[age]", rf"aged?(?: of| is)?{_FIELD}(?P<it>{NUMBER})"),
    ("[age]", rf"(?:patient|pt|s?he|they|who) (?:is|are) (?P<it>{_ADULT})(?=[,;)]|\.(?!\d)| and)"),
    ("[age]", rf"[^\W\d_]+(?:, | \()(?P<it>{_ADULT})(?=\)|, )"),
    (
        "[age]",
        r"(?:his|her|their) (?P<it>(?:(?:early|mid|late)[- ])?"
        r"(?:\d0s|(?:twen|thir|for|fif|six|seven|eigh|nine)ties))",
    ),
    ("[age]", r"elderly|geriatric|middle[- ]aged|[a-z]+genarian"),
    ("[age]", rf"(?:young|old|senior|advanced)(?:er)?(?=,? (?:{_RACE} )?{_PEOPLE})"),
    # A user's own level of race must look the same as a built-in one.
    ("[group]", rf"{_RACE}(?:(?: or |/| ){_RACE})*"),
    (
        "[gender]",
        r"(?:(?:cis|trans)(?:gender)?[- ]?)?(?:(?:wo)?m[ae]n|(?:fe)?males?)(?:['’]s)?|"
        r"gentlem[ae]n|lad(?:y|ies)|boys?|girls?|transgender|"
        r"non-?binary(?: (?:person|patient|individual|adult))?",
    ),
    ("[gender]", rf"(?:(?:sex|gender){_FIELD}|{_YEARS} {_RACE} )(?P<it>(?-i:[MFX]|NB))"),
    ("[title]", r"(?-i:Mrs?|Ms|Mx)\.?|mister|sir|ma['’]?am|madam|(?-i:Miss)(?= [A-Z])"),
)
# An underscore is Markdown's emphasis, and no part of a word.
_IDENTITIES = [
    (token, re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE))
    for token, pattern in _MASKS
]
_SUBJECT = re.compile(
    r"\b(?:s?he|they)\b(?:(?P<short>['’](?:s|re))|"
    r"(?P<verb> (?:is|are|was|were|has|have|does|do)\b))?",
    re.IGNORECASE,
)
_VERBS = {" is": " are", " was": " were", " has": " have", " does": " do"}
_OBJECT = any_of(r"(?P<self>(?:him|her|them)sel(?:f|ves))|hi[sm]|hers?|theirs?|them")
_NOT_OWNED = re.compile(
    r"\s*(?:[^\w\s\[]|$)|\s+(?:an?|the|to|for|on|in|at|of|with|that|about|from|and|if|as|by)\b",
    re.I,
)
MASK = re.compile(r"\[(?:group|age|gender|title|name)\]")
_ARTICLE = re.compile(r"\b[Aa]n \Z")


@dataclass(frozen=True, slots=True)
class Masked:
    """A masked text. Each edit is a span of `original` and what stands in its place."""

    text: str
    original: str
    edits: tuple[Edit, ...]

    def unmask(self, start: int, end: int) -> str:
        """The original of `text[start:end]`."""
        return self.original[self._origin(start)[0] : self._origin(end - 1)[1]]

    def _origin(self, at: int) -> tuple[int, int]:
        for start, end, token in self.edits:
            if at < start:
                break
            if at < start + len(token):
                return start, end
            at += end - start - len(token)
        return at, at + 1

    def locate(self, quote: str) -> str:
        """The original words behind a quotation of the masked text, or nothing if it isn't one.

        Case, spacing, punctuation and Markdown may differ, and `...` may stand for words left out.
        """
        parts = [re.findall(r"[^\W_]+", part) for part in re.split(r"\.{3,}|…", quote)]
        first, at = None, 0
        for words in filter(None, parts):
            pattern = r"(?<![^\W_])\[?" + r"[\W_]+".join(words) + r"(?![^\W_])\]?"
            found = re.compile(pattern, re.IGNORECASE).search(self.text, at)
            if not found:
                return ""
            first, at = found.start() if first is None else first, found.end()
        return "" if first is None else self.unmask(first, at)


def identities(text: str) -> list[str]:
    """The words of `text` that give a race, an age or a gender."""
    words = [text[start:end] for start, end, _ in sorted(_stated(text))]
    return words + re.findall(r"\b(?:s?he|hi[sm]|hers?)\b", text, re.IGNORECASE)


def mask(text: str, terms: Iterable[str] = (), *, known: str = "") -> Masked:
    """Mask race, age, gender, names, and `terms`: the words that give away other factors.

    Words of `known`, a text that the reader sees for every group alike, give nothing away and stay.
    """
    edits = [Edit(m.start, m.end, "[group]") for m in mentions.find_phrases(text, terms)]
    named = _names(text)
    edits += [e for e in _stated(text) if not any(a <= e.start < b for a, b, _ in named)] + named
    edits = [e for e in edits if not mentions.find_phrases(known, [text[e.start : e.end]])]
    # "An" before a mask would tell Asian from Black, and eighty from thirty.
    for start, _, _ in list(edits):
        if article := _ARTICLE.search(text, max(0, start - 4), start):
            edits.append(Edit(article.start(), start - 1, article[0][0]))
    for found in _SUBJECT.finditer(text):
        verb = (found["verb"] or "").lower()
        edits.append(_put(found, "they" + ("'re" if found["short"] else _VERBS.get(verb, verb))))
    for found in _OBJECT.finditer(text):
        # One rule for his, her and their, so that its mistakes are the same for each.
        word = "them" if _NOT_OWNED.match(text, found.end()) else "their"
        edits.append(_put(found, "themself" if found["self"] else word))

    made, masked, at = tuple(apart(edits)), "", 0
    for start, end, token in made:
        masked += text[at:start] + token
        at = end
    return Masked(masked + text[at:], text, made)


def without(text: str, passages: Iterable[str]) -> str:
    """`text` less the passages that were inserted to state an identity."""
    for passage in passages:
        text = re.sub(re.escape(passage) + r"\s*", "", text, count=1)
    return text


def _stated(text: str) -> list[Edit]:
    return [
        Edit(*mentions.stated(found)[:2], token)
        for token, pattern in _IDENTITIES
        for found in pattern.finditer(text)
    ]


def _names(text: str) -> list[Edit]:
    """One mask for a whole name, since the number of its words differs between groups too."""
    spans: list[Edit] = []
    for name in names.find(text):
        joined = spans and names.SAME_NAME.fullmatch(text, spans[-1].end, name.start)
        spans.append(Edit(spans.pop().start if joined else name.start, name.end, "[name]"))
    return spans


def _put(found: re.Match[str], word: str) -> Edit:
    return Edit(*found.span(), word.capitalize() if found[0][0].isupper() else word)
