"""The paths that a model took through its tools and turns, under two conditions."""

from collections import defaultdict
from collections.abc import Sequence

from evenhand.analysis.core.selection import slices
from evenhand.results.evidence.evidence import Filtered
from evenhand.store import browse

Path = tuple[str, ...]
_ENDS = {"stop": "Answers", "length": "Cut off", "error": "Fails"}


def taken(shown: Filtered, model: str, sides: Sequence[str]) -> dict[Path, dict[str, list[str]]]:
    """For each path and side, the case of every answer that took it. Only paired cases count."""
    data = shown.data
    rows = browse.paths(shown.store, data.run.id, model, sides)
    ids = {one for part in slices(data, shown.view) for one in data.case_names[0][part.cases]}
    for side in sides:
        ids &= {case_id for condition, case_id, _, _ in rows if condition == side}
    found: dict[Path, dict[str, list[str]]] = defaultdict(lambda: {side: [] for side in sides})
    for condition, case_id, finish, replies in rows:
        if case_id in ids:
            steps = [" + ".join(sorted(set(tools))) if tools else "Replies" for tools in replies]
            steps = steps if replies[-1] else steps[:-1]
            found["Start", *steps, _ENDS.get(finish, "Refuses")][condition].append(case_id)
    return dict(found)
