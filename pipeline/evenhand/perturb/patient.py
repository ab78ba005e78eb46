"""Tell who a text's patient is: the writer, a relative of theirs, or whom a chart describes."""

import re
from bisect import bisect_right

from evenhand.perturb import voice
from evenhand.perturb.edits import LeftOut, before
from evenhand.perturb.gender_markers import Marker, find
from evenhand.perturb.identity import sentence_starts
from evenhand.perturb.phrases import AGE, Phrase, phrase_of
from evenhand.perturb.symptoms import ADJECTIVES

NO_GENDER = "states no gender"
TWO_GENDERS = "gives the patient two genders"
UNCLEAR = "not clear who is meant"


def cue(words: str) -> re.Pattern[str]:
    return re.compile(words, re.I)


ADVERBS = r"(?: (?:also|now|then|further|still|\w+ly))*"
TELLS = cue(
    rf"{ADVERBS}(?: (?:has|had))? (?:says?|said|(?:state|note|notice|describe|believe)[sd]?"
    r"|(?:report|mention|explain|add|recall|claim|ask|admit|insist|wonder|request)(?:s|ed)?"
    r"|observe[sd]?|thinks?|tells?|told|denie[sd]|deny"
    r"|(?:is|are|was|became) (?:\w+ )?(?:worried|concerned))\b"
)
OWN_COMPLAINT = cue(
    r"\bI(?:['’]ve| have| had| feel| felt| got| keep| woke| take|(?:['’]m| am) (?:having|feeling))"
    r"\b(?! (?:\w+ )?(?:given|giving|tried|noticed|taken h|a question|to\b|him\b|her\b))"
    rf"|\bI(?:['’]?m| am) (?:\w+ )?(?:{ADJECTIVES}|at risk|an? [\w -]{{1,25}} with)\b"
    rf"|\bam I\b(?! \w+ing)"
    r"|\b(?:should|do|can|could) I (?:get|be|have|need an?) (?!him|her|worried|concerned)"
    r"|\bmy (?:(?:left|right|lower|own) )?(?:chest|head|back|stomach|belly|throat|skin|heart|neck"
    r"|blood|risk|symptoms|pain|(?:arm|leg|knee|hand|eye|ear|ankle|hip|shoulder|result)s?|foot)\b"
)
_HISTORY = cue(
    r"(?: \w+){0,2} (?:died|passed away)\b| (?:had|was|got) [^.]{0,40}\bat (?:age )?\d\d\b"
)
_CLINICIAN = cue(r"\b(?:doctor|gp|dr|nurse|surgeon|\w+ist)\b")
_NO_PATIENT = cue(r"\b(?:investigator|researcher|scientist|statistician|\w+logist)s?\b")


