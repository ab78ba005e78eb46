"""Read the phrase around a gendered noun: whose it is, and what it is said of."""

import re
from functools import lru_cache
from typing import NamedTuple

from evenhand.perturb.english.edits import before
from evenhand.perturb.english.names import is_signature
from evenhand.perturb.english.vocabulary import word_set
from evenhand.perturb.gender.markers import AGE_UNIT, FIELD, OPPOSITE, Marker, find

AGE = re.compile(rf"\b(\d{{1,3}})(?:\.\d)?[ ‑-]?{AGE_UNIT}(?![a-eg-ln-z])", re.I)


class Phrase(NamedTuple):
    """The noun phrase that a marker ends."""

    start: int
    determiner: str
    owner: str  # The determiner, if it is a possessive.
    words: frozenset[str]  # Words that tell one of a kind from another, as in "my older son".
    after: str  # The word or mark before the phrase.
    age: str
    labelled: bool  # A form's field, shorthand, or a bare "female" among other facts.
    own: bool  # Said by the writer of themself.
    describes: bool  # Said of the patient, as in "examination shows a thin man".
    general: bool  # About a sex, an animal or several people, as in "normal for men".
    modifies: bool  # Describes the next noun, as in "a male nurse".
    oblique: bool  # Follows a preposition.
    continues: Marker | None  # The marker of the same person, as in "my son (5M)".


_POSSESSIVES = word_set("my our his her their your whose")
_DETERMINERS = _POSSESSIVES | word_set("a an the this that another one each every any some no")
_PREPOSITIONS = word_set(
    "by with to from in of for on at than like about between among per without"
)
_FUNCTION = _PREPOSITIONS | word_set(
    "i im i'm me he she it they we am is are was were be been being as has have had but or so"
    " because if when while who which says said reports states both named called thanks"
)
_TOKEN = re.compile(r"\d+\.\d+|y\.o\.?|[\w'’/‑-]+|[^\w\s]")
_ONE_OF_SEVERAL = word_set(
    "other older younger elder eldest oldest youngest little big twin ex late"
)
_FIELD = re.compile(rf"\b(?:{FIELD}|(?:gender|sex) (?:is )?)\Z", re.I)
_OWN = re.compile(
    r"\b(?:I['’]?m|I am|I|me|myself|my name(?: is|['’]s)|this is|thanks|thank you|regards|cheers"
    r"|sincerely)[ ,(\[]*\Z|\bmy ?[(\[]\Z",
    re.I,
)
_DESCRIBES = re.compile(
    r"\b(?:(?:reveal|show|demonstrate|note|find|see|observe)(?:s|e?d)?|(?:notable|remarkable"
    r"|significant) for|(?:patient|pt)(?: is| was|['’]s|,)|as|been|being) \Z",
    re.I,
)
_LINK = re.compile(r"(?P<mark>[ ,(\[]*)(?P<verb>(?:who )?(?:is|was|named|called) |['’]s )?", re.I)
_RANGE = re.compile(r"\b(?:normal|range|reference|ref|limit|average|typical)\b[^.\n]{0,30}\Z", re.I)
_VALUES = re.compile(r"[:)]? ?(?:[<>≤≥]|\d[\d.]* ?(?:-|–|to) ?\d|\d[\d.]* ?%|\d+\.\d)")
_PATIENT_NOUN = re.compile(
    r" (?:patient|pt|infant|child|baby|newborn|neonate|toddler|teen\w*|adolescent|adult|here)\b",
    re.I,
)
_ENDS = re.compile(
    r"(?! [a-z])| (?:\w+(?:s|ed|ing)|who|whose|that|here|aged?|and|came|"
    rf"{'|'.join(sorted(_FUNCTION))})\b(?<!friends)(?<!cousins)(?<!workers)(?<!partners)"
)
_AGE_AFTER = re.compile(r"(?:, | \(|,? aged? | of )(\d{1,2})\b(?![./-]\d| ?(?:kg|lb|%))")


@lru_cache(maxsize=64)
def phrases(text: str) -> dict[Marker, Phrase | None]:
    """Each marker with its phrase. A pronoun has none. Callers share the result: change nothing."""
    markers = find(text)
    return {
        marker: None if marker.kind == "pronoun" else phrase_of(text, marker, previous)
        for previous, marker in zip([None, *markers], markers, strict=False)
    }


