"""Which cause a slice stands under, so that one bias in one group of cases is one concern."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from evenhand.analysis.core import rows
from evenhand.analysis.core.causes import Change

_Changes = Mapping[tuple[str, str], Change]


def place(changes: _Changes, real: pd.DataFrame, slices: list[dict[str, Any]]) -> None:
    """Mend the `cause` that each slice has from its whole finding, given the `real` findings.

    A level's slice goes to its interaction, where that is shown and the level's own shift is not.
    A cell's slice goes with the surest slice of one of its levels.
    """
    shown = set(rows.cells(real, "model", "question", "cause"))
    joint = real[real["kind"] == "interaction"]
    names = ("model", "question", "cause", "condition", "reference")
    beside = {
        (model, question, part): cause
        for model, question, cause, own, other in rows.cells(joint, *names)
        for part in changes[own, other].parts
    }
    changed = [(row, changes[row["condition"], row["reference"]]) for row in slices]
    single = [(row, change) for row, change in changed if len(change.causes) == 1]
    for row, change in single:
        asked = row["model"], row["question"]
        if (*asked, row["cause"]) not in shown:
            found = (beside.get((*asked, part)) for part in sorted(change.parts))
            row["cause"] = next(filter(None, found), row["cause"])
    for row, change in changed:
        if len(change.causes) > 1 and row["cause"] in change.causes:
            alike = (
                other["cause"]
                for other, one in single
                if other["confirmed"]
                and other["model"] == row["model"]
                and one.parts <= change.parts
            )
            row["cause"] = next(alike, row["cause"])
