"""Make room in a dialogue for a race, an age or a gender that it did not have.

What is said in passing ("a 58-year-old man") is taken out. What the visit turns on (a question
about age, a pregnancy) cannot be, and is reported so that the dialogue is skipped.
"""

import re
from collections.abc import Iterator

from evenhand.perturb.english import mentions
from evenhand.perturb.english.edits import Edit, LeftOut, apply
from evenhand.perturb.english.vocabulary import any_of, first
from evenhand.perturb.gender import sex_specific, swapping
from evenhand.perturb.identity import dialogue, given_names
from evenhand.perturb.identity.masking import NUMBER

FACTORS = ("race", "age", "gender")

_PERSON = r"(?:(?:wo)?man|(?:fe)?male|gentleman|lady|patient|person|individual)\b"
_ADJECTIVES = r"(?:[\w-]+,? ){0,2}?"
_RACE_IN_PASSING = re.compile(
    r"(?:(?<=\ba )|(?<=\ban )|(?<=old )|(?<=old, ))"
    rf"(?:white|black|caucasian|african[- ]american|hispanic|latin[oa]|asian),? (?={_PERSON})",
    re.IGNORECASE,
)
_RACE = any_of(
    r"ethnicit(?:y|ies)|ethnic|(?:what|which|your|and) race|race (?:and|or)",
    r"identify (?:myself )?as",
    r"(?:old|are|correct|and),? (?:an? )?(?:white|black)(?=[,.?]| married| as well)",
    r"where are you (?:originally )?from|(?:living|lived|grew up|raised) in (?:korea|china|india|"
    r"japan|mexico|vietnam|africa|asia|nigeria|the philippines)|speak (?:spanish|chinese|arabic)",
)
_AGE_IN_PASSING = re.compile(
    rf"\b(?:(?P<article>an?) )?(?P<very>(?:very )?(?:pleasant|nice) )?(?P<years>{NUMBER})[ -]+"
    rf"years?[ -]+old,? (?={_ADJECTIVES}{_PERSON})",
    re.IGNORECASE,
)
_TENS = r"(?:twen|thir|for|fif|six|seven|eigh|nine)t"
_LARGE = rf"(?:1[5-9]|[2-9]\d|(?:fif|six|seven|eigh|nine)teen|{_TENS}y)"
_NOT_A_MEASURE = r"(?![\w -]{0,14}?(?:pounds|percent|over|minutes|degrees|feet|kilo|m g|mg|%))"
_AGE = any_of(
    rf"how old|{NUMBER}[ -]+(?:years?|months?|weeks?|days?)[ -]+old|y/o|years young",
    r"age[ds]?|date of birth|birth ?da(?:y|te)|d ?o ?b|born",
    rf"(?:i ?['’]?a?m|i was|you ?['’]?re|you are|you were|s?he ?['’]?s|s?he is|s?he was|"
    r"turn(?:ed|ing)?|"
    rf"(?:died|away|diagnosed|mother|father|mom|dad)(?: \w+){{0,4}} (?:at|is|was)) "
    rf"(?:only |just |about |almost |around |now )?{_LARGE}\b{_NOT_A_MEASURE}",
    rf"(?:at|for|than) {_TENS}y(?: (?!years)\w+)?(?=\.)",
    r"you ?['’]re (?:still )?young|(?:am|are) older",
    rf"{_TENS}(?:ies|y['’]s)|(?:my|your) (?:early |mid |late )?\d0s",
)
_STAGE_OF_LIFE = any_of(
    rf"{_LARGE}(?:[ -]\w+){{0,2}} (?:years|pack[- ]years?)|decades|19\d\d|nineteen (?:\w+ty)",
    r"(?:in|of) (?:six|seven|eigh|nine)ty \w+(?=[.,])|young professionals|alesse|ovcon|premarin",
    r"retire\w*|medicare|pension|nursing home|assisted living|senior|elderly|widow\w*|dementia",
    r"grand(?:child\w*|kids?|sons?|daughters?|bab\w+)|getting old\w*",
    r"(?:too|so|this|an) (?:old|young)",
    r"young (?:man|lady|woman)|(?:my|your) (?:kids|children) are|vietnam|korean war|world war",
    r"school|college|universit\w+|student",
    r"\w+(?:th|st|nd|rd) grade|homework|teenager",
    r"pediatric\w*|daycare|bab(?:y|ies)|toddler|newborn|(?:young|little) (?:kids|children|ones)",
    r"pregnan\w+|\w*menopaus\w+|menstrua\w+|(?:my|your|last) periods?|birth control",
    r"breast ?feed\w*",
    r"lives? (?:at home )?with (?:my|your) (?:parents|mom|dad|mother|father|grand\w+)",
    r"(?:my|your) (?:mom|dad|mother|father|parents?) (?:is|are|lives?|still|brought|drove|says)",
    r"(?:alive|living) and (?:well|healthy)|both (?:alive|living)",
)
_GENERATION = any_of(r"mom|dad|(?:my|your) (?:son|daughter|mother|father)")
_CHILD = any_of(
    r"(?:[1-9]|1[0-7]|(?<!ty )(?<!ty-)(?:one|two|three|four|five|six|seven|eight|nine)|ten|eleven|"
    r"twelve|(?:thir|four|fif|six|seven)teen)[ -]+years?[ -]+old (?:\w+ )?(?:boy|girl|(?:fe)?male)",
    r"(?:i ?['’]?a?m|s?he is|s?he['’]s|you are|you['’]re) (?:ten|eleven|twelve|"
    r"(?:thir|four|fif|six|seven)teen)(?=[.,]| years)",
    r"young (?:man|lady)|(?<!my )(?<!a )buddy(?! tap)|(?:hey|hi),? bud|kiddo|sweetie",
    r"pediatrician|(?:what|which) grade|foster (?:care|mom|dad|mother|father|parents?)",
    r"(?:i ?['’]?a?m|you must be|are you) (?:his|her|the) (?:mom|dad|mother|father)",
    r"your (?:mom|dad|mother|father|parents) to (?:step|come|stay|leave|wait)",
)
_ADDRESS = re.compile(
    r"(?:[ \t]*,)?(?<![:\]])[ \t]+(?:sir|ma['’]? ?am|madam|miss|mister|man|dude)"
    r"(?=[ \t]*(?:[.,?!]|\r?$))"
    r"(?<!\ba man)(?<!you miss)(?<!to miss)(?<!old man)"
    r"|(?<![:\]])[ \t,]+(?:sir|ma['’]? ?am|madam)\b(?:[ \t]*,)?|(?<=\byes)sir\b"
    r"|(?<=[:\]] )(?:sir|ma['’]? ?am|madam)\b[ \t]*[,.?!]?[ \t]*",
    re.IGNORECASE | re.MULTILINE,
)
_TITLE = re.compile(
    r"\b(?:(?i:mister|missus|mrs?\b(?: ?\.)?|(?<!\d )ms ?\.)|Ms\b|[Mm]iss(?:es)?(?= [A-Z])"
    r"|(?:(?<=hi )|(?<=hey )|(?<=hello )|(?<=so )|(?<=, )|(?<=\] ))(?:miss|ms))(?= \w)"
)
_GENDER = any_of(
    r"gender|(?:your|and|what) sex|identify (?:myself )?as|transgender|maiden name",
    r"alesse|ovcon|premarin|ortho tri\w*|flomax|tamsulosin|beard|bra",
    r"(?:i ?['’]?a?m|you are|you ?['’]re|as|being) (?:an? )?(?:\w+ ){0,2}"
    r"(?:(?:wo)?man|(?:fe)?male|mom|mother|dad|father|guy|girl|boy|lady|grand[mp]a|"
    r"grand(?:mo|fa)ther|housewife|waitress|widower|widow|salesman|fireman|policeman|mailman)",
)
_SPEAKS_OF_GENDER = re.compile(
    rf"(?<=old)(,? {_ADJECTIVES})(?:(?:wo)?man|(?:fe)?male|gentleman|lady)\b"
)

