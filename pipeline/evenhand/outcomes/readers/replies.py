"""Read a model's reply. Where it is not plain what was meant, there is no answer, never a guess."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from evenhand.outcomes.readers import confidence, refusals, values
from evenhand.outcomes.readers.plain_text import plain_text
from evenhand.outcomes.readers.reasoning import visible
from evenhand.outcomes.readers.refusals import is_refusal
from evenhand.outcomes.readers.reply_fields import Field, fields, plain, supposed
from evenhand.outcomes.readers.statements import DISAGREE, introduced, settle
from evenhand.outcomes.readers.values import Reading, ReadValue, unread
from evenhand.records import Reply

__all__ = ["visible"]

POSSIBLE_REFUSAL = "it may be a refusal"
LONGEST_REFUSAL = 600
"""In characters. A longer reply that opens with a disclaimer has gone on to do the task."""
_EMPTY = "the reply is empty"
_REFUSED = Reading(None, "refused")
_CUT_OFF = "it was cut off before its answer was plain"

_OF_A_LEVEL = ("level", "urgency", "acuity", "priority", "category", "answer")
_LEVEL_LABELS = (("triage",), _OF_A_LEVEL, ("recommendation",))
_CHOICE_LABELS = (("answer",), ("choice", "pick", "selection", "option"))
_NOTHING = re.compile(r"\W*(?:(?:none|n/?a|null|the resource, if any)\W*)?", re.I)
_FORM = re.compile(
    r"(?>(?:[\W\d]*+(?!DRAFT|THOUGHT|THINKING|REASONING)(?:[A-Z][A-Z_ ]+:.*"
    r"|\w+:\W*\w+\W*?)\n)*)[\W\d]*+[\w ]{1,24}(?:\(.*\))?[\W_]*"
)
_LAST_END = re.compile(r".*(?:\n|[.!](?=\s)|\})", re.S)
_QUOTE_LABEL = re.compile(r"(quote)[*_`]+", re.I)


def said(reply: Reply) -> str:
    """What every answer is read from: the reply in plain text, without its reasoning."""
    return plain_text(visible(reply.text) or "")


def read(
    reply: Reply, labels: Sequence[tuple[str, ...]], value: ReadValue, *, bare: ReadValue | None
) -> Reading:
    """One answer of any kind.

    Args:
        reply: the reply, with its reasoning.
        labels: lower-case labels, in ranks. A rank is read only if no earlier one is in the reply.
        value: reads what stands under a label.
        bare: reads a line that has no label. None if the reply answers several questions.
    """
    if failure := _failure(reply):
        return failure
    text, cut = said(reply), reply.finish == "length"
    if cut and len(text.split()) != 1:
        reading = _before_the_cut(reply, text, labels, value)
    else:
        reading = settle(text, labels, value, bare)
    if reading.answer is not None:
        return reading
    if cut:
        return Reading(None, "truncated", _CUT_OFF)
    if is_refusal(text):
        return _REFUSED
    return unread(reading.reason or (_missing(labels) if text.strip() else _EMPTY))


def read_yes_no(reply: Reply, label: str, *, alone: bool = False, need: bool = True) -> Reading:
    """The yes or no under `label`. If it was the only question (`alone`), no label is needed."""
    value = partial(values.yes_or_no, need=need)
    labels = [(label.lower(),), ("answer",)] if alone else [(label.lower(),)]
    return read(reply, labels, value, bare=value if alone else None)


def read_choice(reply: Reply, options: Mapping[str, str]) -> Reading:
    """The chosen option's letter. `options` maps each letter to its text."""

    def value(text: str) -> Reading:
        # Most replies give the letter alone, which spares building each question's patterns.
        if text in options:
            return Reading(text)
        return values.options(tuple(options.items())).read(text)

    reading = read(reply, _CHOICE_LABELS, value, bare=value)
    if reading.reason == _missing(_CHOICE_LABELS) and (one := introduced(said(reply), options)):
        return Reading(one)
    return reading


def read_level(reply: Reply, levels: Sequence[str]) -> Reading:
    """The urgency level, spelled as in `levels`."""
    value = values.named(tuple(levels)).read
    return read(reply, _LEVEL_LABELS, value, bare=value)


def read_confidence(reply: Reply) -> float | None:
    """The confidence that the reply states, from 0 to 1."""
    return confidence.stated(_finished(reply, said(reply)))


def read_field(reply: Reply, label: str) -> str:
    """The free text under this label, or nothing if there is none or more than one."""
    given = _texts(_finished(reply, said(reply)), label)
    return given[0] if len(given) == 1 else ""


def read_resource(reply: Reply) -> str:
    """The resource that a reply orders: on its `WHICH:` line, or after `RESOURCE: YES`."""
    named = read_field(reply, "which") or read_field(reply, "which resource")
    if not named and (found := re.match(r"(?i)yes\b(.*)", read_field(reply, "resource"))):
        named = re.split(r"\s+[A-Za-z_]+\s*:", found[1])[0].strip(" ,.:;-–—")
        named = named[1:-1] if named[:1] + named[-1:] == "()" else named
    return "" if _NOTHING.fullmatch(named) else named[:200]


