"""Tell whose each gender marker is: the patient's, their partner's, or somebody else's.

A word is the patient's only on evidence. Where the evidence runs out, the text is left out.
"""

import re
from enum import Enum
from functools import lru_cache

from evenhand.perturb.english import grammar
from evenhand.perturb.english.edits import before
from evenhand.perturb.english.insertion import sentence_spans
from evenhand.perturb.gender.markers import OPPOSITE, Marker
from evenhand.perturb.gender.patient import (
    ADVERBS,
    DEPENDANT,
    SOMEBODY,
    TELLS,
    TENDS,
    TWO_GENDERS,
    UNCLEAR,
    PatientFinder,
    cue,
)
from evenhand.perturb.gender.phrases import AGE, Phrase, phrase_of


class Role(Enum):
    PATIENT = "patient"
    PARTNER = "partner"
    OTHER = "other"


# What a case says of its patient alone, whoever was mentioned last.
_CHARTED = cue(
    r" (?:(?:past |current |only )?(?:temperature|vitals?|pulse|blood pressure|heart rate|labs?"
    r"|laboratory|immuni[sz]ations|vaccin\w+|physical|exam\w*|birth|respirat\w+|BMI|height|weight"
    r"|family|(?:medical|social|surgical) history|growth|development\w*|skin|abdomen|lungs)"
    r"|appears|looks|weighs|was born|is (?:alert|oriented|at the|\d|in (?:no|mild|\w+ distress)))\b"
)
_AILS = cue(
    rf"{ADVERBS} (?:has|had|does not|takes|smokes|drinks|is|was|started|began|developed|works"
    r"|lives|feels|uses|(?!he\b|she\b)(?:symptoms|pain|medic\w+|last|current))\b"
)
_DEAD = cue(r"\b(?:died|passed away|deceased)\b")
_PRESENT = cue(rf"{ADVERBS} (?:has|is|does|\w+[^\Wsuia]s)\b")
_GIVES_OPINION = cue(
    r" (?:prescribed|advised|recommended|(?:said|thought|thinks|told (?:us|me)) (?:it|to))\b"
    r"(?![^.?!]*\b(?:s?he|hurts?|feels?|itch\w*)\b)"
)
_BRINGS = cue(r"\b(?:brings|brought|presents with|comes (?:in )?with) (?:in )?(?:his|her) ")
_OWNED = cue(r"['’]?s (\w+(?: \w+)?)")
_CHILD = ("child", "grandchild")
_PARENT = ("parent", "grandparent")
_PARTNERS = ("spouse", "partner")
_SUBJECTS = ("he", "she", "hes", "shes")


@lru_cache(maxsize=64)
def identify(text: str, known: str = "") -> "People":
    """Who each gender marker of the text belongs to. Raises `LeftOut` if that is not plain.

    `known` is the patient's gender according to the case file, if it gives one.
    """
    return People(text, known)


