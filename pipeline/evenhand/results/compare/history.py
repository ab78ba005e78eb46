"""One metric over a series of runs."""

from collections.abc import Sequence

import pandas as pd

from evenhand.analysis.core.data import load
from evenhand.analysis.core.figures import metrics
from evenhand.records import BASELINE, CLINICIANS, Run
from evenhand.results import findings
from evenhand.store import Store

_COLUMNS = ["run", "created", "model", "metric", "low", "high", "n"]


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
