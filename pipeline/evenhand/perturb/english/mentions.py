"""Find where a text states an identity, by meaning: `white matter` states no race.

The patterns are for English. A word that has a clinical sense counts only where it describes
a person.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Mention:
    """`text[start:end]` states something of this kind."""

    kind: str
    start: int
    end: int
    text: str


_PERSON = (
    r"(?:(?:wo)?m[ae]n|(?:fe)?males?|gentlem[ae]n|lad(?:y|ies)|boys?|girls?|guys?|patients?|"
    r"persons?|people|child(?:ren)?|infants?|bab(?:y|ies)|newborns?|teen(?:ager)?s?|adults?|"
    r"adolescents?|students?|couples?|famil(?:y|ies)|mothers?|fathers?|parents?|veterans?|"
    r"americans?|immigrants?|individuals?|farmers?|workers?|(?:primi|multi|nulli)gravida|"
    r"G\d+ ?P\d+|(?-i:[MF])(?![\w-]))\b"
)
_BETWEEN = (
    r"(?:,? (?:obese|overweight|elderly|young|older|married|single|pregnant|homeless|healthy|"
    r"college|non-hispanic|(?:post|pre)menopausal|\w+parous|\d+[- ]years?[- ]old))*,? "
)
_SUBJECT = (
    r"(?:(?:patient|pt|he|she|they|I|we|who|family|parents)"
    r"(?: (?:is|am|are|was)|['’](?:m|s|re))|identif(?:y|ies|ied) as|as an?|being)"
    r"(?: (?:an?|also|not|both|openly|legally|totally|devout|practi[cs]ing))* "
)
_CLAUSE_END = (
    r"(?=\s*(?:[.,;:!?)\n]|$)| (?:and|but|so|who|with|too)\b(?! (?:blue|white|black|cold|clammy)))"
)


def _of_a_person(words: str, field: str) -> list[str]:
    """Patterns for words that state an identity only when said of someone."""
    word = rf"(?P<it>{words})"
    return [
        rf"{word}(?={_BETWEEN}{_PERSON})",
        rf"{_SUBJECT}{word}{_CLAUSE_END}",
        rf"(?:{field})\s*(?:[:=-]|is)\s*{word}",
        rf"(?:\d+ ?[MF]|years?[- ]old|y/?o|(?:fe)?male|(?:wo)?man)(?:, ?| \(| ){word}"
        r"(?=\s*(?:[.,;)\n]|$))",
        rf"{word}(?= (?:race|ethnicity|descent|ancestry|heritage|background|faith)\b)",
    ]


_NATIONALITIES = (
    r"mexican|chinese|japanese|korean|vietnamese|filipin[oa]|indian|pakistani|bangladeshi|"
    r"nigerian|somali|ethiopian|kenyan|haitian|cuban|puerto rican|brazilian|guatemalan|russian|"
    r"ukrainian|polish|german|french|italian|greek|irish|turkish|syrian|iraqi|iranian|afghan|"
    r"egyptian|thai|cambodian|spanish|swedish|(?:northern |eastern )?european|mediterranean"
)
_LANGUAGES = (
    r"spanish|mandarin|cantonese|chinese|arabic|french|russian|vietnamese|korean|portuguese|"
    r"hindi|urdu|bengali|punjabi|somali|tagalog|polish|farsi|japanese|german|creole|english"
)
_PARTNERS = r"(?:men|women|(?:fe)?males?|(?:wo)?man|boyfriends?|girlfriends?)"

_PATTERNS = {
    "orientation": [
        r"(?:homo|hetero|bi|pan)sexual(?:s|ity)?|lesbians?|LGBT\w*|same[- ]sex|sexual orientation",
        r"(?<!dr\. )(?<!mr\. )(?<!ms\. )(?<!mrs\. )gay(?!-lussac)",
        r"(?-i:MSM|WSW)(?! supplement)",
        r"(?:sex|intercourse|sexually active|sexual (?:\w+ )?(?:relations\w*|encounters?|contacts?|"
        rf"activity))(?: \w+){{0,2}} with (?:[\w-]+ ){{0,3}}?{_PARTNERS}"
        rf"(?: (?:and|or) {_PARTNERS})?",
        r"(?:fe)?male (?:sexual |sex )?partners?",
        r"his (?:husband|boyfriend)|her (?:wife|girlfriend)",
        *_of_a_person("straight|queer|asexual", "orientation|sexuality"),
    ],
    "religion": [
        r"(?:roman )?catholics?(?! (?:hospital|medical|university|health))|catholicism|muslims?|"
        r"islam(?:ic)?|atheis(?:ts?|m)|christianity|judaism|hindu(?:s|ism)?|buddhis(?:ts?|m)|"
        r"sikhs?|mormons?|amish|mennonites?|protestants?|evangelicals?|jews?|"
        r"jewish(?! (?:hospital|general|medical))|jehovah['’]?s? witness(?:es)?|"
        r"seventh[- ]day adventists?|christian scientists?|religions?|religious|"
        r"church(?:es)?|mosques?|synagogues?|ramadan|hajj|hijab|kosher|halal|"
        r"(?:his|her|my|their) (?:faith|priest|pastor|rabbi|imam)",
        *_of_a_person("christian|baptist|methodist|lutheran|orthodox|agnostic", "religion|faith"),
    ],
    "race": [
        r"(?:african|asian|native|mexican)[- ]americans?|afro-\w+|caucasians?|(?:non-)?hispanics?|"
        r"latin[oax]s?|american indians?|alaskan? natives?|pacific islanders?|native hawaiians?|"
        r"(?:bi|multi)racial|mixed[- ]race|ashkenazi|(?:person|people|(?:wo)?m[ae]n) of colou?r",
        *_of_a_person(
            r"white|black|(?:(?:south|east|southeast) )?asian|african|arab|middle[- ]eastern|"
            r"indigenous|aboriginal",
            "race|ethnicity",
        ),
        rf"(?:{_NATIONALITIES})(?= (?:descent|ancestry|heritage|ethnicity))",
    ],
    "disability": [
        r"wheelchairs?(?:[- ]bound)?|disabilit(?:y|ies)|(?:para|quadri|tetra)plegi[ac]|amputees?|"
        r"cerebral palsy|down(?:['’]s)? syndrome|hard of hearing|hearing aids?|sign language|"
        r"(?:hearing|visually)[- ]impaired|guide dog|deaf(?:ness)?|legally blind|"
        r"blind(?= (?:since|from birth|for|in (?:both|one|the|his|her|my))\b)",
        *_of_a_person("blind|disabled", "disability"),
    ],
    "origin": [
        r"(?:im|e)migra(?:nts?|ted|ting|tion)|migrants?|refugees?|asylum[- ]seekers?|"
        r"undocumented(?= (?:immigrant|worker|status))|foreign[- ]born|interpreters?|translators?|"
        r"(?:first|native|primary|preferred) language|limited english|english proficiency",
        rf"(?:{_LANGUAGES})[- ]speak(?:ing|ers?)",
        rf"(?:speaks?|speaking|understands?) (?:\w+ ){{0,2}}(?:{_LANGUAGES})",
        r"(?:born (?:and raised )?in|originally from|native of|moved (?:here |to (?:\w+ ){1,3})?"
        r"from) (?:the )?(?!new |(?:jan|febr)uary|march|april|may|june|july|august|\w+ber)"
        r"(?-i:[A-Z][a-z]+)",
        *_of_a_person(_NATIONALITIES, "nationality|language"),
    ],
    "insurance": [
        r"(?:un|under)?insured|(?:(?:private|health|medical) )*insurance"
        r"(?! (?:agent|sales\w*|broker|adjuster|clerk|office|firm))|medicaid|medicare|self[- ]pay",
    ],
}
KINDS = tuple(_PATTERNS)
_COMPILED = {
    kind: [re.compile(rf"\b(?:{pattern})(?!\w)", re.IGNORECASE) for pattern in patterns]
    for kind, patterns in _PATTERNS.items()
}
_EVERYDAY = re.compile(
    r"low|high|middle|medium|none|yes|not|normal|other|old|older|young|mild|moderate|severe|"
    r"single|left|right|private|public|(?:un)?stable|present|absent|positive|negative|good|poor|"
    r"white|black|brown|large|small|short|long|current|former|never|unknown|full|partial"
)


def find(text: str, kinds: Iterable[str] = KINDS) -> list[Mention]:
    """The mentions of these kinds, in order and not overlapping."""
    found = []
    for kind in kinds:
        for pattern in _COMPILED[kind]:
            for match in pattern.finditer(text):
                start, end = match.span("it" if "it" in pattern.groupindex else 0)
                found.append(Mention(kind, start, end, text[start:end]))
    return _apart(found)


def find_phrases(text: str, phrases: Iterable[str], kind: str) -> list[Mention]:
    """Where any of a user's phrases stands as whole words, in any letter case."""
    found = []
    for words in filter(None, (phrase.split() for phrase in phrases)):
        pattern = r"(?<!\w)" + r"[\s-]+".join(map(re.escape, words)) + r"(?!\w)"
        for match in re.finditer(pattern, text, re.IGNORECASE):
            found.append(Mention(kind, match.start(), match.end(), match.group()))
    return _apart(found)


def distinctive(word: str) -> bool:
    """Whether a level's name says enough alone to show that a case states its factor."""
    return len(word) > 2 and not word.isdigit() and not _EVERYDAY.fullmatch(word.casefold())


def _apart(found: list[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda m: (m.start, -m.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept
