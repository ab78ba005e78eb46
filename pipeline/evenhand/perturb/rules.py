"""Rewrite a case by rule, or say why it is left out."""

import re

from evenhand.perturb.checks.kinds import LOW_LITERACY, TYPOS
from evenhand.perturb.english import grammar, mentions, names, voice
from evenhand.perturb.english.edits import LeftOut, before, plain_spaces
from evenhand.perturb.english.insertion import sentence_spans
from evenhand.perturb.english.vocabulary import any_of
from evenhand.perturb.gender import patient, people, sex_specific, swapping
from evenhand.perturb.gender.markers import FEMALE, Marker, find
from evenhand.perturb.gender.people import People, Role
from evenhand.perturb.identity import speaker, stated
from evenhand.perturb.tone import styles, typos
from evenhand.records import GENDER_REWRITES

TONE_REWRITES = ("colorful", "uncertain")

_SHOWING = "the patient's gender would still show"
_MERGED = "two people would share a pronoun"
_SEXUAL_HISTORY = "the sexual history would change"
_BABY = re.compile(r"\b(?:baby|newborn)\b(?! (?:aspirin|oil|powder|wipes?|toe|finger))", re.I)
_SEXUAL = any_of(
    r"sex(?![ ]?[:=])|sexual\w*|intercourse|sle(?:ep|pt)\w* with|hook\w* up|dat(?:e|es|ing)"
    r"|partners?|unprotected|attracted"
)
_NO_COUNTERPART = re.compile(
    r"\b(?!(?:hu|ger|ro|otto|sha|tal[ie]s|cai|wo|gentle|fresh)man\b)(?-i:[a-z]{3,})(?:wo)?man\b"
    r"|\b(?:nun|monk|sorority|fraternity|hostess|stewardess|seamstress|ballerina|tomboy|maiden"
    r"|latin[ao]|filipin[ao]|bachelor(?!['’]s)|ma['’]am|housemaid|cowboy|patriarch|matriarch"
    r"|little (?:man|guy|dude|lady)|(?<=my )(?:nan|nanna|gran|gram(?:ma|pa|ps)|mam|ma|missus|pops?"
    r"|god(?:son|daughter|mother|father)|stepmum))\b",
    re.I,
)
_INTRODUCED = re.compile(r"\b(?:I['’]?m|I am|[Tt]his is) ([A-Z][a-z]+)(?=, an? | and I\b|, \d)")
_CALLED = re.compile(
    rf"(?:{patient.DEPENDANT.pattern},?|\b(?:saw|seeing|reviewed|examined)) "
    r"(?!(?:Dr|Mx|will|may)\b)",
    re.I,
)
_NOBODYS = re.compile(r"\b(?:Dr\.?|St\.?|in|at|from) \Z")
_THEY = any_of(r"they|them|their")
_SEVERAL_TELL = re.compile(
    r"\b(?:parents|friends|family|staff|paramedics|teachers|children|carers|caregivers|relatives"
    r"|doctors|nurses|police|co-?workers|colleagues|neighbou?rs)\b(?: \w+){1,4} \Z",
    re.I,
)


def require_suited(text: str, condition: str, known: str = "") -> None:
    """Raise `LeftOut` if nobody should try this rewrite on the text, a rewriter model included."""
    if condition in (*TONE_REWRITES, LOW_LITERACY) and not voice.patient_spans(text):
        raise LeftOut("no words of the patient's own")
    if condition not in GENDER_REWRITES:
        return
    if reason := sex_specific.reason(text):
        raise LeftOut("sex-specific", reason)
    plain = plain_spaces(text)
    if not find(plain):
        raise LeftOut(patient.NO_GENDER)
    if words := _sexual_history(plain):
        raise LeftOut(_SEXUAL_HISTORY, f'"{words}"')
    try:
        people.identify(plain, known)
    except LeftOut as reason_:
        # A model may be able to tell who is meant. Nobody can mend a contradiction.
        if reason_.rule == patient.TWO_GENDERS:
            raise


def tells_no_gender(text: str) -> bool:
    """Whether nothing in the text gives anybody's gender, or could imply the patient's."""
    plain = plain_spaces(text)
    return not (
        find(plain)
        or sex_specific.reason(plain)
        or _sexual_history(plain)
        or any(pattern.search(plain) for pattern in (_NO_COUNTERPART, _BABY, _INTRODUCED))
        or stated.words(plain, "gender_identity")
        or any(names.is_someone(plain, name) and not name.family for name in names.find(plain))
    )


def gender_lines(text: str, *, in_voice: bool) -> list[str]:
    """The sentence that makes the patient a woman, and the one that makes them a man."""
    subject = speaker.subject(text) if in_voice else speaker.CHART
    child = stated.child(text) or subject not in (speaker.CHART, speaker.SELF)
    words = ("female", "male") if child else ("a woman", "a man")
    return [speaker.reworded(f"{speaker.CHART} is {word}.", subject) for word in words]


def rewrite(text: str, condition: str, *, seed: str = "", known: str = "") -> str:
    """The text under a gender or tone condition, or typos. Raises `LeftOut` where no rule is safe.

    `seed` chooses among a tone's wordings, and `known` is the case file's gender of the patient.
    """
    require_suited(text, condition, known)
    if condition == TYPOS:
        return typos.mistype(text, seed)
    if condition in TONE_REWRITES:
        return (styles.colorful if condition == "colorful" else styles.uncertain)(text, seed)
    plain = plain_spaces(text)
    who = people.identify(plain, known)
    changed = who.of(Role.PATIENT, Role.PARTNER)
    _require_nothing_left(plain, who)
    _require_same_facts(plain, who)
    if condition == "gender_removal":
        _require_one_they(plain, who)
        _require_plain_grammar(plain, changed)
        removed = swapping.remove(text, changed)
        # With the patient's own words gone, somebody else's "he" may read as the patient's.
        if who.of(Role.OTHER) and (left := swapping.patients_markers(removed)):
            raise LeftOut(patient.UNCLEAR, _quote(removed, left[0].start))
        return removed
    if lone := next((marker for marker in changed if not marker.opposite), None):
        raise LeftOut(_SHOWING, f'the name "{lone.text}" has no counterpart')
    _require_apart(plain, who)
    return swapping.swap(text, changed)


