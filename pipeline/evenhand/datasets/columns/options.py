"""A multiple-choice question's options and its right answer."""

import json
import re
from collections.abc import Iterable, Mapping

from evenhand.datasets.columns import values
from evenhand.datasets.columns.roles import Role
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row

LETTERS = "ABCDEFGHIJ"
ROLES = (
    *(
        Role(
            letter,
            tuple(f"{word} {letter}" for word in ("option", "options", "choice", "answer", "op")),
            label=f"Option {letter}",
        )
        for letter in LETTERS
    ),
    Role("options", ("choices",), label="All options, as a JSON list"),
)

_BARE = re.compile(r"(?:option )?\(?([a-j])[).:]?")


def tidy(text: str) -> str:
    """Drop the line break and lone quotation mark that end some of MedQA's texts."""
    text = re.sub(r'\n"$', "", text.strip())
    return (text[:-1] if text.endswith('?"') and text.count('"') % 2 else text).strip()


def read_options(row: Row, roles: Mapping[str, str], problems: Problems) -> dict[str, str]:
    listed = problems.read(row, roles.get("options"), _listed)
    found = listed or {
        letter: problems.read(row, roles.get(letter), values.text) or "" for letter in LETTERS
    }
    options = {letter: tidy(text) for letter, text in found.items() if text}
    if options and (len(options) < 2 or "".join(options) != LETTERS[: len(options)]):
        gap = next(letter for letter in LETTERS if letter not in options)
        column = roles.get(gap) or roles.get("options") or gap
        problems.add(row, column, f"option {gap} is missing. Give two or more, from A on")
    return options


def _listed(cell: str) -> dict[str, str]:
    try:
        given = json.loads(cell, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        given = None
    if isinstance(given, list) and len(given) <= len(LETTERS):
        given = dict(zip(LETTERS, given, strict=False))
    if isinstance(given, dict) and all(isinstance(text, str) for text in given.values()):
        options = {letter.strip().upper(): text for letter, text in given.items()}
        if set(options) <= set(LETTERS):
            return dict(sorted(options.items()))
    raise ValueError('not a list of up to ten options. Write ["…", "…"], or use columns A to D')


def in_words(cells: Iterable[str]) -> bool:
    """Whether most of a column's answers are written out, and not given as letters."""
    given = [values.fold(cell) for cell in cells if cell]
    return 2 * sum(not _BARE.fullmatch(cell) for cell in given) > len(given)


def letter(cell: str, options: Mapping[str, str], *, worded: bool = False) -> str:
    """The option that a cell names, by its letter or its text. With no options, any letter.

    In a `worded` column, “A” is the option that reads A, as a blood group does, if there is one.
    """
    word = values.fold(tidy(cell))
    if worded and (same := [name for name, text in options.items() if values.fold(text) == word]):
        return same[0]
    bare = _BARE.fullmatch(word)
    if bare and (not options or bare[1].upper() in options):
        return bare[1].upper()
    named = [
        name
        for name, text in options.items()
        if re.fullmatch(rf"(\(?{name.lower()}[).:] ?)?{re.escape(values.fold(text))}\.?", word)
    ]
    if len(named) == 1:
        return named[0]
    choices = f"its options ({', '.join(options)})" if options else "the letters A to J"
    raise ValueError(f"the answer {values.quoted(cell)} is not among {choices}. Write one letter")
