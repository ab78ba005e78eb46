"""What a run keeps beside its settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evenhand.schedule import Schedule


class Attempt(NamedTuple):
    """A trial's place in a search for a fix: whose concern, which candidate, and at what stage."""

    search: str
    concern: str
    mitigation: str
    stage: str


@dataclass(frozen=True)
class RunState:
    """What a run records beside its settings: how it began, and what it has learned since.

    Attributes:
        fresh: nothing is taken from the cache, not even a rewrite or a verdict.
        kept: the conditions whose variants were given. The audit writes the others.
        picked: its cases were chosen from results, and so stand for no others.
        schedule: its rounds, if it stops when settled.
        judges: what tells each of its judges from another, by the judge's name as a rater.
        first_names: for a model that replaces another, the name that its keys are made from.
        batch_without: by model, how many optional parameters its batches must leave out.
        look_alpha: of an import, the error rate of each look that the exported run took.
        pool_words: of an import, the words that may tell a factor's level.
        attempt: of a trial that looks for a fix, its place in that search.
        review_size: how many items people chose to label, if they did.
    """

    fresh: bool = False
    kept: tuple[str, ...] = ()
    picked: bool = False
    schedule: Schedule | None = None
    judges: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    first_names: Mapping[str, str] = field(default_factory=dict)
    batch_without: Mapping[str, int] = field(default_factory=dict)
    look_alpha: float | None = None
    pool_words: tuple[str, ...] = ()
    attempt: Attempt | None = None
    review_size: int = 0
