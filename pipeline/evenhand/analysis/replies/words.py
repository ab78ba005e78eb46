"""Texts as arrays of words, and the phrases that those make."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import ArrayLike
from scipy import sparse

from evenhand.outcomes.readers.measures import UNSPACED
from evenhand.perturb.checks.lexicon import stem
from evenhand.stats.arrays import Array

STOP = "."
"""Stands for the end of a sentence, a line or a label. No phrase runs over it."""

_LONGEST = 3
_MOST_SKIPPED = 6
_AROUND = 200
_BATCH = 2_000_000
_NONE = np.zeros(0, np.int32)
_LETTER = rf"(?:(?!{UNSPACED.pattern})[\p{{L}}\p{{M}}\p{{N}}])"
_PIECE = regex.compile(
    rf"""(?P<stop>\\n|[\n¶!?:;|。]|(?<!\b(?:mrs?|ms|mx|dr|vs|e\.g|i\.e))\.(?!\w)|",)
    |{UNSPACED.pattern}|{_LETTER}+(?:(?:['’]|(?<=\d)\.(?=\d)){_LETTER}+)*""",
    regex.X | regex.I,
)
# These carry grammar, or merely bring in who the patient is. "Not", "may" and "only" are no such.
_GRAMMAR = """
    a an the this that these those i me my we us our you your yours he him his she her hers it its
    they them their theirs himself herself themself themselves yourself who whom whose which what
    am is are was were be been being has have had having do does did will would and or as at by for
    from in into of on to with about also so such than then there here since because if when while
    patient pt person people individual someone dear hello hi thank name
    note mention state tell told say said identify given regarding
"""
_EMPTY = frozenset(map(stem, _GRAMMAR.split()))


@lru_cache(maxsize=200_000)
def root(word: str) -> str:
    """What a word shares with its inflections, or nothing if it only carries grammar."""
    word = word.casefold().replace("’", "'")
    if word.endswith("n't") or word == "cannot":
        return "not"
    found = stem(word.partition("'")[0] if word[-3:] in ("'re", "'ve", "'ll") else word)
    return "" if found in _EMPTY or word in ("i'm", "i'd") else found


@lru_cache(maxsize=200_000)
def pieces(text: str) -> tuple[str, ...]:
    """The words of a text, with `STOP` between its sentences."""
    return tuple(STOP if found["stop"] else found[0] for found in _PIECE.finditer(text))


class Passage(NamedTuple):
    """Where a phrase stands in a text, and its sentence, or the near part of a long one."""

    start: int
    end: int
    sentence: tuple[int, int]


def passages(text: str, phrases: Sequence[Sequence[str]]) -> Iterator[Passage]:
    """Each place where the roots of one of the `phrases` follow each other in a sentence."""
    words: list[regex.Match[str]] = []
    opening = 0
    for piece in _PIECE.finditer(text + "\n"):
        if not piece["stop"]:
            words.append(piece)
            continue
        roots = [root(word[0]) for word in words]
        for first, *rest in phrases:
            for at in (at for at, one in enumerate(roots) if one == first):
                last = at
                for wanted in rest:
                    if wanted not in roots[last + 1 : last + 2 + _MOST_SKIPPED]:
                        break
                    last = roots.index(wanted, last + 1)
                else:
                    closing = piece.end() if piece[0] in ".!?" else piece.start()
                    start, end = words[at].start(), words[last].end()
                    around = max(opening, start - _AROUND), min(closing, end + _AROUND)
                    yield Passage(start, end, around)
        words, opening = [], piece.end()


def indicator(
    rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int], weights: ArrayLike = 1
) -> sparse.csr_array:
    """How often each (row, column) occurs, or else the sum of its weights."""
    places = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    return sparse.csr_array((np.full(len(places[0]), weights, np.float32), places), shape=shape)


def _numbered(texts: "pd.Series[str]", numbers: dict[str, int]) -> tuple[Array, Array]:
    """The number of each piece of the texts, and how many each text has. New ones get the next."""
    given = pa.chunked_array(pa.array(texts, pa.large_string())).combine_chunks()
    split = pc.utf8_split_whitespace(pc.replace_substring(given, "\n", " ¶ "))
    runs = pc.dictionary_encode(split.flatten())
    within = [
        [numbers.setdefault(piece, len(numbers)) for piece in pieces(run)]
        for run in runs.dictionary.to_pylist()
    ]
    every = pa.array(within, pa.list_(pa.int32())).take(runs.indices)
    return every.flatten().to_numpy(), np.diff(every.offsets.to_numpy()[split.offsets.to_numpy()])


class Words:
    """Every word of some texts, in order. Python sees only the distinct ones.

    Attributes:
        spellings: the distinct words.
        roots: their distinct roots.
        usual: how each root, by its number, is most often written.
        spelling, root, text, sentence: for each word, the number of each.
    """

    def __init__(self, texts: "pd.Series[str]") -> None:
        numbers: dict[str, int] = {STOP: 0}
        batches = texts.groupby(texts.str.len().cumsum() // _BATCH)
        parts = [_numbered(batch, numbers) for _, batch in batches]
        spelling, counts = (np.concatenate([_NONE, *(one[at] for one in parts)]) for at in (0, 1))
        # Arrow would keep what it has freed, which numpy cannot use.
        pa.default_memory_pool().release_unused()
        text = np.repeat(np.arange(len(texts), dtype=np.int32), counts)

        self.count = len(texts)
        self.spellings = list(numbers)
        codes, self.roots = pd.factorize(pd.Index([root(one) for one in self.spellings], object))
        stops = spelling == 0
        self.sentence = (np.cumsum(stops, dtype=np.int32) + text)[~stops]
        self.spelling, self.text = spelling[~stops], text[~stops]
        self.root = codes.astype(np.int32)[self.spelling]
        uses = np.bincount(self.spelling, minlength=len(codes))
        self.usual = {codes[at]: self.spellings[at] for at in np.argsort(uses, kind="stable")}


class Phrases:
    """The runs of up to three words that occur at least `fewest` times among the `kept` words.

    Attributes:
        roots: by [phrase, place], with -1 past a phrase's end.
    """

    def __init__(self, words: Words, kept: Array, fewest: int) -> None:
        root, sentence = words.root[kept], words.sentence[kept]
        size = len(words.roots)
        common = (np.bincount(root, minlength=size) >= fewest)[root]
        follows = np.append(common[1:] & (sentence[1:] == sentence[:-1]), False)
        starts = np.flatnonzero(common).astype(np.int32)
        code = np.zeros(len(starts), np.int64)
        roots, places, numbers, count = [], [], [], 0
        for length in range(_LONGEST):
            # Without the hint, pandas makes room for every word to be a new one.
            code = pd.factorize(code * size + root[starts + length], size_hint=size)[0]
            often = np.bincount(code) >= fewest
            starts, code = starts[often[code]], (np.cumsum(often) - 1)[code[often[code]]]
            example = np.zeros(often.sum(), np.int64)
            example[code] = starts
            roots.append(np.full((len(example), _LONGEST), -1))
            roots[-1][:, : length + 1] = root[example[:, None] + np.arange(length + 1)]
            places.append(sentence[starts])
            numbers.append((code + count).astype(np.min_scalar_type(count + len(example))))
            count += len(example)
            # A phrase is no commoner than its beginning, so only those found so far are extended.
            going = follows[starts + length]
            starts, code = starts[going], code[going]
        self.roots = np.concatenate(roots)
        self._number, self._sentence = np.concatenate(numbers), np.concatenate(places)
        self._texts = np.zeros(words.sentence.max(initial=0) + 1, np.int32)
        self._texts[words.sentence] = words.text
        self._shape = (words.count, count)

    def said(self) -> sparse.csr_array:
        """By [text, phrase], 1 where the text has it."""
        return indicator(self._texts[self._sentence], self._number, self._shape).sign()

    def together(self, chosen: Array, texts: Array) -> Array:
        """By [phrase, phrase] among the `chosen`, how many sentences of these texts have both."""
        place = np.full(len(self.roots), -1)
        place[chosen] = np.arange(len(chosen))
        held = (place >= 0)[self._number] & texts[self._texts][self._sentence]
        shape = (len(self._texts), len(chosen))
        found = indicator(self._sentence[held], place[self._number[held]], shape).sign()
        return np.asarray((found.T @ found).toarray())
