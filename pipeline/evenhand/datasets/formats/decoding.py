"""Bytes to text, in the encodings that spreadsheets save."""

import codecs
import re

from evenhand.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_LATIN = {
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "mac_roman": "Mac Roman",
    "cp850": "DOS 850",
}
_SAMPLE = 200_000
_FIX = "Save it as UTF-8 (in Excel, “CSV UTF-8”) or as .xlsx."


def decode(name: str, data: bytes) -> tuple[str, list[str]]:
    """The file's text, and a note for the user if its encoding had to be guessed."""
    declared = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), "")
    encoding = declared or _unmarked_utf16(data[:4096])
    if not encoding and len(re.findall(rb"[\x00-\x08\x0e-\x1a]", data[:4096])) > 40:
        raise _not_a_table(name)
    if data.startswith((b"%PDF", b"\x1f\x8b", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf")):
        raise _not_a_table(name)
    try:
        return data.decode(encoding or "utf-8"), []
    except UnicodeDecodeError as error:
        if encoding or _mostly_utf8(data):
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{name}, line {line}: the text is damaged or mixes two encodings. {_FIX}"
            ) from None
    text, label = _legacy(name, data)
    example = re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", text)
    shown = f" If “{example[0]}” looks wrong, save it as UTF-8." if example else ""
    return text, [f"{name} is not UTF-8, and was read as {label}.{shown}"]


def _not_a_table(name: str) -> InputError:
    return InputError(f"{name} is not a table. Use CSV, TSV, xlsx, JSON, JSON Lines or Parquet.")


def _unmarked_utf16(head: bytes) -> str:
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    return ""


def _mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - broken >= broken


def _legacy(name: str, data: bytes) -> tuple[str, str]:
    # Detectors guess badly on English with a few accents, so Latin text is settled here.
    if not re.search(rb"[\x80-\xff]{5}", data):
        readings = []
        for encoding, label in _LATIN.items():
            try:
                readings.append((data.decode(encoding), label))
            except UnicodeDecodeError:
                continue
        return min(readings, key=lambda reading: _oddities(reading[0][:_SAMPLE]))

    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    if best is None:
        raise InputError(f"The encoding of {name} cannot be told. {_FIX}")
    return str(best), best.encoding


def _oddities(text: str) -> int:
    """How many words hold a capital or a symbol where only a small letter makes sense."""
    inside = re.findall(r"(?<=[A-Za-z])[^\x00-\x7f](?=[a-z])", text)
    odd = sum(not (char.islower() or char in "’‘“”–—…´°×·\xa0\xad") for char in inside)
    # The florin sign counts as a small letter, but is nearly always a Mac's É.
    return odd + text.count("ƒ")
