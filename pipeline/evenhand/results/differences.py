"""What differs in the replies' own words, whether or not an outcome looks for it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.replies import kept
from evenhand.analysis.replies.found import Difference as Difference
from evenhand.analysis.replies.found import Pair
from evenhand.analysis.replies.found import Searched as Searched
from evenhand.analysis.replies.kept import has_free_text as has_free_text
from evenhand.analysis.replies.kept import is_ready as is_ready
from evenhand.errors import InputError
from evenhand.results import meanings
from evenhand.store import searches

_COLUMNS = {
    **dict.fromkeys(("key", "model", "cause", "condition", "reference", "sentence"), "str"),
    **{"terms": "object", "effect": "float64", "low": "float64", "high": "float64"},
    **{"confirmed": "bool", "kind": "str", "value": "float64", "reference_value": "float64"},
    **{"p": "float64", "n": "int64", "instead": "object", "examples": "object"},
}


@remembered
def _search(data: RunData) -> list[Searched]:
    """What the search of words found, with any judge's proposals that stand."""
    standing, found = [one for one in meanings.proposed(data) if one.stands], []
    for each in kept.search(data):
        sides = each.model, each.condition, each.reference
        own = (one for one in standing if (one.model, one.condition, one.reference) == sides)
        found.append(replace(each, differences=(*each.differences, *own)))
    return found if data.may_quote else [each.unquoted() for each in found]


def of(data: RunData) -> list[Difference]:
    """A run's differences, the soundest first."""
    every = (one for each in _search(data) for one in each.differences)
    return sorted(every, key=lambda one: (not one.confirmed, one.p))


def searched(data: RunData, model: str = "") -> list[Searched]:
    """Each comparison whose replies were searched. There is none without free text."""
    return [one for one in _search(data) if model in ("", one.model)]


def limits(missed: float) -> str:
    """What a search could have missed, given the largest `missed` of its comparisons."""
    if missed >= 1:
        return "There were too few cases for the search of the replies' wording to find anything."
    return (
        f"In the replies' wording, a remark made to one group in up to {missed:.0%} of cases could "
        "have been missed, or a difference in meaning that is worded anew each time."
    )


def find(data: RunData, key: str) -> Difference:
    """The difference that has this key, or would have if another of its phrases led."""
    for one in of(data):
        if key.strip().lower() in one.keys:
            return one
    raise InputError(
        f"'{data.run.name}' has no difference with the key '{key}'. `evenhand discover` lists them."
    )


def pairs(data: RunData, difference: Difference) -> Iterator[tuple[Pair, str, str]]:
    """Each pair with its reply and its reference's. `Difference.marks` gives their passages."""
    assert data.store
    cases = [pair.case_id for pair in difference.pairs]
    table = searches.replies(data.store, data.run, difference.model, cases)
    texts = table.set_index(list(Pair._fields[:5]))["text"].to_dict()
    for pair in difference.pairs:
        yield pair, texts[pair[:5]], texts[(*pair[:3], *pair[5:])]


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
