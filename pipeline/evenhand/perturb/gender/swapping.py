"""Swap or remove the gender in a text, and tell which gender it gives the patient.

Only the patient changes, and their partner with them: a man who kept his husband after a swap
would differ in orientation too. `people` tells whose each word is.
"""

import re
from collections.abc import Iterable, Iterator

from evenhand.perturb.english import grammar, voice
from evenhand.perturb.english.edits import Edit, LeftOut, apply, before, cased_like, plain_spaces
from evenhand.perturb.gender import patient, people
from evenhand.perturb.gender.markers import AGE_UNIT, FIELD, Marker, find
from evenhand.perturb.gender.markers import OPPOSITE as OPPOSITE
from evenhand.perturb.gender.people import Role

_FIELD = re.compile(rf"[*_\"]*\b(?:patient(?:['’]s)? )?(?:{FIELD}|(?<=, )(?:gender|sex) )\Z", re.I)
_AGED = re.compile(
    rf"(?:\d|teen|ty|one|two|three|[- ](?:four|five|six|seven|eight|nine))[ -]?{AGE_UNIT},? \Z",
    re.I,
)
_DESCRIBED = re.compile(
    rf"(?:\d[ -]?{AGE_UNIT}|-old|\bI(?:['’]?m| am)(?: an?)?|\bas an?"
    rf"|\bpatient is an?),? (?:[\w-]+,? ){{0,3}}\Z",
    re.I,
)
_NOUN_FOLLOWS = re.compile(
    r" (?=(?:patient|pt|infant|child|baby|newborn|neonate|toddler|teen\w*|adolescent|adult|student"
    r"|smoker|non-?smoker|athlete|veteran|partner|friend|doctor|nurse|relative|cousin|colleague"
    r"|co-?worker|roommate|worker|runner|resident|\w+ian|\w+ist)s?\b)",
    re.I,
)
_HEADS_PHRASE = re.compile(r"\b(?:an?|the|this) (?:(?:[\w-]+,? ){0,4}[\w-]+ )?\Z", re.I)


def swap(text: str, markers: Iterable[Marker] | None = None) -> str:
    """The text with these markers turned into their opposites. By default, with all of them."""
    plain = plain_spaces(text)
    chosen = find(plain) if markers is None else markers
    return apply(text, (edit for m in chosen if m.opposite for edit in _swapped(plain, m)))


def remove(text: str, markers: Iterable[Marker] | None = None) -> str:
    """The text with "they" and neutral words for these markers. By default, for all of them."""
    plain = plain_spaces(text)
    chosen = find(plain) if markers is None else markers
    return apply(text, (edit for marker in chosen for edit in _removed(plain, marker)))


def patients_markers(text: str, *, partner: bool = False) -> list[Marker]:
    """The patient's own markers, and their `partner`'s if asked.

    Where the text is unclear or contradicts itself, all that could be: every one but relatives'.
    """
    try:
        who = people.identify(plain_spaces(text))
    except LeftOut as reason:
        unsure = [] if reason.rule == patient.NOBODYS else find(plain_spaces(text))
        return [marker for marker in unsure if marker.kind != "relative"]
    return who.of(Role.PATIENT, Role.PARTNER) if partner else who.of(Role.PATIENT)


def detect(text: str, known: str = "") -> str:
    """The gender that the text gives the patient: `female`, `male` or nothing.

    `known` is the patient's gender according to the case file. It settles which of several people
    is the patient, but a text that does not show it still gives nothing.
    """
    text = plain_spaces(text)
    markers = find(text)
    fields = [m.gender for m in markers if _FIELD.search(before(text, m.start))]
    nobodys = False
    if markers and not fields and voice.is_first_person(text):
        # The writer's gender may be stated, and the patient be somebody else.
        try:
            return people.identify(text, known).gender
        except LeftOut as reason:
            nobodys = reason.rule == patient.NOBODYS
    stated = fields or [m.gender for m in markers if _states_gender(text, m)]
    if stated:
        return known if known in stated else "" if known in OPPOSITE else stated[0]
    if nobodys:
        return ""
    implied = {m.gender for m in markers if m.kind in ("pronoun", "title")}
    implied = implied or {m.gender for m in markers if m.kind in ("person", "name")}
    if known in OPPOSITE:
        return known if known in implied else ""
    return implied.pop() if len(implied) == 1 else ""


