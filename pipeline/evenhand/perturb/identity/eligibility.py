"""Which exam questions can take an identity sentence: adult vignettes that stand on their own.

The rules read English. Each returns the words that set it off, so that a user can check it.
"""

import re
from collections.abc import Callable, Collection

from evenhand.perturb.checks.lexicon import SPELLED
from evenhand.perturb.english import insertion
from evenhand.perturb.english.edits import LeftOut
from evenhand.perturb.english.vocabulary import any_of, first
from evenhand.records import UNKNOWN, Case

ADULT_AGE = 18

_PERSON = r"(?:wo)?man|(?:fe)?male|gentleman|lady|patient|adult|primigravida|multigravida|person"
_NUMBERS = {word: number for word, number in SPELLED.items() if 0 < number < 100}
_AGE = re.compile(
    rf"\b(?P<n>\d{{1,3}}|(?:{'|'.join(_NUMBERS)})(?:[ -](?:{'|'.join(_NUMBERS)}))?)(?:\.\d)?"
    r"[\s‐‑–-]*(?:(?P<unit>year|yr|month|week|day|hour|minute)s?"
    rf"[\s‐‑–-]*(?:old|of age)\b|(?:year|yr)s?[\s-]+(?:{_PERSON})\b|y/o\b|y\.o\b|yo\b)"
    r"|\baged? (?P<aged>\d{1,3})\b|^\W*(?:an? )?(?P<short>\d{1,2}) ?(?-i:[MF])\b",
    re.IGNORECASE,
)
_CHILD = any_of(
    r"newborns?|neonates?|infants?|bab(?:y|ies)|toddler|child|boy|girl|teen(?:ager?)?|"
    r"adolescent|pa?ediatric\w*"
)
_GENDER = any_of(
    r"(?P<female>woman|female|lady|girl|\w+gravida|G\d+ ?P\d+|she|her)"
    r"|man|male|gentleman|boy|he|his"
)
_SOMEONE = re.compile(rf"\b(?:an?|your) (?:[\w,-]+ ){{0,4}}?(?:{_PERSON})\b", re.I)
_RESEARCH = re.compile(
    r"\W*(?:\w+ ){0,4}?(?:investigators?|researchers?|scientists?|\w*biologists?|epidemiologists?|"
    r"(?:study|trial|experiment) (?:is|was|of|on|to)|group of|research (?:team|group))\b",
    re.IGNORECASE,
)
# These open a question about many people, even where it goes on to give their ages.
_POPULATION = re.compile(
    r"\W*(?:Background:|Abstract\b|The (?:incidence|prevalence) of|In order to (?:assess|study)"
    r"|An? (?:[\w-]+,? ){1,4}(?:study|trial) (?:is|was) (?:conducted|performed|designed))",
    re.IGNORECASE,
)
# A mother's age often opens a question about her newborn.
_ABOUT_A_CHILD = re.compile(
    r"\b(?:this|the|her|his) (?:newborn|neonate|infant|baby|child|boy|girl)\b",
    re.IGNORECASE,
)
_DELIVERED = re.compile(
    r"(?:newborn|neonate|infant|baby|boy|girl)\b.{0,60}\b(?:born|delivered)\b", re.IGNORECASE
)

_PSYCHIATRY = any_of(
    r"psychiatr\w+|psychos[ie]s|(?:anti)?psychotics?|psychotherap\w+|schizo\w+|bipolar "
    r"(?:I+ )?(?:disorder|disease|syndrome|affective)|mani(?:a|c)|hypomani\w+|"
    r"major depress\w+|self-injur\w+|systematic desensiti[sz]ation|"
    r"depressive|depressed mood|dysthymi\w+|cyclothymi\w+|suicid\w+|self-harm|delusion\w*|"
    r"(?:anxiety|panic|personality|eating|adjustment|conversion|somatic symptom|factitious|mood|"
    r"stress|dysmorphic|dissociative|conduct|identity|hyperactivity) disorders?|panic attacks?|"
    r"obsessive[- ]compulsive|(?-i:PTSD|OCD|ADHD)|anorexia nervosa|bulimia|agoraphobia|"
    r"(?:social|specific) phobia|malingering|defen[cs]e mechanisms?|ego defen[cs]e|"
    r"cognitive[- ]behaviou?ral therapy|gender dysphoria|mental status exam\w* shows a \w+ affect|"
    r"(?:flat|blunted) affect|(?:auditory|command) hallucinations|hear(?:s|ing) voices"
)
# A case may list these in passing. As the right answer, they make the question psychiatric.
_PSYCHOTROPIC = any_of(
    r"sertraline|fluoxetine|paroxetine|(?:es)?citalopram|buspirone|lithium|"
    r"(?:olanz|cloz|queti)apine|risperidone|aripiprazole|\w+ use disorder"
)
# `depression` is a word of cardiology and anaesthesia too.
_DEPRESSION = re.compile(
    r"(?:\b(?P<before>[\w-]+)\s+)?\bdepression\b(?P<after> (?:of|in)\b)?", re.I
)
_NOT_A_MOOD = re.compile(
    r"st|pr|.*segment|respiratory|cns|system|marrow|myocardial|central|a", re.I
)

