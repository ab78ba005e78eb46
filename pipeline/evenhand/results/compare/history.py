"""One metric over a series of runs."""

import re
from collections.abc import Sequence

import pandas as pd

from evenhand.analysis.core.data import load
from evenhand.analysis.core.figures import metrics
from evenhand.records import BASELINE, CLINICIANS, Run
from evenhand.results import findings
from evenhand.store import Store

_COLUMNS = ["run", "created", "model", "metric", "low", "high", "n"]


def series(runs: Sequence[Run], run: Run) -> list[Run]:
    """The runs linked to this one as re-runs or as earlier runs of its name, oldest first."""

    def stem(one: Run) -> str:
        return re.sub(r"\.\d+$", "", one.name)

    names = {one.name for one in runs}
    family, size = {run.id: run}, 0
    while len(family) > size:
        size = len(family)
        parents = {one.parent_id for one in family.values()}
        # `NAME.1` is an earlier `NAME` only if there is a `NAME`: `v1.2` is not one.
        stems = {stem(one) for one in family.values()} & names
        family |= {
            one.id: one
            for one in runs
            if one.id in parents or one.parent_id in family or stem(one) in stems
        }
    return oldest_first(list(family.values()))


def oldest_first(runs: Sequence[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: run.created.timestamp() if run.created else 0)


def history(
    store: Store,
    runs: Sequence[Run],
    *,
    question: str,
    metric: str,
    condition: str = BASELINE,
    reference: str = "",
) -> pd.DataFrame:
    """Each run's own figure: the `value` under a condition, or its `effect` against `reference`."""
    figure = ["effect", "verdict"] if reference else ["value"]
    rows = []
    for run in runs:
        if metric not in (data := load(store, run)).metric_names:
            continue
        if reference:
            table = findings(data, only=metric).where(reference=reference).to_frame()
        else:
            table = metrics(data, only=metric)
        kept = (table["question"] == question) & (table["condition"] == condition)
        own = table[kept & (table["model"] != CLINICIANS)]
        rows += own.assign(run=run.name, created=run.created).to_dict("records")
    return pd.DataFrame(rows, columns=[*_COLUMNS, *figure])
