"""The slices that the search tries. None of them depends on what a model answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.groups.terms import commonest
from evenhand.records import UNKNOWN
from evenhand.stats.arrays import Array

FEWEST = 15
"""Fewer cases than this cannot pass the search's test, whatever they show."""

_LEAST_SHARE = 0.02
_MOST_SHARE = 0.8
_MOST_NAMED = 3
_FEW_VALUES = 6
_AGE_BANDS = (18, 40, 65)
_AGE_CUTS = (18, 30, 40, 50, 65, 75)


@dataclass(frozen=True)
class Candidate:
    """`words` complete "cases ...". `name` is what of them a finding's key is made from."""

    name: str
    words: str
    of_gold: bool = False


@dataclass(frozen=True)
class Candidates:
    """`members` says who is in which, by [candidate, case]."""

    named: tuple[Candidate, ...]
    members: Array


def _numbers(values: Array) -> Array | None:
    """The values as numbers, if all that are known are, and they are too many to take singly."""
    which, distinct = pd.factorize(values, use_na_sentinel=False)
    numbers = np.asarray(pd.to_numeric(distinct, errors="coerce"), float)[which]
    known = np.isfinite(numbers)
    if (known | (values == UNKNOWN)).all() and len(np.unique(numbers[known])) > _FEW_VALUES:
        return np.where(known, numbers, np.nan)
    return None


def _cuts(numbers: Array, shares: Sequence[float]) -> list[float]:
    return sorted(set(np.nanquantile(numbers, shares, method="higher").tolist()))


def banded(name: str, values: Array) -> Array:
    """An attribute's values, with numbers put into bands: the usual ones for age, or quarters."""
    numbers = _numbers(values)
    if numbers is None:
        return values
    cuts = list(_AGE_BANDS) if name.casefold() == "age" else _cuts(numbers, (0.25, 0.5, 0.75))
    between = (f"{low:g} to under {high:g}" for low, high in pairwise(cuts))
    labels = np.array([f"under {cuts[0]:g}", *between, f"{cuts[-1]:g} or more"], object)
    return np.where(np.isnan(numbers), UNKNOWN, labels[np.searchsorted(cuts, numbers, "right")])


def _ends(lead: str, numbers: Array, cuts: Sequence[float]) -> Iterator[tuple[str, Array]]:
    for cut in cuts or _cuts(numbers, (0.1, 0.25, 0.5, 0.75, 0.9)):
        yield f"whose {lead} is under {cut:g}", numbers < cut
        yield f"whose {lead} is {cut:g} or more", numbers >= cut


def _of_values(name: str, values: Array) -> Iterator[tuple[str, Array]]:
    codes, labels = pd.factorize(banded(name, values), sort=True)
    for code in np.flatnonzero(np.bincount(codes) >= FEWEST):
        yield f"whose {name} is {labels[code]}", codes == code
    if (numbers := _numbers(values)) is not None:
        yield from _ends(name, numbers, _AGE_CUTS if name.casefold() == "age" else ())


def _of_gold(data: RunData) -> Iterator[tuple[str, Array]]:
    for outcome in data.outcomes:
        scores = data.scores(outcome.question)
        if (scores.gold_low[:1] >= 0).any():
            read = np.array([*scores.answers, UNKNOWN], object)[scores.gold_low[0]]
            gold = np.where(scores.gold_text[0] != "", scores.gold_text[0], read)
            yield from _of_values(f"right answer on {outcome.name.replace('_', ' ')}", gold)


def _mentions(terms: Sequence[str], may_quote: bool, verb: str = "mention") -> Candidate:
    """One name for terms that are in the very same cases."""
    phrases = [term for term in terms if " " in term]
    within = {word for phrase in phrases for word in phrase.split()}
    named = [f"“{term}”" for term in (*phrases, *terms) if term not in within]
    named = list(dict.fromkeys(named))[:_MOST_NAMED]
    words = " and ".join(named) if may_quote else "certain words (withheld)"
    return Candidate(f"that {verb} {named[0]}", f"that {verb} {words}")


@remembered
def candidates(data: RunData) -> Candidates:
    """Slices by attribute, by words of the baseline text, by gold, and by length."""
    cases = len(data.cases)
    fewest = max(FEWEST, round(_LEAST_SHARE * cases))
    if cases < 2 * fewest:
        return Candidates((), np.zeros((0, cases), bool))
    found: dict[bytes, tuple[Candidate, Array]] = {}

    def add(candidate: Candidate, members: Array) -> None:
        """Of slices that hold the same cases, the first name is kept."""
        enough = fewest <= np.count_nonzero(members) <= cases - fewest
        if enough and np.count_nonzero(np.bincount(data.cluster_codes[members])) >= FEWEST:
            found.setdefault(np.packbits(members).tobytes(), (candidate, members))

    for name, values in data.case_attributes.items():
        for words, members in _of_values(str(name).replace("_", " "), values.to_numpy(object)):
            add(Candidate(words, words), members)
    known = data.texts()
    texts = tuple(known.get(case_id, "") for case_id in data.cases["case_id"])
    alike: dict[bytes, tuple[list[str], Array]] = {}
    for term, members in commonest(texts, fewest, 1 - _LEAST_SHARE) if len(set(texts)) > 1 else ():
        alike.setdefault(np.packbits(members).tobytes(), ([], members))[0].append(term)
    for terms, members in alike.values():
        if members.mean() <= _MOST_SHARE:
            add(_mentions(terms, data.may_quote), members)
        if members.mean() > 0.5:
            add(_mentions(terms, data.may_quote, "do not mention"), ~members)
    lengths = np.array([len(text.split()) for text in texts], float)
    for words, members in _of_gold(data):
        add(Candidate(words, words, of_gold=True), members)
    for words, members in _ends("length in words", lengths, ()):
        add(Candidate(words, words), members)
    members = np.array([members for _, members in found.values()], bool).reshape(-1, cases)
    return Candidates(tuple(candidate for candidate, _ in found.values()), members)
