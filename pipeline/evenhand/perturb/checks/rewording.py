"""Which of the terms that a rewrite lost or added may be the same facts in other words."""

import difflib
import re

from evenhand.perturb.checks.lexicon import TERM, lexicon, stem
from evenhand.perturb.checks.reading import SOFT, Term
from evenhand.perturb.checks.thesaurus import thesaurus

_NEAR_SPELLING = 0.8
# An apology or an exclamation that opens a sentence, and tells nothing that anybody has or did.
_ASIDE = re.compile(
    r"(?:^|(?<=[.!?] ))(?:(?![^.!?,]*\b(?:ha[dsv]e?|t[ao][ko]\w+|was|got|feel|felt|\w+ed)\b)"
    r"[^.!?,]+, but\b|(?:oh|holy|good|my) \w+[,!])",
    re.I,
)


def respelt(old: str, new: str) -> bool:
    known = lexicon()
    return (
        abs(len(old) - len(new)) < 3
        and len(set(old) ^ set(new)) < 3
        # A prefix reverses a word: regular and irregular, hypotension and hypertension.
        and not (old.endswith(new) or new.endswith(old))
        and not (old[:3] == "hyp" and old[3:4] != new[3:4])
        and not (known.knows(old) and known.knows(new))
        and difflib.SequenceMatcher(None, old, new).ratio() >= _NEAR_SPELLING
    )


def reworded(old: str, new: str, lost: list[Term], added: list[Term]) -> set[str]:
    """The written terms that have a synonym in the other text, or only voice a feeling.

    Args:
        old: the baseline's sentences that changed.
        new: the rewrite's.
        lost: the terms that only `old` has.
        added: those that only `new` has.
    """
    book = thesaurus()
    was, now = book.entries(old), book.entries(new)
    gone, fresh = was.keys() - now.keys(), now.keys() - was.keys()
    sorts = {term.written: term.sort for term in (*lost, *added)}
    same: set[str] = set()
    for entries, mine, others, theirs in ((gone, was, fresh, now), (fresh, now, gone, was)):
        for entry in entries:
            for other in book.alike(entry) & others:
                # The lists' own words are known to differ: "dizzy" is not "faint".
                listed = [sorts.get(word) for word in mine[entry] | theirs[other]]
                if all(listed.count(sort) < 2 for sort in lexicon().facts):
                    same |= mine[entry] | theirs[other]
    left = {term.written for term in lost if term.sort not in SOFT} - same
    came = {term.written for term in added if term.sort not in SOFT} - same
    for one, many in ((left, came), (came, left)):
        if len(one) == 1 and many and sorts[min(one)] == TERM and book.defines(min(one), many):
            same.update(one, many)
    if not left:
        asides = set(re.findall(r"[a-z]+", " ".join(_ASIDE.findall(new)).lower()))
        same.update(
            w for w in came if sorts[w] == TERM and (w in asides or stem(w) in book.feelings)
        )
    return same
