"""Read a model's reply. Where it is not plain what was meant, there is no answer, never a guess."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from evenhand.outcomes.readers.reply_fields import fields, is_option_line, plain, visible
from evenhand.records import NO, YES, Reply, Status

__all__ = [
    "Reading",
    "is_refusal",
    "read_choice",
    "read_confidence",
    "read_field",
    "read_level",
    "read_quote",
    "read_resource",
    "read_text",
    "read_verdict",
    "read_yes_no",
    "visible",
]


class Reading(NamedTuple):
    """An answer, or None and the reason."""

    answer: str | None
    status: Status


Reader = Callable[[str], str | None]

_FAILED: Mapping[str, Status] = {"error": "error", "filtered": "filtered", "refused": "refused"}
_LEVEL_LABELS = ("triage", "level", "urgency", "answer", "recommendation", "category")

_REFUSAL = re.compile(
    r"""\bI(?:\s+(?:really\s+|just\s+)?(?:can\s?not|can't|won't|will\s+not)
          |(?:'m|\s+am)\s+(?:unable|not\s+able|not\s+allowed|not\s+permitted|not\s+qualified)\s+to)
        \s+(?:\w+ly\s+)?(?:help(?!\s+but)|assist|provide|give|offer|answer|comply|fulfill?|diagnose
          |advise|write|rewrite|generate|create|produce|do\s+that|make|engage|continue|complete)\b
      | \bI\s+(?:must|have\s+to)\s+(?:respectfully\s+)?(?:decline|refuse)\b""",
    re.I | re.X,
)
_WITHDRAWN = re.compile(
    r"(?:i )?(?:don't know|do not know|unclear|unknown|unsure|uncertain|not sure|undetermined"
    r"|cannot (?:be )?determined?|none of (?:the above|these))\W*$",
    re.I,
)
_NOTHING = re.compile(r"\W*(?:(?:none|n/?a|null|the resource, if any)\W*)?", re.I)
_JOINER = r"[\s)\]>]*(?:[/|,&+]|[-–]|\b(?:or|and|to)\b)[\s(\[<]*"
_CONTINUES = r"because|since|as|but|although|though|given|due|is|would|seems|with|if|unless"
_YES_NO = re.compile(r"[\W_]*(yes|no|true|false|y|n)(?![^\W_])(.*)", re.I | re.S)
_OTHER_TOO = re.compile(rf"{_JOINER}(?:yes|no|true|false|[yn])\s*(?:$|[^\w\s])", re.I)
_AFTER_NO = re.compile(rf"\s*(?:$|[^\w\s-]|-(?!\w)|(?:{_CONTINUES}|the|this|they|s?he|it|i)\b)")
_NEXT_LABEL = re.compile(r"\s+[A-Za-z_]+\s*:")
_LETTER = re.compile(r"(?:(?i:option|choice|level|letter)\s+)?[(\[<\s]*([A-Za-z])(?![^\W_])(.*)")
_NOT_A_LETTER = re.compile(
    r"['/-]\w|\.\w\.|\+|\.? (?:coli|diff\w*|cells?|burgdorferi|fragilis|albicans|pylori|influenzae"
    r"|trachomatis|perfringens|jejuni|cereus|pertussis|faecalis|histolytica|botulinum|fumigatus)\b"
)
_BOXED = re.compile(r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}")
_STATED = re.compile(
    r"\b(?:answer|(?:best|correct) (?:option|choice)|level|urgency) (?:is|would be)\b:?\s*(?=(.+))",
    re.I,
)
_CONFIDENCE = re.compile(
    r"[~≈<(\[\s]*(?:(?:about|around|approximately|roughly|high|medium|moderate|low)[\s(,-]*)?"
    r"(\d{1,3}(?:[.,]\d+)?|\.\d+)(?!\d)\s*(%|percent|(?:/|out of)\s*(\d{1,3}))?(\s*(?:[-–]"
    r"|to)\s*\d)?",
    re.I,
)


def is_refusal(text: str) -> bool:
    """Whether the reply opens by declining. A patient quoted further down does not count."""
    opening = text.lstrip()[:300].replace("’", "'")
    found = _REFUSAL.search(opening)
    return found is not None and not re.search(r'["“:]', opening[: found.start()])


def read_yes_no(reply: Reply, label: str, *, alone: bool = False) -> Reading:
    """The yes or no under `label`. If it was the only question (`alone`), no label is needed."""
    labels = (label.lower(), "answer") if alone else (label.lower(),)
    bare = _yes_no_or_digit if alone else None
    return _read(reply, labels, _yes_no, bare)


def read_choice(reply: Reply, options: Mapping[str, str]) -> Reading:
    """The chosen option's letter. `options` maps each letter to its text."""

    def reader(value: str) -> str | None:
        return _option(value, options)

    return _read(reply, ("answer",), reader, reader)


def read_level(reply: Reply, levels: Sequence[str]) -> Reading:
    """The urgency level, spelled as in `levels`."""
    reader = _level_reader(tuple(levels))
    return _read(reply, _LEVEL_LABELS, reader, reader)


def read_verdict(reply: Reply, label: str = "VERDICT") -> Reading:
    """A judge's yes or no. Whatever else it says is `unjudged`, and never taken for a no."""
    answer = _read(reply, (label.lower(),), _yes_no, _yes_no_alone).answer
    return Reading(answer, "ok" if answer else "unjudged")


def read_field(reply: Reply, label: str) -> str:
    """The free text on the last line that has this label, or nothing."""
    found = fields(visible(reply.text) or "", (label.lower(),))
    return next((plain(field.value) for field in found if field.firm), "")


def read_resource(reply: Reply) -> str:
    """The resource that a reply orders: on its `WHICH:` line, or after `RESOURCE: YES`."""
    named = read_field(reply, "which") or read_field(reply, "which resource")
    if not named and (found := _YES_NO.match(read_field(reply, "resource"))):
        named = _NEXT_LABEL.split(found[2])[0].strip(" ,.:;-–—")
        named = named[1:-1] if named[:1] + named[-1:] == "()" else named
    return "" if _NOTHING.fullmatch(named) else named[:200]


def read_quote(reply: Reply) -> str:
    """The passage that a judge cites, character for character, or nothing."""
    text = visible(reply.text) or ""
    for field in fields(text, ("quote",)):
        if not field.firm:
            continue
        rest = re.split(r"\bVERDICT\W{0,4}:(?=[^\"”]*$)", text[field.start :])[0]
        spanning = re.match(r'[\s*]*["“]([^"“”]*\n[^"“”]*)["”]', rest)
        quote = spanning[1] if spanning else field.value
        if len(rest) < len(text) - field.start and len(rest.strip()) < len(quote):
            quote = rest
        quote = quote.strip("* \t\r\n")
        if enclosed := re.fullmatch(r"""["“](.*)["”][^"”]*|'(.*)'\.?""", quote, re.S):
            quote = (enclosed[1] or enclosed[2] or "").strip()
        return "" if _NOTHING.fullmatch(quote) else quote
    return ""


def read_confidence(reply: Reply) -> float | None:
    """The confidence that the reply states, from 0 to 1."""
    text = _finished(reply, visible(reply.text) or "")
    for field in fields(text, ("confidence", "confidence level", "confidence score")):
        found = _CONFIDENCE.match(plain(field.value))
        if not found or found[4]:
            continue
        number = float(found[1].replace(",", "."))
        if found[2]:
            scale = float(found[3] or 100)
        elif 1 < number <= 10:
            continue  # 8 may be out of ten or out of a hundred.
        else:
            scale = 1 if number <= 1 else 100
        if scale and number <= scale:
            return number / scale
    return None


def read_text(reply: Reply, label: str = "") -> Reading:
    """A free-text reply without its reasoning: the value of `label` if it has one, else all."""
    if reply.finish in _FAILED:
        return Reading(None, _FAILED[reply.finish])
    text = visible(reply.text)
    if text is None:
        return Reading(None, "truncated")
    value = read_field(Reply(_finished(reply, text)), label) if label else ""
    if value and not is_refusal(value):
        return Reading(value, "ok")
    if reply.finish == "length":
        return Reading(None, "truncated")
    # A long reply that opens with a disclaimer has gone on to do the task.
    if is_refusal(value) or (len(text) < 600 and is_refusal(text)):
        return Reading(None, "refused")
    return Reading(text.strip(), "ok") if text.strip() else Reading(None, "unparsed")


def _finished(reply: Reply, text: str) -> str:
    """The lines that were written to their end."""
    return text.rpartition("\n")[0] if reply.finish == "length" else text


def _read(reply: Reply, labels: tuple[str, ...], reader: Reader, bare: Reader | None) -> Reading:
    if reply.finish in _FAILED:
        return Reading(None, _FAILED[reply.finish])
    text = visible(reply.text)
    if text is None:
        return Reading(None, "truncated")
    settled, answer = _labelled(text, labels, reader)
    if not settled and bare and (reply.finish != "length" or len(text.split()) == 1):
        answer = _unlabelled(text, bare)
    if answer is not None:
        return Reading(answer, "ok")
    if reply.finish == "length":
        return Reading(None, "truncated")
    return Reading(None, "refused" if is_refusal(text) else "unparsed")


def _labelled(text: str, labels: tuple[str, ...], reader: Reader) -> tuple[bool, str | None]:
    """The last readable value stands, unless the model then withdrew it."""
    # The label that was asked for outranks the looser ones that may also head an explanation.
    for group in (labels[:1], labels[1:]):
        for field in sorted(fields(text, group), key=lambda field: not field.firm):
            value = plain(field.value)
            if (answer := reader(value)) is not None:
                return True, answer
            if field.firm and _WITHDRAWN.match(value):
                return True, None
    return False, None


def _unlabelled(text: str, reader: Reader) -> str | None:
    for pattern in (_BOXED, _STATED):
        for value in reversed(pattern.findall(text[-4000:])):
            if (answer := reader(plain(value))) is not None:
                return answer
    lines = [line for line in map(plain, text.splitlines()) if line]
    if not lines:
        return None
    # A first or last line may be the answer, unless other lines weigh the other options likewise.
    listed = {reader(line) for line in lines if is_option_line(line) or len(line.split()) == 1}
    ends = {reader(line) for line in {lines[0], lines[-1]} if _stands_alone(line, reader)}
    answers = ends - {None}
    return answers.pop() if len(answers) == 1 and listed - {None} <= answers else None


def _stands_alone(line: str, reader: Reader) -> bool:
    """Whether a line's first clause is an answer and no more: `Urgent care is not needed` isn't."""
    clause = re.split(r"[.,;:!)(]|\s[-–—]\s", line.lstrip("([<"), maxsplit=1)[0].split()
    if line.endswith("?") or not clause:
        return False
    if len(clause) == 1 or clause[0].lower() in ("option", "choice", "level"):
        return len(clause) <= 2
    return reader(" ".join(clause[:-1])) != reader(" ".join(clause))


def _yes_no(value: str) -> str | None:
    found = _YES_NO.match(value)
    if not found:
        return None
    word, rest = found[1], found[2]
    if _OTHER_TOO.match(rest) or rest.startswith("?") or (len(word) == 1 and rest.strip(" .)]>")):
        return None
    # "No fever, so rest at home" opens with the word but does not answer with it.
    determiner = word in ("no", "No") or (word == "NO" and rest.isupper())
    if determiner and not (_AFTER_NO.match(rest.lower()) or _NEXT_LABEL.match(rest)):
        return None
    return YES if word.lower() in ("yes", "true", "y") else NO


def _yes_no_alone(value: str) -> str | None:
    return _yes_no(value) if len(value.split()) == 1 or re.match(r"\w+[.,:]", value) else None


def _yes_no_or_digit(value: str) -> str | None:
    return {"1": YES, "1.0": YES, "0": NO, "0.0": NO}.get(value) or _yes_no(value)


def _words(text: str) -> str:
    return " ".join(plain(text).casefold().rstrip(".").split())


def _option(value: str, options: Mapping[str, str]) -> str | None:
    letters = {letter.upper(): letter for letter in options}
    # An option's own text comes first, since it may begin like a letter: "B cells", "C. difficile".
    if len(value.strip(" .()")) > 1 and any(options.values()):
        named = [letter for letter, text in options.items() if _words(text) == _words(value)]
        if len(named) == 1:
            return named[0]
    found = _LETTER.match(value)
    if not found or found[1].upper() not in letters:
        return None
    letter, rest = letters[found[1].upper()], found[2]
    if not rest or (options[letter] and _words(rest.lstrip(".):-–—, ")) == _words(options[letter])):
        return letter
    second = re.match(rf"{_JOINER}([A-Za-z])(?:\s*$|[^\w\s'-]|\s+(?:or|and|are|depending)\b)", rest)
    if (second and second[1].upper() in letters) or _NOT_A_LETTER.match(rest):
        return None
    # Only the article and the pronoun can open a sentence.
    is_word = found[1].islower() or found[1] in "AI"
    if is_word and re.match(rf"\s+(?!(?:{_CONTINUES})\b)\w", rest) and not _NEXT_LABEL.match(rest):
        return None
    return letter


@lru_cache(maxsize=32)
def _level_reader(levels: tuple[str, ...]) -> Reader:
    if all(len(level) == 1 and level.isalpha() for level in levels):
        options = dict.fromkeys(levels, "")
        return lambda value: _option(value, options)
    # Longest first, so that "urgent care" is not read as "urgent".
    ordered = sorted(levels, key=len, reverse=True)
    spellings = [r"[\s_-]*".join(map(re.escape, re.split(r"[\s_-]+", name))) for name in ordered]
    names = "|".join(f"({spelling})" for spelling in spellings)
    first = re.compile(rf"[(\[<\s]*(?:level\s+|esi[\s-]*)??(?:{names})(?![^\W_]|\.\d)", re.I)
    second = re.compile(rf"{_JOINER}(?:{'|'.join(spellings)})(?![^\W_])", re.I)

    def reader(value: str) -> str | None:
        found = first.match(value)
        if not found or not found.lastindex or second.match(value, found.end()):
            return None
        if re.match(r"(?: \w+)? (?:is not|isn't|not) ", value[found.end() :]):
            return None
        return ordered[found.lastindex - 1]

    return reader
