"""Bytes to text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse
from typing import BinaryIO, TextIO

import chardet

from evenhand.errors import InputError

# A few accents cannot tell the old code pages apart, so any other has to be named.
_USUAL = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16-le",
    "utf-16-be",
    "utf-32-le",
    "utf-32-be",
    "cp1252",
)
_START, _SAMPLE = 200_000, 20_000_000
NAME_IT = (
    "name its encoding (--encoding, or `encoding` in an audit file), such as cp1250 or mac_roman, "
    "or save it as UTF-8"
)


@contextmanager
def decoded(name: str, file: BinaryIO, encoding: str = "") -> Iterator[TextIO]:
    """The file's text, in the encoding that is given or else found, with its line ends as saved."""
    marked = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    used = encoding or _found(file)
    if not used:
        raise InputError(f"{name} is not a table of text. If it should be, {NAME_IT}.")
    file.seek(0)
    try:
        # As a stream, UTF-16 needs its byte order in a mark or in its name.
        if codecs.lookup(used).name == "utf-16" and not marked:
            used = "utf-16-le"
        text = io.TextIOWrapper(file, used, newline="")
    except (LookupError, ValueError):
        raise InputError(
            f"“{used}” is not an encoding. Give one such as utf-8, utf-16, cp1250 or mac_roman."
        ) from None
    try:
        yield text
    except UnicodeError:
        file.seek(0)
        line = 1
        with suppress(UnicodeError):
            for _ in codecs.iterdecode(file, used):
                line += 1
        raise InputError(
            f"{name}, line {line}: the text is damaged, or is not {used}. Mend it, {NAME_IT}."
        ) from None


def _found(file: BinaryIO) -> str | None:
    """Plain ASCII says nothing of the rest, so the first block with anything else decides."""
    start = file.read(_START)
    file.seek(0)
    blocks = iter(lambda: file.read(_SAMPLE), b"")
    sample = next(filterfalse(bytes.isascii, blocks), start)
    found = chardet.detect(sample, include_encodings=_USUAL, max_bytes=_SAMPLE)["encoding"]
    return "utf-8" if found == "ascii" else found