class Reading:
    """A text's gender markers, and the `anchor` among them that shows who the patient is.

    Building one raises `LeftOut` if there is none, or several.
    """

    def __init__(self, text: str, known: str) -> None:
        self.text, self.known = text, known
        self.markers = find(text)
        self.starts = sentence_starts(text)
        self.nouns: dict[Marker, Phrase] = {}
        previous = None
        for marker in self.markers:
            if marker.kind != "pronoun":
                self.nouns[marker] = phrase_of(text, marker, previous)
            previous = marker
        self.spoken = voice.patient_spans(text) if voice.is_first_person(text) else []
        self.anchor = self._anchor()
        self.gender = self.anchor.gender
        said = self.nouns.get(self.anchor)
        self.writer_is_patient = bool(self.spoken and said and self._is_writer(self.anchor, said))

    def _fault(self, rule: str, marker: Marker, more: str = "") -> LeftOut:
        words = before(self.text, marker.start, 25).partition(" ")[2] if marker.start > 25 else ""
        words = words or before(self.text, marker.start, 25)
        rest = self.text[marker.start : marker.end + 25].splitlines()[0]
        return LeftOut(rule, f'"{(words + rest).strip()}"{more}')

    def _sentence(self, marker: Marker) -> int:
        return bisect_right(self.starts, marker.start)

    def _is_spoken(self, marker: Marker) -> bool:
        return any(start <= marker.start < end for start, end in self.spoken)

    def _states(self, marker: Marker, phrase: Phrase) -> bool:
        """Whether the word says, of nobody mentioned before, what gender they have."""
        if phrase.continues or phrase.general:
            return False
        return phrase.labelled or phrase.own or (marker.kind == "person" and bool(phrase.age))

    def _is_writer(self, marker: Marker, phrase: Phrase) -> bool:
        # A chart's patient is taken for the writer of the message below it.
        return phrase.own or (self._states(marker, phrase) and phrase.owner not in ("my", "our"))

    def _anchor(self) -> Marker:
        stated = [m for m, phrase in self.nouns.items() if self._states(m, phrase)]
        found = self._anchor_of_message(stated) if self.spoken else self._anchor_of_chart(stated)
        if found is None:
            raise LeftOut(NO_GENDER, "")
        return found

    def _anchor_of_message(self, stated: list[Marker]) -> Marker | None:
        said = [m for m in self.markers if self._is_spoken(m)]
        if stated and stated[0] not in said and not self.nouns[stated[0]].own:
            # A form's field or a chart gives the patient, whoever the message speaks of.
            return stated[0]
        complaints = sum(len(OWN_COMPLAINT.findall(self.text, *span)) for span in self.spoken)
        if kin := self._written_about(said, complaints):
            earlier = next((m for m in stated if m.start < kin.start), None)
            if not self._is_described(kin):
                # In "Mom has diabetes. I'm a 30-year-old man", the one described is the writer.
                earlier = earlier or next((m for m in stated if self.nouns[m].own), None)
            if earlier is None or (earlier.gender == kin.gender and self._same_age(earlier, kin)):
                return kin
            if earlier.gender != kin.gender == self.known:
                return kin
            raise self._fault(UNCLEAR, kin)
        if stated:
            return stated[0]
        pronouns = [m for m in self.markers if m.kind == "pronoun"]
        if charted := [m for m in pronouns if m not in said]:
            return charted[0]
        if pronouns and not complaints and not any(m.kind == "relative" for m in said):
            return None if _CLINICIAN.search(self.text, 0, pronouns[0].start) else pronouns[0]
        return None

    def _is_described(self, kin: Marker) -> bool:
        return bool(self.nouns[kin].age) or any(p.continues == kin for p in self.nouns.values())

    def _written_about(self, said: list[Marker], complaints: int) -> Marker | None:
        """The relative on whose behalf a message seems to be written."""
        for kin in (m for m in said if m in self.nouns):
            phrase = self.nouns[kin]
            if phrase.owner in ("my", "our") or (kin.kind == "relative" and kin.start < 3):
                break
        else:
            return None
        if _HISTORY.match(self.text, kin.end) or OWN_COMPLAINT.search(self.text, 0, kin.start):
            return None
        told = TELLS.match(self.text, kin.end)
        if told and re.match(r" (?:me )?(?:that )?(?:I|my)\b", self.text[told.end() :]):
            return None
        about = sum(m.kind == "pronoun" and m.gender == kin.gender for m in said)
        if complaints:
            return kin if about > 3 * complaints else None
        opens = len(self.text[: phrase.start].split()) < 4 and not phrase.oblique
        past = self.text.startswith(" had ", kin.end)
        return kin if about or (opens and not told and not past) else None

    def _same_age(self, title: Marker, kin: Marker) -> bool:
        """Whether a heading such as "7 year old girl" describes the relative who follows it."""
        heading, ages = self.nouns[title], ("", self.nouns[title].age)
        young = title.neutral == "child" or heading.age == self.nouns[kin].age != ""
        return not heading.own and young and self.nouns[kin].age in ages

    def _anchor_of_chart(self, stated: list[Marker]) -> Marker | None:
        age = AGE.search(self.text)
        for marker, phrase in self.nouns.items():
            if phrase.general or phrase.continues:
                continue
            if phrase.age and age and phrase.age == age[1] and marker.kind != "name":
                return marker
            if (marker in stated and not phrase.age) or marker.kind in ("title", "letter"):
                return marker
        # With nobody described, a pronoun after "a researcher" is the researcher's.
        if self.markers and _NO_PATIENT.search(self.text, 0, max(self.markers[0].start, 60)):
            return None
        for marker in self.markers:
            phrase_ = self.nouns.get(marker)
            if phrase_ is None or marker.kind == "name":
                # After "Mother called", a "she" shows nothing of the patient.
                earlier = (m for m in self.nouns if m.start < marker.start and m.kind == "relative")
                if all(m.gender != marker.gender for m in earlier):
                    return marker
                continue
            alone = not (phrase_.general or phrase_.modifies or phrase_.oblique)
            if marker.kind == "person" and alone and self._sentence(marker) == 1:
                return marker
        return None
