"""Tell who a text's patient is: the writer, a relative of theirs, or whom a chart describes."""

import re
from bisect import bisect_right
from functools import cached_property

from evenhand.perturb.english import voice
from evenhand.perturb.english.edits import LeftOut, before
from evenhand.perturb.english.insertion import sentence_starts
from evenhand.perturb.english.symptoms import ADJECTIVES, NOUNS
from evenhand.perturb.gender.markers import Marker, find
from evenhand.perturb.gender.phrases import AGE, Phrase, phrases

NO_GENDER = "states no gender"
NOBODYS = "no gendered word is plainly the patient's"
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
TENDS = cue(
    rf"{ADVERBS}(?: (?:has|had))?(?: been)? (?:gave|giv\w+|tried|trying|brought|brings|found|rushed"
    r"|called|applied|fed|feeds|wants|is (?:unable|not sure|unsure)|cannot|does not (?:know"
    r"|want))\b"
)
_OWN_COMPLAINT = cue(
    rf"\bI{ADVERBS}(?:['’]ve| have| had| feel| felt| got| get| keep| woke| take"
    r"|(?:['’]m| am) (?:having|feeling))"
    r"\b(?! (?:\w+ )?(?:given|giving|tried|noticed|a question|to\b|ordered|prescribed|referred"
    r"|arranged|advised|reviewed|examined))"
    rf"|\bI(?:['’]?m| am) (?:\w+ )?(?:{ADJECTIVES}|at risk|an? [\w -]{{1,25}} with)\b"
    rf"|\bam I\b(?! \w+ing)"
    r"|\b(?:should|do|can|could) (?:I|we) (?:get|be|have|need(?! to))\b(?! worried| concerned)"
    r"|\bmy (?:(?:left|right|lower|own) )?(?:chest|head|back|stomach|belly|throat|skin|heart|neck"
    r"|blood|risk|symptoms|pain|(?:arm|leg|knee|hand|eye|ear|ankle|hip|shoulder|result)s?|foot)\b"
)
# What a writer says of themself while asking for somebody else.
_AS_CARER = cue(
    rf"\b(?:should|shall|can|do|could|would|must) I\b|\bI{TELLS.pattern}|\bI(?:['’]?m| am| was)"
    r" (?:\w+ )?(?:worried|concerned|scared|sure|unsure|writing|asking|wondering|an?|the|\d+\w?)\b"
    r"|\bI(?:['’]ve| have)? (?:\w+['’]?t |not )?(?:gave|given|tried|want|know|called|an? question)"
    r"|\bI can(?:['’]?t|not)? (?:see|tell|get (?:it|an?|to|through))\b"
    r"|\b(?:tells?|told|ask\w*|help|let) me\b|\bmy (?:question|concern|worry|name)"
)
_HISTORY = cue(
    r"(?:,? \w+){0,3},? (?:died|passed(?! (?:out|an?|blood|urine)\b)|killed|drowned|murdered)\b"
    r"| (?:had|was|got) [^.]{0,40}\bat (?:age )?\d\d\b"
)
CLINICIAN = cue(
    r"\b(?:doctor|doc|surgeon|nurse|gp|dr|physio|midwife|registrar|consultant|paramedic|teacher"
    r"|\w+(?:[^rsw]ist|trist|cian))\b"
)
_ACQUAINTED = (
    r"friend|(?:room|flat|house|team|class)?mate|buddy|partner|spouse|parent|neighbou?r|colleague"
    r"|co-?worker|boss|carer|caregiver|babysitter|cousin|sibling|twin|resident|student|client|child"
    r"|baby|infant|toddler|kid|newborn|teen(?:ager)?|youngest|eldest|oldest|little one"
)
SOMEBODY = cue(rf"{CLINICIAN.pattern}|\b(?:{_ACQUAINTED}|dog|cat)\b")
DEPENDANT = cue(
    r"\b(?:my|our) (?:[\w.-]+ ){0,4}?((?:grand|step)?(?:mother|father|mom|mum|dad|son|daughter"
    rf"|child|parent|sister|brother)|grand[mp]a|wife|husband|(?:girl|boy)friend|{_ACQUAINTED}|aunt"
    r"|uncle|niece|nephew|boy|girl"
    r"|\w+[ -](?:year|month|week)[ -]old(?![ \w])|\w+[ -]\w+[ -]old(?= (?:who|is|\w+ed|\w+s)\b))\b"
)
THIRD_PERSON = cue(r"\b(?:s?he|hi[sm]|her|patient|pt)\b")
_ANOTHER = cue(
    rf"{THIRD_PERSON.pattern}|\b(?:{_ACQUAINTED}|son|daughter|boy|girl)\b|\d[ -]\w+[ -]old\b"
)
_MY_OWN = cue(rf"{DEPENDANT.pattern}|\bmy (?:\w+ )?{CLINICIAN.pattern}")
_UNAGED = cue(r"\w+ [a-z]+ [a-z]+ ")
_CLAUSE = cue(r"(?:(?! and | but | because )[^.,;?!\n])*")
_AILMENT = cue(rf"\b(?:{NOUNS}|{ADJECTIVES})\b")
_HAS = cue(r",? (?:who )?(?:has|is|was|keeps|fell|won['’]?t|can['’]?t)\b")
_ADVISES = cue(
    rf"{ADVERBS}(?: has| had)? (?:(?:advis|prescrib|recommend|suggest|diagnos|examin|order|referr"
    r"|listen|check|look)ed|gave|sent|thought|wants|(?:could|did)(?:n['’]t| not) (?:find|see))\b"
    r"|(?:['’](?:d|ll)| would| will| can| could) (?:see|call|ring|refer|review|prescribe|operate)\b"
)
# Only a relative writes so, though they may never say "I".
_CALLED_KIN = cue(
    rf"(?:m[ou]m|dad|grand[mp]a|granny|grandd?ad)(?!{TELLS.pattern}|{TENDS.pattern}| \w+ here)"
    r" (?:has|had|is|fell|keeps)\b"
)
_SEEN = cue(r"\b(?:I|we)(?: have|['’]ve)?(?: just)? (?:saw|seen|reviewed|examined|assessed) ")
_NO_PATIENT = cue(r"\b(?:investigator|researcher|scientist|statistician|\w+logist)s?\b")


