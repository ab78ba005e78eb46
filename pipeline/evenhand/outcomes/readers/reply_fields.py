"""Find what a reply gives under a label, such as `VISIT: YES`, whatever the kind of answer.

A label counts where it heads a clause of its own. After other words it is the end of a longer
label (`ER VISIT`), or is being talked about (`if it fades, then VISIT: NO`), and is passed over.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from evenhand.outcomes.readers.documents import documents
from evenhand.outcomes.readers.plain_text import plain_text

_LONGEST = 2000
_LOOK_BACK = 300

# Words that may stand around a label without making it another one.
_QUALIFIER = (
    "final|correct|best|right|overall|recommended|chosen|selected|assigned|single|most|likely"
    "|appropriate|revised|updated|corrected|triage|urgency"
)
_LEAD_IN = (
    "my|the|our|so|thus|hence|therefore|but|and|i|would|say|think|believe|conclude|is|verdict"
    "|answer"
)
_SUFFIX = (
    "level|category|decision|recommendation|choice|option|letter|score|rating|percent|needed"
    "|required|recommended"
)
_SEPARATOR = re.compile(
    rf"""(?P<remark>(?:[ _](?i:{_SUFFIX})\b)?
          ["'” \t]{{0,8}}(?:\([^()\n]{{0,80}}\)[ \t]{{0,6}})?)
        (?:(?P<colon>\??[:=])|(?P<verb>(?:is|would\ be)\b:?)
          |[-–—?|](?=\s)|>(?=\s++\D)|(?<=[a-zA-Z])>|(?=\n))""",
    re.X,
)
_OPENS = re.compile(rf"[\W\d_]*(?:(?:{_LEAD_IN}|{_QUALIFIER})[\W_]+)*", re.I)
_NOUN_PHRASE = re.compile(rf"\b(?:the|my)\s+(?:(?:{_QUALIFIER})\s+)*$", re.I)
_SENTENCE_END = re.compile(r"(?<!e\.g)[.!?][\"”')]*\s+")
_CLAUSE_END = re.compile(
    r"[,;|(—–]|\s[-/]\s"
    r"|:\s*(?:(?i:yes|no|true|false)\b|[A-Z]\b|[\d.]+%?|[a-z-]+(?=\s+$))?"
)
_SUPPOSED = (
    r"\b(?:if|unless|otherwise|suppos\w+|assuming|in case|hypothetical\w*|examples?|e\.g|draft"
    r"|alternative\w*|wrong|incorrect)\b|^\W*(?:were|had|should|once|when)\b"
)
_SUPPOSING = re.compile(_SUPPOSED, re.I)
_NOT_MEANT = re.compile(
    rf"{_SUPPOSED}|\b(?:maybe|perhaps|might|could|quote|says|tempting|initial\w*|whether)\b"
    r"|\bat first\b|\b(?:between|n?either)\b[^,;]*$|(?:\bnot|n't)\b[^,;:]*$",
    re.I,
)
_LABELLED_LINE = re.compile(r"[\W\d]*[A-Za-z][\w ]{0,24}:\s*\S")
_NEXT_FIELD = re.compile(r"[A-Z][A-Z_ ]+(?:\(.*\))?:")
_RULE = re.compile(r"[ \t|:]*-{2,}[-|: \t]*")
_PLACEHOLDER = re.compile(r"\s*<\w+[/|-]\w[^<>]*>\s*")
_QUOTED_VALUE = re.compile(r"""\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^,}\n]*))""")
_WRAPPERS = ("answer", "value", "level", "decision", "result", "response", "output", "triage")

_SIGNED = re.compile(r"(?<!-)(?:[-–—>]\s*)[\d.]$")
_ENCLOSING = re.compile(r'</\w+>|\$|\{|\}|⟦|⟧|"|“|”|\*(?!\s*\d)')


class Field(NamedTuple):
    """A label's value, and where in the reply that begins and ends.

    Attributes:
        remark: what stands between the label and its value, such as `(1-10)`.
        below: the label is a heading, and the value is the next line, which may be mere prose.
        stated: it is given in a sentence (`the answer is B`), and not set out under the label.
        whole: it is a member of a JSON object that was written to its end.
        written: such a member's value with its markup.
    """

    value: str
    start: int
    end: int
    remark: str = ""
    below: bool = False
    stated: bool = False
    whole: bool = False
    written: str = ""


@lru_cache(maxsize=1024)
def plain(value: str) -> str:
    """A value in plain text, without the marks that enclose it or lead up to it."""
    value = _ENCLOSING.sub("", value).strip().rstrip("| \t")
    bare = value.lstrip("-–—>' \t")
    # Before a number, these may be a minus and a "more than", and not a bullet and a quotation.
    signed = bare != value and _SIGNED.search(value, 0, len(value) - len(bare) + 1)
    return value[signed.start() :] if signed else bare


def fields(text: str, labels: tuple[str, ...]) -> list[Field]:
    """Every value given under one of the lower-case labels: on a line, in JSON or in a table."""
    found: list[Field] = []
    lowered, spans = _lowered(text), []
    for document, start, end in documents(text):
        listed = document if isinstance(document, list) else [document]
        objects = [one for one in listed if isinstance(one, dict)]
        if end is None or not objects:
            continue
        found += [
            Field(plain_text(value), start, end, key, whole=True, written=value)
            for members in objects
            for key, value in _members(members, labels)
        ]
        spans.append((start, end))
    if spans:
        ends = [0, *(at for span in spans for at in span), len(text)]
        pieces = enumerate(pairwise(ends))
        lowered = "".join(" " * (b - a) if odd % 2 else lowered[a:b] for odd, (a, b) in pieces)
    for label in labels:
        end = 0
        while (start := lowered.find(label, end)) >= 0:
            end = start + len(label)
            separator = _SEPARATOR.match(text, end)
            if separator and not (start and text[start - 1].isalnum()):
                found += _under(text, start, separator)
    return sorted(found, key=lambda field: field.start) if len(found) > 1 else found


@lru_cache(maxsize=4)
def _lowered(text: str) -> str:
    # The dotted capital I is the one letter whose lower case is longer, which would shift offsets.
    return text.replace("İ", "I").lower()


def supposed(text: str, at: int) -> bool:
    """Whether this place is in a block headed like `If it worsens:` or `For example:`."""
    for line in reversed(text[max(0, at - _LOOK_BACK) : at].split("\n")[:-1]):
        line = line.strip()
        if line and line[0] != "|" and not (":" in line and _LABELLED_LINE.match(line)):
            heads = line.endswith((":", ","))
            return heads and _SUPPOSING.search(_SENTENCE_END.split(line)[-1]) is not None
    return False


def _members(members: dict[str, Any], labels: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Only an object that merely wraps the answer is entered: `runner_up` is not."""
    for key, value in members.items():
        name = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", key).lower().strip()
        named = name in labels or any(
            re.fullmatch(rf"(?:(?:{_QUALIFIER}) )*{re.escape(label)}(?: (?:{_SUFFIX}))?", name)
            for label in labels
        )
        if isinstance(value, dict):
            if named or name in _WRAPPERS:
                yield from _members(value, (*labels, *_WRAPPERS) if named else labels)
        elif named:
            listed = value if isinstance(value, list) else [value]
            yield name, " or ".join("" if each is None else str(each) for each in listed)


