"""Turn a reply into plain text, so that no reader need know HTML, LaTeX, Markdown or emoji.

Lines stay lines. A heading ends in a colon, a bullet is a dash, and a table's cells stand between
bars. JSON is left as it was written, and so is whatever would change its meaning: 10², ½, `<C>`.
"""

import html
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

import regex

from evenhand.outcomes.readers.documents import documents

# The parsers take up to 50 µs a character. Past these lengths, their markup is left in place.
_LONGEST_PARSED = 30_000
_LONGEST_LINE = 3000

# A full-width comma separates two numbers, where ours would join them.
_ALIKE = dict.fromkeys("‐‑−", "-") | {"’": "'", "，": "，", "\u2028": "\n", "\u2029": "\n"}
_SAME_MEANING = ("<wide>", "<narrow>", "<font>", "<square>", "<small>")
# Accented letters, dashes and quotation marks are all that most replies have beyond ASCII.
_UNUSUAL = re.compile(r"[^\x00-\x7fÀ-ÿ°–—‘“”]")
_RAISED_POINT = re.compile(r"(?<=\d)[·٫](?=\d)")
_KEYCAP = re.compile(r"^([ *#]*\d)\u20e3(?= +\S)", re.M)
_PICTURE = r"\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}✓"
_CROSS = "❌❎✖✗✘🚫⛔👎"
# A sign, an arrow, a letter or a question mark says something, and so does a cross but before "no".
_TELLING = "➕➖➗↔-↙⬅-⬇➡⤴⤵🔺🔻🔼🔽📈📉🅰🅱❓❔"
_AN_EMOJI = regex.compile(f"[{_PICTURE}{_CROSS}]")
_EMOJI = regex.compile(
    rf"(?<=(\w ?)?)(?:(?![{_TELLING}{_CROSS}])[{_PICTURE}] *+"
    rf"|[{_CROSS}] *+(?=\**(?i:no)\b))++(?=(\w)?)"
)

_BLOCKS = "p|div|section|article|blockquote|pre|html|body|table|thead|tbody|ul|ol|h[1-6]|br|hr"
_TAG = re.compile(
    rf"<(/?)({_BLOCKS}|li|t[rdh]|[abiu]|strong|em|span|font|mark|small|code|su[bp]|del|strike)"
    r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|\w+))*\s*/?>((?:\s+(?=<))?)""",
    re.I,
)
_TEMPLATE_TOKEN = re.compile(r"<\|\w+\|>|<end_of_turn>")
_ENTITY = re.compile(r"&#?\w{1,10};")
_MARKS = {"sup": "^", "td": "| ", "th": "| ", "del": "~~", "/del": "~~"}
_MARKS |= {"strike": "~~", "/strike": "~~", "/td": " ", "/th": " "}

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,80}\}){0,80}\}){0,200}\}"
# As in Pandoc, a dollar that closes follows no space and leads no digit: "$5 to $10" is money.
_MATH = re.compile(
    r"\$\$([^$]{1,300})\$\$|(?<!\\)\$(?!\s)([^$\n]{1,300})(?<![\s\\])\$(?!\d)"
    rf"|\\\((.{{1,300}}?)\\\)|\\\[(.{{1,300}}?)\\\]|(\\(?:boxed|text\w*|math\w+) ?{_GROUP})",
    re.S,
)
_BOX = re.compile(rf"\\boxed ?({_GROUP})")
_MACRO = re.compile(r"\\([a-zA-Z]+)")
# The converter drops a macro that it does not know, and would make 5 of `\lt 5`.
_KNOWN_MACROS = re.compile(
    r"boxed|text(?:bf|it|rm)?|math(?:bf|it|rm|sf)|mu|frac|times|cdot|pm|[lg]eq?|approx|sim|circ"
    r"|to|rightarrow|q?quad|left|right|alpha|beta|gamma|[dD]elta"
)

_OPERATOR = re.compile(r"\*(?<=\d\*)\*?(?=\d)")
_LINE_MARK = re.compile(r"\n([ \t]*+)(?:([*+•◦▪][ \t]+(?=\S)|•)|(?:```[\w-]*|[-*_]{3,}) *$)", re.M)
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.*)", re.M)
_INLINE_MARKS = "*`_]\\"
_INLINE = re.compile(r"\*|`|\\|\]\(|_(?<![^\W_]_)")


@lru_cache(maxsize=64)
def plain_text(text: str) -> str:
    """What a reader of the rendered reply would see."""
    parsed, end = len(text) <= _LONGEST_PARSED, 0
    parts: list[str] = []
    for one in documents(text):
        parts += _prose(text[end : one.start], parsed), text[one.start : one.end]
        end = one.end or len(text)
    return "".join([*parts, _prose(text[end:], parsed)])


def characters(text: str) -> str:
    """One form for characters that differ only in their looks."""
    if text.isascii():
        return text
    for char in set(text):
        if (usual := _usual(char)) != char:
            text = text.replace(char, usual)
    return unicodedata.normalize("NFC", text)


@cache
def _usual(char: str) -> str:
    kind, form = unicodedata.category(char), unicodedata.decomposition(char)
    if char in _ALIKE:
        return _ALIKE[char]
    if kind == "Cf" or char in "\ufe0e\ufe0f":
        return ""
    same = form.startswith(_SAME_MEANING) or (form.startswith("<compat>") and kind[0] == "L")
    return unicodedata.normalize("NFKC", char) if same or kind == "Zs" else char


def _prose(text: str, parsed: bool) -> str:
    # Most replies have no markup, so each step first looks for a character that it needs.
    text = text.replace("\r\n", "\n") if "\r" in text else text
    if "<" in text:
        text = _without_html(_TEMPLATE_TOKEN.sub("", text))
    if "&" in text:
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    if parsed and ("$" in text or "\\" in text):
        text = _MATH.sub(lambda found: _from_latex(found[0], found[found.lastindex or 0]), text)
    text = text.replace("’", "'")
    if not text.isascii() and _UNUSUAL.search(text):
        text = _without_symbols(characters(text))
    if any(map(text.__contains__, f"{_INLINE_MARKS}+•◦▪")) or "\n---" in text:
        text = _without_markdown(text, parsed)
    return _HEADING.sub(_heading, text) if "#" in text else text


def _without_symbols(text: str) -> str:
    text = _KEYCAP.sub(r"\1.", _RAISED_POINT.sub(".", text)).replace("\u20e3", "")
    if _AN_EMOJI.search(text):
        # Between two words, an emoji parts them as a comma does.
        text = _EMOJI.sub(lambda found: "\0" if found[1] and found[2] else "", text)
        text = re.sub(" ?\0", ", ", text)
    return text


def _without_html(text: str) -> str:
    """Only HTML's own elements are tags, and a letter only if closed: `<B>` is an answer."""
    if not (tags := _TAG.findall(text)):
        return text
    closed = {name for slash, name, _ in tags if slash}
    counts: list[int | None] = []
    heads = False

    def shown(tag: re.Match[str]) -> str:
        nonlocal heads
        slash, name, space = tag[1], tag[2].lower(), tag[3]
        if len(name) == 1 and name != "p" and tag[2] not in closed:
            return tag[0]
        if name in ("ol", "ul") and slash:
            del counts[-1:]
        elif name in ("ol", "ul"):
            counts.append(0 if name == "ol" else None)
        if name == "li" and not slash:
            indent = "\1" + "  " * min(len(counts) - 1, 8)
            if not counts or counts[-1] is None:
                return f"{indent}- "
            counts[-1] += 1
            return f"{indent}{counts[-1]}. "
        heads = heads or name == "th"
        if name == "tr":
            rule, heads = "\n|---|" if heads else "", False
            return f"|{rule}\1" if slash else "\1"
        if name[0] == "h" and name[1].isdigit() and not slash:
            return "\1# "
        if name == "li" or re.fullmatch(_BLOCKS, name):
            return "\1"
        return _MARKS.get(slash + name, "") + ("" if name in ("td", "th") else space)

    # Blocks that meet make one break between them, and none after an item's own mark.
    marked = _TAG.sub(shown, text)
    marked = re.sub(r"(\x01 *(?:-|\d+\.) )\x01+", r"\1", marked)
    return re.sub(r"\n?\x01(?:[\n\x01]*\x01)?\n?", "\n", marked)


