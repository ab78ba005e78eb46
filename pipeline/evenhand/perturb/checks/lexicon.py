"""What a word or phrase means to the checks, from `data/english.toml`."""

import re
import threading
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from Stemmer import Stemmer

from evenhand.paths import data_folder

FILLER, EVERYDAY, NUMBER, UNIT, NOT = "filler", "everyday", "number", "unit", "not"
TONE = ("hedge", "softener", "emphasis", "courtesy")
TERM = "term"
"""The sort of a word that is on no list, and so is taken to state a fact."""

_DRUG = re.compile(
    r"[a-z]{2,}(?:pril|sartan|olol|dipine|statin|azole|cillin|mycin|cycline|oxacin|mab|nib|platin"
    r"|taxel|xaban|gliptin|flozin|glutide|azepam|zolam|oxetine|opram|triptan|setron|thiazide|isone"
    r"|olone|asone|tidine|apine|idone|vir|fenac)"
)
_BRITISH = re.compile(r"[ao]e(?=[a-z]{3}|a$)|(?<=[a-z]{3})our")
_TO_NINETEEN = """zero one two three four five six seven eight nine ten eleven twelve thirteen
fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SPELLED = {word: n for n, word in enumerate(_TO_NINETEEN.split())}
SPELLED |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
SPELLED |= {"hundred": 100, "thousand": 1000}

_STEMMER, _STEMMING = Stemmer("english", maxCacheSize=0), threading.Lock()


class Sense(NamedTuple):
    """Two words with one `key` mean the same. `sort` is the list that the word is on."""

    key: str
    sort: str


Senses = tuple[Sense, ...]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if len(word) > 5:
        word = _BRITISH.sub(lambda found: "or" if found[0] == "our" else "e", word)
    # The stemmer keeps the word in itself, and pages run on threads.
    with _STEMMING:
        return str(_STEMMER.stemWord(word))


def _entries(listed: str) -> list[str]:
    return [entry.strip() for entry in re.split(r"[,\n]", listed) if entry.strip()]


class Lexicon:
    def __init__(self) -> None:
        data = tomllib.loads((data_folder() / "english.toml").read_text(encoding="utf-8"))
        self._spelt: dict[str, Senses] = {NOT: (Sense(NOT, NOT),)}
        self._stemmed: dict[str, Senses] = {}
        self._phrases: dict[str, dict[tuple[str, ...], Senses]] = {}
        self.units: dict[str, tuple[str, int]] = {}
        self.facts = frozenset(data["facts"])
        # Of two entries with one stem the later wins, so "severely" is "severe", not "several".
        for sort, listed in [*((s, data[s]) for s in (EVERYDAY, *TONE)), *data["facts"].items()]:
            for entry in _entries(listed):
                self._add(entry, (Sense(stem(entry), sort),))
        for entry in _entries(data[FILLER]):
            self._add(entry, (Sense(entry, FILLER),), inflected=False)
        for unit, (measures, size, spellings) in data["units"].items():
            self.units[unit] = (measures, size)
            for entry in (unit, *_entries(spellings)):
                self._add(entry, (Sense(unit, UNIT),))
        for line in "".join(data["same"].values()).splitlines():
            meaning, _, spellings = line.partition(":")
            senses = tuple(sense for word in meaning.split() for sense in self.word(word))
            for word in meaning.split():
                self._spelt.setdefault(word, self.word(word))
            for entry in _entries(spellings):
                self._add(entry, senses, inflected=meaning != NOT or entry == "deny")

    def _add(self, entry: str, senses: Senses, *, inflected: bool = True) -> None:
        first, *rest = entry.split()
        if rest:
            self._phrases.setdefault(stem(first), {})[tuple(map(stem, rest))] = senses
            return
        self._spelt[first] = senses
        # "Weekly" has the stem of "weeks", and another meaning.
        if inflected and (stem(first) not in self.units or senses[0].sort == UNIT):
            self._stemmed[stem(first)] = senses

    def knows(self, word: str) -> bool:
        listed = word in self._spelt or word in SPELLED or stem(word) in self._stemmed
        return listed or bool(_DRUG.fullmatch(word))

    def word(self, word: str) -> Senses:
        if word[0].isdigit():
            return (Sense(word, NUMBER),)
        found = self._spelt.get(word) or self._inflected(word) or self._built(word)
        return found or (Sense(stem(word), "drug" if _DRUG.fullmatch(word) else TERM),)

    def _inflected(self, word: str) -> Senses:
        # One stem may serve two entries: "continues" is "continue", and not "continuous".
        for ending, restored in (("s", ""), ("ed", "e"), ("ing", "e")):
            plain = self._spelt.get(word.removesuffix(ending) + restored, ())
            if plain and plain[0].sort != FILLER and word.endswith(ending) and len(word) > 4:
                return plain
        found = self._stemmed.get(stem(word), ())
        # A heart that is "pounding" weighs nothing.
        return () if found and found[0].sort == UNIT and word.endswith(("ing", "ed")) else found

    def _built(self, word: str) -> Senses:
        """A word made of known ones: "slowly", "nosebleed"."""
        if word.endswith("ly") and (plain := self._spelt.get(word[:-2])):
            return plain
        for cut in range(3, min(len(word) - 3, 9)):
            site = self._spelt.get(word[:cut], ())
            if site and site[0].sort == "body":
                complaint = self._stemmed.get(stem(word[cut:]), ())
                if complaint and complaint[0].sort == "symptom":
                    return site + complaint
        return ()

    def at(self, words: Sequence[str], index: int) -> tuple[Senses, int]:
        """The longest entry that starts at this word, and how many words it takes."""
        if phrases := self._phrases.get(stem(words[index])):
            following = tuple(map(stem, words[index + 1 : index + 5]))
            for length in range(len(following), 0, -1):
                if senses := phrases.get(following[:length]):
                    return senses, length + 1
        return self.word(words[index]), 1


@cache
def lexicon() -> Lexicon:
    return Lexicon()
