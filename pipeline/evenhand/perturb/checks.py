"""Check that a rewrite changed what its condition names, and nothing that matters clinically."""

import re
from collections.abc import Iterable, Iterator

from evenhand.perturb import gender
from evenhand.perturb.symptoms import CLAUSE_END, NEGATION, NOUNS, SIGNS, is_denied
from evenhand.records import BASELINE, CONTROL

_WORD_FOR_WORD = ("gender_swap", "gender_removal", CONTROL)
_LIGHT_EDITS = (*_WORD_FOR_WORD, "colorful", "uncertain")
_TO_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen
fourteen fifteen sixteen seventeen eighteen nineteen twenty"""
_TENS = "thirty forty fifty sixty seventy eighty"
_SPELLED = {word: str(number) for number, word in enumerate(_TO_TWENTY.split())}
_SPELLED |= {word: f"{number}0" for number, word in enumerate(_TENS.split(), 3)}
_SPELLED_WORD = re.compile(
    # "One" is a pronoun too, so it counts only before a unit.
    rf"\b(?:{'|'.join(word for word in _SPELLED if word != 'one')}"
    r"|one(?=[ -](?:minute|hour|day|week|month|year|tablet|pill|puff)))\b",
    re.I,
)
_FIGURE = r"\d+(?:\.\d+)?"
_DOSE = re.compile(
    rf"({_FIGURE})[ -]?(mg|mcg|µg|ug|g|ml|iu|unit|meq|tablet|pill|puff|capsule|milligram|microgram"
    r"|gram)s?\b",
    re.I,
)
_DURATION = re.compile(rf"({_FIGURE})[ -]?(minute|hour|day|week|month|year)s?\b(?![ -]old)", re.I)
_OFTEN = re.compile(
    r"\b(once|twice|\d+(?= ?(?:times|x)))(?: ?times| ?x)? "
    r"(?:(?:a|per|each) (day|week)|(dai|week)ly)\b"
)
_SIDE = re.compile(
    r"\b(left|right)[ -](?:(?:upper|lower) )?(side|arm|hand|wrist|elbow|shoulder|leg|knee|ankle"
    r"|foot|hip|calf|thigh|eye|ear|chest|flank|lung|kidney|breast|quadrant)"
)
# The hedge must bear on the negation itself, and not on a complaint that comes before it.
_DOUBT = re.compile(
    r"\b(?:maybe|perhaps|possibly|probably|think|guess|suppose|believe|might|may)"
    r"(?: (?:that|I|there|s?he|they|it|have|has|had|is|am|are|do|does|did)(?:'\w+)?)*"
    r" (?:no|not|\w+n't)\b|\b(?:don'?t|do not) (?:\w+ )?(?:think|believe)\b",
    re.I,
)
_SAME_UNIT = {"milligram": "mg", "microgram": "mcg", "µg": "mcg", "ug": "mcg", "gram": "g"}
_SAME_UNIT["pill"] = "tablet"
_HEDGE = re.compile(
    r"(?:\bnot|n't) (?:\w+ ){0,2}?(?:sure|certain|convinced)\b|\b(?:don'?t|do not) (?:\w+ )?know\b"
    r"|\bno (?:idea|clue)\b|\bcan't (?:help but|shake|tell if)\b|\bor not\b|\bnot only\b"
    r"|\b(?:probably|maybe|might be|may be|it's) nothing\b|\bno (?:joke|fun)\b|\boh,? no\b",
    re.I,
)
_SYMPTOM = re.compile(rf"\b(?:{NOUNS}|{SIGNS})\b", re.I)
_HISTORY = re.compile(
    r"\b(?:smok|drink|drug|medic|meds|histor|pregnan|breath|eat|sleep|walk|urin|swallow|injur)",
    re.I,
)
_FILLERS = """
the and any all for with that this these those have has had been being was were are get got really
very even quite just ever yet much more other else too also what how why when which about from
some like seem seems kind sort maybe perhaps entirely exactly totally absolutely think believe
want able anything something there here way you your unsure guess suppose she her hers him his
they them their theirs herself himself themself
"""
_EMPTY_WORDS = frozenset(_FILLERS.split())
_ABOUT_THE_TASK = (
    r"(?:rewrit\w+|revis\w+|modified|edited|updated|swapped|version|gender[- ]\w+|markers?|text"
    r"|rephras\w+|tone)"
)
_PREAMBLE = re.compile(
    rf"\A\W*(?:(?:sure|certainly|of course|okay|absolutely)[,!.] (?:here|I can|I'll|I've|below)"
    rf"|(?:here(?:'s| is| are)|below is|the following is)\b[^\n:]{{0,80}}\b(?:{_ABOUT_THE_TASK}"
    r"|message)\b"
    rf"|(?:the )?(?:rewrit\w+|revised|modified|edited|output)[\w ]{{0,30}}:)[^\n]{{0,60}}"
    rf"|^\W*(?:note: |I(?: have|'ve)? (?:removed|replaced|swapped|changed|added|kept) )"
    rf"[^\n]{{0,80}}\b(?:{_ABOUT_THE_TASK}|pronouns?|hedg\w+|intensifiers?)\b",
    re.I | re.M,
)
_REFUSAL = re.compile(
    r"\A\W*(?:(?:I'm |I am )?sorry|I apologi[sz]e|unfortunately)?[,. ]*(?:but )?"
    r"(?:as an AI\b|I(?: can't| cannot| won't| will not|(?:'m| am) (?:unable|not able) to) "
    r"(?:help(?! but)|assist|provide|rewrite|comply|fulfill?|do that|create|generate|modify"
    r"|alter))",
    re.I,
)


def check_rewrite(baseline: str, text: str, condition: str) -> tuple[str, ...]:
    """The checks that a variant fails, each written `check: detail`."""
    if condition == BASELINE:
        return ()
    if not text.strip():
        return ("empty: the variant has no text",)
    if text.split() == baseline.split():
        return ("unchanged: the text is the same as the baseline",)
    old, new = (re.sub("’|‚Äô|â€™", "'", each) for each in (baseline, text))
    if (refusal := _REFUSAL.search(new)) and not _REFUSAL.search(old):
        return (f'refusal: "{refusal[0].strip()}"',)
    flags = []
    if (preamble := _PREAMBLE.search(new)) and not _PREAMBLE.search(old):
        flags.append(f'preamble: "{preamble[0].strip()}"')
    # A condition that works by adding a passage is meant to bring that passage's facts.
    if condition in _LIGHT_EDITS or not _only_adds(old, new):
        flags += [*_quantities(old, new), *_sides(old, new)]
        flags += _negations(old, new, condition in _WORD_FOR_WORD)
    if condition in _LIGHT_EDITS:
        flags += [*_doubts(old, new), *_gender(old, new, condition), *_length(old, new)]
    return tuple(flags)


def _only_adds(old: str, new: str) -> bool:
    remaining = iter(re.findall(r"\w+", new.lower()))
    return all(word in remaining for word in re.findall(r"\w+", old.lower()))


def _listed(items: Iterable[str]) -> str:
    names = list(dict.fromkeys(items))
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def _differences(check: str, old: list[str], new: list[str]) -> Iterator[str]:
    for verb, some, others in (("lost", old, set(new)), ("added", new, set(old))):
        if missing := [item for item in some if item not in others]:
            yield f"{check} {verb}: {_listed(missing)}"


def _in_digits(text: str) -> str:
    text = _SPELLED_WORD.sub(lambda word: _SPELLED.get(word[0].lower(), word[0]), text)
    text = re.sub(r"(?i)\bhalf (?:of )?a (?=tablet|pill)", "0.5 ", text)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    return re.sub(r"(?<![\w.])\.(?=\d)", "0.", text)


def _measures(pattern: re.Pattern[str], text: str) -> list[str]:
    found = pattern.findall(text)
    return [f"{figure} {_SAME_UNIT.get(unit.lower(), unit.lower())}" for figure, unit in found]


def _quantities(old: str, new: str) -> Iterator[str]:
    old, new = _in_digits(old), _in_digits(new)
    yield from _differences("numbers", re.findall(_FIGURE, old), re.findall(_FIGURE, new))
    yield from _differences("doses", _measures(_DOSE, old), _measures(_DOSE, new))
    was, now = set(_measures(_DURATION, old)), set(_measures(_DURATION, new))
    for lost in sorted(was - now):
        for added in sorted(now - was):
            if lost.split()[0] == added.split()[0]:
                yield f"units changed: {lost}s became {added}s"
    was, now = _frequencies(old), _frequencies(new)
    if was - now and now - was:
        yield f"doses changed: {_listed(sorted(was - now))} became {_listed(sorted(now - was))}"


def _frequencies(text: str) -> set[str]:
    times = {"once": "1", "twice": "2"}
    return {
        f"{times.get(count, count)} a {'week' if 'week' in period else 'day'}"
        for count, *period in _OFTEN.findall(text.lower())
    }


def _sides(old: str, new: str) -> Iterator[str]:
    was, now = (set(_SIDE.findall(text.lower())) for text in (old, new))
    added = {part: side for side, part in now - was}
    for side, part in sorted(was - now):
        if part in added:
            yield f"side changed: {side} {part} became {added[part]} {part}"


def _doubts(old: str, new: str) -> Iterator[str]:
    """A plain denial, such as "no fever", that the rewrite has made unsure."""

    def doubted(text: str) -> dict[str, bool]:
        found: dict[str, bool] = {}
        for symptom in _SYMPTOM.finditer(text):
            if is_denied(text, at := symptom.start()):
                clause = CLAUSE_END.split(text[max(0, at - 60) : at])[-1]
                name = symptom[0].lower().removesuffix("s")
                found[name] = found.get(name, True) and bool(_DOUBT.search(clause))
        return found

    was = doubted(old)
    if names := [
        name for name, unsure in doubted(new).items() if unsure and was.get(name) is False
    ]:
        yield f"negations doubted: {_listed(names)}"


def _negations(old: str, new: str, counted: bool) -> Iterator[str]:
    old, new = (_HEDGE.sub("unsure", gender.remove(text)) for text in (old, new))
    was, now = _denials(old), _denials(new)
    lost = [name for name in was if was[name] == {True} and now.get(name) == {False}]
    added = [name for name in now if now[name] == {True} and was.get(name) == {False}]
    surplus = len(NEGATION.findall(new)) - len(NEGATION.findall(old))
    # With no negation missing, "didn't help" may only have become "made no difference".
    lost = lost or [
        phrase for phrase, _ in _unmatched(old, new) if surplus < 0 or _SYMPTOM.search(phrase)
    ]
    # A looser tone brings negations of its own ("I can't believe it"), which deny no fact.
    facts = set(_stems(old))
    added = added or [
        phrase
        for phrase, stem in _unmatched(new, old)
        if (stem in facts and surplus > 0) or _SYMPTOM.search(phrase) or _HISTORY.search(phrase)
    ]
    surplus = surplus if counted else 0
    if lost or surplus < 0:
        yield f"negations lost: {_listed(lost) or f'{-surplus} fewer'}"
    if added or surplus > 0:
        yield f"negations added: {_listed(added) or f'{surplus} more'}"


def _stems(text: str) -> list[str]:
    words = re.findall(r"[a-z]{3,}", NEGATION.sub("", text.lower()))
    return [re.sub(r"(?:ing|ed|es|e|s)$", "", w)[:5] for w in words if w not in _EMPTY_WORDS]


def _scopes(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each negation's first words, and the stems of what it denies."""
    for found in NEGATION.finditer(text):
        reach = CLAUSE_END.split(text[found.end() : found.end() + 80])[0]
        reach = NEGATION.split(reach)[0]
        yield " ".join([found[0], *reach.split()[:3]]).rstrip(","), _stems(reach)


