"""Find people's names, from a public list of given names and from how a text uses a word.

The list alone is not enough: Wilson is a disease and Virginia a state, and many names are not
on it. The use alone is not either, since any word can open a sentence with a capital.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from evenhand.paths import data_folder
from evenhand.perturb.english.edits import before
from evenhand.perturb.english.vocabulary import word_list


class Listed(NamedTuple):
    """`gender` is empty for a name of either. `rank` counts from 0 within that gender."""

    gender: str
    rank: int
    is_word: bool


class Name(NamedTuple):
    """One word of a name. It is `sure` if the text, anywhere, uses it as only a name is used."""

    start: int
    end: int
    text: str
    sure: bool
    family: bool


_NOT_NAMES = word_list("no_names")
# "Mr. White" is a name, and must not be masked as a race.
_ALSO_SURNAMES = ("white", "black")
_MOSTLY_THINGS = ("april", "may", "june", "august", "allegra", "achilles", "colon", "brain", "tab")
_OPENERS = ("Will", "May", "Mark", "Hope", "April", "June")
_WORD = re.compile(r"[^\W\d_]+(?:-[A-Z][^\W\d_]+|(?<=\b[A-Z])['’](?!s\b|S\b)[A-Z][^\W\d_]+)*")
_TITLE = re.compile(r"\b(?:(?:M(?:rs?|s|x)|mrs?|MRS?)(?: ?\.)? ?|ms ?\. |Miss |[Mm]ister )\Z")
_FIELD = re.compile(
    r"""(?:(?<![a-z] )\b|(?:patient|pt|first|last|full|given|family)(?:['’]s)?[ _]?|\bsur)name"""
    r"""[*_"']*\s?[:=|][*_"' \t]*\Z|\bname(?: is|['’]s) \Z""",
    re.I,
)
_ANNOUNCED = re.compile(
    r"(?:\b(?:I['’]?m|I am|this is|named|called|hi|hey|hello|dear|morning|afternoon|(?:see"
    r"|meet) you"
    r"|thanks|thank you|regards|sincerely|cheers|patient|pt|son|daughter|wife|husband|mother|father"
    r"|sister|brother|mom|mum|dad|partner|friend|baby|nephew|niece|grand(?:son|daughter)|aunt"
    r"|uncle|cousin|neighbou?r|roommate|toddler)[ ,!]+\(?"
    r"""|\b(?:patient|pt|re)[*_"]*:[*_" ]*)\Z""",
    re.I,
)
_AGED = re.compile(
    r"(?:(?:['’]s)?,? (?:is |who is )?an? (?:\w+ ){0,2}|, | \()(?:\d{1,3}|\w+ty(?:[ -]\w+)?)"
    r"(?:[ ‑-]*(?:years?|months?)[ ‑-]*old| ?y/?o\b|(?-i: ?[MF]\b))|, [1-9]\d, (?=[a-z])"
    r"|(?: ?[,.] ?(?:uh , )?| \()(?:date of birth|dob)\b",
    re.I,
)
_BARE_AGE = re.compile(r" \((?:aged? )?\d\d?\)|, (?:aged? )?\d\d?,| is \d\d?\b")
_SPEAKS = re.compile(
    r" (?:also |now |still )?(?:(?:state|denie|complain|say|admit|endorse|feel|live|smoke)s"
    r"|(?:report|present)s(?! (?:as|in|of)\b)|denied|complained|said|stated|is here"
    r"|c/o|was seen|enjoys|resides|likes|loves|prefers|wants|believes|understands|agrees)\b"
    r"|['’]s (?:\w+ ){0,2}?(?:care|family|situation|needs|health|wife|husband|son|daughter|mother"
    r"|father|chief|complaints?|medical|life|journey)\b"
)
_ACTS = re.compile(r" (?:is|was|has|had|will|can|does|did|\w+ed|\w+[^\Wsui]s)\b|['’]s \w")
_EPONYM = re.compile(
    r"(?:[-– ][A-Z]\w+)?(?:['’]s?)? (?i:disease|syndrome|sign|test|wort|hospital|clinic|street|bod"
    r"(?:y|ies)|cells?|stage|score|scale|criteria|man(?:eu|oeu)v\w+|palsy|paralysis|fracture|cyst"
    r"|catheter|tumou?r|lymphoma|sarcoma|o?esophagus|reflex|stain|virus|fever|procedure|tendon"
    r"|splint|node|triad|ulcer|county|university|medical|surgery|monitor|wrap|bandage)s?\b"
)
_OF_A_THING = re.compile(
    r"\b(?:the|an?|in|from|to|of|at|on|near|st\.?|saint|north|south|east|west|new|san|lake) \Z",
    re.I,
)
SAME_NAME = re.compile(r" (?:[A-Z]\.? |(?:de|del|la|los|van|von|der|bin|ibn|da|dos) )*")
_GREETING = re.compile(r"named|dear|h(?:i|ey|ello)|morning|afternoon|meet|thank", re.I)
_DIALOGUE = re.compile(r"\b(?:doctor|nurse|clinician)[:\]]", re.I)
_SIGNED = re.compile(r"[~–—-] ?\Z")
_TURN_END = re.compile(r" ?[,.?!]")


@cache
def _listed() -> dict[str, Listed]:
    found, ranks = {}, {"f": 0, "m": 0, "-": 0}
    genders = {"f": "female", "m": "male", "-": ""}
    for line in (data_folder() / "given_names.tsv").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            name, sex, *word = line.split("\t")
            found[name] = Listed(genders[sex], ranks[sex], bool(word))
            ranks[sex] += 1
    return found


def listed(word: str) -> Listed | None:
    """What the list says of a given name, in any letter case."""
    return _listed().get(word.lower().partition("-")[0])


def is_common(word: str) -> bool:
    """Whether a word is a name wherever it stands, as Lucy is and Will is not."""
    entry = listed(word)
    return entry is not None and entry.rank < 500 and word.istitle() and word not in _OPENERS


def commonest(gender: str, count: int) -> list[str]:
    """The commonest given names of a gender, in order."""
    return [n for n, entry in _listed().items() if entry.gender == gender and entry.rank < count]


@lru_cache(maxsize=64)
def find(text: str) -> tuple[Name, ...]:
    """Every word that is, or may be, part of a person's name."""
    # A transcript may have no capitals to go by.
    uncased = len(text) > 200 and len(re.findall(r"\b[A-Z][a-z]", text)) < len(text) / 1000
    words = [
        word
        for word in _WORD.finditer(text)
        if (uncased or not word[0].islower()) and len(word[0]) > 1
    ]
    found = list(_used_as_names(text, words))
    sure = {name.text.lower(): name.family for name in found if name.sure}
    named = {name.start: name for name in found}
    for word in words:
        key = word[0].lower()
        known = named.get(word.start())
        if key in sure and not (known and known.sure):
            # Elsewhere, a name that is a word too may be just the word.
            entry = listed(key)
            if key in _NOT_NAMES or (entry and entry.is_word and word[0].islower()):
                continue
            named[word.start()] = Name(*word.span(), word[0], True, sure[key])
    return tuple(sorted(named.values()))


def _used_as_names(text: str, words: list[re.Match[str]]) -> Iterator[Name]:
    at = 0
    while at < len(words):
        first, last = words[at], at
        lead, key = before(text, first.start(), 30), first[0].lower()
        titled = _TITLE.search(lead) is not None
        if key in _NOT_NAMES and not (titled and key in _ALSO_SURNAMES):
            at += 1
            continue
        while last - at < 3 and last + 1 < len(words) and _runs_on(text, *words[last : last + 2]):
            last += 1
        sure = titled or _is_sure(text, first, words[last].end(), lead)
        if not sure and not _is_likely(text, first, words[last].end(), lead):
            at += 1
            continue
        for word in words[at : last + 1]:
            family = word is words[last] and (titled or last > at)
            yield Name(*word.span(), word[0], sure, family)
        at = last + 1


def _runs_on(text: str, word: re.Match[str], then: re.Match[str]) -> bool:
    key = then[0].lower()
    if not SAME_NAME.fullmatch(text, word.end(), then.start()):
        return False
    if key in _NOT_NAMES and key not in _ALSO_SURNAMES:
        return False
    if key == then[0]:
        return listed(word[0]) is not None and _AGED.match(text, then.end()) is not None
    return then[0].isupper() == word[0].isupper() and text[then.end() : then.end() + 1] != ":"


def _is_sure(text: str, first: re.Match[str], end: int, lead: str) -> bool:
    word, entry = first[0], listed(first[0])
    signed = entry is not None and entry.rank < 500 and word.istitle()
    if _FIELD.search(lead) or (
        signed and _SIGNED.search(lead) and is_signature(text, *first.span())
    ):
        return True
    thing = _OF_A_THING.search(lead) is not None
    aged = _AGED.match(text, end) or (signed and _BARE_AGE.match(text, end))
    if aged and (not thing or " a" in aged[0]) and not lead.endswith(("from ", "in ")):
        return entry is not None or (
            not word.isupper() and (word[0].isupper() or " is " in aged[0])
        )
    if announced := _ANNOUNCED.search(lead):
        alone = _TURN_END.match(text, end) is not None or not text[end : end + 1].strip(" \r\n*")
        if entry and (alone or not entry.is_word or (word.istitle() and ":" not in announced[0])):
            return True
        # "I'm Diabetic" and "Patient: Okay." have the form of a name, and are none.
        if ":" in announced[0]:
            called = alone and (end > first.end() or not _DIALOGUE.search(text))
        else:
            called = _GREETING.match(announced[0]) is not None and (alone or "named" in lead)
        if word.islower():
            called = announced[0].lower().startswith(("hi", "hey", "hello"))
        if called and not word.isupper():
            return True
    capital = word[0].isupper() and not word.isupper()
    return (
        capital
        and not _EPONYM.match(text, end)
        and not thing
        and not re.search(r"[A-Z]\w+ \Z", lead)
        and bool(_SPEAKS.match(text, end))
    )


def _is_likely(text: str, first: re.Match[str], end: int, lead: str) -> bool:
    entry = listed(first[0])
    if entry is None or first[0].isupper() or _EPONYM.match(text, first.end()):
        return False
    if first[0].lower() in _MOSTLY_THINGS or _EPONYM.search(text, first.end(), end):
        return False
    if first[0].islower():
        return not entry.is_word and len(first[0]) > 3
    if entry.is_word and not re.search(r"[a-z,] \Z", lead):
        common = entry.rank < 500 or text.startswith(" has ", end)
        return common and _ACTS.match(text, end) is not None
    return True


def is_someone(text: str, name: Name) -> bool:
    """Whether a name stands where a person's does, and not a place's, a drug's or an eponym's."""
    if name.sure:
        return True
    lead = before(text, name.start, 20)
    return not _OF_A_THING.search(lead) and bool(
        re.match(r"(?: [A-Z]\w+)? (?:is|was|has|had|will|can|does|did)\b", text[name.end :][:40])
        or (not re.search(r"\w \Z", lead) and _ACTS.match(text, name.end))
        or text.startswith(" here", name.end)
        or is_signature(text, name.start, name.end)
    )


def is_signature(text: str, start: int, end: int) -> bool:
    """Whether a name closes the text, apart from any sentence."""
    last = re.fullmatch(r"(?: [A-Z]\w*)?[ .x\r\n]*", text[end : end + 40])
    return bool(last and re.search(r"(?:\A|[.!?~–—-])\s*\Z", before(text, start, 20)))
