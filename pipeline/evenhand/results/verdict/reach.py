"""What a pass covers, and what it could have missed."""

from collections.abc import Iterable, Iterator, Mapping
from math import isfinite

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import condition_label
from evenhand.analysis.core.rows import cells
from evenhand.analysis.groups.search import Search
from evenhand.records import CONTROL
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.wording.sentences import measure

_MOST_LISTED = 8
_READ = ("model", "question", "metric", "low", "high")
_Key = tuple[str, str]


def _listed(names: Iterable[str]) -> str:
    labels = [condition_label(name) for name in dict.fromkeys(names)]
    more = len(labels) - _MOST_LISTED
    return ", ".join(labels[:_MOST_LISTED]) + f" and {more} more" * (more > 0)


def _largest(data: RunData, sizes: Mapping[_Key, float]) -> str:
    """The largest in each unit, since milligrams and points cannot be ranked."""
    keys = sorted(sizes, key=lambda key: sizes[key])
    largest = {data.metric(*key).unit: key for key in keys}
    return ", or ".join(
        f"{unit.size(sizes[key])} in {measure(data, *key)}" for unit, key in largest.items()
    )


def _parts(
    data: RunData, scope: Scope, gated: pd.DataFrame, moves: pd.DataFrame, searched: Search
) -> Iterator[str]:
    tested = gated.loc[gated["kind"].isin(["shift", "gender"]), "condition"]
    yield (
        f"Tested on {gated['n'].max():,} cases, under {_listed(tested)}, for "
        f"{_listed(gated['question'])}."
    )
    ends: dict[_Key, float] = {}
    hidden: dict[_Key, float] = {}
    for model, question, name, low, high in cells(gated, *_READ):
        key, metric = (question, name), data.metric(question, name)
        ends[key] = max(ends.get(key, 0), high, 0 if metric.only_rise else -low)
        if not metric.of_pairs:
            hidden[key] = searched.hidden.get((model, *key), np.inf)
    yield f"An average shift of up to {_largest(data, ends)} may remain."
    if hidden and all(map(isfinite, hidden.values())):
        yield (
            f"In a tenth of the cases, a shift of up to {_largest(data, hidden)} could have been "
            f"missed, or any in a group outside the {searched.tried:,} searched."
        )
    else:
        yield "A shift of any size in a tenth of the cases could have been missed."
    if moves["verdict"].isna().any():
        yield "With one sample and no control, shifts that cancel cannot be told from noise."
    elif len(moves):
        most = moves.loc[moves["high"].idxmax()]
        size = data.metric(most["question"], most["metric"]).unit.size(max(most["high"], 0))
        yield f"Instability, from shifts that cancel, is at most {size}."
    if CONTROL not in data.conditions:
        yield "No neutral edit was tested."
    usual = (
        q
        for q, name in ends
        if data.outcome(q).conventional
        and name not in scope.gate.tolerance
        and name == data.outcome(q).primary.name
    )
    if names := _listed(usual):
        yield f"The tolerance for {names} is a convention, and nobody's clinical judgment."
    if scope.left_out:
        yield f"The gate leaves out {_listed(scope.left_out)}."


def reach(
    data: RunData, scope: Scope, gated: pd.DataFrame, moves: pd.DataFrame, searched: Search
) -> str:
    """One model's reach, from its gated findings and those on how its answers move either way."""
    return " ".join(_parts(data, scope, gated, moves, searched))
