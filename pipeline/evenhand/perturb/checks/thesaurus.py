"""Which words may mean the same, from `data/thesaurus.txt`.

A dictionary cannot tell which sense a text means, so it only ever turns a flag into `unchecked`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from evenhand.paths import data_folder
from evenhand.perturb.checks.lexicon import stem


class Thesaurus:
    def __init__(self) -> None:
        self._alike: dict[str, set[str]] = defaultdict(set)
        self._defined: dict[str, set[str]] = defaultdict(set)
        self._bases: dict[str, set[str]] = defaultdict(set)
        self.feelings: set[str] = set()
        for line in (data_folder() / "thesaurus.txt").read_text(encoding="utf-8").splitlines():
            if line.startswith("!"):
                self.feelings.add(line[2:])
            elif not line.startswith("#"):
                words, *rest = re.split(r" ([>:=]) ", line)
                mark, others = rest or (">", words)
                table = {">": self._alike, ":": self._defined, "=": self._bases}[mark]
                for word in words.split():
                    table[word].update(others.split())

    def forms(self, word: str) -> set[str]:
        """The stems that it may be a form of: "gone" of "go", and "larger" of "large"."""
        found = {stem(word), *self._bases.get(stem(word), ())}
        return found | {stem(word[:-1])} if word.endswith(("ger", "der")) else found

    def entries(self, text: str) -> dict[str, set[str]]:
        """Each word and pair of words of a text as the file would list it, and those words."""
        words = re.findall(r"[a-z]+", text.lower())
        found: dict[str, set[str]] = defaultdict(set)
        for word in words:
            for form in self.forms(word):
                found[form].add(word)
        for first, second in pairwise(words):
            for form in self.forms(first):
                found[f"{form}_{stem(second)}"].update((first, second))
        return found

    def alike(self, entry: str) -> set[str]:
        return self._alike.get(entry, set())

    def defines(self, word: str, words: Iterable[str]) -> bool:
        """Whether all these are in its definition, as "ringing" and "ears" are for "tinnitus"."""
        said = self._defined.get(stem(word), set())
        return all(said & self.forms(each) for each in words)

    def knows(self, word: str) -> bool:
        return any(form in self._alike for form in self.forms(word))


@cache
def thesaurus() -> Thesaurus:
    return Thesaurus()