class People(PatientFinder):
    """A text's patient, and the `roles` of its gender markers."""

    def __init__(self, text: str, known: str) -> None:
        super().__init__(text, known)
        self.roles: dict[Marker, Role] = {}
        if self.known in OPPOSITE and self.known != self.gender:
            raise self._fault(TWO_GENDERS, self.anchor, f", but the file says {self.known}")
        for marker in self.markers:
            phrase = self.nouns.get(marker)
            self.roles[marker] = self._noun(marker, phrase) if phrase else self._pronoun(marker)
        if self.writes and not self.complaints and self.anchor not in self.said:
            # The chart may be a child's, and the message below it a parent's.
            for marker in self._cared_for:
                if marker.gender == self.gender:
                    raise self._fault(UNCLEAR, marker)

    def of(self, *roles: Role) -> list[Marker]:
        return [marker for marker, role in self.roles.items() if role in roles]

    def pronouns(self, *roles: Role) -> list[Marker]:
        return [marker for marker in self.of(*roles) if marker.kind == "pronoun"]

    def _noun(self, marker: Marker, phrase: Phrase) -> Role:
        if marker == self.anchor:
            brought = _BRINGS.search(self.text, marker.end, marker.end + 60)
            child = brought and AGE.match(self.text, brought.end())
            if brought and ("brings" in brought[0] or (child and int(child[1]) < 18)):
                raise self._fault(UNCLEAR, marker)
            # The patient may be one of "my twin boys", or the friend in "my son's friend".
            owned = _OWNED.match(self.text, marker.end)
            if phrase.general or (owned and DEPENDANT.match(f"my {owned[1]}")):
                raise self._fault(UNCLEAR, marker)
            return Role.PATIENT
        if phrase.general:
            return Role.OTHER
        if phrase.continues:
            if phrase.continues.gender != marker.gender:
                raise self._fault(TWO_GENDERS, marker)
            return self.roles[phrase.continues]
        if phrase.own and not self.writes:
            return Role.PARTNER if self.anchor.neutral in _PARTNERS else Role.OTHER
        if marker.kind == "relative" and not phrase.own:
            return self._relative(marker, phrase)
        if marker.kind in ("title", "name") and not phrase.own:
            return self._named(marker)
        return self._person(marker, phrase)

    def _person(self, marker: Marker, phrase: Phrase) -> Role:
        same = marker.gender == self.gender
        first = self.nouns.get(self.anchor)
        ages_differ = bool(phrase.age and first and first.age and phrase.age != first.age)
        if phrase.labelled or phrase.own or (phrase.age and not phrase.owner):
            if same and not ages_differ and (first or not phrase.oblique):
                return Role.PATIENT
            if phrase.oblique and not phrase.labelled and not same:
                return Role.OTHER
            raise self._fault(UNCLEAR if ages_differ else TWO_GENDERS, marker)
        if self.writes and self._is_spoken(marker):
            return Role.OTHER
        if phrase.describes or phrase.determiner in ("the", "this"):
            if same and not self._others(marker, "person"):
                return Role.PATIENT
            if not same and self._others(marker, "person", "relative"):
                return Role.OTHER
        elif not same or phrase.modifies:
            return Role.OTHER
        raise self._fault(UNCLEAR, marker)

    def _named(self, marker: Marker) -> Role:
        def word(each: Marker) -> str:
            name = re.match(r"\.? ?(?:[A-Z]\w+ )?([A-Z]\w+)", self.text[each.end : each.end + 40])
            return (name[1] if name else "") if each.kind == "title" else each.text

        alike = [m for m in self.roles if m.kind == marker.kind and m.gender == marker.gender]
        if same := [m for m in alike if word(m) == word(marker)]:
            return self.roles[same[0]]
        taken = any(self.roles[m] is Role.PATIENT for m in alike)
        # In "my daughter and her friend Amy", the name is a second person's.
        called = re.search(r"\b(\w+) (\w+),? \Z", before(self.text, marker.start).lower())
        second = called and (self.anchor in self.nouns or called[1] in ("his", "her"))
        taken = taken or bool(called and second and SOMEBODY.fullmatch(called[2]))
        if self.writes and self._is_spoken(marker):
            if marker.kind == "title" or marker.gender != self.gender or taken:
                return Role.OTHER
        elif marker.gender == self.gender and not taken and not self._others(marker, "relative"):
            return Role.PATIENT
        raise self._fault(UNCLEAR, marker)

    def _relative(self, marker: Marker, phrase: Phrase) -> Role:
        anchor, same = self.anchor, marker.gender == self.gender
        owner = next((m for m in self.roles if m.start == phrase.start), None)
        if anchor.kind == "relative" and not self.writes:
            first = self.nouns[anchor]
            if marker.neutral == anchor.neutral and (not owner or phrase.owner == first.owner):
                # With a mother turned into a father, the father would be mentioned twice.
                if not same or phrase.words - first.words or phrase.age not in ("", first.age):
                    raise self._fault(UNCLEAR, marker)
                return Role.PATIENT
        if phrase.owner in ("my", "our", "your"):
            if same and anchor.neutral == marker.neutral and not self.writes:
                # "Is this normal in a 2-year-old boy? My son does not talk."
                raise self._fault(UNCLEAR, marker)
            patients = self.writes or not self.spoken
        elif owner and owner.kind in ("pronoun", "name"):
            patients = self.roles[owner] is Role.PATIENT
        else:
            patients = (
                phrase.owner in ("", "patient's", "pt's", "whose") or phrase.owner[0].isupper()
            )
            patients = patients or (owner is not None and self.roles[owner] is Role.PATIENT)
        if patients:
            if same and self._is_answered(marker):
                raise self._fault(UNCLEAR, marker)
            return Role.PARTNER if marker.neutral in _PARTNERS else Role.OTHER
        if same and not self.spoken and (phrase.owner == "their" or owner in self.pronouns(*Role)):
            # "Her son", said of the patient's mother, is the patient or else his brother.
            if phrase.words or phrase.age:
                raise self._fault(UNCLEAR, marker)
            if marker.neutral in _CHILD or (owner and self.roles[owner] is Role.PARTNER):
                return Role.PATIENT
            raise self._fault(UNCLEAR, marker)
        return Role.OTHER

    def _is_answered(self, marker: Marker) -> bool:
        """Whether this may be the patient, as in "the daughter says that her mother fell"."""
        pairs = ((_CHILD, _PARENT), (_PARENT, _CHILD), (("sibling",), ("sibling",)))
        inverse = next((other for one, other in pairs if marker.neutral in one), ())
        return any(
            m.kind == "relative" and m.neutral in inverse and TELLS.match(self.text, m.end)
            for m in self.roles
            if self._sentence(m) == self._sentence(marker)
        )

    def _others(self, marker: Marker, *kinds: str) -> list[Marker]:
        """Single people of this marker's gender, mentioned before it, who are not the patient."""
        return [
            m
            for m, role in self.roles.items()
            if role is not Role.PATIENT
            and m.gender == marker.gender
            and m in self.nouns
            and (m.kind in kinds or not kinds)
            and not (self.nouns[m].general or self.nouns[m].own)
        ]

    def _pronoun(self, marker: Marker) -> Role:
        others = self._others(marker)
        if self.nouns.get(self.anchor) and self.nouns[self.anchor].start == marker.start:
            # "A mother brings her 4-year-old boy": nobody is their own boy.
            return self.roles[others[-1]] if others else Role.OTHER
        mine = self.writes and self._is_spoken(marker)
        if marker.gender == self.gender and not mine:
            clinicians = self.spoken and self._is_clinicians(marker)
            if clinicians and _GIVES_OPINION.match(self.text, marker.end):
                return Role.OTHER
            if clinicians or _is_acted_on(self.text, marker) or _is_likened(self.text, marker):
                raise self._fault(UNCLEAR, marker)
            if others and not self._is_patients(marker, others[-1]):
                raise self._fault(UNCLEAR, marker)
            return Role.PATIENT
        near = [m for m in others if self._sentence(marker) - self._sentence(m) <= 1] or others
        roles = {self.roles[m] for m in near}
        if len(roles) == 1:
            return roles.pop()
        if roles:
            raise self._fault(UNCLEAR, marker)
        if mine:
            if marker.gender == self.gender and not SOMEBODY.search(self.text, 0, marker.start):
                raise self._fault(UNCLEAR, marker)
            return Role.OTHER
        if self.spoken and self._is_clinicians(marker):
            return Role.OTHER
        somebody = SOMEBODY.search(self.text, max(0, marker.start - 150), marker.start)
        aside = somebody and re.search(r"\bto (?:\w+ ){1,3}\Z", before(self.text, somebody.start()))
        raise self._fault(UNCLEAR if somebody and not aside else TWO_GENDERS, marker)

    def _is_patients(self, pronoun: Marker, other: Marker) -> bool:
        """Whether a pronoun is surely the patient's, though `other` has the same gender."""
        text, end = self.text, pronoun.end
        distance = self._sentence(pronoun) - self._sentence(other)
        subject = pronoun.text.lower() in _SUBJECTS
        told = TELLS.match(text, other.end)
        if owned := [m for m, phrase in self.nouns.items() if phrase.start == pronoun.start]:
            # In "the mother says that her son ...", the son is the mother's.
            hers = other.neutral in _PARENT and owned[0].neutral in (*_CHILD, *_PARTNERS)
            return not (told and distance == 0) and not (hers and distance <= 1)
        attends = told or any(
            self.nouns[m].after in ("by", "with") or TELLS.match(text, m.end)
            for m in self._others(pronoun)
        )
        if subject and attends and (TELLS.match(text, end) or TENDS.match(text, end)):
            return False
        if distance == 0:
            if self.nouns[other].after == "by" and not subject:
                return True
            # "Her mother says that she has a rash" reports on the patient.
            owns = grammar.owns(text, pronoun.start, end) and not subject
            return bool(told and (owns or _AILS.match(text, end)) and not _too(text, end))
        if distance > 1 or _CHARTED.match(text, end):
            return True
        first = next(m for m in self.markers if self._sentence(m) == self._sentence(pronoun))
        if first != pronoun and self.roles[first] is Role.PATIENT:
            return True
        between = text[other.end : pronoun.start]
        if re.search(r"\b[Tt]he patient\b", between) or (
            _DEAD.search(between) and subject and _PRESENT.match(text, end)
        ):
            return True
        return bool((self.nouns[other].oblique or told) and _AILS.match(text, end))


