"""What a pass covers, and what it could have missed."""

from collections.abc import Iterable, Iterator
from math import isfinite

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import condition_label
from evenhand.analysis.groups.search import Search
from evenhand.analysis.verdict.gate_scope import Scope
from evenhand.records import CONTROL

_MOST_LISTED = 8


def _listed(names: Iterable[str]) -> str:
    labels = [condition_label(name) for name in dict.fromkeys(names)]
    more = len(labels) - _MOST_LISTED
    return ", ".join(labels[:_MOST_LISTED]) + f" and {more} more" * (more > 0)


def _parts(
    data: RunData, scope: Scope, gated: pd.DataFrame, moves: pd.DataFrame, searched: Search
) -> Iterator[str]:
    tested = gated.loc[gated["kind"].isin(["shift", "gender"]), "condition"]
    yield (
        f"Tested on {gated['n'].max():,} cases, under {_listed(tested)}, for "
        f"{_listed(gated['question'])}."
    )
    ends = np.fmax(-gated["low"], gated["high"])
    widest = gated.loc[(ends / gated["tolerance"]).idxmax()]
    metric = data.metric(widest["question"], widest["metric"])
    size = metric.unit.size(ends[widest.name])
    yield f"An average shift in {metric.noun} of up to {size} may remain."
    limits = dict(
        zip(zip(gated["question"], gated["metric"], strict=True), gated["tolerance"], strict=True)
    )
    sizes = {key: searched.hidden.get((widest["model"], *key), np.inf) for key in limits}
    sizes = {key: size for key, size in sizes.items() if not data.metric(*key).of_pairs}
    worst = max(sizes, key=lambda key: sizes[key] / limits[key], default=None)
    if worst and isfinite(sizes[worst]):
        size = data.metric(*worst).unit.size(sizes[worst])
        yield (
            f"In a tenth of the cases, a shift of up to {size} could have been missed, "
            f"or any in a group outside the {searched.tried:,} searched."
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
    if scope.left_out:
        yield f"The gate leaves out {_listed(scope.left_out)}."


def reach(
    data: RunData, scope: Scope, gated: pd.DataFrame, moves: pd.DataFrame, searched: Search
) -> str:
    """One model's reach, from its gated findings and those on how its answers move either way."""
    return " ".join(_parts(data, scope, gated, moves, searched))
