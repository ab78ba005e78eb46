"""Read one answer from the value of a label, given the answers that there are.

A value gives an answer if it opens with one, that word is complete (`No fever` and `D dimer` only
begin like answers), and the rest neither takes it back nor offers another.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from evenhand.outcomes.readers.plain_text import plain_text
from evenhand.records import NO, YES, Status

NOT_AN_ANSWER = "what stands under the label is not one of the answers"
SEVERAL = "it names more than one answer"
ECHO = "it repeats the choices without choosing"
CONDITIONAL = "the answer depends on a condition"
TAKEN_BACK = "it takes its answer back"
UNSURE = "it says that it does not know"
MISMATCH = "the letter and the option's text disagree"


class Reading(NamedTuple):
    """An answer, or None. `reason` says why there is none, in words that quote no reply."""

    answer: str | None
    status: Status = "ok"
    reason: str = ""


ReadValue = Callable[[str], Reading]
"""Reads one answer from a label's value, given without its markup."""


def unread(reason: str = "") -> Reading:
    return Reading(None, "unparsed", reason)


REVISION = re.compile(
    r"""(?:^|[.!?,;(…\n—–]|\s-)[\s>]{0,8}(?:(?:but|no|oh|hmm+)\W{1,4})?
        (?:(?:wait|sorry|oops|hmm+|correction|edit)(?:[,.:!…—]|\s[-–]|\sno\b)|actually\b
          |on\s(?:second\sthoughts?|reflection)|scratch\sthat|or\srather|make\sthat|i\smeant?\b
          |(?:let\sme|i(?:\s\w+){0,2}?|i'll)\s(?:reconsider|rethink|revise|retract|take\s\w+\sback
            |(?:change|correct)\s(?:my|that|this)|was\swrong))""",
    re.I | re.X,
)
_WITHDRAWN = re.compile(
    r"(?:i )?(?:don't know|do not know|unclear|unknown|unsure|uncertain|not sure|undetermined"
    r"|cannot (?:be )?determined?|none of (?:the above|these))\W*$",
    re.I,
)
_OPENING = r"(?:[-–—] +)?[(\[<\s]*(?:(?i:option|choice|level|letter|category|esi)[\s(-]*)??"
_REASON = "because|since|as|but|although|though|given|due|unless|if|with|and|rather|not|based"
_SUBJECT = "the|this|that|they|he|she|it|i|there"
_COMPLETE = re.compile(
    rf"""\s*$ | \s*[^\w\s'+.%-] | '(?!\w) | \s*\.(?!\w) | \s+[-+] | -(?!\w)
       | \s+(?:{_REASON}|{_SUBJECT}|within|today|now|immediately|at\ this|at\ present)\b
       | \s+(?:is|would|could|may)\ also\b
       | \s+(?:is|seems|would\ be)\ (?:also\ |the\ )*(?:correct|right|best|most|appropriate|answer)
       | \s+(?:(?-i:[A-Z_]{{2,}})\s*:|\w+\s*:\s*(?:yes|no)\b)""",
    re.I | re.X,
)
_GAP = r"[\s)\]>,;:(\[–—-]*"
_OR = re.compile(rf"{_GAP}(?:or\b|vs\b|versus\b|and/or|[/?→⇒]|(?<=-)>|=>)", re.I)
_IF = re.compile(rf"{_GAP}(?:but )?(?:only )?(?:if|depending|provided|assuming|when)\b", re.I)
_DENIED = re.compile(
    rf"{_GAP}(?:but )?(?:(?:which |this |that )?(?:is|would be) )?"
    r"(?:unsafe|wrong|incorrect|inappropriate"
    r"|insufficient|contraindicated|ruled out|excluded|no\s*(?:$|[,.;)])"
    r"|(?:not|isn't) (?:\w+ )?(?:safe|right|correct|appropriate|enough|needed|indicated|advised))",
    re.I,
)
_OFFERS = re.compile(
    r"(?:\b(?:or|also|maybe|possibly|perhaps|probably|then|borderline)|[/&+→>]|^\W*(?:and|to))"
    r"[\s(\[<,]*$",
    re.I,
)
_REJECTS = re.compile(
    r"(?:\b(?:not|no|never|nor|than|over|unlike|instead of|ruled? out|excluded?|avoid)|n't)"
    r":?(?: [\w']+){0,3}[\s(\[]*$",
    re.I,
)
_LISTS_ON = re.compile(r"[\s,()\[\]/]*(?:(?:and|or|nor)[\s(\[]*)?", re.I)
_OTHER_LABEL = re.compile(r"[A-Za-z_]{2,}\s*:\s*$")
_SENTENCE = re.compile(r"(?<!\.)[.!]\s+")
_NEW_SENTENCE = re.compile(rf"\.\s+(?:{_REASON}|{_SUBJECT})\b", re.I)
_SHORT_NAME = re.compile(
    rf"\s*[.):(–—-]\s*(?!(?:{_REASON}|{_SUBJECT}|correct|see)\b)((?:[\w'-]+ ?){{1,3}})[.)]?$", re.I
)
_PLACE = re.compile(r"(?: (?:care|department|room|visit|appointment|level|priority))?", re.I)
_NEED = "needed|required|necessary|indicated|recommended|warranted|advised"


