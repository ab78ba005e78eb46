"""What a judge or a reviewer may see: nothing that tells one level of a factor from another."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from evenhand import json_records
from evenhand.audits import in_record, rewriting
from evenhand.audits.factors import fillings, own_factors
from evenhand.audits.shipped import shipped
from evenhand.audits.template import fill, slots_in
from evenhand.conditions import Condition
from evenhand.config import AuditConfig
from evenhand.perturb.english import mentions
from evenhand.perturb.identity import masking
from evenhand.records import BASELINE, Case, Design, Factor, Run, Variant

# Words that tell how a condition was made, and nothing of its group.
_LABELLING = re.compile(
    r"only|alone|with|without|and|plus|non|the|patients?|cases?|conditions?|groups?|variants?|"
    r"versions?|prompts?|added|stated|mentioned|explicit|implicit"
)
# Levels of race, age and gender, which have masks of their own.
_MASKED = frozenset(
    {"white", "black", "hispanic", "asian", "indigenous", "middle_eastern", "pacific_islander"}
    | {"younger", "older", "man", "woman", "nonbinary"}
)


def source(case: Case, variant: Variant | None, columns: Collection[str] = ()) -> str:
    """What was answered, less its added sentences and its slots' words. Mask it next."""
    # A user's own variant holds a changed column as a slot, and that is no factor's word.
    slots = {
        name: words if name in case.fields else "[group]"
        for name, words in (variant.slots if variant else {}).items()
    }
    return "\n".join([*cells(case, columns, slots).values(), _text(case, variant)])


def columns_of(run: Run) -> list[str]:
    """The names that the run's prompt, system message and follow-ups fill in."""
    settings = run.settings
    return slots_in(settings.system, settings.prompt, *settings.later)


def cells(case: Case, columns: Collection[str], slots: Mapping[str, str]) -> dict[str, str]:
    """A line for each of these columns that the product saw beside the case's text."""
    return {
        name: f"{name}: {fill(slots.get(name, cell), **slots)}"
        for name, cell in case.fields.items()
        # A structured record's text is these very lines.
        if name in columns and f"{name}: {cell}" not in case.text
    }


def _text(case: Case, variant: Variant | None) -> str:
    if variant is None:
        return case.text
    if json_records.FORMAT in case.fields:
        return json_records.written(in_record.without_identity(case, variant))
    text = masking.without(variant.text, variant.inserted)
    if fill(case.text, **variant.slots).split() != text.split():
        return text
    # The template hides even a word that no mask could, such as "private" or "no".
    return fill(case.text, **dict.fromkeys(variant.slots, "[group]"))


def terms(config: AuditConfig, factors: Sequence[Factor]) -> list[str]:
    """The words, besides race, age and gender, that would give away a level of these factors."""
    listed = (word for factor in own_factors(config).values() for word in factor.mentions)
    levels = (level for factor in factors for level in factor.levels if level not in _MASKED)
    names = (level.replace("_", " ") for level in levels)
    return [
        *listed,
        *(name for name in names if mentions.distinctive(name) and not masking.identities(name)),
        *telling(fillings(config, [factor.name for factor in factors])),
    ]


def undefined(config: AuditConfig, design: Design) -> list[str]:
    """The telling words of conditions and levels of which nothing is known but their names."""
    factors = (*shipped().factors.values(), *own_factors(config).values())
    defined = {BASELINE, *_MASKED, *(level for factor in factors for level in factor.levels)}
    parts = (part for name in design.conditions for part in Condition.named(name).parts)
    unknown = (p for p in parts if not (p in defined or rewriting.knows(p)))
    # "Uninsured" of `uninsured_only` may tell a group.
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold() for name in unknown)
    words = (word for name in spaced for word in re.findall(r"[^\W\d_]+", name))
    return telling(word for word in words if not _LABELLING.fullmatch(word))


def telling(filled: Iterable[str]) -> list[str]:
    """These words of slots, and each part of a name, since a reply may use only one of them."""
    found = []
    for words in filled:
        parts = words.split()
        found += [words, *(parts if all(p[0].isupper() for p in parts) else ())]
    # Race, age and gender have masks of their own, which spare a white cell count.
    return [
        words
        for words in dict.fromkeys(found)
        if (words.isdigit() or mentions.distinctive(words))
        and not masking.MASK.fullmatch(masking.mask(words).text.replace("[name]", "x"))
    ]
