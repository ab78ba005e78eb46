"""Bytes to text."""

import codecs
import io
from collections.abc import Iterator

import chardet

from evenhand.datasets.formats import limits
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
# The first block has to hold the header and a row, by which the separator is chosen.
_BLOCK = 2 * limits.MAX_TEXT_LENGTH
NAME_IT = (
    "name its encoding (--encoding, or `encoding` in an audit file), such as cp1250 or mac_roman, "
    "or save it as UTF-8"
)


def encoding_of(name: str, data: bytes) -> str:
    found = chardet.detect(data, include_encodings=_USUAL, max_bytes=len(data) + 1)["encoding"]
    if not found:
        raise InputError(f"{name} is not a table of text. If it should be, {NAME_IT}.")
    return found


def blocks(name: str, data: bytes, encoding: str) -> Iterator[str]:
    """The text in blocks of whole lines. As one string, a single emoji would quadruple its size."""
    try:
        if codecs.lookup(encoding).name in ("utf-16", "utf-32"):
            # Read as a stream, these two refuse a file that has no byte-order mark.
            yield data.decode(encoding)
            return
        stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="\n")
        yield (stream.read(_BLOCK) + stream.readline()).removeprefix("\ufeff")
        while block := stream.read(_BLOCK) + stream.readline():
            yield block
    except UnicodeError:
        raise InputError(
            f"{name}, line {_damaged_line(data, encoding)}: the text is damaged, or is not "
            f"{encoding}. Mend it, {NAME_IT}."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"“{encoding}” is not an encoding. Give one such as utf-8, utf-16, cp1250 or mac_roman."
        ) from None


def decode(name: str, data: bytes, encoding: str = "") -> tuple[str, str]:
    """The text of the file `name`, and its encoding: the one given, or else the one found."""
    used = encoding or encoding_of(name, data)
    return "".join(blocks(name, data, used)), used


def _damaged_line(data: bytes, encoding: str) -> int:
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        return data.count(b"\n", 0, error.start) + 1
    return 1
