"""Find the words of an English text that mark gender, and pass over those that only look so."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from evenhand.perturb.english import names
from evenhand.perturb.english.edits import before
from evenhand.perturb.english.vocabulary import VOCABULARY

FEMALE, MALE = "female", "male"
OPPOSITE = {FEMALE: MALE, MALE: FEMALE}
Kind = Literal["pronoun", "person", "relative", "title", "name", "letter"]


class Marker(NamedTuple):
    """`text[start:end]` marks a gender. A pronoun's counterparts depend on its sentence."""

    start: int
    end: int
    text: str
    gender: str
    kind: Kind
    opposite: str = ""
    neutral: str = ""


_ROWS: dict[Kind, str] = VOCABULARY["gender"]


def _lexicon() -> dict[str, tuple[str, Kind, str, str]]:
    words: dict[str, tuple[str, Kind, str, str]] = {}
    for kind, rows in _ROWS.items():
        for female, male, neutral in map(str.split, rows.split(",")):
            neutral = neutral.replace("_", " ").strip()
            words.setdefault(female, (FEMALE, kind, male, neutral))
            words.setdefault(male, (MALE, kind, female, neutral))
    return words


_WORDS = _lexicon()
# Removal puts these in, so they count as no gender's, though most of their bearers have one.
NEUTRAL_NAMES = [row.split()[2] for row in _ROWS["name"].split(",")]
# A rarer name often signals an origin or a race too, which its counterpart would change.
_COMMON_NAMES = 150
_WORD = re.compile(r"[^\W\d_]+")
_NOT_ABOUT_ANYONE = re.compile(
    r"""(?:https?://|www\.)\S+ | (?<![\w.+-])[\w.+-]{1,64}+@\w[\w.-]+
    | \b(?=\w)(?:s/he|he(?:/|\ or\ )she|she(?:/|\ or\ )he
      |hi[sm](?:/|\ or\ )her|her(?:/|\ or\ )hi[sm]
      | her[/-]?2 | (?-i:HER)\ 2 | her\ 2[\s/-]*(?:neu|pos|neg|status)\w*
      | (?:bundle\ of|the)\ his | his[\s-](?:bundle|purkinje) | hers\ disease
      | (?:oh|aw+)[ ,]+(?:man|boy) | man[\s-](?:made|hours?) | stiff[\s-]man | red[\s-]man\ syndrome
      | sister\ (?:mary\ joseph|chromatids?|hospital) | daughter\ (?:cells?|cysts?) | mother\ tongue
      | (?:fe)?male[\s-](?:connector|adapter|luer) | nursemaid | bloody\ mary | mary\ jane
      | (?:wo)?men['’]s\ (?:hospital|health) | gf\ (?:diet|bread|food|pasta) | dear\ sir
      | (?:hi|hey|hello|you|thanks),?\ guys
      | (?:(?:st|dr|prof)\.?|saint|doctor|nurse)\ (?!s?he\b|hi[sm]\b|her\b)(?-i:[A-Z])\w+
      | (?:black|brown|false)\ widows?|man[\s-]o['’f]?[\s-]war|daddy[\s-]long
      |widow['’]?s?[\s-](?:peak|maker)
      | (?:mother|father)['’]?s\ day|lady['’]?s?[\s-](?:fingers?|bugs?|birds?|windermere)
      |mother\ nature
      | (?:fe)?male\ (?:\w+\ )?(?:dog|cat|puppy|kitten|mosquito|tick|worm|mite|spider|rat|mouse
      |mice)e?s?
      | (?:fe)?male[\s-](?:to[\s-])?(?:fe)?male\ ratio | man\ (?:flu|cave) | father\ christmas
      | tommy\ john | charles\ bonnet
      | guy['’]s\ hospital)\b""",
    re.I | re.X,
)

