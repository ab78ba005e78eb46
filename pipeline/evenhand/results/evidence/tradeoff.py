"""The points of the trade-off plane, with both ends of each arrow on the same cases."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from evenhand.analysis import RunData, View, metrics
from evenhand.analysis.core import rows
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.selection import selections
from evenhand.outcomes.metrics import HARM, OVERBURDEN
from evenhand.records import BASELINE
from evenhand.results.evidence.shifts import Level, Shift, Start
from evenhand.stats import means

ERRORS = (HARM.name, OVERBURDEN.name)
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("model", "condition", "question", "metric", "figure", "compared"), ""),
    **{"value": 0.0, "low": 0.0, "high": 0.0, "n": 0},
}


@remembered
def points(data: RunData, view: View, rewrites: Sequence[str]) -> pd.DataFrame:
    """Harm and overburden under each rewrite, on the cases that its reference has too.

    A lone rewrite's reference is on those cases as well. Several share no one set of cases, so
    their reference then stands on all of its own. A row's `figure` is of the condition `compared`.
    """
    batches, references = [], set()
    for selection in selections(data, view):
        shifts = [one for one in selection.direct if one.condition in rewrites]
        references |= {one.reference for one in shifts}
        names = rows.across(one.condition for one in shifts)
        for name in (name for name in ERRORS if name in selection.metrics and shifts):
            own, other = selection.sides(selection.values(selection.metrics[name]), shifts)
            ends = [(Shift.kind, own, names)]
            if len(rewrites) == 1:
                ends.append((Start.kind, other, rows.across(one.reference for one in shifts)))
            for figure, values, conditions in ends:
                found = means.mean(values, selection.clusters)
                batch = rows.flatten(
                    found.n > 0,
                    model=rows.down(data.models),
                    condition=conditions,
                    question=selection.question.name,
                    metric=name,
                    figure=figure,
                    compared=names,
                    **{column: getattr(found, column) for column in ("value", "low", "high", "n")},
                )
                batches.append(batch)
    paired = rows.frame(rows.stack(batches, _COLUMNS), _COLUMNS)
    if len(rewrites) == 1:
        return paired
    alone = metrics(data, view, only=ERRORS).dropna(subset="value")
    alone = alone[alone["condition"].isin(references - set(rewrites) or {BASELINE})]
    alone = alone.assign(figure=Level.kind, compared=alone["condition"])
    return pd.concat([alone[list(_COLUMNS)], paired], ignore_index=True)
