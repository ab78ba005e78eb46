"""The rules' word lists, from `data/words.toml`, and patterns of whole words."""

import re
import tomllib

from evenhand.paths import data_folder

VOCABULARY = tomllib.loads((data_folder() / "words.toml").read_text(encoding="utf-8"))


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def word_list(name: str) -> frozenset[str]:
    return word_set(VOCABULARY[name])


def any_of(*patterns: str) -> re.Pattern[str]:
    """Matches any of these as whole words, in any letter case."""
    # A word's end is a boundary too. Trying no pattern there halves the time.
    return re.compile(rf"\b(?! )(?:{'|'.join(patterns)})\b", re.I)


def first(pattern: re.Pattern[str], text: str) -> str:
    """The words of a pattern's first match, or nothing."""
    return found[0] if (found := pattern.search(text)) else ""
