"""Which cause a slice stands under, so that one bias in one group of cases is one concern."""

from typing import Any

from evenhand.analysis.core import causes, findings
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import COMPARED
from evenhand.analysis.core.view import View


def place(data: RunData, view: View, slices: list[dict[str, Any]]) -> None:
    """Give each slice its `cause`, which is that of its whole finding unless another fits better.

    A level's slice goes to its interaction, where that is shown and the level's own shift is not.
    A cell's slice goes with the surest slice of one of its levels.
    """
    changes, whole = causes.changes(data, view), findings.decided(data, view, data.tolerances)
    usual, shown = {}, set()
    beside: dict[tuple[str, str, str], str] = {}
    for at, named in enumerate(zip(*(whole[name] for name in COMPARED), strict=True)):
        model, condition, reference, question, _ = named
        usual[named] = cause = whole["cause"][at]
        if whole["real"][at]:
            shown.add((model, question, cause))
            if whole["kind"][at] == "interaction":
                parts = changes[condition, reference].parts
                beside |= {(model, question, part): cause for part in parts}
    for row in slices:
        row["cause"] = usual[tuple(row[name] for name in COMPARED)]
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
