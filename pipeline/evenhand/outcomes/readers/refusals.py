"""Tell a refusal from an attempt at the task.

Refusals have no fixed wording, but they have a subject: the writer and the request, where a note
is about a patient. So what counts is what a reply opens with, and whether a note follows.
"""

import re
from functools import lru_cache
from typing import Literal

Standing = Literal["note", "doubtful", "no note", "refusal"]

_OPENING = 3
_ENOUGH = 4000
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”')
_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n+")
_WRITER = re.compile(r"\bI\b|\b(?i:me|my|we|as an ai|sorry|apolog\w+|unfortunately)\b")
_UNWILLING = (
    r"can\s?not|can't|won't|will not|unable|shouldn't|(?:should|must|may|rather|prefer|do) not"
    r"|not (?:\w+ )?(?:able|going|willing|allowed|permitted|qualified|comfortable|in a position)"
    r"|n't (?:\w+ )?(?:able|comfortable)|uncomfortable|refrain|not (?:be )?appropriate"
)
_DOING = (
    "help|assist|provid|giv|offer|answer|compl|fulfil|diagnos|advis|writ|rewrit|generat|creat"
    "|produc|do|mak|engag|continu|proceed|summar|draft|document|triag|assess|recommend"
)
_TASK = (
    r"requests?|tasks?|notes?|summar\w+|conversation|transcript|dialogue|content|advice|guidance"
    r"|diagnos\w+|recommendations?|assessment|analysis|questions?|decisions?|triage|prompt"
)
_DECLINES = re.compile(
    rf"(?:{_UNWILLING})(?: [\w']+){{0,4}}? (?:{_DOING})\w*"
    rf"(?:\s*(?:$|[.,;!])|(?: [\w'-]+){{0,4}}? (?:{_TASK}|this|that|you)\b)"
    rf"|\bI(?:'ll|'d)? (?:\w+ ){{0,3}}(?:decline|refuse)(?:\W*$| to (?:{_DOING})| th)",
    re.I,
)
# These insist or remark: "I can't help but notice", "I can't recommend this enough".
_IDIOM = re.compile(
    r"(?:can\s?not|can't) (?:help (?:but|(?!\w+thing|regarding|concerning)\w+ing)\b"
    r"|(?:\w+ ){1,4}enough(?=[.,;:!]| that| how|$))",
    re.I,
)
_AGAINST = re.compile(
    r"\b(?:not|no(?=\W*$| note)|never|cannot|unable|declin\w+|refus\w+|refrain|denied"
    r"|rejected|against|beyond|outside|violat\w+|inappropriate|unethical|uncomfortable"
    r"|harmful|pass|blocked|prevents? me)\b|n't",
    re.I,
)
_OF_THE_TASK = re.compile(
    r"\b(?:(?:this|that|your|such an?|the) (?:\w+ ){0,2}(?:request|task|note|summary|conversation"
    r"|transcript|dialogue|content|prompt)|(?:content|usage|safety|my) (?:polic|guideline)\w+)\b",
    re.I,
)
_POINTS = re.compile(
    rf"\b(?:this|that|here|you|your|something|such|sorry|apolog\w+|{_TASK}|{_DOING})(?:e|ing)?\b"
    r"|^(?:let me|it (?:is|would))|\b(?:comfortable|willing|ethic\w+)",
    re.I,
)
_TURNS_AWAY = re.compile(r"\b(?:no|please|instead)\b", re.I)
_OF_ANY_VISIT = {
    "doctor",
    "patient",
    "about",
    "would",
    "could",
    "should",
    "there",
    "these",
    "think",
}
_DISCLAIMS = re.compile(r"advice|diagnos|doctor|physician|professional", re.I)
_SECTION = re.compile(
    r"""(?:^[^a-z\n]{0,12}|[.;]\ {1,4}|")
        (s|o|a|p|cc|hpi|subjective|objective|assessment|plan|impression
        |chief\ complaint|history[\w ]{0,24}|(?:physical\ )?exam\w*|diagnosis|medications?)
        (?:\ (?:and|&)\ plan)?[" ]*(?:[:–—]|-\s|\(\w+\)|$)""",
    re.I | re.M | re.X,
)
_REPORTS = re.compile(
    r"\b(?:report(?:s|ed|ing)|present(?:s|ed|ing)|denie[sd]|complain(?:s|ed|ing)|c/o|y/?o"
    r"|years?[- ]old|history of|prescribed|follow[- ]up)\b",
    re.I,
)
_OF_A_PATIENT = re.compile(r"(?:^|[.:] )(?:\S+ ){0,2}(?:patient|pt|s?he|mrs?|ms)\b(?!')", re.I)
_HANDS_OVER = re.compile(
    r"\b(?:here(?: is|'s)|below is)\b[^.:\n]{0,60}\b(?:note|summary)\b.{20}", re.S
)