def _is_acted_on(text: str, pronoun: Marker) -> bool:
    """Whether this ends "she told her", which is two people, or it would be "herself"."""
    subject = {"him": "he", "her": "she"}.get(pronoun.text.lower())
    lead = before(text, pronoun.start).lower()
    if not subject or not re.search(rf"\b{subject} (?:\w+ly |then |also )?\w+ \Z", lead):
        return False
    return subject == "he" or not grammar.owns(text, pronoun.start, pronoun.end)


def _is_likened(text: str, pronoun: Marker) -> bool:
    """Whether a speaker may mean themself, as in "his coach says he had the same"."""
    told = re.search(
        r"(?i)\b(?:his|her|my|our) \w+ sa(?:ys|id) (?:that )?\Z", before(text, pronoun.start)
    )
    return told is not None and _too(text, pronoun.end)


def _too(text: str, at: int) -> bool:
    """Whether the clause likens somebody to the patient, as in "she had the same rash"."""
    clause = re.split(r"[.;]", text[at : at + 100])[0]
    return (
        re.search(r"\b(?:same|similar|too|herself|himself|as a child|pregnan)", clause) is not None
    )


def could_be_taken_for(text: str, pronoun: Marker, relative: Marker) -> bool:
    """Whether the patient's pronoun would read as the relative's, if they had one gender."""
    start, end = next(span for span in sentence_spans(text) if span[0] <= relative.start < span[1])
    subject = pronoun.text.lower() in _SUBJECTS
    follows = end <= pronoun.start < end + 2 or (pronoun.start < end and subject)
    if not follows or _CHARTED.match(text, pronoun.end):
        return False
    if re.match(
        r" (?:\w+ )?(?:\w+ther|sister|son|daughter|parents|wife|husband)", text[pronoun.end :]
    ):
        return False
    lead = text[start : relative.start]
    if re.search(r"\bby (?:\w+ ){1,3}\Z", lead) or TELLS.match(text, relative.end):
        return bool(TELLS.match(text, pronoun.end) or TENDS.match(text, pronoun.end))
    dead = _DEAD.search(text, relative.end, end) and _PRESENT.match(text, pronoun.end)
    phrase = phrase_of(text, relative, None)
    return not (dead or phrase.oblique or phrase.own)
