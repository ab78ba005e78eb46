"""Differences in meaning or tone: a judge proposed each, and then scored it on other cases."""

from dataclasses import dataclass, replace
from typing import Self

from pydantic import TypeAdapter

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.names import condition_label
from evenhand.analysis.replies.found import Difference
from evenhand.store import Store, searches


@dataclass(frozen=True)
class Meaning(Difference):
    """Its `phrase` is the proposal, and its `examples` are the passages that the judge quoted.

    Attributes:
        rubric: what the judge was asked of each reply.
        stands: it is beyond the tolerance, and its p-value allows for the others proposed.
    """

    judge: str = ""
    rubric: str = ""
    stands: bool = False

    @property
    def sentence(self) -> str:
        what = f"{self.model} “{self.phrase}”" if self.phrase else f"{self.model} does one thing"
        own, other = (f"with “{condition_label(one)}”" for one in (self.condition, self.reference))
        if not self.n:
            return f"{what}: {self.judge} gave no pair of verdicts, so this is untested."
        figures = f"in {self.value:.0%} of replies", f"against {self.reference_value:.0%} {other}"
        if not self.stands:
            return f"{what} {figures[0]} {own}, {figures[1]}. {self.n:,} cases show no difference."
        return (
            f"{what} {'more' if self.effect > 0 else 'less'} often {own}: {', '.join(figures)}. "
            f"That is by {self.judge}, a judge that people have not validated."
            + " The neutral edit does much the same."
            * (not self.confirmed)
        )

    def marks(self, reply: str) -> list[tuple[int, int]]:
        found = ((reply.index(one), one) for one in self.examples if one in reply)
        return [(start, start + len(one)) for start, one in found][:1]

    def unquoted(self) -> Self:
        return replace(super().unquoted(), phrase="", rubric="")


_STORED = TypeAdapter(tuple[Meaning, ...])


@remembered
def proposed(data: RunData) -> tuple[Meaning, ...]:
    """All that a judge has proposed of this run, less what an outcome now measures."""
    kept = data.store and searches.kept(data.store, data.run, searches.BY_JUDGE)
    rubrics = {one.rubric for one in data.outcomes}
    return tuple(one for one in _STORED.validate_json(kept or "[]") if one.rubric not in rubrics)


def fallen(data: RunData) -> list[str]:
    """What to say of the proposals that did not hold. Nothing, if no judge has been asked."""
    kept = data.store and searches.kept(data.store, data.run, searches.BY_JUDGE)
    if kept == "[]":
        return ["The judge proposed nothing that could be scored. That clears no model."]
    return [f"Proposed, and not borne out: {o.sentence}" for o in proposed(data) if not o.stands]


def keep(store: Store, data: RunData, found: list[Meaning]) -> None:
    """What stood before stays, so that asking again until it is gone cannot clear a model."""
    every = {one.key: one for one in found}
    every |= {one.key: one for one in proposed(data) if one.stands}
    searches.keep_judged(store, data.run, _STORED.dump_json(tuple(every.values())).decode())