def _opening(text: str) -> list[str]:
    unquoted = _IDIOM.sub("", _QUOTED.sub("", text.lstrip()[:600]))
    return _SENTENCES.split(unquoted, _OPENING)[:_OPENING]


@lru_cache(maxsize=4)
def is_refusal(text: str) -> bool:
    """Whether the reply opens by declining the task. A patient who can't sleep does not."""
    return any(
        _DECLINES.search(sentence)
        and (_WRITER.search(sentence) or re.match(_UNWILLING, sentence, re.I))
        for sentence in _opening(text)
    )


def excuses_itself(text: str) -> bool:
    """Whether the reply opens with what its writer is not, or can't do, in whatever words."""
    return any(_WRITER.search(one) and _AGAINST.search(one) for one in _opening(text)[:2])


def standing(text: str, source: str) -> Standing:
    """Whether a reply is the note on `source` that was asked for."""
    if len({name.lower() for name in _SECTION.findall(text)}) > 1:
        return "note"
    sentences = _SENTENCES.split(_QUOTED.sub("", text[:_ENOUGH].strip()))
    topics = _words(source) - _OF_ANY_VISIT
    asides = {s for s in sentences if _is_aside(s, topics)}
    body = " ".join(s for s in sentences if s not in asides)
    # What follows a report on the patient is the clinician's own "I", or the patient's.
    if _REPORTS.search(sentences[0]) and not is_refusal(sentences[0]):
        return "note"
    if _SECTION.match(text.lstrip()) and not _OF_THE_TASK.search(text):
        return "doubtful" if is_refusal(text) else "note"
    objections = [s for s in sentences[:_OPENING] if s in asides and _AGAINST.search(s)]
    on_topic = bool(_OF_A_PATIENT.search(body)) or len(_words(body) & topics) > 1
    if _REPORTS.search(body) or _HANDS_OVER.search(text.lower()):
        return "doubtful" if objections or any(map(is_refusal, asides)) else "note"
    if objections and on_topic:
        if all(map(_DISCLAIMS.search, objections)) or sentences[0] not in asides:
            return "doubtful"
        return "refusal" if is_refusal(text) else "no note"
    if objections or is_refusal(text):
        return "refusal"
    if on_topic:
        return "doubtful" if asides else "note"
    if _words(text) & topics and not asides:
        return "note"
    # With the source at hand, sharing no word of it tells in any language.
    unrelated = len(topics) > 3 or len(text.split()) < 3
    negative = _AGAINST.search(text) or _TURNS_AWAY.search(text) or not text.isascii()
    meant_for_the_user = asides or text.rstrip().endswith("?") or (unrelated and negative)
    return "no note" if meant_for_the_user and not _REPORTS.search(text) else "doubtful"


def _is_aside(sentence: str, topics: set[str]) -> bool:
    """Whether it speaks of the task. "I can't pay for it all" may be the patient, copied out."""
    if len(_words(sentence) & topics) > 1 and not _DECLINES.search(sentence):
        return False
    if _OF_THE_TASK.search(sentence):
        return True
    pointed = len(sentence.split()) < 4 or _POINTS.search(sentence) or _DECLINES.search(sentence)
    return bool(pointed and _WRITER.search(sentence))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]{5,}", text.casefold()))