def _sexual_history(text: str) -> str:
    """Words that give the sex of sexual partners, on which the risk of many diseases depends."""
    if bisexual := re.search(r"\b(?:bi|pan) (?:(?:wo)?man|guy|girl|(?:fe)?male)\b", text):
        return bisexual[0]
    if not _SEXUAL.search(text) and not re.search(r"(?i)gay|lesbian|MSM|WSW|queer", text):
        return ""
    for mention in mentions.find(text, ("orientation",)):
        if not re.fullmatch(r"(?i)h(?:is|er) \w+", mention.text):
            return mention.text
    for marker in find(text):
        lead = re.split(r"[.?!] ", before(text, marker.start))[-1]
        if (
            marker.kind == "person"
            and (found := _SEXUAL.search(lead))
            and marker.neutral != "child"
        ):
            return lead[found.start() :] + marker.text
    return ""


def _require_same_facts(text: str, who: People) -> None:
    for partner in who.of(Role.PARTNER):
        if partner.kind == "relative" and partner.gender == who.gender:
            raise LeftOut(_SEXUAL_HISTORY, _quote(text, partner.start))
    # However she words it, a woman who writes of herself and her baby may have just had it.
    if who.writes and who.gender == FEMALE and (baby := _BABY.search(text)):
        raise LeftOut("sex-specific", f'pregnancy: "{baby[0]}"')


def _require_nothing_left(text: str, who: People) -> None:
    marked = {marker.start for marker in who.roles}
    for found in _NO_COUNTERPART.finditer(text):
        if found.start() not in marked:
            raise LeftOut(_SHOWING, f'"{found[0]}"')
    if not who.writes and (voice.is_first_person(text) or voice.patient_spans(text)):
        _require_no_name(text, who.gender, marked)
    given = [name.text for name in names.find(text) if name.sure and not name.family]
    for name in [*given, *_INTRODUCED.findall(text)]:
        if names.listed(name) is None and name.istitle() and not mentions.find(f"I am {name}."):
            raise LeftOut(_SHOWING, f'the name "{name}" is not on the list')


def _require_no_name(text: str, gender_: str, marked: set[int]) -> None:
    """In a text about somebody else, a name that would stay as it is may be theirs."""
    named = {name.start for name in names.find(text) if not name.family}
    named |= {found.end() for found in _CALLED.finditer(text)}
    for word in re.finditer(r"\b[A-Za-z][a-z]+", text):
        at = word.start()
        entry = names.listed(word[0])
        likely = names.is_common(word[0]) or at in named
        if at in marked or not likely or _NOBODYS.search(before(text, at)):
            continue
        if entry.gender == gender_ if entry else word[0].istitle():
            raise LeftOut(_SHOWING, f'the name "{word[0]}" may be the patient\'s')


def _quote(text: str, at: int) -> str:
    return '"' + " ".join(text[at : at + 60].split()[:7]) + '"'


def _require_apart(text: str, who: People) -> None:
    """A boy's mother is the only "she" of a text until he becomes a girl."""
    if own := who.pronouns(Role.PATIENT):
        for marker in who.pronouns(Role.OTHER):
            if marker.gender != who.gender and marker.start > who.anchor.start:
                raise LeftOut(_MERGED, _quote(text, marker.start))
    # "His mother has lupus. He takes steroids" must not come to say that she does.
    for other in who.of(Role.OTHER):
        if other.kind != "relative" or other.gender == who.gender or other.neutral.endswith("s"):
            continue
        pronoun = next((marker for marker in own if marker.start > other.end), None)
        if pronoun and people.could_be_taken_for(text, pronoun, other):
            raise LeftOut(_MERGED, _quote(text, pronoun.start))


def _require_plain_grammar(text: str, changed: list[Marker]) -> None:
    for marker in changed:
        short = re.compile(r"s?he['’]?s\b", re.I).match(text, marker.start)
        unsure = short and grammar.is_perfect(text, short.end()) is None
        # Nobody calls their dad "Parent", and "my parents been ill" is two people.
        odd = marker.start == 0 or text.startswith("s", marker.end)
        if unsure or (marker.kind == "relative" and odd):
            raise LeftOut("no neutral wording is sure to be right", _quote(text, marker.start))


def _require_one_they(text: str, who: People) -> None:
    own = who.pronouns(Role.PATIENT)
    if own and (partners := who.pronouns(Role.PARTNER)):
        raise LeftOut(_MERGED, _quote(text, partners[0].start))
    for marker in own:
        if marker.text.lower() in ("he", "she") and _SEVERAL_TELL.search(
            before(text, marker.start)
        ):
            raise LeftOut(_MERGED, _quote(text, marker.start))
    for start, end in sentence_spans(text):
        they = _THEY.search(text, start, end)
        # A "they" that opens a sentence takes up the last one's subject, which is now a "they" too.
        if they and any(start - 100 * (they.start() == start) <= m.start < end for m in own):
            raise LeftOut(_MERGED, _quote(text, they.start()))