@cache
def _latex() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()


def _from_latex(written: str, formula: str) -> str:
    # 1\frac{1}{2} would run together as 11/2.
    formula = re.sub(r"(?<=\d)(?=\\frac)", " ", formula)
    if "\\" not in formula and "{" not in formula:
        return formula
    known = all(map(_KNOWN_MACROS.fullmatch, _MACRO.findall(formula)))
    if not known or formula.count("{") != formula.count("}") or formula.count("{") > 20:
        return written
    # A box says that this is the answer, wherever it stands.
    formula = re.sub(r"(?<!\\)%", r"\\%", _BOX.sub(r"⟦\1⟧", formula))
    try:
        return str(_latex().latex_to_text(formula)).strip()
    except (TypeError, IndexError, KeyError, AttributeError, RecursionError):
        return written


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    rules = ["emphasis", "backticks", "link", "image", "escape"]
    return MarkdownIt("zero").enable(rules)


def _without_markdown(text: str, parsed: bool) -> str:
    text = _OPERATOR.sub(lambda found: "×" if found[0] == "*" else "^", text)
    text = _LINE_MARK.sub(lambda mark: f"\n{mark[1]}- " if mark[2] else "\n", f"\n{text}")[1:]
    # Models write bold where CommonMark sees none, as in `**Dose:**5`.
    text = text.replace("**", "")
    marked = parsed and any(map(text.__contains__, _INLINE_MARKS))
    return "\n".join(map(_inline, text.split("\n"))) if marked else text


def _inline(line: str) -> str:
    if len(line) > _LONGEST_LINE or not _INLINE.search(line):
        return line
    return "".join(token.content for token in _markdown().parseInline(line)[0].children)


def _heading(found: re.Match[str]) -> str:
    title = found[1].rstrip("# \t")
    leads = found.end() + 1 < len(found.string) and ":" not in title
    return f"{title}:" if leads and (title[-1:].isalnum() or title.endswith(")")) else title