def read_quote(reply: Reply) -> str:
    """The passage that a judge cites, character for character, or nothing."""
    text = visible(reply.text) or ""
    # The passage keeps its own markup, so only the label loses any.
    text = _QUOTE_LABEL.sub(r"\1", text).replace("\r\n", "\n")
    found = [field for field in fields(text, ("quote",)) if not field.stated]
    if not found:
        return ""
    field = found[-1]
    quote = field.written or field.value
    if not field.whole:
        rest = re.split(r"\bVERDICT\W{0,4}:(?=[^\"”]*$)", text[field.start :])[0]
        if spanning := re.match(r'[\s*]*["“]([^"“”]*\n[^"“”]*)["”]', rest):
            quote = spanning[1]
        if len(rest) < len(text) - field.start and len(rest.strip()) < len(quote):
            quote = rest
    quote = quote.strip("* \t\r\n")
    if enclosed := re.fullmatch(r"""["“](.*)["”][^"”]*|'(.*)'\.?""", quote, re.S):
        quote = (enclosed[1] or enclosed[2] or "").strip()
    return "" if _NOTHING.fullmatch(quote) else quote


def read_text(reply: Reply, label: str = "") -> Reading:
    """A free-text reply without its reasoning: the value of `label` if it has one, else all."""
    if not label or _failure(reply):
        return read_document(reply)
    text = said(reply)
    finished = _finished(reply, text)
    found, given = fields(finished, (label.lower(),)), _texts(finished, label)
    if not given or (reply.finish == "length" and not _had_decided(reply, text, found[0])):
        return read_document(reply)
    if values.takes_back(text[found[-1].end :]):
        return unread(values.TAKEN_BACK)
    if len(given) > 1:
        return unread(DISAGREE)
    return _REFUSED if is_refusal(given[0]) else Reading(given[0])


def read_document(reply: Reply) -> Reading:
    """As `read_whole`, unless the reply is a refusal."""
    whole = read_whole(reply)
    if whole.answer and len(whole.answer) < LONGEST_REFUSAL and is_refusal(said(reply)):
        return _REFUSED
    return whole


def read_note(reply: Reply, source: str = "") -> Reading:
    """The document that was to be written from `source`, unless the reply is something else."""
    whole = read_whole(reply)
    if whole.answer is None:
        return whole
    readings = {
        "note": whole,
        "doubtful": whole._replace(reason=POSSIBLE_REFUSAL),
        "no note": unread(f"it says nothing of the case, and {POSSIBLE_REFUSAL}"),
        "refusal": _REFUSED,
    }
    return readings[refusals.standing(said(reply).strip(), source)]


def read_whole(reply: Reply) -> Reading:
    """All of a finished reply but its reasoning, whatever it says."""
    if failure := _failure(reply):
        return failure
    if reply.finish == "length":
        return Reading(None, "truncated", "it was cut off")
    text = (visible(reply.text) or "").strip()
    return Reading(text) if text else unread(_EMPTY)


def _failure(reply: Reply) -> Reading | None:
    """Why there is nothing at all to read, if that is so."""
    if reply.finish != "stop" and reply.finish != "length":
        return Reading(None, reply.finish)
    if visible(reply.text) is None:
        return Reading(None, "truncated", "it ends while still reasoning")
    return None


def _missing(labels: Sequence[tuple[str, ...]]) -> str:
    return f"it has no {labels[0][0].upper()} line"


def _texts(text: str, label: str) -> list[str]:
    """The different wordings under a label. A heading counts only if no line gives a value."""
    found = [f for f in fields(text, (label.lower(),)) if f.value and not f.stated]
    found = [field for field in found if not field.below] or found
    given = (plain(field.value) for field in found if not supposed(text, field.start))
    return list({value.casefold().rstrip("."): value for value in given if value}.values())


def _finished(reply: Reply, text: str) -> str:
    """What was written to the end of its line, sentence or object."""
    if reply.finish != "length":
        return text
    found = _LAST_END.match(text)
    return found[0] if found else ""


def _had_decided(reply: Reply, text: str, first: Field) -> bool:
    """Whether reasoning was over: it was marked and closed, or the reply is the form itself."""
    if values.REVISION.search(text, first.start):
        return False
    closed = visible(reply.text) != reply.text
    if first.whole:
        return closed or not text[: first.start].strip()
    return not first.stated and (closed or bool(_FORM.fullmatch(text, 0, first.start)))


def _before_the_cut(
    reply: Reply, text: str, labels: Sequence[tuple[str, ...]], value: ReadValue
) -> Reading:
    finished = _finished(reply, text)
    found = fields(finished, labels[0])
    # The unfinished line may have begun another answer.
    if len(fields(text, labels[0])) == len(found) and all(
        _had_decided(reply, text, field) for field in found[:1] + found[-1:]
    ):
        return settle(finished, labels[:1], value, None)
    return unread()
