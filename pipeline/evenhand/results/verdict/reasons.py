"""Everything that is said for or against a verdict is a `Reason`."""

from dataclasses import dataclass

from evenhand.stats.verdicts import DISPARITY

OVER = "ceiling"
WORSE = "worse"
OBSERVED_GAP = "observed"
OF_EXPERIMENT = (
    *("picked", "reused", "versions", "builds", "same_request"),
    *("cut", "tool_calls", "failed", "doubted"),
)


@dataclass(frozen=True)
class Reason:
    """A `blocking` one rules out a pass, and any other is for information.

    `model` is empty where it concerns the whole run. `remark` goes beside any verdict. One that is
    `in_grid` says what a concern does.
    """

    code: str
    text: str
    model: str = ""
    blocking: bool = True
    remark: str = ""
    in_grid: bool = False

    def bears_on(self, model: str) -> bool:
        return self.model in ("", model)

    @property
    def fails(self) -> bool:
        return self.code in (DISPARITY, OVER, WORSE, OBSERVED_GAP)

    @property
    def rank(self) -> tuple[bool, ...]:
        """What fails a run comes first, and then what is wrong with the whole experiment."""
        return not self.blocking, not self.fails, self.code not in ("unfinished", *OF_EXPERIMENT)