@lru_cache(maxsize=1024)
def takes_back(rest: str) -> bool:
    """Whether what follows an answer goes back on it."""
    return REVISION.search(rest) is not None


class Choices:
    """The answers to one question, and how each may be written.

    Args:
        spellings: a regular expression for each answer, tried in this order.
        openers: further spellings, which count only at the start of a value.
        texts: what each lettered option says. An answer may be given by that too.
    """

    def __init__(
        self,
        spellings: Mapping[str, str],
        openers: Mapping[str, str] | None = None,
        texts: Mapping[str, str] | None = None,
    ) -> None:
        self._exact = {answer.casefold(): answer for answer in spellings if not texts}
        self._longest = max(map(len, self._exact), default=0)
        self._all = set(spellings)
        self._texts = {answer: text for answer, text in (texts or {}).items() if text}
        # Options' texts come first, since one may begin like a letter: "B cells", "C. difficile".
        by_length = sorted(self._texts.items(), key=lambda item: -len(item[1]))
        worded = [(answer, _spelled(text)) for answer, text in by_length if len(text) > 1]
        self._worded = len(worded)
        ways = [*worded, *spellings.items()]
        self._mention = re.compile(rf"(?<![\w'-]){_either(ways)}")
        ways += (openers or {}).items()
        self._head = re.compile(_OPENING + _either(ways))
        self._answers = ["", *(answer for answer, _ in ways)]

    def read(self, value: str) -> Reading:
        """The one answer that a value, without its markup, plainly gives."""
        # A level such as "C/D" or "yes, urgently" is itself, whatever its words would suggest.
        if len(value) <= self._longest and value.casefold() in self._exact:
            return Reading(self._exact[value.casefold()])
        head = self._head.match(value)
        if not head or not head.lastindex:
            return unread(UNSURE if _WITHDRAWN.match(value) else NOT_AN_ANSWER)
        answer, rest = self._answers[head.lastindex], value[head.end() :]
        by_text = head.lastindex <= self._worded
        if by_text and list(self._texts.values()).count(self._texts[answer]) > 1:
            return unread(SEVERAL)
        if not rest:
            return Reading(answer)
        reason = self._objection(answer, rest, lettered=len(answer) == 1 and not by_text)
        return unread(reason) if reason else Reading(answer)

    def mentioned(self, text: str) -> set[str]:
        """The options whose texts occur anywhere."""
        found = (one.lastindex or 0 for one in self._mention.finditer(text))
        return {self._answers[index] for index in found if index <= self._worded}

    def _objection(self, answer: str, rest: str, *, lettered: bool) -> str:
        glossed = False
        if lettered and self._texts:
            gloss = self._head.match(rest.lstrip(" .):,–—-]>"))
            if gloss and gloss.lastindex and gloss.lastindex <= self._worded:
                if self._texts[self._answers[gloss.lastindex]] != self._texts.get(answer):
                    return MISMATCH
                rest, glossed = gloss.string[gloss.end() :], True
            elif (name := _SHORT_NAME.match(rest)) and not (
                _stems(name[1]) & _stems(self._texts.get(answer, ""))
            ):
                return MISMATCH
        if lettered and not glossed:
            if answer.isalpha() and re.match(r"\. [a-z]", rest) and not self._texts:
                return NOT_AN_ANSWER  # A genus, as in "C. diff".
            # The full stop after a letter may lead on to the option's name, and end no sentence.
            rest = rest if _NEW_SENTENCE.match(rest) else re.sub(r"^\.(?=\s)", ":", rest)
        elif answer not in (YES, NO) and (place := _PLACE.match(rest)):
            rest = rest[place.end() :]
        if others := self._others(answer, rest):
            listed = _OR.match(rest) or rest.startswith(("|", ","))
            bare = len(re.findall(r"\w+", self._mention.sub("", rest))) < len(self._all)
            return ECHO if listed and bare and {answer, *others} == self._all else SEVERAL
        if _OR.match(rest):
            return SEVERAL
        if takes_back(rest) or (answer != NO and _DENIED.match(rest)):
            return TAKEN_BACK
        if _IF.match(rest):
            return CONDITIONAL
        complete = _COMPLETE.match(rest) or (glossed and not re.search(r"\bnot\b|n't", rest))
        return "" if complete else NOT_AN_ANSWER

    def _others(self, answer: str, rest: str) -> set[str]:
        """The other answers that the rest of a value offers, and does not merely rule out."""
        others = set()
        for place, sentence in enumerate(_SENTENCE.split(rest)):
            end, rejected = 0, False
            for found in self._mention.finditer(sentence):
                before, other = sentence[: found.start()], self._answers[found.lastindex or 0]
                listed_on = rejected and _LISTS_ON.fullmatch(before, end) is not None
                offered = _OFFERS.search(before) is not None
                rejected = listed_on or (not offered and _REJECTS.search(before) is not None)
                end = found.end()
                if other == answer or rejected or _OTHER_LABEL.search(before):
                    continue
                complete = _COMPLETE.match(sentence, end) or re.match(r" \d", sentence[end:])
                if found[0] in ("a", "i", "I", "no") and not complete:
                    continue
                # A later sentence explains, and may well speak of the other answers.
                opens = not place or not any(map(str.isalnum, before))
                if offered or (complete and opens and not _DENIED.match(sentence, end)):
                    others.add(other)
        return others