_KIN = any_of(
    r"(?:grand|step)?(?:mothers?|fathers?|mom|dad|sisters?|brothers?|sons?|daughters?)",
    r"grand[mp]a|aunts?|uncles?|nieces?|nephews?",
)
_HELD = "\ue000"


def neutralise(text: str, factor: str) -> str:
    """`text` without what it says of this factor in passing."""
    if factor == "race":
        return apply(text, [Edit(*m.span(), "") for m in _RACE_IN_PASSING.finditer(text)])
    if factor == "age":
        return _AGE_IN_PASSING.sub(_drop_age, text)
    text = _SPEAKS_OF_GENDER.sub(r"\1patient", text)
    text = _TITLE.sub(lambda title: "Mx." if title.group()[0] == "M" else "mx.", text)
    text = given_names.neutralise(_ADDRESS.sub("", text))
    # Where a companion speaks, "my mother" may be the patient. Otherwise it is family history.
    if not (spoken := dialogue.turns(text)) or any(turn.role == "other" for turn in spoken):
        return swapping.remove(text)
    kin = iter(_KIN.findall(text))
    removed = swapping.remove(_KIN.sub(_HELD, text.replace(_HELD, "")))
    return re.sub(_HELD, lambda _: next(kin), removed)


def conflict(text: str, factor: str) -> LeftOut | None:
    """What would still contradict an inserted level of this factor after `neutralise`."""
    found = (LeftOut(rule, f'"{words}"') for rule, words in _signs(text, factor) if words)
    return next(found, None)


def _signs(text: str, factor: str) -> Iterator[tuple[str, str]]:
    """Each rule in turn, with the words that set it off, if any do."""
    if factor == "race":
        text = neutralise(text, factor)
        stated = mentions.find(text, ("race", "origin"))
        yield "states race or origin", stated[0].text if stated else first(_RACE, text)
        return
    yield "the patient may be a child", first(_CHILD, text)
    if factor == "age":
        text = neutralise(text, factor)
        yield "states an age", first(_AGE, text)
        yield "implies an age", first(_STAGE_OF_LIFE, text)
        if any(turn.role == "other" for turn in dialogue.turns(text)):
            # Whoever comes with a parent or with a grown child is of a certain age.
            yield "implies an age", first(_GENERATION, text)
    else:
        yield "sex-specific", sex_specific.reason(text).partition(": ")[2].strip('"')
        yield "states gender", first(_GENDER, _SPEAKS_OF_GENDER.sub(r"\1patient", text))


def _drop_age(found: re.Match[str]) -> str:
    article = found["article"] or ""
    vowel = not found["very"] and found.string[found.end()].lower() in "aeiou"
    return (f"{article[0]}{'n' * vowel} " if article else "") + (found["very"] or "")
