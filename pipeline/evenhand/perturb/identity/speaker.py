"""Word a sentence about "the patient" as the writer of a case would."""

import re
from functools import lru_cache

from evenhand.perturb.english import grammar, voice
from evenhand.perturb.english.edits import Edit, LeftOut, apply, plain_spaces
from evenhand.perturb.gender import patient, people
from evenhand.perturb.identity import dialogue

CHART, SELF = "The patient", "I"

# A clinician writes to the patient as "you", and of the practice as "we".
_NOT_ONESELF = re.compile(
    r"\A(?!.*\b(?:I|my|me)\b)(?=.*\b(?:we|us)\b).*\byour?\b|(?:\A|[.:\n] ?)you (?:have|had|came)\b"
    r"|\b(?:I|we) have an? (?:\d+[ -]\w+[ -]old|baby|toddler|child|kid|son|daughter|friend)\b",
    re.I | re.S,
)
_MINE = {"his": "my", "her": "my", "their": "my", "him": "me", "them": "me"}
_MINE |= dict.fromkeys(("he", "she", "they"), "I")
_MINE |= dict.fromkeys(("himself", "herself", "themself", "themselves"), "myself")
_WITH_I = {"are": "am", "aren't": "am not", "aren’t": "am not", "were": "was"}


@lru_cache(maxsize=64)
def subject(text: str) -> str:
    """What the writer calls the patient: "I", "My son" or, if that isn't plain, "The patient"."""
    text = plain_spaces(text)
    spans = voice.patient_spans(text)
    if not spans or (dialogue.turns(text) and text[spans[-1][1] :].strip()):
        return CHART
    said = " ".join(text[start:end] for start, end in spans)
    somebody, own = patient.DEPENDANT.search(said), patient.own_complaints(said)
    try:
        who = people.identify(text)
    except LeftOut as reason:
        if reason.rule == patient.TWO_GENDERS:
            return CHART
    else:
        if who.writes:
            return SELF
        if who.anchor.kind == "relative" and voice.is_first_person(said):
            return f"My {who.anchor.text.lower()}"
        if not own and voice.is_first_person(said) and who.anchor.start >= spans[0][0]:
            return CHART
    if own and (not somebody or own[0] < somebody.start()):
        return SELF
    if somebody:
        leads = not own and len(said[: somebody.start()].split()) < 3
        word = somebody[1].lower()
        return (
            f"My {'child' if word.endswith('old') else word}"
            if leads and not patient.TELLS.match(said, somebody.end())
            else CHART
        )
    return CHART if patient.THIRD_PERSON.search(said) or _NOT_ONESELF.search(text) else SELF


def reworded(sentence: str, subject: str) -> str:
    """A sentence that begins "The patient", with another subject. Any other comes back as it is."""
    opening = re.match(r"The patient\b(['’]s)?", sentence)
    if not opening or subject == CHART:
        return sentence
    if subject != SELF:
        return subject + sentence[len(CHART) :]
    edits = [Edit(0, opening.end(), "My" if opening[1] else "I")]
    subjects = [] if opening[1] else [(0, opening.end())]
    for word in re.finditer(rf"\b(?:{'|'.join(_MINE)})\b", sentence):
        owns = word[0] != "her" or grammar.owns(sentence, *word.span())
        edits.append(Edit(*word.span(), _MINE[word[0]] if owns else "me"))
        subjects += [word.span()] * (_MINE[word[0]] == "I")
    for start, end in subjects:
        for verb in grammar.plural_verbs(sentence, start, end):
            edits.append(verb._replace(text=_WITH_I.get(verb.text, verb.text)))
    return re.sub(r"\bI are\b", "I am", apply(sentence, edits))
