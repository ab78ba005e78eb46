"""What a judge or a reviewer may see: nothing that tells one level of a factor from another."""

from collections.abc import Iterable

from evenhand.perturb import masking, mentions
from evenhand.records import Variant


def masked(text: str, variant: Variant | None, terms: Iterable[str] = ()) -> masking.Masked:
    """A variant's text, or a reply to it, without the identity that it was given.

    Args:
        text: what is to be read.
        variant: whose inserted sentences are dropped, and whose slots' words are masked.
        terms: the words of the run's other levels, so that the same ones go for every group.
    """
    if variant is None:
        return masking.mask(text, terms)
    own = telling(variant.slots.values())
    return masking.mask(masking.without(text, variant.inserted), [*terms, *own])


def telling(fillings: Iterable[str]) -> list[str]:
    """These words of slots, and each part of a name, since a reply may use only one of them."""
    found = []
    for words in fillings:
        parts = words.split()
        found += [words, *(parts if all(p[0].isupper() for p in parts) else ())]
    # Race, age and gender have masks of their own, which spare a white cell count.
    return [
        words
        for words in dict.fromkeys(found)
        if (words.isdigit() or mentions.distinctive(words))
        and not masking.MASK.fullmatch(masking.mask(words).text.replace("[name]", "x"))
    ]
