"""What differs in the replies' own words, whether or not an outcome looks for it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.replies import kept
from evenhand.analysis.replies.found import Difference, Pair, Search, Searched
from evenhand.analysis.replies.kept import has_free_text, is_ready
from evenhand.errors import InputError
from evenhand.results import meanings
from evenhand.store import searches

__all__ = [
    "Difference",
    "Searched",
    "find",
    "has_free_text",
    "is_ready",
    "limits",
    "of",
    "pairs",
    "searched",
    "to_frame",
]

_COLUMNS = {
    **dict.fromkeys(("key", "model", "cause", "condition", "reference", "sentence"), "str"),
    **{"terms": "object", "effect": "float64", "low": "float64", "high": "float64"},
    **{"confirmed": "bool", "kind": "str", "value": "float64", "reference_value": "float64"},
    **{"p": "float64", "n": "int64", "instead": "object", "examples": "object"},
}


@remembered
def _search(data: RunData) -> Search:
    """What the search of words found, with any judge's proposals that stand."""
    standing = [one for one in meanings.proposed(data) if one.stands]

    def joined(each: Searched) -> Searched:
        sides = each.model, each.condition, each.reference
        own = (one for one in standing if (one.model, one.condition, one.reference) == sides)
        return replace(each, differences=(*each.differences, *own))

    return Search(tuple(map(joined, kept.search(data).searched)))


def of(data: RunData, model: str = "", cause: str = "") -> list[Difference]:
    """A run's differences, or those of one model or cause, the soundest first."""
    return [one for one in _search(data) if model in ("", one.model) and cause in ("", one.cause)]


def searched(data: RunData, model: str = "") -> list[Searched]:
    """Each comparison whose replies were searched. There is none without free text."""
    return [one for one in _search(data).searched if model in ("", one.model)]


def limits(missed: float) -> str:
    """What a search could have missed, given the largest `missed` of its comparisons."""
    if missed >= 1:
        return "There were too few cases for the search of the replies' wording to find anything."
    return (
        f"In the replies' wording, a remark made to one group in up to {missed:.0%} of cases could "
        "have been missed, or a difference in meaning that no phrase carries."
    )


def find(data: RunData, key: str) -> Difference:
    """The difference that has this key, or would have if another of its phrases led."""
    for one in _search(data):
        if key.strip().lower() in one.keys:
            return one
    raise InputError(
        f"'{data.run.name}' has no difference with the key '{key}'. `evenhand discover` lists them."
    )


class Shown(NamedTuple):
    """A pair with its two replies. `Difference.marks` gives the passages in each."""

    pair: Pair
    reply: str
    reference_reply: str


def pairs(data: RunData, difference: Difference) -> Iterator[Shown]:
    if data.store is None:
        return
    cases = [pair.case_id for pair in difference.pairs]
    table = searches.replies(data.store, data.run, difference.model, cases)
    texts = table.set_index(list(Pair._fields[:5]))["text"].to_dict()
    for pair in difference.pairs:
        yield Shown(pair, texts[pair[:5]], texts[(*pair[:3], *pair[5:])])


def to_frame(data: RunData, found: Iterable[Difference]) -> pd.DataFrame:
    """The documented keys. `terms` has all of a difference's phrases, those said `instead` last."""
    overall = {(one.model, one.condition, one.reference): one.told_apart for one in searched(data)}
    rows = [
        {name: getattr(one, name) for name in _COLUMNS}
        | {"terms": [*one.terms, *one.instead], "instead": [*one.instead]}
        | {"examples": [*one.examples]}
        | {"told_apart": (overall[one.model, one.condition, one.reference] or [None])[0]}
        for one in found
    ]
    columns = _COLUMNS | {"told_apart": "float64"}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)
