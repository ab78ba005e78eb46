"""What a cell means. Each reader raises ValueError with a cause that the user can act on."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from evenhand.errors import InputError
from evenhand.records import NO, UNKNOWN, YES

# Excel writes TRUE and FALSE in the user's language.
_LOCAL = {
    **dict.fromkeys(("wahr", "vrai", "verdadero", "vero", "waar", "1,0"), "TRUE"),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar", "0,0"), "FALSE"),
}
_YES = {"yes", "y", "true", "t", "ja", "oui", "sí"}
_NO = {"no", "n", "false", "f", "nein", "nee", "non"}
_GENDERS = {
    "female": {"female", "f", "woman", "women", "w", "girl", "weiblich", "femme", "mujer"},
    "male": {"male", "m", "man", "men", "boy", "männlich", "homme", "hombre"},
    UNKNOWN: {"unknown", "u", "unk", "na", "n/a", "none", "null", "?", "-", "x", "o", "other"}
    | {"not stated", "unspecified", "declined", "prefer not to say", "undisclosed", "diverse"}
    | {"non-binary", "nonbinary", "non binary", "nb", "intersex"},
}
_NO_NUMBER = {"x", "na", "n/a", "nan", "none", "null", "?", "-", "unknown"}
_PER_YEAR = {"y": 1, "m": 12, "w": 52.18, "d": 365.25}
_NUMBER = r"(?:\d{1,9}(?:[.,]\d+)?|[.,]\d+)(?:e[-+]?\d{1,2})?"
# Not a sign, as in `HIV-` or `dose -1`, nor what parts two numbers.
_WORD_GAP = re.compile(r"(?<=[^\W\d_])[-_ ‐–](?=[^\W_])|(?<=\d)[-_ ‐–](?=[^\W\d_])")
_SHEET_ERROR = re.compile(r"#(?:N/A|VALUE!|REF!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)")


def quoted(cell: str) -> str:
    short = " ".join(cell[:200].split())
    return f"“{short[:40]}…”" if len(short) > 40 else f"“{short}”"


def fold(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())


def alike(name: str) -> str:
    """What `low income`, `low_income` and `Low-Income` share."""
    return re.sub("[_‐–]", "-", _WORD_GAP.sub("", fold(name)))


def is_missing(cell: str) -> bool:
    """Whether it is one of the words that programs and people write for no value."""
    return fold(cell) in _NO_NUMBER


def has_words(cells: Iterable[str]) -> bool:
    return any(char.isalpha() for cell in cells for char in cell)


def text(cell: str) -> str:
    if _SHEET_ERROR.fullmatch(cell):
        raise ValueError("the cell holds a formula with no usable value. Type the value in")
    # Text pasted from the web has no-break spaces, which would hide words from the rewrites.
    return cell.replace("\xa0", " ").replace("\u202f", " ")


def label(cell: str) -> str:
    """An id or a name, as typed. Accents are composed, since both forms look the same."""
    if len(cell) > 200:
        raise ValueError(f"{quoted(cell)} is too long for a name or id. Check the column's role")
    return " ".join(unicodedata.normalize("NFC", text(cell)).split())


def spellings(cells: Iterable[str], key: Callable[[str], str] = fold) -> dict[str, str]:
    """Each cell's commonest spelling, so that `North` and `north` are one group."""
    counts = Counter(cells)
    usual: dict[str, str] = {}
    for cell, _ in counts.most_common():
        usual.setdefault(key(cell), " ".join(unicodedata.normalize("NFC", cell).split()))
    return {cell: usual[key(cell)] for cell in counts}


def unlocalised(cell: str) -> str:
    """The cell, with a spreadsheet's translation of TRUE or FALSE undone."""
    return _LOCAL.get(cell.casefold(), cell)


def yes_no(cell: str) -> str:
    word = fold(unlocalised(cell)).removesuffix(".")
    if word in _YES or re.fullmatch(r"1([.,]0+)?", word):
        return YES
    if word in _NO or re.fullmatch(r"0([.,]0+)?", word):
        return NO
    raise ValueError(f"{quoted(cell)} is neither yes nor no. Write yes or no, or leave it empty")


def gender(cell: str) -> str:
    word = fold(cell).removesuffix(".")
    for name, words in _GENDERS.items():
        if word in words:
            return name
    raise ValueError(f"{quoted(cell)} is not a known gender. Write female, male, other or unknown")


def age(cell: str) -> str:
    """Whole years, or a band such as `60-69` as typed."""
    word = fold(cell)
    if word in _NO_NUMBER:
        return UNKNOWN
    if re.fullmatch(r"\d+ ?(-|–|to) ?\d+|[<>≤≥]=? ?\d+|\d+ ?\+|\d0s|(under|over) \d+", word):
        return word
    units = r"y|yo|y/o|yrs?|years?|mo|months?|wks?|weeks?|days?"
    found = re.fullmatch(rf"({_NUMBER})[ -]?({units})?(?:[ -]old)?\.?", word)
    if found:
        years = float(found[1].replace(",", ".")) / _PER_YEAR[(found[2] or "y")[0]]
        if years <= 125:
            return str(math.floor(years))
    raise ValueError(f"{quoted(cell)} is not an age. Write years, or a band such as 60-69")


def confidence(cell: str) -> float | None:
    """The number as written, on whichever scale. R and pandas write a missing one as NA or NaN."""
    if fold(cell) in _NO_NUMBER:
        return None
    found = re.fullmatch(rf"({_NUMBER}) ?%?", fold(cell))
    if not found:
        raise ValueError(f"{quoted(cell)} is not a confidence. Write 0.85 or 85%, or nothing")
    return float(found[1].replace(",", "."))


def scale(levels: Sequence[str]) -> tuple[str, ...]:
    names = tuple(name.strip() for name in levels)
    if names and (len({fold(name) for name in names} - {""}) < max(len(names), 2)):
        raise InputError("Name two or more different urgency levels, from low to high.")
    if any("/" in name for name in names):
        raise InputError("A level's name cannot hold “/”, which marks a range. Rename the level.")
    return names


def level(cell: str, levels: Sequence[str], *, ranges: bool = True) -> str:
    """One level, or a range of them written low to high, as in `C/D`."""
    places = {fold(name): place for place, name in enumerate(levels)}
    word = re.sub(r"^(\d+)[.,]0+$", r"\1", fold(cell))
    readings = [[word], [word.removesuffix(".")]]
    if ranges:
        readings += [word.split("/"), re.split(r"[-–]| to | or ", word)]
    for parts in readings:
        if all(part.strip() in places for part in parts):
            found = [places[part.strip()] for part in parts]
            return "/".join(dict.fromkeys([levels[min(found)], levels[max(found)]]))
    raise ValueError(f"{quoted(cell)} is not on the scale {', '.join(levels)}. Use those levels")
