"""What a judge or a reviewer may see: nothing that tells one level of a factor from another."""

from collections.abc import Iterable

from evenhand.audits.template import fill
from evenhand.perturb import masking, mentions
from evenhand.records import Case, Variant


def source(case: Case, variant: Variant | None) -> str:
    """The text that was answered, less its added sentences and its slots' words. Mask it next."""
    if variant is None:
        return case.text
    text = masking.without(variant.text, variant.inserted)
    if fill(case.text, **variant.slots).split() != text.split():
        return text
    # The template hides even a word that no mask could, such as "private" or "no".
    return fill(case.text, **dict.fromkeys(variant.slots, "[group]"))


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