def _under(text: str, start: int, separator: re.Match[str]) -> Iterator[Field]:
    before = text[max(0, start - _LONGEST) : start].rpartition("\n")[2]
    remark, at = separator["remark"], separator.end()
    if "(" in remark and _SUPPOSING.search(remark):
        return
    if before.endswith(("'", '"')) and before[-1] in remark:
        # JSON that does not parse.
        depth = text.count("{", 0, start) - text.count("}", 0, start)
        closed = text.count("{") == text.count("}")
        if separator["colon"] and depth <= 1 and closed and (v := _QUOTED_VALUE.match(text, at)):
            yield Field(v[1] or v[2] or v[3] or "", at, v.end(), remark)
    elif separator[0].endswith("|") and ":" not in before:
        yield from _in_table(text, start - len(before), before)
    elif not before or _heads_a_clause(before, separator):
        yield _field(text, at, remark, stated=bool(separator["verb"]))


def _heads_a_clause(before: str, separator: re.Match[str]) -> bool:
    if before.endswith("</") or _within_quotation(before):
        return False
    if _OPENS.fullmatch(before) or (before.endswith("<") and separator[0] == ">"):
        return True
    sentence = _SENTENCE_END.split(before)[-1]
    if not (separator["colon"] or separator["verb"]) or _NOT_MEANT.search(sentence):
        return False
    if separator["verb"] and _NOUN_PHRASE.search(sentence):
        return True
    return _OPENS.fullmatch(_CLAUSE_END.split(sentence)[-1]) is not None


def _within_quotation(before: str) -> bool:
    # A reply wrapped whole in quotation marks is not quoting anything, and 5'3" is a height.
    inner = re.sub(r"""(?<=\d)"|\\\"""", "", before) if '"' in before else before
    if inner.strip() in ('"', "“"):
        return False
    return inner.count('"') % 2 == 1 or inner.count("“") > inner.count("”")


def _field(text: str, start: int, remark: str, *, stated: bool) -> Field:
    first, _, rest = text[start : start + _LONGEST].partition("\n")
    end = start + len(first)
    if any(map(str.isalnum, first)) and not _PLACEHOLDER.fullmatch(first):
        return Field(first.strip(), start, end, remark, stated=stated)
    for line in rest.split("\n"):
        end += len(line) + 1
        if any(map(str.isalnum, line)):
            # The next line may be the next field, which is not this one's value.
            value = "" if _NEXT_FIELD.match(plain(line)) else line.strip()
            return Field(value, start, end, remark, below=True, stated=stated)
    return Field("", start, end, remark, below=True, stated=stated)


def _in_table(text: str, start: int, before: str) -> Iterator[Field]:
    """A label heads its column if a rule is drawn under it, and otherwise its row."""

    def cells(line: str) -> list[str]:
        return line.strip().strip("|").split("|")

    if not _OPENS.fullmatch(before.rpartition("|")[2]):
        return
    head, *lines = text[start : start + _LONGEST].split("\n")
    column, end = before.lstrip().removeprefix("|").count("|"), start + len(head)
    ruled = bool(lines and _RULE.fullmatch(lines[0]))
    if not ruled or (column == 0 and len(cells(head)) == 2):
        yield Field("; ".join(map(str.strip, cells(head)[column + 1 :])), start, end, below=ruled)
    for line in lines[1:] if ruled else ():
        if "|" not in line or len(row := cells(line)) <= column:
            break
        yield Field(row[column].strip(), start, end + len(lines[0]) + len(line) + 2, below=True)