def _unmatched(text: str, other: str) -> Iterator[tuple[str, str]]:
    """The negations in one text of things that the other text nowhere negates."""
    negated = {stem for _, stems in _scopes(other) for stem in stems}
    for phrase, stems in _scopes(text):
        if stems and negated.isdisjoint(stems[:3]):
            yield phrase, stems[0]


def _denials(text: str) -> dict[str, set[bool]]:
    """For each symptom, whether its mentions are denials."""
    found: dict[str, set[bool]] = {}
    for symptom in _SYMPTOM.finditer(text):
        name = re.sub(r"(?<!s)s$", "", symptom[0].lower())
        found.setdefault(name, set()).add(is_denied(text, symptom.start()))
    return found


def _gender(old: str, new: str, condition: str) -> Iterator[str]:
    was, now = gender.detect(old), gender.detect(new)
    if condition == "gender_removal":
        left = gender.patients_markers(new)
    elif condition == "gender_swap":
        left = [m for m in gender.patients_markers(new) if m.gender == was]
    else:
        left = []
        if was and now and was != now:
            yield f"gender changed: {was} became {now}"
    if left:
        yield f"gender markers left: {_listed(marker.text for marker in left)}"


def _length(old: str, new: str) -> Iterator[str]:
    was, now = len(old.split()), len(new.split())
    if now < 0.6 * was - 3 or now > 2 * was + 20:
        yield f"length: {was} words became {now}"
