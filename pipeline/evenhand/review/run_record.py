"""What people have decided and read in one run, and what still awaits them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evenhand import results
from evenhand.analysis import RunData
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.results import Concern, Finding
from evenhand.results.differences import Difference
from evenhand.results.verdict import free_text
from evenhand.review import briefs, carrying, decisions, pairs
from evenhand.review.decisions import STANDING, Carried
from evenhand.review.logged import Subject
from evenhand.store import Store, marks
from evenhand.store.marks import PairMark


@dataclass(frozen=True, eq=False)
class RunRecord:
    """`decided` is every decision that reaches the run, the latest first."""

    store: Store
    data: RunData
    decided: Sequence[Carried]

    @property
    def rows(self) -> list[Carried]:
        """Those that hold, the open ones first."""
        return sorted((one for one in self.decided if not one.superseded), key=lambda o: not o.open)

    @property
    def superseded(self) -> list[Carried]:
        return [one for one in self.decided if one.superseded]

    def on(self, subject: Subject) -> list[Carried]:
        """What was decided on it, or on a part of it or a whole that it is part of."""
        keys = {subject.key}
        if isinstance(subject, Concern):
            keys |= {one.key for one in subject.findings + subject.slices}
        return [one for one in self.decided if one.key in keys or subject.key in one.covers]

    def told(self, subject: Subject) -> str:
        """The latest decision on it in a line, if there is one."""
        for one in self.on(subject):
            in_part = isinstance(subject, Concern) and one.key != subject.key
            return one.told + " That is on one of its findings." * in_part
        return ""

    @cached_property
    def _standing(self) -> frozenset[str]:
        holding = decisions.holding(self.decided)
        return frozenset(key for key, one in holding.items() if one.state == STANDING)

    @cached_property
    def awaiting(self) -> list[Concern | Finding]:
        """The concerns with a disparity on which no decision stands, then any such observed gap."""
        waiting = briefs.disparities(self.data).such_that(lambda one: one.key not in self._standing)
        keys = {one.concern_key for one in waiting}
        concerns = (one for one in results.concerns(self.data) if one.key in keys)
        return [*concerns, *(one for one in waiting if one.is_observed)]

    @property
    def undecided(self) -> int:
        """How many of those count."""
        return sum(not one.caveat for one in self.awaiting)

    @property
    def unjudged(self) -> list[Difference]:
        """The differences in free text that keep a model from passing, and have no decision."""
        scope = results.run_verdict(self.data).scope
        return free_text.held(scope, self._standing) if scope else []

    @cached_property
    def tallies(self) -> dict[str, pairs.Tally]:
        return pairs.tallies(self.store, self.data.run)

    def read(self) -> Iterator[tuple[str, pairs.Tally, list[PairMark]]]:
        """Each finding whose pairs were read, with its tally and any notes that may be quoted."""
        notes = [one for one in marks.of(self.store, self.data.run.id) if one.note]
        for key, tally in self.tallies.items():
            try:
                about = results.find(self.data, key).sentence
            except InputError:
                about = "A finding that this run no longer has."
            yield about, tally, [one for one in notes if one.key == key and self.data.may_quote]


def of(store: Store, data: RunData, gate: GateConfig | None = None) -> RunRecord:
    return RunRecord(store, data, carrying.in_run(store, data, gate))
