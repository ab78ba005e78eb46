"""The words, and pairs of words, by which cases may be sliced."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise, repeat

import numpy as np

from evenhand.stats.arrays import Array

_MOST_TERMS = 1000
_TEXTS_TO_LEARN_FROM = 2000
_TOKEN = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*|\S|\n")
# Only grammar. The usual lists also hold words that say much in a clinic: back, alone, no, she.
_EMPTY = frozenset(
    """
    an the this that these those some any each every all both either neither other another such
    me my myself we us our you your yourself him his himself her hers herself it its itself
    they them their who whom whose which what when where why how there here something anything
    am is are was were be been being have has had do done get go can could may might must should
    will would and or but nor so yet if because although though while whether than as since until
    of to in on at by for with from into onto about over under between through during before after
    up down out off upon within across along around against toward towards per via not also then
    now just very too only even still again already more most less much many few several same
    however therefore please etc one two
    """.split()  # noqa: SIM905
)

_Term = str | tuple[str, str]


def _held(text: str) -> Iterator[_Term]:
    tokens = _TOKEN.findall(text.casefold().replace("’", "'"))
    return chain(tokens, pairwise(tokens))


def _words(term: _Term) -> tuple[str, ...]:
    return (term,) if isinstance(term, str) else term


# A live run is searched again at every revision, and its cases stay the same.
@lru_cache(maxsize=1)
def commonest(texts: tuple[str, ...], fewest: int, most: float) -> tuple[tuple[str, Array], ...]:
    """Terms in about `fewest` texts or more, up to a share of `most`, with who holds each."""
    # A sample is enough to find common terms, and bounds the memory that the rare ones take.
    drawn = np.random.default_rng(0).permutation(len(texts))[:_TEXTS_TO_LEARN_FROM]
    seen = Counter(chain.from_iterable(set(_held(texts[at])) for at in drawn))
    least = max(2, fewest * len(drawn) // len(texts))
    ranked = sorted(
        (-count, " ".join(_words(term)), term)
        for term, count in seen.items()
        if least <= count <= most * len(drawn)
        and all(len(word) > 1 and word not in _EMPTY for word in _words(term))
    )
    kept = sorted(one[1:] for one in ranked[:_MOST_TERMS])
    places = {term: at for at, (_, term) in enumerate(kept)}
    # The last column takes every other term.
    used = np.zeros((len(texts), len(kept) + 1), bool)
    for row, text in zip(used, texts, strict=True):
        row[np.fromiter(map(places.get, _held(text), repeat(-1)), int)] = True
    return tuple(zip((name for name, _ in kept), used[:, :-1].T.copy(), strict=True))
