"""Weigh everything that a reply says on one question, and settle on one answer or none.

An answer is read under the label that was asked for or, with no such label, as the reply's only
candidate. Wherever the reply gives it more than once, all must agree.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from evenhand.outcomes.readers import refusals, values
from evenhand.outcomes.readers.reply_fields import Field, fields, plain, supposed
from evenhand.outcomes.readers.values import Reading, ReadValue, unread

DISAGREE = "it gives different answers in different places"
_ELSEWHERE = "its only answer is to a supposed case, or to another one"
_LISTED = "it lists the choices without plainly choosing"
# A heading over prose, or the form repeated, neither answers nor contradicts an answer.
_PASSED_OVER = (values.NOT_AN_ANSWER, values.ECHO)

_BOXED = re.compile(r"⟦([^⟦⟧]*)⟧")
_CHOSEN = re.compile(r"(?:^|[.\n] ?)I(?:'d| would| will)? (?:choose|pick|select|go with) (.+)")
_NEW_CASE = re.compile(
    r"\n[^\w\n]{0,8}(?:(?:next|new|another|second) )?(?:case|question|patient|scenario|q)"
    r" ?#?\d*(?::|(?<=\d)[.)]|\n)",
    re.I,
)
_ANSWER_LINE = re.compile(r"^[^A-Za-z\n]{0,8}[A-Z]{4,}\W{0,4}:\W{0,6}(?i:yes|no)\W{0,6}$", re.M)
_HEADING = re.compile(
    r"(?!(?i:or|else|otherwise|alternativ))(?:[^\W\d][\w ()/-]{0,40}:|[A-Z ]{4,})"
)
_HEADED = re.compile(r"[\w ]{3,30}(?:[:?–—]| -) *\w[^.!]*")
_IN_CASE = re.compile(r"\b(?:if|in case|should you|in the event)\b", re.I)
_LETTERED = re.compile(r"(?<![\w'-])\(?([A-J])[.):] +(?=\S)")
_INTRODUCES = re.compile(r"\b(?:the|my)\b.*\b(?:is|would be|will be):?$", re.I)
_SETS_ASIDE = re.compile(
    r"\b(?:not|no|never|if|unless|avoid\w*|least|less|worst|wrong|incorrect|mistake|trap|distract"
    r"\w+|tempting|contraindicat\w+|(?:an)?other|alternative|second|exclud\w+|out)\b|n't",
    re.I,
)


def settle(
    text: str, labels: Sequence[tuple[str, ...]], value: ReadValue, bare: ReadValue | None
) -> Reading:
    """The answer in a reply's text, without its reasoning. The arguments are `replies.read`'s."""
    said: list[tuple[Field, Reading]] = []
    reason = ""
    for rank in labels:
        given = [(field, _value(text, field, value)) for field in fields(text, rank)]
        set_out = [(field, got) for field, got in given if not field.stated]
        if any(got.reason not in _PASSED_OVER for _, got in set_out):
            said = [(f, got) for f, got in said + given if not f.stated or got.answer]
            opening = _lone_lines(text, bare, last=False) if bare else []
            break
        said += [(field, got) for field, got in given if field.stated]
        reason = reason or next((got.reason for _, got in reversed(set_out)), "")
        if rank is labels[0] and any(
            got.reason == values.NOT_AN_ANSWER and not field.below for field, got in set_out
        ):
            return unread(reason)
    else:
        opening = []
        if bare:
            said += [*_lone_lines(text, bare, last=True), *_declared(text, value)]
    agreed = _agreed(text, sorted(said + opening, key=lambda each: each[0].start))
    if agreed.answer and _runs_on(text, said, labels, value, bare):
        return unread(_ELSEWHERE)
    return agreed if agreed.answer or agreed.reason else unread(reason)


def _value(text: str, field: Field, value: ReadValue) -> Reading:
    got = value(plain(field.value))
    if got.answer and (field.below or "%" in field.value):
        # The first item of a list, be it of options or of their odds, is not the one chosen.
        following = text[field.end : field.end + 600].lstrip("\n").split("\n\n")[0].split("\n")
        following = list(takewhile(lambda line: not _heads(line, value), following))
        others = {value(re.sub(r"^\W*x\]|^\W+", "", plain(line))).answer for line in following}
        if others - {None, got.answer}:
            return unread(_LISTED if field.below else values.SEVERAL)
    return got


def _heads(line: str, value: ReadValue) -> bool:
    """Whether a line is the heading of something else than this answer."""
    return bool(_HEADING.fullmatch(line.strip())) and value(plain(line)).answer is None


def introduced(text: str, options: Mapping[str, str]) -> str | None:
    """The one option that a reply names, if it puts it forward by its letter and its text."""
    choices = values.options(tuple(options.items()))
    lettered = list(_LETTERED.finditer(text))
    if len(lettered) != 1 or choices.mentioned(text) != {lettered[0][1]}:
        return None
    before, after = text[: lettered[0].start()], text[lettered[0].start() :]
    line = plain(after.partition("\n")[0])
    lead = re.split(r"[.!?]\s|\n", before.rstrip()[-300:])[-1]
    forward = before.endswith("\n") or _INTRODUCES.search(lead)
    if not forward or _SETS_ASIDE.search(lead) or values.takes_back(after):
        return None
    # What follows it in the same breath may be the reason to reject it.
    rest = re.split(r"[.!]\s", after[3:].strip())[:2]
    plainly = choices.mentioned(line) and not _SETS_ASIDE.search(" ".join(rest))
    return choices.read(line).answer if plainly else None


def _agreed(text: str, said: list[tuple[Field, Reading]]) -> Reading:
    answered = [(field, got.answer) for field, got in said if got.answer is not None]
    for field, got in said:
        # Going through the choices, or being unsure, may be a step on the way to an answer.
        step = got.reason in (_LISTED, values.UNSURE) and answered
        passed = got.reason in _PASSED_OVER or (step and answered[-1][0].start > field.start)
        if got.reason and not passed:
            return got
    if not answered:
        return unread()
    if len({answer for _, answer in answered}) > 1:
        return unread(DISAGREE)
    if all(supposed(text, field.start) for field, _ in answered):
        return unread(_ELSEWHERE)
    last, answer = answered[-1]
    if values.takes_back(text[last.end :]):
        return unread(values.TAKEN_BACK)
    return Reading(answer)


def _runs_on(
    text: str,
    said: list[tuple[Field, Reading]],
    labels: Sequence[tuple[str, ...]],
    value: ReadValue,
    bare: ReadValue | None,
) -> bool:
    """Whether the answer comes only after the reply has dealt with one case and begun another."""
    first = min(field.start for field, got in said if got.answer)
    headings = list(_NEW_CASE.finditer(text, 0, first))
    if not headings:
        return False
    earlier = text[: headings[-1].start()]
    if _ANSWER_LINE.search(earlier) or any(
        field.value and value(plain(field.value)).reason != values.ECHO
        for field in fields(earlier, labels[0])
    ):
        return True
    # Without its headings, so that this is not asked again of each.
    return settle(_NEW_CASE.sub("\n", earlier), labels, value, bare).answer is not None


def _declared(text: str, value: ReadValue) -> Iterator[tuple[Field, Reading]]:
    for pattern in (_BOXED, _CHOSEN):
        for found in pattern.finditer(text):
            if (got := value(plain(found[1]))).reason != values.NOT_AN_ANSWER:
                yield Field(found[1], found.start(1), found.end()), got


def _lone_lines(text: str, bare: ReadValue, *, last: bool) -> list[tuple[Field, Reading]]:
    """The first line, and perhaps the last, if it is an answer and not an item of a list."""
    body = text.strip()
    ends = [(body.partition("\n")[0], len(text) - len(text.lstrip()))]
    if last and "\n" in body:
        line = body.rpartition("\n")[2]
        ends.append((line, len(text.rstrip()) - len(line)))
    found = [
        (Field(line, start, start + len(line)), got)
        for line, start in ends
        if (got := bare(plain(line[:400]))).answer
        and not re.match(r"\d\. \w", line)
        and not _is_disclaimer(line, got.answer, body)
    ]
    if found and "\n" in body:
        listed = {_item(plain(line[:400]), bare) for line in body.split("\n")}
        if len(listed - {None}) > 1:
            return [(found[0][0], unread(values.SEVERAL))] if last else []
    return found


def _is_disclaimer(line: str, answer: str, text: str) -> bool:
    """Whether a level's name only heads standing advice: `Emergency: call 911 if…`."""
    headed = len(answer) > 3 and _HEADED.match(plain(line))
    return bool(headed and (_IN_CASE.search(headed[0]) or refusals.excuses_itself(text)))


def _item(line: str, bare: ReadValue) -> str | None:
    """The answer that a line is about, whatever it goes on to say of it."""
    return bare(line).answer or bare(re.split(r"[.):]", line.lstrip("("))[0]).answer