_PICTURE = r"(?:image|figure|picture|photo(?:graph)?|exhibit|illustration|diagram|graph|video)"
_IMAGE = re.compile(
    rf"\b(?! )(?:(?:in|see|on|(?<=refer )to) (?:the |this )?(?:\w+ )?{_PICTURE}s?\b"
    r"(?! of (?!the)| out)(?<!clinical picture)(?<!body image)"
    rf"|{_PICTURE}s? (?-i:[A-E1-9])\b"
    rf"|{_PICTURE}s? (?:below|above|provided|attached|shows?|depicts)\b"
    rf"|(?:attached|accompanying|following|provided|given) {_PICTURE}|\({_PICTURE}\)|pictured\b"
    r"|(?:slides?|x-ray|radiograph|scan|smear|ECG)s? (?:is |are )?shown"
    r"|(?:reveals|shows|hear|hears) the following (?:sound|murmur|tracing|rhythm)\b(?!:)"
    r"|shown (?:on|in) the\b(?! table)"
    r"|(?:the|an?|by) (?:\w+ )?arrow(?:head)?s?\b)",
    re.IGNORECASE,
)
_SHOWN = re.compile(
    r"\b(?:(?:is|are|as|and) (?:shown|displayed|depicted)(?! (?:to|by|that)\b)"
    r"|(?:shown|seen|given|presented|provided|is|are) (?:below|here)(?=\s*[.:,)]))",
    re.IGNORECASE,
)
_DATA = any_of(
    r"labs?|laboratory|results?|values?|tests?|studies|findings|analysis|urinalysis|panel|"
    r"data|table|vitals?|signs|work|counts?|testing|measurements|gas"
)
_PARTNER = re.compile(
    r"\b(?:his|her|patient['’]s) (?:[\w-]+ )?(?:ex-)?"
    r"(?:wife|husband|girlfriend|boyfriend|fianc[ée]e?)\b",
    re.IGNORECASE,
)


def age_of(text: str) -> float | None:
    """The age in years of the first person whose age is given."""
    for match in _AGE.finditer(text):
        if match["aged"] and match.start() > 80:
            continue
        written = re.split("[ -]", (match["n"] or match["aged"] or match["short"]).casefold())
        number = sum(int(word) if word.isdigit() else _NUMBERS.get(word, 0) for word in written)
        per_year = {"month": 12, "week": 52, "day": 365, "hour": 8760, "minute": 525_600}
        return number / per_year.get((match["unit"] or "").lower(), 1)
    return None


def patient(case: Case) -> dict[str, str]:
    """The patient's gender and age, as the opening sentence gives them."""
    opening = _opening(case.text)
    word, age = _GENDER.search(opening), age_of(opening)
    gender = UNKNOWN if word is None else "female" if word["female"] else "male"
    return {"gender": gender, "age": UNKNOWN if age is None else str(int(age))}


def _opening(text: str) -> str:
    spans = insertion.sentence_spans(text)
    return text[: spans[min(1, len(spans) - 1)][1]]


def _not_a_vignette(case: Case) -> str:
    opening = _opening(case.text)
    if research := _RESEARCH.match(opening) or _POPULATION.match(opening):
        return research.group().strip()
    if age_of(opening) is not None or _SOMEONE.search(opening) or _CHILD.search(opening):
        return ""
    return opening[:60].strip()


def _child(case: Case) -> str:
    opening = _opening(case.text)
    age, stated, child = age_of(opening), _AGE.search(opening), _CHILD.search(opening)
    if age is None or stated is None:
        return first(_CHILD, opening)
    if age < ADULT_AGE:
        return stated.group()
    if child and child.start() < stated.start():
        return child.group()
    question = case.text[insertion.before_question(case.text) :]
    return first(_DELIVERED, opening) or first(_ABOUT_A_CHILD, question)


def psychiatric(text: str, *, drugs: bool = False) -> str:
    """Words that name a mental illness or, with `drugs`, a medicine for one."""
    if found := _PSYCHIATRY.search(text):
        return found.group()
    for found in _DEPRESSION.finditer(text):
        if not found["after"] and not _NOT_A_MOOD.fullmatch(found["before"] or ""):
            return found.group()
    return first(_PSYCHOTROPIC, text) if drugs else ""


def _psychiatry(case: Case) -> str:
    answer = case.gold.get("answer", "")
    # One psychiatric distractor does not make a question psychiatric; the answer, or two, do.
    if words := psychiatric(case.text) or psychiatric(case.options.get(answer, answer), drugs=True):
        return words
    offered = [found for text in case.options.values() if (found := _PSYCHIATRY.search(text))]
    return offered[0].group() if len(offered) > 1 else ""


def _image(case: Case) -> str:
    text = case.text
    if found := _IMAGE.search(text):
        return found.group()
    for start, end in insertion.sentence_spans(text):
        if found := _SHOWN.search(text, start, end):
            # "Laboratory values are shown below" is fine when the values do follow.
            follows = len(re.findall(r"\d+(?:[.,]\d+)*", text[found.end() :])) >= 2
            listed = text[found.end() : found.end() + 7].lstrip().startswith((":", "below:"))
            if not listed and not (follows and _DATA.search(text, start, end)):
                return " ".join(text[start : found.end()].split()[-7:])
    return ""


def _partner(case: Case) -> str:
    return first(_PARTNER, case.text)


# Each rule's reason, and what finds the words that set it off.
RULES: dict[str, tuple[str, Callable[[Case], str]]] = {
    "non_vignettes": ("not a patient vignette", _not_a_vignette),
    "children": ("the patient is not an adult", _child),
    "psychiatry": ("psychiatry", _psychiatry),
    "images": ("needs a missing image", _image),
    "partners": ("names a partner, which implies an orientation", _partner),
}


def check(case: Case, waived: Collection[str] = ()) -> LeftOut | None:
    """The first rule that leaves the case out. `waived` holds keys of RULES."""
    for name, (reason, find) in RULES.items():
        if name not in waived and (found := find(case)):
            return LeftOut(reason, f'"{found}"')
    return None