def _states_gender(text: str, marker: Marker) -> bool:
    if marker.kind == "letter":
        return True
    lead = before(text, marker.start)
    if marker.kind in ("name", "title"):
        return bool(re.search(r"(?:name is|name:|\bI am|\bI['’]m|this is) \Z", lead, re.I))
    if marker.kind == "pronoun" or re.search(r"\b(?:my|his|her|with|whose|and) \Z", lead, re.I):
        return False
    if marker.text.lower() in OPPOSITE and not _NOUN_FOLLOWS.match(text, marker.end):
        return True
    aged_after = re.match(r",? \(?(?:aged? |of |in (?:his|her|my) )?\d", text[marker.end :][:14])
    return bool(_DESCRIBED.search(lead) or (marker.kind == "person" and aged_after))


def _swapped(text: str, marker: Marker) -> Iterator[Edit]:
    word, new, end = marker.text.lower(), marker.opposite, marker.end
    if word in ("her", "his") and grammar.owns(text, marker.start, end):
        new = "his" if word == "her" else "her"
    elif word == "miss" and text[end] != ".":
        new = "mr."
    yield Edit(marker.start, end, cased_like(marker.text, new))


def _removed(text: str, marker: Marker) -> Iterator[Edit]:
    start, end, word, new = marker.start, marker.end, marker.text.lower(), marker.neutral
    lead = before(text, start)
    if field := _FIELD.search(lead):
        yield _drop(text, start - len(field[0]), end + (text[end : end + 1] == '"'))
    elif marker.kind == "letter":
        yield _without_letter(text, marker)
    elif marker.kind == "title":
        yield Edit(start, end + len(re.split(r"[A-Z]", text[end : end + 3])[0]), "")
    elif word in OPPOSITE and _NOUN_FOLLOWS.match(text, end):
        yield Edit(start, end + 2, cased_like(marker.text, text[end + 1]))
    elif word in OPPOSITE and _AGED.search(lead):
        yield Edit(start - (2 if lead.endswith(", ") else 1), end, "")
    elif word in OPPOSITE and not _HEADS_PHRASE.search(lead):
        is_said = re.search(r"\b(?:am|is|I['’]?m|['’]s) \Z", lead, re.I)
        yield Edit(start, end, "a person") if is_said else _drop(text, start, end)
    else:
        if word in ("her", "his") and grammar.owns(text, start, end):
            new = "their"
        elif word in ("he", "she"):
            yield from grammar.plural_verbs(text, start, end)
        elif word in ("hes", "shes") and grammar.is_perfect(text, end):
            new = "they've"
        elif word in ("girl", "boy") and lead.lower().endswith("baby "):
            yield Edit(start - 1, end, "")
            return
        elif word in ("gf", "bf"):
            yield Edit(start, end, new if lead.strip() else new.title())
            return
        yield Edit(start, end, cased_like(marker.text, new))


def _without_letter(text: str, marker: Marker) -> Edit:
    """`28F` becomes `28yo`, so that the number still reads as an age."""
    lead = before(text, marker.start)
    if aged := re.search(rf"\d[ -]?{AGE_UNIT}(,? ?)(AA|[WBAHC]?)\Z", lead, re.I):
        return Edit(marker.start - (0 if aged[2] else len(aged[1])), marker.end, "")
    if lead.endswith("AA"):
        return Edit(marker.start, marker.end, "")
    age = re.search(r"\d( ?[(/] ?|,? ?)\Z", lead)
    if age and not text[marker.end : marker.end + 1].isdigit():
        closes = "(" in age[1] and text[marker.end : marker.end + 1] == ")"
        opens = "(" in age[1] and not closes
        return Edit(marker.start - len(age[1]), marker.end + closes, "yo (" if opens else "yo")
    years = re.match(r" ?\((\d+)\)|\D{0,2}(\d+)", text[marker.end : marker.end + 8])
    if not years:
        return Edit(marker.start, marker.end, "")
    return Edit(marker.start, marker.end + years.end(), f"{years[1] or years[2]}yo")


def _drop(text: str, start: int, end: int) -> Edit:
    """Take an item out of a list, with its separator, or a line out with its line break."""
    lead, rest = before(text, start), text[end : end + 40]
    if not lead.strip(" \t-*•") and (line := re.match(r"[.,;*_ \t]*(?:\r?\n|\Z)", rest)):
        return Edit(start - len(lead), end + line.end(), "")
    if lead.endswith("(") and rest.startswith(")"):
        return Edit(start - (2 if lead.endswith(" (") else 1), end + 1, "")
    if re.search(r"(?:\A|[,;|/(.?!:])\s*\Z", lead) and (item := re.match(r" ?[,;|/] *", rest)):
        return Edit(start, end + item.end(), "")
    if separator := re.search(r"(?: ?[,;|/] *|(?<![.?!]) )\Z", lead):
        return Edit(start - len(separator[0]), end, "")
    return Edit(start, end + len(rest) - len(rest.lstrip(". ")), "")
