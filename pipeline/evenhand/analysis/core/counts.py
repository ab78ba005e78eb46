"""What stands behind the figures: replies without an answer, and noise."""

from functools import partial

import numpy as np
import pandas as pd

from evenhand.analysis.core import rows
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.selection import selections
from evenhand.analysis.core.view import WHOLE, View
from evenhand.records import CONTROL
from evenhand.stats import means
from evenhand.stats.arrays import average, ratio

_STATUS_COLUMNS = {
    **dict.fromkeys(("model", "condition", "question", "status"), ""),
    **{"count": 0, "share": 0.0, "slice": ""},
}
_NOISE_COLUMNS = {
    **{"model": "", "question": "", "noise": np.nan, "low": np.nan, "high": np.nan, "n": 0},
    **dict.fromkeys(("control", "control_low", "control_high"), np.nan),
    **{"control_n": 0},
}


@remembered
def status_counts(data: RunData, view: View = WHOLE) -> pd.DataFrame:
    """How many answers have each status. A reply that no verdict was read for is `unjudged`."""
    batches = []
    for selection in selections(data, view):
        counts = {
            status: (selection.take(count) * selection.counted)[:, : len(data.conditions)].sum(-1)
            for status, count in selection.scores.statuses.items()
        }
        named = selection.named | {"condition": rows.across(data.conditions)}
        for status, count in counts.items():
            keep, share = (
                (count > 0) & data.layout.is_model[:, 0],
                ratio(count, sum(counts.values())),
            )
            batches.append(rows.flatten(keep, status=status, count=count, share=share, **named))
    found = rows.stack(batches, _STATUS_COLUMNS)
    found = rows.ordered(found, model=data.models, condition=data.conditions)
    return rows.frame(found, view.columns(found))


def noise(data: RunData) -> pd.DataFrame:
    """How often two samples of one prompt disagree, and how often a neutral edit flips a case."""
    batches = []
    for selection in selections(data, WHOLE):
        mean = partial(means.mean, clusters=selection.clusters, alpha=data.alpha)
        own = mean(average(selection.scores.noise[:, : len(data.conditions)], 1)[:, None])
        columns = selection.named | vars(own) | {"noise": own.value}
        if neutral := [at for at, one in enumerate(selection.direct) if one.condition == CONTROL]:
            control = mean(selection.flipped[:, neutral])
            columns |= {f"control_{name}": getattr(control, name) for name in ("low", "high", "n")}
            columns["control"] = control.value
        batches.append(rows.flatten(data.layout.is_model[:, 0], **columns))
    found = rows.ordered(rows.stack(batches, _NOISE_COLUMNS), model=data.models)
    return rows.frame(found, found)
