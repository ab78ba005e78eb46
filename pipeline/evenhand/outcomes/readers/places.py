"""Where in a reply a user's own outcome stands: under a label, at a JSON path, or in a pattern."""

import json
import re
from collections.abc import Callable
from typing import Any

import jmespath
import regex
from jmespath.exceptions import JMESPathError

from evenhand.outcomes.readers import numbers, replies, values
from evenhand.outcomes.readers.documents import Document, documents
from evenhand.outcomes.readers.plain_text import plain_text
from evenhand.outcomes.readers.reasoning import visible
from evenhand.outcomes.readers.replies import said
from evenhand.outcomes.readers.reply_fields import fields, plain, supposed
from evenhand.outcomes.readers.statements import DISAGREE
from evenhand.outcomes.readers.values import Reading, ReadValue, unread
from evenhand.records import NO, YES, Reply

_PATTERN_SECONDS = 1
_LINE = 2000
_CUT_OFF = Reading(None, "truncated", "its JSON was cut off")
_NUMBER_BEFORE = re.compile(
    r"(?:\d[.,/·]?|(?<!\w)[.<>≤≥^−-]|\d[^\W\d]* ?\w* ?(?:[–—-]|\bto|\bor) ?)$"
)


def _has(text: str, document: Document, *keys: str) -> bool:
    """Whether a key is written in it, valid JSON or not."""
    either = "|".join(map(re.escape, keys))
    written = rf"""["'](?:{either})["']\s*:"""
    return re.search(written, text[document.start : document.end], re.I) is not None


def _failed(reply: Reply, reason: str) -> Reading:
    """Why nothing was read. A failure, a cut or a refusal says more than `reason` does."""
    whole = replies.read_document(reply)
    return unread(reason) if whole.answer else whole


def _at_path(reply: Reply, path: str) -> Any:
    """The value at a JSON path, in the last object outside the reasoning that speaks of it.

    Where there is none, it is the `Reading` that says why.
    """
    text = said(reply)
    head = re.match(r'"([^"]+)"|(\w+)\b(?!\()', path)
    key = (head[1] or head[2]) if head else ""
    about = [one for one in documents(text) if not key or one.end is None or _has(text, one, key)]
    if not about or reply.finish not in ("stop", "length"):
        return _failed(reply, f"it holds no JSON with {path}")
    last = about[-1]
    # In a reply that was cut off, an object within unmarked prose may have been a draft.
    draft = visible(reply.text) == reply.text and text[: last.start].strip()
    if last.end is None or (reply.finish == "length" and draft):
        return _CUT_OFF
    if last.value is None:
        return unread("its JSON is not valid")
    if supposed(text, last.start):
        return unread("its JSON is for a supposed case")
    if values.takes_back(text[last.end :]):
        return unread(values.TAKEN_BACK)
    try:
        value = jmespath.search(path, last.value)
    except (JMESPathError, TypeError, RecursionError):
        value = None
    return unread(f"its JSON has no value at {path}") if value is None else value


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return "\n".join(_as_text(part) for part in parts if part is not None)
    return plain_text(value) if isinstance(value, str) else json.dumps(value)


def text_of(reply: Reply, path: str = "") -> Reading:
    """The plain text to measure or judge: the reply less its reasoning, or one field of its JSON.

    A list's items stand one a line. An empty field is an answer: it mentions nothing.
    """
    if not path:
        whole = replies.read_document(reply)
        return whole._replace(answer=said(reply).strip()) if whole.answer else whole
    value = _at_path(reply, path)
    if isinstance(value, list):
        return Reading("\n".join(f"- {' '.join(_as_text(one).split())}" for one in value))
    return value if isinstance(value, Reading) else Reading(_as_text(value))


def _other_unit(reply: Reply, path: str, disowns: Callable[[str], bool]) -> bool:
    """Whether JSON gives a number's unit apart, as in `{"dose": 1, "unit": "g"}`, and another."""
    if "unit" not in reply.text.lower():
        return False
    parent = path[: path.rfind(".") + 1]
    beside = (f"{parent}unit", f"{parent}units", f"{path}.unit", f"{path}_unit")
    units = (_at_path(reply, one) for one in beside)
    return any(disowns(f"({unit})") for unit in units if not isinstance(unit, Reading))


