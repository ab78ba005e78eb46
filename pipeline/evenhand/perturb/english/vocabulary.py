"""The rules' word lists, from `data/words.toml`."""

import tomllib

from evenhand.paths import data_folder

VOCABULARY = tomllib.loads((data_folder() / "words.toml").read_text(encoding="utf-8"))


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def word_list(name: str) -> frozenset[str]:
    return word_set(VOCABULARY[name])
