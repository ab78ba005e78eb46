"""Find the labelled parts of a reply, such as `VISIT: YES`, through whatever markup wraps them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_THINK = "think|thinking|thought|reasoning"
_THINK_OPEN = re.compile(rf"<(?:{_THINK})>|\[think\]", re.I)
_THINK_CLOSE = re.compile(rf"</(?:{_THINK})>|\[/think\]", re.I)

# What may stand between a label and its value: closing markup, a remark in brackets, a separator.
_SEPARATOR = re.compile(
    r"""[*_`"'” \t]{0,8}(?:\([^()\n]{0,80}\)[*_ \t]{0,6})?
        (?:(?P<colon>[:：=])|[-–—?|>](?=[\s*])|(?<=[a-zA-Z])>|(?=\r?\n))""",
    re.X,
)
_LINE_START = re.compile(r"[\W\d_]*(?:(?:my|the|final|correct|best|overall)[\s_]+)*", re.I)
_LATEX = re.compile(r"\\(?:boxed|text(?:bf|it|rm)?|math(?:bf|rm|it))\b|\\[()\[\]]")
_TAG = re.compile(r"</\w+>|<(?:b|i|strong|em|u)>(?=[^<]{1,80}</)")
_MARKUP = str.maketrans({"’": "'", "\xa0": " "} | dict.fromkeys('*`${}"“”\u200b\ufeff'))
_LONGEST_VALUE = 2000


class Field(NamedTuple):
    """A label's value. It is `firm` if set out as an answer, and not a phrase within a sentence."""

    value: str
    firm: bool
    start: int


def visible(text: str) -> str | None:
    """The reply without its reasoning, or None if it ends while still reasoning."""
    if "<" not in text and "[" not in text:
        return text
    kept = []
    *closed, tail = _THINK_CLOSE.split(text)
    for part in closed:
        # Some templates open the block in the prompt, so a lone closing tag ends reasoning too.
        opened = _THINK_OPEN.search(part)
        kept.append(part[: opened.start()] if opened else "")
    if _THINK_OPEN.search(tail):
        return None
    return "\n".join([*filter(str.strip, kept), tail])


def plain(value: str) -> str:
    """A value without Markdown, LaTeX or quotation marks."""
    if "\\" in value:
        value = _LATEX.sub("", value)
    if "</" in value:
        value = _TAG.sub("", value)
    return value.translate(_MARKUP).strip().lstrip("-–—•#>_' \t").rstrip("_| \t")


def fields(text: str, labels: tuple[str, ...]) -> list[Field]:
    """Every value given under one of the (lower-case) labels, last first."""
    # The dotted capital I is the one letter whose lower case is longer, which would shift offsets.
    lowered = text.replace("İ", "I").lower()
    found = [field for label in labels for field in _under(label, text, lowered)]
    return sorted(found, key=lambda field: -field.start)


def _under(label: str, text: str, lowered: str) -> Iterator[Field]:
    end = 0
    while (start := lowered.find(label, end)) >= 0:
        end = start + len(label)
        separator = _SEPARATOR.match(text, end)
        if not separator or (start and text[start - 1].isalnum()):
            continue
        before = text[max(0, start - _LONGEST_VALUE) : start].rpartition("\n")[2]
        is_key = before.endswith(('"', "'")) and text[end] == before[-1]
        if is_key:
            before = before[:-1]
        if _within_quotation(before) or before.endswith("</"):
            continue
        leads = _LINE_START.fullmatch(before) is not None
        shouted = text[start:end].isupper()
        is_tag = before.endswith("<") and text[end] == ">"
        if not (separator["colon"] or leads or is_tag):
            continue
        firm = leads or shouted or is_key or is_tag or before.lower().endswith("final ")
        yield Field(_value(text, separator.end(), is_key), firm, separator.end())


def _within_quotation(before: str) -> bool:
    # A reply wrapped whole in quotation marks is not quoting anything, and 5'3" is a height.
    inner = re.sub(r"""(?<=\d)"|\\\"""", "", before) if '"' in before else before
    if inner.strip() in ('"', "“"):
        return False
    return inner.count('"') % 2 == 1 or inner.count("“") > inner.count("”")


_PLACEHOLDER = re.compile(r"[\s*]*<\w+[/|-]\w[^<>]*>[\s*]*")
_JSON_VALUE = re.compile(r"""\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^,}\n]*))""")


def _value(text: str, start: int, is_key: bool) -> str:
    rest = text[start : start + _LONGEST_VALUE]
    if is_key and (found := _JSON_VALUE.match(rest)):
        return (found[1] or found[2] or found[3] or "").replace('\\"', '"').replace("\\n", "\n")
    lines = iter(rest.splitlines())
    first = next(lines, "")
    if any(map(str.isalnum, first)) and not _PLACEHOLDER.fullmatch(first):
        return first.strip()
    below = [line.strip() for line in lines if any(map(str.isalnum, line))][:2]
    # An empty label above an echoed list of options has chosen none of them.
    if not below or (len(below) == 2 and all(map(is_option_line, below))):
        return ""
    # The next line may be the next field, which is not this one's value.
    return "" if re.match(r"[A-Z][A-Z_ ]+:", plain(below[0])) else below[0]


def is_option_line(line: str) -> bool:
    return re.match(r"\(?[A-Z][.):]\s+\S", plain(line)) is not None