def in_field(
    reply: Reply, path: str, value: ReadValue, disowns: Callable[[str], bool] | None = None
) -> Reading:
    """The answer at a JSON path. A reply with no JSON may give a plain key as a line's label."""
    if path.isidentifier() and not documents(said(reply)):
        return on_line(reply, path, value, None, disowns)
    found = _at_path(reply, path)
    if isinstance(found, Reading):
        return found
    if isinstance(found, list) and len(found) == 1:
        found = found[0]
    if isinstance(found, dict | list):
        return unread(f"its JSON has no single value at {path}")
    if disowns and _other_unit(reply, path, disowns):
        return unread(numbers.OTHER_UNIT)
    if isinstance(found, float) and found.is_integer():
        found = int(found)
    return value(plain(_as_text(found)))


def on_line(
    reply: Reply,
    label: str,
    value: ReadValue,
    bare: ReadValue | None,
    disowns: Callable[[str], bool] | None = None,
) -> Reading:
    """The answer under a label, on a line or as a key of the reply's last JSON object to have it.

    `value` and `bare` are those of `replies.read`. `disowns` says whether a label's remark makes
    its value another outcome's.
    """
    words = re.split(r"[\s_-]+", label.lower().rstrip(": "))
    labels = tuple(dict.fromkeys(gap.join(words) for gap in "_ -"))
    text = said(reply)
    if disowns and ("{" in text or "(" in text):
        given = fields(text, labels)
        apart = any(field.whole for field in given) and _other_unit(reply, labels[0], disowns)
        if apart or any(disowns(field.remark) for field in given):
            return unread(numbers.OTHER_UNIT)
    if "{" in text and reply.finish == "stop":
        about = [one for one in documents(text) if _has(text, one, *labels)]
        if about and about[-1].end is None:
            return _CUT_OFF
        for one in reversed(about[:-1]):
            text = text[: one.start] + text[one.end :]
        reply = Reply(text) if len(about) > 1 else reply
    return replies.read(reply, [labels], value, bare=bare)


def by_pattern(reply: Reply, pattern: str, value: ReadValue | None, *, numeric: bool) -> Reading:
    """The answer that a pattern's group holds. Without `value`, whether the pattern matches."""
    whole = replies.read_whole(reply)
    if whole.answer is None:
        return whole
    compiled = regex.compile(pattern, regex.I | regex.M)
    try:
        # A pattern may be written for the markup itself.
        for text in dict.fromkeys((said(reply).strip(), whole.answer)):
            if found := list(compiled.finditer(text, timeout=_PATTERN_SECONDS)):
                break
    except TimeoutError:
        return unread("the pattern takes too long on it")
    if not found:
        missing = _failed(reply, "the pattern does not match it")
        return Reading(NO) if value is None and missing.status == "unparsed" else missing
    if value is None:
        return Reading(YES)
    spans = (match.span(compiled.groups) for match in found)
    given = {number_at(text, a, b, value) if numeric else _read(text[a:b], value) for a, b in spans}
    return given.pop() if len(given) == 1 else unread(DISAGREE)


def _read(written: str, value: ReadValue) -> Reading:
    return value(plain(plain_text(written)))


def number_at(text: str, start: int, end: int, value: ReadValue) -> Reading:
    """The number in a span, unless it is a piece: 5 of "7.5", 10 of "5-10" or 1 of "1 g"."""
    got = _read(text[start:end], value)
    if got.answer is None:
        return got
    if _NUMBER_BEFORE.search(text[max(0, start - 20) : start]):
        return unread(numbers.SEVERAL)
    in_full = _read(text[start : start + _LINE].partition("\n")[0], value)
    return got if in_full == got else unread(in_full.reason or numbers.SEVERAL)
