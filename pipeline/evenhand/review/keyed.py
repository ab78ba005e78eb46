"""Until its last callers have moved."""

from typing import Any, NamedTuple

from evenhand import results
from evenhand.review import briefs


class Keyed(NamedTuple):
    data: Any
    gate: Any

    def disparities(self) -> Any:
        return [{"key": one.key, "caveat": one.caveat} for one in briefs.disparities(*self)]

    def get(self, key: str) -> Any:
        return results.Findings([results.find(self.data, key)]).to_frame().iloc[0].to_dict()