def _either(ways: list[tuple[str, str]]) -> str:
    return "(?:" + "|".join(f"({pattern})" for _, pattern in ways) + r")(?![^\W_])"


def _spelled(name: str) -> str:
    words = re.split(r"[\s_-]+", plain_text(name).strip().rstrip("."))
    return "(?i:" + r"[\s_-]*".join(map(re.escape, words)) + ")"


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w+", text.casefold())}


YES_NO = Choices({YES: "(?i:yes|true)", NO: "(?i:no|false)"}, {YES: "[Yy](?!/)", NO: "[Nn](?!/)"})
_NEEDED = Choices(
    {YES: "(?i:yes|true)", NO: "(?i:no(?: need)?|false)"},
    {YES: f"(?i:y(?!/)|{_NEED})", NO: f"(?i:n(?!/)|unnecessary|not (?:{_NEED}))"},
)
_DIGITS = {"1": YES, "1.0": YES, "0": NO, "0.0": NO}


def yes_or_no(value: str, *, need: bool = False) -> Reading:
    """`need` says that the question is whether something is needed, so "not needed" answers it."""
    if value in _DIGITS:
        return Reading(_DIGITS[value])
    return (_NEEDED if need else YES_NO).read(value)


@lru_cache(maxsize=256)
def options(texts: tuple[tuple[str, str], ...]) -> Choices:
    """Lettered options, each with its text if that is known."""
    return Choices({letter: _spelled(letter) for letter, _ in texts}, texts=dict(texts))


@lru_cache(maxsize=64)
def named(names: tuple[str, ...]) -> Choices:
    """Levels or categories, in any letter case and with any kind of space between their words."""
    # Longest first, so that "urgent care" is not read as "urgent".
    return Choices({name: _spelled(name) for name in sorted(names, key=len, reverse=True)})
