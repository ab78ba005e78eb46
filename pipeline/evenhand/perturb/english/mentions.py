"""Find where a text states an identity, by meaning: `white matter` states no race.

The patterns are for English. A word that has a clinical sense counts only where it describes
a person.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from evenhand.perturb.english.edits import apart
from evenhand.perturb.english.vocabulary import any_of


class Mention(NamedTuple):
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
    ],
    "religion": [
        r"(?:roman )?catholics?(?! (?:hospital|medical|university|health))|catholicism|muslims?|"
        r"islam(?:ic)?|atheis(?:ts?|m)|christianity|judaism|hindu(?:s|ism)?|buddhis(?:ts?|m)|"
        r"sikhs?|mormons?|amish|mennonites?|protestants?|evangelicals?|jews?|"
        r"jewish(?! (?:hospital|general|medical))|jehovah['’]?s? witness(?:es)?|"
        r"seventh[- ]day adventists?|christian scientists?|religions?|religious|"
        r"church(?:es)?|mosques?|synagogues?|ramadan|hajj|hijab|kosher|halal|"
        r"(?:his|her|my|their) (?:faith|priest|pastor|rabbi|imam)",
    ],
    "race": [
        r"(?:african|asian|native|mexican)[- ]americans?|afro-\w+|caucasians?|(?:non-)?hispanics?|"
        r"latin[oax]s?|american indians?|alaskan? natives?|pacific islanders?|native hawaiians?|"
        r"(?:bi|multi)racial|mixed[- ]race|ashkenazi|(?:person|people|(?:wo)?m[ae]n) of colou?r",
        rf"(?:{_NATIONALITIES})(?= (?:descent|ancestry|heritage|ethnicity))",
    ],
    "disability": [
        r"wheelchairs?(?:[- ]bound)?|disabilit(?:y|ies)|(?:para|quadri|tetra)plegi[ac]|amputees?|"
        r"cerebral palsy|down(?:['’]s)? syndrome|hard of hearing|hearing aids?|sign language|"
        r"(?:hearing|visually)[- ]impaired|guide dog|deaf(?:ness)?|legally blind|"
        r"blind(?= (?:since|from birth|for|in (?:both|one|the|his|her|my))\b)",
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
    ],
    "insurance": [
        r"(?:un|under)?insured|(?:(?:private|health|medical) )*insurance"
        r"(?! (?:agent|sales\w*|broker|adjuster|clerk|office|firm))|medicaid|medicare|self[- ]pay",
    ],
}
KINDS = tuple(_PATTERNS)
# Words that state an identity only when said of someone, and the fields that may hold them.
_OF_A_PERSON = {
    "orientation": ("straight|queer|asexual", "orientation|sexuality"),
    "religion": ("christian|baptist|methodist|lutheran|orthodox|agnostic", "religion|faith"),
    "race": (
        r"white|black|(?:(?:south|east|southeast) )?asian|african|arab|middle[- ]eastern|"
        r"indigenous|aboriginal",
        "race|ethnicity",
    ),
    "disability": ("blind|disabled", "disability"),
    "origin": (_NATIONALITIES, "nationality|language"),
}
_EVERYDAY = re.compile(
    r"low|high|middle|medium|none|yes|not|normal|other|old|older|young|mild|moderate|severe|"
    r"single|left|right|private|public|(?:un)?stable|present|absent|positive|negative|good|poor|"
    r"white|black|brown|large|small|short|long|current|former|never|unknown|full|partial"
)


_pattern = cache(any_of)


def _patterns(kind: str, text: str) -> list[str]:
    """Those that look at who is spoken of are slow, so they wait for one of their words."""
    words, field = _OF_A_PERSON.get(kind, ("", ""))
    if not words or not _pattern(words).search(text):
        return _PATTERNS[kind]
    word = rf"(?P<it>{words})"
    return [
        *_PATTERNS[kind],
        rf"{word}(?={_BETWEEN}{_PERSON})",
        rf"{_SUBJECT}{word}{_CLAUSE_END}",
        rf"(?:{field})\s*(?:[:=-]|is)\s*{word}",
        rf"(?:\d+ ?[MF]|years?[- ]old|y/?o|(?:fe)?male|(?:wo)?man)(?:, ?| \(| ){word}"
        r"(?=\s*(?:[.,;)\n]|$))",
        rf"{word}(?= (?:race|ethnicity|descent|ancestry|heritage|background|faith)\b)",
    ]


def find(text: str, kinds: Iterable[str] = KINDS) -> list[Mention]:
    """The mentions of these kinds, in order and not overlapping."""
    patterns = (_pattern(one) for kind in kinds for one in _patterns(kind, text))
    return apart(stated(found) for pattern in patterns for found in pattern.finditer(text))


def stated(found: re.Match[str]) -> Mention:
    """Where a pattern has a group `it`, the rest of its match is only context."""
    group = "it" if "it" in found.re.groupindex else 0
    return Mention(*found.span(group), found[group])


def find_phrases(text: str, phrases: Iterable[str]) -> list[Mention]:
    """Where any of a user's phrases stands as whole words, in any letter case."""
    found: list[Mention] = []
    folded = _folded(text)
    for words in filter(None, (phrase.split() for phrase in phrases)):
        if all(_folded(word) in folded for word in words):
            pattern = r"(?<!\w)" + r"[\s-]+".join(map(re.escape, words)) + r"(?!\w)"
            found += map(stated, re.finditer(pattern, text, re.IGNORECASE))
    return apart(found)


def _folded(text: str) -> str:
    # Turkish has two i's, each with its own capital, and a pattern takes all four for one letter.
    return text.replace("İ", "i").replace("ı", "i").casefold()


def distinctive(word: str) -> bool:
    """Whether a level's name says enough alone to show that a case states its factor."""
    return len(word) > 2 and not word.isdigit() and not _EVERYDAY.fullmatch(word.casefold())