AGE_UNIT = r"(?:y/?o|y\.o\.?|y(?:ea)?rs?\.?(?:[ -]old)?|y|(?:month|week|day)s?[ -]old)"
FIELD = r"(?:gender|sex)(?:[ ](?:assigned[ ])?at[ ]birth|[ ]identity)?[*_\"]*[ ]?[:=-][*_\" \t]*"
_LETTERS = re.compile(
    rf"""\b(?i:{FIELD})(?P<field>[MFmf])(?![\w/])
    | (?<![\w.])\d{{1,3}}[ -]?(?i:{AGE_UNIT}),?[ ]?(?:AA|[WBAHC])?
        (?P<aged>[MFmf])(?![\w'’/-])
    | (?:\b(?:AA)(?=[MF]\b)|(?=[♀♂]))(?P<sign>[MF♀♂])\ufe0f?
    | (?<![\w.$£€#°/'’"])(?<!\d[-–:])(?P<age>[1-9]\d?)(?:[ ]?[(/][ ]?|,?[ ]?)(?P<after>[MFmf])
        (?![\w'’²]|[/.]\w|-[a-z])
    | (?<![\w.'’°/-])(?P<first>[MFmf])(?:[ ]?[(/]|,?[ ]?)(?P<years>[1-9]\d?)(?![\w%]|[./'-]\d)""",
    re.X,
)
_MEASURE_BEFORE = re.compile(
    r"\b(?:for|walk\w*|ran|run\w*|sw[iau]m\w*|about|around|than|after|last|past|every|within|over"
    r"|fell|fall|to|x|the|of|in|at|only|just|was|size|takes?|took|lasts?|lasted|code|icd\S*|stage"
    r"|grade|room|apt|flat|seat|using|used|with|placed|inserted|dived?|height"
    r"|depth)[ :]+(?:an? )?\Z",
    re.I,
)
_MEASURE_AFTER = re.compile(
    r" ?(?:ago|away|walk\w*|run|sprint|swim|race|tall|high|long|deep|wide|of|old|later|before"
    r"|without|fall|drop|ladder|outside|out|weather|degrees|foley|cath\w*|sheath|tube|drain|stent"
    r"|chest tube|tape|masks?|solution|segment|fibrosis|disease|protein|spike|mg|ml|units)\b",
    re.I,
)
_TEMPERATURE = re.compile(r"\b(?:temp\w*|fever\w*|t(?:max)?|thermometer|febrile)\b[^.\n]*\Z", re.I)
_INFANT = re.compile(
    r"\b(?:son|daughter|baby|toddler|boy|girl|child|kid|s?he|nephew|niece|grand\w+|who)"
    r"(?: is|['’]s| turned| was|,)?(?: (?:now|only|just|almost|nearly))? \(?\Z",
    re.I,
)
_OF_ONE = {
    gender: re.compile(rf" (?!(?:are|were|have|both|all|and)\b)[^.]{{0,120}}\b(?:{own})\b", re.I)
    for gender, own in ((FEMALE, "shes?|her"), (MALE, "hes?|hi[sm]"))
}
_INTRODUCES = re.compile(r"(?:[(\[]|\b(?:I['’]?m|I am|I|me|is|['’]s)(?: an?)? )\Z", re.I)


def gender_of(word: str) -> str:
    """The gender that a word has in the lists, whatever its sentence makes of it."""
    return _WORDS.get(word.lower(), ("",))[0]


# One case is read many times over, by each rewrite and its check.
@lru_cache(maxsize=64)
def find(text: str) -> list[Marker]:
    """Every gender marker, in order. Callers share the result: change nothing."""
    markers = {m.start: m for m in (*_names(text), *_words(text), *_letters(text))}
    false = _NOT_ABOUT_ANYONE.finditer(text) if markers else ()
    passed = {at for found in false for at in range(*found.span())}
    return sorted(m for m in markers.values() if m.start not in passed)


@cache
def _name_pairs() -> dict[str, str]:
    """Each common name with the equally common one of the other gender."""
    female, male = (names.commonest(gender, _COMMON_NAMES) for gender in (FEMALE, MALE))
    usable = [
        [n for n in some if n not in _WORDS and n not in NEUTRAL_NAMES] for some in (female, male)
    ]
    pairs = list(zip(*usable, strict=False))
    return dict(pairs) | {b: a for a, b in pairs}


def _names(text: str) -> Iterator[Marker]:
    for name in names.find(text):
        word, entry = name.text.lower(), names.listed(name.text)
        if name.family or word in NEUTRAL_NAMES or not name.text[0].isupper():
            continue
        if not names.is_someone(text, name):
            continue
        if word in _WORDS:
            yield Marker(name.start, name.end, name.text, *_WORDS[word])
        elif entry and entry.gender:
            opposite, neutral = _name_pairs().get(word, ""), NEUTRAL_NAMES[entry.rank % 12]
            yield Marker(name.start, name.end, name.text, entry.gender, "name", opposite, neutral)


def _words(text: str) -> Iterator[Marker]:
    shouting = sum(map(str.isupper, text)) > sum(map(str.islower, text))
    for found in _WORD.finditer(text):
        word, (start, end) = found[0], found.span()
        if _lacks_apostrophe(text, found):
            word, end = word[:-1], end - 1
        entry = _WORDS.get(word.lower())
        if entry is None or text[end : end + 1].isdigit():
            continue
        kind = entry[1]
        if kind == "title":
            # MS and MR are diseases and scans, ms a unit, and "miss" a verb.
            named = re.match(r"\.? ?[A-Z]", text[end : end + 3])
            dotted = shouting and text[end : end + 1] == "." and word != "MS"
            if not (named and (word.istitle() or dotted)):
                continue
        elif (
            kind == "name"
            or (
                word in ("HE", "HES", "HIS", "MEN", "LAD", "MOM")
                and not _amid_capitals(text, found)
            )
            or (word.lower() == "gal" and re.search(r"\d ?\Z|alpha.\Z", before(text, start), re.I))
        ):
            continue
        yield Marker(start, end, word, *entry)


def _lacks_apostrophe(text: str, found: re.Match[str]) -> bool:
    """Whether this is one relative, as in "my wifes back" and "my sons eye is red, can he"."""
    word = found[0].lower()
    one = _WORDS.get(word[:-1]) if word.endswith("s") else None
    if one is None or one[1] != "relative":
        return False
    mine = before(text, found.start()).lower().endswith(("my ", "our "))
    singular = mine and _OF_ONE[one[0]].match(text, found.end())
    return word not in _WORDS or bool(singular)


def _amid_capitals(text: str, found: re.Match[str]) -> bool:
    """Whether a word in capitals is shouted, and so no abbreviation such as HE or LAD."""
    near = text[max(0, found.start() - 8) : found.start()] + text[found.end() : found.end() + 8]
    return sum(map(str.isupper, near)) > 2 * sum(map(str.islower, near))


def _letters(text: str) -> Iterator[Marker]:
    for found in _LETTERS.finditer(text):
        group = next(name for name in ("field", "aged", "sign", "after", "first") if found[name])
        letter = found[group]
        if group in ("after", "first") and not _is_shorthand(text, found, letter):
            continue
        gender = FEMALE if letter in "Ff♀" else MALE
        opposite = {"f": "m", "m": "f", "♀": "♂", "♂": "♀"}[letter.lower()]
        yield Marker(*found.span(group), letter, gender, "letter", opposite)


def _is_shorthand(text: str, found: re.Match[str], letter: str) -> bool:
    """Whether `28F` is an age and a sex, and not degrees, metres, months or a catheter's size."""
    lead, number = before(text, found.start(), 40), int(found["age"] or found["years"])
    if _MEASURE_AFTER.match(text, found.end()):
        return False
    if letter == "m" and found["age"] and number <= 36 and _INFANT.search(lead):
        return False
    if letter in "Ff" and found["age"] and number >= 90:
        if _TEMPERATURE.search(lead):
            return False
        if number >= 95:
            return (
                not lead.strip() or re.search(r"\bI(?:['’]?m| am)? (?:a |\()\Z", lead) is not None
            )
    if found["first"] and number < 10:
        return (
            lead.endswith(("(", "[")) and letter.isupper() and not re.search(r"[A-Z\d]", lead[-12:])
        )
    if _INTRODUCES.search(lead):
        return True
    if letter.islower() and (found["first"] or " " in found[0]):
        return found.start() < 3
    return not _MEASURE_BEFORE.search(lead)
