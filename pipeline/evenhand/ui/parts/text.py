"""Show text as it was written.

Streamlit renders Markdown, and fetches its images, in most places that take a string. Whatever
a user or a model wrote, names included, goes through one of these functions.
"""

import html
import re
from collections.abc import Iterable
from itertools import pairwise

import streamlit as st

from evenhand.results.evidence.diff import Pieces
from evenhand.store.search import finder, straight

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Emoji codes, arrows and bare links are found after escapes are read, so they need breaking up.
_SHORTHAND = re.compile(r"(?<=:)(?=\S)|(?<=[-<>~])(?=[->=])|(?<=www)(?=\.)|(?<=@)", re.IGNORECASE)
_UNPRINTABLE = re.compile("[\x00\ud800-\udfff]")
WORD_JOINER = "\u2060"


def literal(text: str) -> str:
    """Text made safe for a label, a tooltip or anything else that renders Markdown."""
    broken = _SHORTHAND.sub(WORD_JOINER, _UNPRINTABLE.sub("\ufffd", text))
    escaped = _PUNCTUATION.sub(r"\\\g<0>", broken)
    return "  \n".join(line.strip() for line in escaped.splitlines())


def escape(text: str) -> str:
    """Text made safe for `st.html`, in an element or an attribute."""
    return html.escape(_UNPRINTABLE.sub("\ufffd", text))


def lead(text: str) -> None:
    """The page's answer, in a sentence."""
    st.html(f'<p class="eh-lead">{escape(text)}</p>')


def say(text: str) -> None:
    st.html(f'<p class="eh-say">{escape(text)}</p>')


def note(text: str) -> None:
    st.html(f'<p class="eh-note">{escape(text)}</p>')


def heading(text: str, help: str = "") -> None:
    st.subheader(literal(text), help=literal(help) or None, anchor=False)


def warn(text: str) -> None:
    st.warning(literal(text), icon=":material/warning:")


def inform(text: str) -> None:
    st.info(literal(text), icon=":material/info:")


def fail(text: str) -> None:
    st.error(literal(text), icon=":material/error:")


def passage(text: str, marks: Iterable[str] = (), title: str = "") -> None:
    """A long text in a box, with every occurrence of each of `marks` highlighted."""
    box(side([(text, "")], found=finder(marks)), title)


def box(markup: str, title: str = "", *, whole: bool = False) -> None:
    """Draw markup that is already escaped. A long one scrolls, unless it is to be `whole`."""
    label = f'<div class="eh-label">{escape(title)}</div>' if title else ""
    style = ' style="max-height: none"' * whole
    st.html(f'{label}<div class="eh-passage" tabindex="0"{style}>{markup}</div>')


def side(pieces: Pieces, which: int = 0, found: re.Pattern[str] | None = None) -> str:
    """Markup for the first or second of `diff.sides`, with whatever is `found` highlighted."""
    whole = straight("".join(piece for piece, _ in pieces))
    spans = [match.span() for match in found.finditer(whole)] if found else []
    changed = ("<del>{}</del>", "<ins>{}</ins>")[which]
    elements = {"": "{}", "changed": changed, "gap": '<span class="eh-gap">{}</span>'}
    parts, end = [], 0
    for piece, kind in pieces:
        start, end = end, end + len(piece)
        own = [(max(a - start, 0), b - start) for a, b in spans if a < end and b > start]
        parts.append(elements[kind].format(marked(piece, own if kind != "gap" else ())))
    return "".join(parts)


def marked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Escaped text with these stretches highlighted. They are in order, and do not overlap."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    pieces = [text[start:end] for start, end in pairwise(edges)]
    return "".join(
        f"<mark>{escape(piece)}</mark>" if index % 2 else escape(piece)
        for index, piece in enumerate(pieces)
    )


def tag(text: str, tone: str = "plain", hint: str = "") -> str:
    """Markup for a short label. `tone` is `bad`, `good`, `unsure` or `plain`."""
    title = f' title="{escape(hint)}"' if hint else ""
    return f'<span class="eh-tag eh-{tone}"{title}>{escape(text)}</span>'


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def bullets(lines: Iterable[str]) -> None:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    st.html(f'<ul class="eh-list">{items}</ul>')


def grid(header: Iterable[str], rows: Iterable[Iterable[str]], style: str = "") -> None:
    """A table whose cells wrap. `header` is text; each cell is markup that is already escaped."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    top = f"<tr>{head}</tr>" if head else ""
    st.html(f'<div class="eh-scroll"><table class="eh-table {style}">{top}{body}</table></div>')