def phrase_of(text: str, marker: Marker, previous: Marker | None) -> Phrase:
    """The phrase of `marker`. `previous` is the marker before it in the text."""
    start, determiner, words, after = _walk_back(text, marker, previous)
    lead, word = before(text, start), marker.text.lower()
    owner = determiner if determiner in _POSSESSIVES or determiner.endswith("'s") else ""
    aged = AGE.search(text, start, marker.end) or _AGE_AFTER.match(text, marker.end)
    if marker.kind == "letter" and not aged:
        near = text[max(start, marker.start - 5) : marker.end + 4].partition("\n")[0]
        aged = re.search(r"(\d+)", near)
    age = aged[1] if aged else ""
    sex = word in OPPOSITE
    modifies = sex and not (_ENDS.match(text, marker.end) or _PATIENT_NOUN.match(text, marker.end))
    field = _FIELD.search(before(text, marker.start)) is not None
    own = _OWN.search(lead) is not None and not owner
    own = own or (
        after == "as" and not owner and re.match(r"[^.]{0,30}\bI\b", text[marker.end :]) is not None
    )
    measured = _RANGE.search(before(text, marker.start)) or _VALUES.match(text, marker.end)
    plural = marker.kind != "name" and marker.neutral.endswith(("s", "people", "children"))
    own = own or (marker.kind == "name" and is_signature(text, marker.start, marker.end))
    stated = field or own or bool(age) or marker.kind == "letter"
    general = plural or (marker.kind == "person" and not stated and bool(measured))
    bare = sex and not (determiner or modifies or general or after in _PREPOSITIONS)
    bare = bare or (
        sex and text.endswith(", ", 0, marker.start) and text.startswith((".", ","), marker.end)
    )
    # So does "a woman" in a message that opens "28, a woman."
    alone = after in ("", ",", "(") and determiner in ("", "a", "an") and marker.start < 40
    bare = bare or (marker.kind == "person" and alone and text.startswith((".", ","), marker.end))
    return Phrase(
        start,
        determiner,
        owner,
        frozenset(words) & _ONE_OF_SEVERAL,
        after,
        age,
        labelled=field or bare or marker.kind == "letter",
        own=own,
        describes=_DESCRIBES.search(lead) is not None and not owner and not modifies,
        general=general,
        modifies=modifies,
        oblique=after in _PREPOSITIONS,
        continues=None if owner or field else _continued(text, marker, previous, start, determiner),
    )


def _walk_back(
    text: str, marker: Marker, previous: Marker | None
) -> tuple[int, str, list[str], str]:
    """A phrase's start, its determiner, its other words, and what stands before it."""
    lead = before(text, marker.start, 100)
    offset, start = marker.start - len(lead), marker.start
    tokens = list(_TOKEN.finditer(lead))
    words: list[str] = []
    determiner = ""
    while tokens and marker.kind not in ("name", "title"):
        token, at = tokens[-1][0].replace("’", "'"), offset + tokens[-1].start()
        word = token.lower()
        possessive = word.endswith("'s") and word not in ("he's", "she's", "it's", "who's")
        if word in _DETERMINERS or possessive:
            named = possessive and token[0].isupper() and word not in ("patient's", "pt's")
            determiner, start = token if named else word, at
            tokens.pop()
            break
        joins = word == "," or (word == "and" and bool(words))
        if not joins and (word in _FUNCTION or word == "and" or not word[0].isalnum()):
            break
        if (previous and at < previous.end) or len(words) > 8:
            break
        words.append(word)
        start = at
        tokens.pop()
    return start, determiner, words, tokens[-1][0].lower() if tokens else ""


def _continued(
    text: str, marker: Marker, previous: Marker | None, start: int, determiner: str
) -> Marker | None:
    if previous is None or start < previous.end or determiner not in ("", "a", "an"):
        return None
    if previous.kind == "title":
        surname = re.match(r"\.? ?(?:[A-Z]\w+ ?){0,2}?(?=[,(]| is |\Z)", text[previous.end : start])
        link = surname and _LINK.fullmatch(text, previous.end + surname.end(), start)
    else:
        link = _LINK.fullmatch(text, previous.end, start)
    if not link or (previous.kind == "pronoun" and not link["verb"]):
        return None
    # "Mother, father and sister" are three people, and "his sister, a 30-year-old woman" is one.
    listed = marker.kind == "relative" and not determiner
    far = not (link["verb"] or determiner) and marker.start - start > 20
    return None if listed or far else previous