def own_complaints(text: str) -> list[int]:
    """Where the writer speaks of their own health. "I have a boy of 3" is about somebody else."""
    found = _OWN_COMPLAINT.finditer(text)
    ends = ((m, _CLAUSE.findall(text, m.end(), m.end() + 80)[0]) for m in found)
    return [m.start() for m, rest in ends if m[0][0] in "Mm" or not _ANOTHER.search(rest)]


class PatientFinder:
    """A text's gender markers, and the `anchor` among them that shows who the patient is.

    Building one raises `LeftOut` if there is none, or several. `writes`: the patient is the writer.
    """

    def __init__(self, text: str, known: str) -> None:
        self.text, self.known = text, known
        self.markers = find(text)
        self.starts = sentence_starts(text)
        self.nouns = {marker: phrase for marker, phrase in phrases(text).items() if phrase}
        personal = voice.is_first_person(text) or _CALLED_KIN.match(text)
        self.spoken = voice.patient_spans(text) if personal else []
        self.said = [m for m in self.markers if self._is_spoken(m)]
        self.complaints = [a + at for a, b in self.spoken for at in own_complaints(text[a:b])]
        stated = [m for m, phrase in self.nouns.items() if self._states(m, phrase)]
        anchor = self._anchor_of_message(stated) if self.spoken else self._anchor_of_chart(stated)
        if anchor is None:
            raise self._fault(NOBODYS, self.markers[0]) if self.markers else LeftOut(NO_GENDER)
        self.anchor, self.gender = anchor, anchor.gender
        said = self.nouns.get(self.anchor)
        self.writes = bool(self.spoken and said and self._is_writer(self.anchor, said))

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
        if phrase.own or not self._states(marker, phrase) or phrase.owner in ("my", "our"):
            return phrase.own
        pronoun = next((m for m in self.said if m.kind == "pronoun"), None)
        if pronoun and pronoun.gender == marker.gender and not self._has_other(pronoun, marker):
            # Nobody calls themself "her".
            return False
        if marker not in self.said:
            # A chart's patient is taken for the writer of the message below it.
            return True
        lead = self.text[self.starts[self._sentence(marker) - 1] : phrase.start]
        words = self.text[phrase.start : marker.start]
        # The "a" of "I hit a metal bar 30F" is the bar's.
        loose = words.endswith(", ") or (marker.kind == "letter" and _UNAGED.match(words))
        introduced = phrase.determiner in ("a", "an", "this", "the") and not loose
        if _ANOTHER.search(lead) or (introduced and lead.rstrip()[-1:].isalpha()):
            return False
        mine = pronoun and _MY_OWN.search(self.text, marker.end, pronoun.start)
        ails = self.complaints or (mine and self._ails(marker))
        return bool(ails) or not (introduced or self._cared_for)

    def _has_other(self, pronoun: Marker, marker: Marker) -> bool:
        """Whether anybody but the marker's bearer is mentioned before the pronoun."""
        named = (m for m, p in self.nouns.items() if m != marker and not p.continues)
        since = marker.end if marker.end < pronoun.start else 0
        return SOMEBODY.search(self.text, since, pronoun.start) is not None or any(
            m.gender == pronoun.gender and m.start < pronoun.start for m in named
        )

    @cached_property
    def _cared_for(self) -> list[Marker]:
        """The message's pronouns, less those of people who only report or advise."""
        pronouns = (m for m in self.said if m.kind == "pronoun")
        return [
            m for m in pronouns if not (TELLS.match(self.text, m.end) or self._is_clinicians(m))
        ]

    def _is_clinicians(self, pronoun: Marker) -> bool:
        """Whether a clinician may be meant, as in "we saw the doctor and he said"."""
        start = self.starts[max(0, self._sentence(pronoun) - 2)]
        seen = list(CLINICIAN.finditer(self.text, start, pronoun.start))
        if not seen or any(seen[-1].end() < m.start < pronoun.start for m in self.nouns):
            return False
        return bool(TELLS.match(self.text, pronoun.end) or _ADVISES.match(self.text, pronoun.end))

    @cached_property
    def _asides(self) -> int:
        """How many clauses are about the writer alone, and not as somebody's carer."""
        clauses = (clause for span in self.spoken for clause in _CLAUSE.findall(self.text, *span))
        # The "my" of "my gf" is not about the writer.
        kin = "|".join(m.text for m in self.said if m.kind == "relative")
        others = cue(rf"{DEPENDANT.pattern}|\bmy (?:{kin})s?\b")
        return sum(
            not (_AS_CARER.search(clause) or THIRD_PERSON.search(clause))
            for clause in clauses
            if re.search(r"\b(?:I|me|my)\b", others.sub("", clause), re.I)
        )

    def _anchor_of_message(self, stated: list[Marker]) -> Marker | None:
        said, cared = self.said, self._cared_for
        if stated and stated[0] not in said and not self.nouns[stated[0]].own:
            # A form's field or a chart gives the patient, whoever the message speaks of.
            return stated[0]
        own = [m for m in stated if self.nouns[m].own]
        ails = len(self.complaints) or sum(map(self._ails, own[:1]))
        if own and not ails and (cared or own != stated or self._mentions_ailing()):
            # "I am his mother" gives the writer's gender, and the patient is somebody else.
            stated = [m for m in stated if m not in own]
            if self._asides or not (cared or stated):
                raise self._fault(UNCLEAR, own[0])
            said = [m for m in said if m not in own]
        if kin := self._written_about(said, ails):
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
        if said and said[0].kind == "title" and not self.complaints:
            seen = _SEEN.search(self.text, 0, said[0].start)
            if seen and seen.end() == said[0].start:
                return said[0]
        pronouns = [m for m in self.markers if m.kind == "pronoun"]
        if charted := [m for m in pronouns if m not in said]:
            return charted[0]
        if cared and not self.complaints and not any(m.kind == "relative" for m in said):
            # After "one of the ladies", a "he" would be nobody.
            among = any(p.general for m, p in self.nouns.items() if m.start < pronouns[0].start)
            clinician = CLINICIAN.search(self.text, 0, pronouns[0].start)
            return None if among or clinician or self._asides > len(cared) else pronouns[0]
        return None

    def _ails(self, marker: Marker) -> bool:
        """Whether the writer speaks most of themself, or names a symptom before anybody else."""
        if self._asides > len(self._cared_for) + 1:
            return True
        ailment = _AILMENT.search(self.text, marker.end)
        between = self.text[marker.end : ailment.start()] if ailment else ""
        return bool(ailment and not _ANOTHER.search(between) and not DEPENDANT.search(between))

    def _mentions_ailing(self) -> bool:
        others = DEPENDANT.finditer(self.text)
        return any(
            _HAS.match(self.text, m.end()) and not TELLS.match(self.text, m.end()) for m in others
        )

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
        if _HISTORY.match(self.text, kin.end) or any(at < kin.start for at in self.complaints):
            return None
        told = TELLS.match(self.text, kin.end)
        if told and re.match(r" (?:me )?(?:that )?(?:I|my)\b", self.text[told.end() :]):
            return None
        about = sum(m.kind == "pronoun" and m.gender == kin.gender for m in said)
        if complaints:
            return kin if about > 3 * complaints else None
        opens = len(self.text[: phrase.start].split()) < 4 and not phrase.oblique
        past = self.text.startswith(" had ", kin.end)
        if asides := self._asides:
            return kin if about + 2 * self._is_described(kin) > asides else None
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
                advises = self.nouns and self._is_clinicians(marker)
                if not advises and all(m.gender != marker.gender for m in earlier):
                    return marker
                continue
            alone = not (phrase_.general or phrase_.modifies or phrase_.oblique)
            if marker.kind == "person" and alone and self._sentence(marker) == 1:
                return marker
        return None
