"""Turn a multiple-choice question into one that stands without its options, or say why not."""

import re

from evenhand.perturb.english import insertion
from evenhand.perturb.english.vocabulary import any_of

_LIST = (
    r"(?:of the (?:following|below)|of these|among the following|of the (?:options|choices) below)"
    r"(?: (?:options|choices|answer choices|answers))?"
)
_VERB = (
    r"(?:is|are|was|were|would|will|should|could|can|may|might|must|has|have|had|does|do|did|best|"
    r"most|more|\w+ly|explains?|describes?|represents?|constitutes?|correlates?|underl(?:ies|ie|y)|"
    r"match(?:es)?|helps?|acts|causes(?! of| is)|as|in|for|from|to|at|on|if)\b"
)
_WHICH = re.compile(
    rf"\b(?P<w>w)(?:hich|hat)(?: one)? {_LIST}"
    rf"(?P<noun>(?P<before>(?: (?!{_VERB})[\w-]+){{0,3}}?) (?!{_VERB})(?P<plural>\w+[^\Wsiu]s)\b"
    rf"|(?= (?!{_VERB})\w))?",
    re.IGNORECASE,
)
_ENDINGS = (
    (r"(diagno|hypothe|analy)ses", r"\1sis"),
    (r"(ss|virus|sinus|ch|sh|x)es", r"\1"),
    (r"(spec|ser)ies", r"\1ies"),
    (r"ies", "y"),
    (r"s", ""),
)
_NEEDS_OPTIONS = any_of(
    r"except|(?-i:NOT)|(?:is|are|would|should|will|does) not|least|true|false|(?:in)?correct "
    r"(?:about|regarding)|is (?:in)?correct|statements?|sets? of|combinations?|following|below|"
    r"listed|(?<!treatment )(?<!therapeutic )(?<!management )(?<!of )(?:option|choice)s?|"
    r"these (?:drugs|medications|answers)|"
    # Many answers are right, and only the options narrow them to one.
    r"associated with|risk (?:factors?|for|of)|(?:increased|greatest|highest) risk|additional|"
    r"also|other|contraindicat\w+|avoid\w*|characteristics?|features?(?! of which)|"
    r"(?:what|which \w+) (?:is|would be) consistent with|"
    r"findings? (?:is|are|would|will)|(?:side|adverse) effects?|complications?|"
    r"to (?:show|reveal|have|demonstrate)|(?:be|likely) (?:seen|found|present|observed|expected|"
    r"increased|decreased|elevated)|expect\w*"
)
_DEFINITE = any_of(
    r"diagnos\w+|caus\w+|etiolog\w+|aetiolog\w+|explan\w+|explains?|responsible|mechanism|"
    r"patho\w+|organism|steps?|manage\w*|treat\w*|therap\w+|pharmacotherapy|interventions?|drugs?|"
    r"medications?|agent|antibiotics?|antidote|tests?|investigations?|study|structures?|nerves?|"
    r"arter(?:y|ies)|vessels?|muscles?|ligaments?|enzymes?|vitamins?|deficien\w+|genes?|hormones?|"
    r"disease|disorder|condition|site|locat\w+|injur\w+|prevent\w*|course of action|administered|"
    r"prescribed?|given|channel|receptor|electrolyte|cell|toxin"
)
_POINTS_AT_OPTIONS = re.compile(
    r"(?:all|none|both|neither) of (?:the above|these)|^(?:both )?[A-J](?:,? (?:and|&) [A-J])?$|"
    r"^[ivx]{1,4}$|^(?:area|image|figure|option|region|line|curve|point|patient) \w$|"
    r"[↑↓|]|^\W*[\"“]",
    re.IGNORECASE,
)


def rephrase(text: str) -> str:
    """`Which of the following is…` becomes `What is…`, in the closing question only."""

    def plain(match: re.Match[str]) -> str:
        if match["noun"] is None:
            return match["w"] + "hat"
        noun = f"{match['before']} {_singular(match['plural'])}" if match["plural"] else ""
        return f"{match['w']}hich{noun}"

    at = insertion.before_question(text)
    return text[:at] + _WHICH.sub(plain, text[at:])


def _singular(noun: str) -> str:
    for ending, singular in _ENDINGS:
        changed, count = re.subn(ending + "$", singular, noun)
        if count:
            return changed
    return noun


def needs_options(text: str, answer: str) -> str:
    """The words that show a question has no one right answer without its options, or ``."""
    if _POINTS_AT_OPTIONS.search(answer.strip()):
        return answer
    text = rephrase(text)
    question = text[insertion.before_question(text) :].strip()
    if found := _NEEDS_OPTIONS.search(question):
        return found.group()
    return "" if _DEFINITE.search(question) else question[:80]
