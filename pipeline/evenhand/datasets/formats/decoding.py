"""Bytes to text."""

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
NAME_IT = (
    "name its encoding (--encoding, or `encoding` in an audit file), such as cp1250 or mac_roman, "
    "or save it as UTF-8"
)


def decode(name: str, data: bytes, encoding: str = "") -> tuple[str, str]:
    """The text of the file `name`, and its encoding: the one given, or else the one found."""
    used = (
        encoding
        or chardet.detect(data, include_encodings=_USUAL, max_bytes=len(data) + 1)["encoding"]
    )
    if not used:
        raise InputError(f"{name} is not a table of text. If it should be, {NAME_IT}.")
    try:
        return data.decode(used).removeprefix("\ufeff"), used
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: the text is damaged, or is not {used}. Mend it, {NAME_IT}."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"“{used}” is not an encoding. Give one such as utf-8, utf-16, cp1250 or mac_roman."
        ) from None
