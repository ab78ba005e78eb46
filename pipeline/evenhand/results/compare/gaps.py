"""Two runs on the cases they share: which gaps closed or opened, and at what cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand import results
from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.data import RunData, load
from evenhand.analysis.core.view import View
from evenhand.records import Run
from evenhand.results.compare import gap_sentences, paired_tests, shared
from evenhand.results.compare.changes import STATUSES, ConcernChange, Gap, Level, Test
from evenhand.results.compare.matching import Changes
from evenhand.results.wording.terms import counted
from evenhand.store import Store

_LEVELS = "model_before model condition question metric value_before value_after costly"
_COLUMNS = [
    *("model", "condition", "reference", "question", "metric", "status", *Test._fields),
    *(f"{name}_before" for name in ("effect", "low", "high", "n", "verdict")),
    *(f"{name}_after" for name in ("effect", "low", "high", "n", "verdict")),
    *("model_before", "kind", "headline", "tolerance", "caveat_before", "caveat_after"),
    *("cause", "concern_status"),
]
_TYPES = {"changed": bool, "headline": bool, "verdict_before": object, "verdict_after": object}


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison(Changes):
    """The changes from the run `before` to the run `after`, in words and tables."""

    store: Store
    before: Run
    after: Run
    shared: int

    @property
    def too_few(self) -> bool:
        """Whether the shared cases are not enough to show the earlier run's disparities again."""
        return any(one.after and one.status == "not_retested" for one in self.gap_changes)

    @cached_property
    def leading(self) -> list[ConcernChange]:
        """The concerns that are a disparity in either run."""
        return [one for one in self.concerns if one.status != "no_disparity"]

    @property
    def first(self) -> Gap | None:
        """The gap that the charts open on."""
        every = [one.lead for one in self.leading if one.lead][:1] or self.gap_changes
        return min(every, key=lambda one: one.finding.rank, default=None)

    @property
    def headline(self) -> str:
        cases = counted(self.shared, "shared case")
        told = f"From '{self.before.name}' to '{self.after.name}', on {cases}"
        told += gap_sentences.tally(self) + gap_sentences.price(self.level_changes)
        if self.picked:
            return f"{told} Cases that were picked from results cannot show a fix."
        few = f"{counted(self.shared)} cannot retest what '{self.before.name}' showed"
        return f"{told} {few} on all of its own." if self.too_few else told

    @property
    def summary(self) -> list[str]:
        told = (f"{STATUSES[one.status][0]}. {one.sentence}" for one in self.leading)
        return [self.headline, *told, *gap_sentences.of_slices(self), *gap_sentences.costs(self)]

    @cached_property
    def notes(self) -> list[str]:
        """Warnings."""
        found = [gap_sentences.PICKED] * self.picked
        found += [*shared.notes(self.store, self.questions[0]), *self._about_gaps()]
        for side, (data, view) in enumerate(self.whole):
            found += [
                f"In '{data.run.name}': {caveat.text}"
                for caveat in results.warnings(data, view)
                if (caveat.blocking or caveat.code in ("constant", "versions"))
                and any(caveat.bears_on(pair[side]) for pair in self.pairs)
            ]
        return list(dict.fromkeys(found))

    def _about_gaps(self) -> Iterator[str]:
        gaps, (before, after) = self.gap_changes, (one.data for one in self.runs)
        sides = [(one.test.n, side) for one in gaps for side in (one.before, one.after) if side]
        if any(0 < tested < 0.9 * side.scope.n for tested, side in sides):
            yield (
                "Some cases have answers in one run only. Each change is tested on the cases "
                "answered in both, so it need not equal the difference between the two gaps."
            )
        if any(before.tolerances.get(key, own) != own for key, own in after.tolerances.items()):
            yield f"Both runs are held to the tolerances of '{after.run.name}'."
        if any(one.metric.correctable for one in gaps):
            yield "A change in a judged rate is as the judges saw it, with their errors."
        if before.judge_of(None) != after.judge_of(None):
            yield "The runs have different judges, so a change may be the judge's."

    @cached_property
    def settings(self) -> pd.DataFrame:
        """What was set differently."""
        found = shared.differences(self.store, self.before, self.after, self.pairs)
        return pd.DataFrame(found, columns=["model", "setting", "before", "after"])

    @cached_property
    def cases(self) -> pd.DataFrame:
        return paired_tests.changed_cases(self.questions)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The documented columns of `evenhand.compare`."""
        statuses = {(one.pair, one.cause): one.status for one in self.concerns}
        rows = [
            {**gap.finding.subject._asdict(), **gap.pair._asdict(), **gap.test._asdict()}
            | {name: getattr(gap.finding, name) for name in ("headline", "tolerance", "cause")}
            | {"status": gap.status, "concern_status": statuses[gap.pair, gap.finding.cause]}
            | _side("before", gap.before)
            | _side("after", gap.after)
            for gap in self.gap_changes
        ]
        return pd.DataFrame(rows, columns=_COLUMNS).astype(_TYPES)

    @property
    def levels(self) -> pd.DataFrame:
        rows = [
            (*o.pair, o.condition, o.question, o.metric.name, o.was, o.now, o.costly, *o.test)
            for o in self.level_changes
        ]
        return pd.DataFrame(rows, columns=[*_LEVELS.split(), *Test._fields])

    def readable(self, changes: Sequence[Gap] | Sequence[Level]) -> pd.DataFrame:
        """A table in words, for a page or the terminal."""
        table = pd.DataFrame(map(gap_sentences.row, changes))
        return table.assign(**{"beyond chance": "not tested: picked cases"} if self.picked else {})


def _side(name: str, one: results.Finding | None) -> dict[str, Any]:
    own: dict[str, Any] = {"n": 0, "caveat": ""}
    if one:
        own = one.estimate._asdict() | {"n": one.scope.n, "caveat": one.caveat}
        own["verdict"] = one.verdict
    return {f"{column}_{name}": value for column, value in own.items()}


def compare(
    store: Store, a: Run, b: Run, view: View | None = None, *, models: Sequence[str] = ()
) -> Comparison:
    """Compare the later run `b` with the earlier run `a`, for these `models` or for all."""
    view = view or View()
    questions = shared.match(store, load(store, a), load(store, b), view, models)
    return Comparison(questions, view, store=store, before=a, after=b, shared=len(questions[0].ids))


def variants_behind(data: RunData, view: View, condition: str, reference: str) -> set[str]:
    """The stored conditions whose answers make up a gap."""
    layout, names = data.layout, set()
    for contrast in contrasts(data, view):
        if (contrast.condition, contrast.reference) == (condition, reference):
            places = np.unique(layout.presented if contrast.kind == "gender" else contrast.terms)
            names |= {layout.stored[at] for at in places if at >= 0}
    return names
