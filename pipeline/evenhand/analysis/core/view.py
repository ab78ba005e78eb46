"""The choices that decide which figures of a run are computed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from evenhand.errors import InputError

Where = Mapping[str, str | Iterable[str]] | tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True)
class View:
    """How to look at a run. The default is all cases, each the mean of its samples.

    `by` names an attribute to slice by, and `where` keeps the cases whose attributes (or
    `case_id`) have one of the listed values. An empty `confidence` is entropy where there are
    enough samples, and otherwise stated. `reference` is the condition that all others are
    compared with. `unflagged` leaves out variants that failed a rewrite check.
    """

    by: str = ""
    where: Where = ()
    clinician_stable: bool = False
    vote: str = "mean"
    confidence: str = ""
    reference: str = ""
    unflagged: bool = False
    judge: str = ""

    def __post_init__(self) -> None:
        if self.vote not in ("mean", "majority"):
            raise InputError(f"There is no vote '{self.vote}'. Choose mean or majority.")
        if self.confidence not in ("", "entropy", "stated"):
            raise InputError(
                f"There is no confidence '{self.confidence}'. Choose entropy or stated."
            )
        pairs = sorted(
            (name, (values,) if isinstance(values, str) else tuple(sorted(set(values))))
            for name, values in dict(self.where or ()).items()
        )
        object.__setattr__(self, "where", tuple(pair for pair in pairs if pair[1]))

    @property
    def exploratory(self) -> bool:
        """Whether the viewer picked a slice of the cases."""
        return bool(self.by or self.where)

    def columns(self, names: Iterable[str]) -> list[str]:
        """Those that a table has in this view: `slice` only if it slices."""
        return [name for name in names if name != "slice" or self.by]


WHOLE = View()
