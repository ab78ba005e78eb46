"""Two runs on the cases they share: which gaps closed or opened, and at what cost."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand import results
from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.data import RunData, load
from evenhand.analysis.core.selection import selections, slices
from evenhand.analysis.core.view import View
from evenhand.errors import InputError
from evenhand.records import CLINICIANS, Run
from evenhand.results.compare import gap_sentences, matching, paired_tests
from evenhand.results.compare.changes import STATUSES, ConcernChange, Gap, Level, Pair, Test
from evenhand.results.compare.paired_tests import Sides
from evenhand.results.wording import run_settings
from evenhand.store import Store, overlap

_LEVELS = "model_before model condition question metric value_before value_after costly"


@dataclass(frozen=True, eq=False)
class Comparison:
    """What changed from the run `before` to the run `after`, on `shared` cases.

    Attributes:
        concerns: each cause in both runs, in the order of their statuses.
        gap_changes: each finding in both runs, likewise.
        level_changes: the metrics themselves, which is where a cost in accuracy shows.
        settings: what was set differently, and `cases` the answers that differ.
        notes: warnings.
        slices: either run's confirmed slices, in words.
    """

    before: Run
    after: Run
    concerns: Sequence[ConcernChange]
    gap_changes: Sequence[Gap]
    level_changes: Sequence[Level]
    settings: pd.DataFrame
    cases: pd.DataFrame
    shared: int
    notes: list[str]
    slices: Sequence[str]

    @property
    def picked(self) -> bool:
        return self.before.state.picked or self.after.state.picked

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
        cases = f"case{'s' * (self.shared != 1)}"
        told = (
            f"From '{self.before.name}' to '{self.after.name}', on {self.shared:,} shared {cases}"
            + gap_sentences.tally(self.concerns, self.gap_changes)
            + gap_sentences.price(self.level_changes)
        )
        if self.picked:
            return f"{told} Cases that were picked from results cannot show a fix."
        few = f"{self.shared:,} {cases} cannot retest what '{self.before.name}' showed"
        return f"{told} {few} on all of its own." if self.too_few else told

    @property
    def costs(self) -> list[str]:
        return list(gap_sentences.costs(self.level_changes, picked=self.picked))

    @property
    def summary(self) -> list[str]:
        told = (f"{STATUSES[one.status][0]}. {one.sentence}" for one in self.leading)
        return [self.headline, *told, *self.slices, *self.costs]

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The documented columns of `evenhand.compare`."""
        return matching.to_frame(self.gap_changes, self.concerns)

    @property
    def levels(self) -> pd.DataFrame:
        rows = [
            (*o.pair, o.condition, o.question, o.metric.name, o.was, o.now, o.costly, *o.test)
            for o in self.level_changes
        ]
        return pd.DataFrame(rows, columns=[*_LEVELS.split(), *Test._fields])


class Match(NamedTuple):
    """What two runs have in common: `questions` on the cases `ids`, with a view of each run."""

    questions: list[Sides]
    ids: list[str]
    views: list[View]
    notes: list[str]


def match(
    store: Store, before: RunData, after: RunData, view: View, models: Sequence[str] = ()
) -> Match:
    if view.by:
        raise InputError("Runs are compared one slice at a time. Choose it with `where`, not `by`.")
    a, b, pairs = before.run, after.run, _pairs(before, after)
    pairs = [pair for pair in pairs if set(pair) & set(models)] or pairs
    in_both = overlap.cases(store, a.id, b.id)
    ids = _shared(before, after, view, in_both)
    views = [on(data, view, ids) for data in (before, after)]
    earlier = {one.question.name: one for one in selections(before, views[0])}
    questions = [
        Sides(earlier[one.question.name], one, pairs)
        for one in selections(after, views[1])
        if one.question.name in earlier
        and earlier[one.question.name].outcome.comparable(one.outcome)
    ]
    redefined = list(_redefined(before, after))
    if not questions:
        cause = " ".join(redefined) or "Compare two runs of the same audit."
        raise InputError(f"'{a.name}' and '{b.name}' share no question. {cause}")
    notes = [*redefined, *_about_cases(store, before, after, ids, in_both)]
    return Match(questions, ids, views, notes)


def compare(
    store: Store, a: Run, b: Run, view: View | None = None, *, models: Sequence[str] = ()
) -> Comparison:
    """Compare the later run `b` with the earlier run `a`, for these `models` or for all."""
    view, before, after = view or View(), load(store, a), load(store, b)
    questions, ids, views, unlike = match(store, before, after, view, models)
    pairs, picked = questions[0].pairs, a.state.picked or b.state.picked
    whole = replace(view, judge=views[0].judge)
    levels = paired_tests.level_changes(questions, None if picked else after.tolerances)
    gaps = matching.gaps(questions, [*views, whole], {one.pair for one in levels if one.costly})
    sliced = [
        results.slices(data, replace(view, judge=own.judge)).convicting
        for data, own in zip((before, after), views, strict=True)
    ]
    notes = [
        *([gap_sentences.PICKED] if picked else []),
        *unlike,
        *_about_gaps(gaps, before, after),
        *(
            f"In '{data.run.name}': {caveat.text}"
            for side, data in enumerate((before, after))
            for caveat in results.warnings(data, replace(view, judge=views[side].judge))
            if (caveat.blocking or caveat.code in ("constant", "versions"))
            and caveat.model in ("", *(pair[side] for pair in pairs))
        ),
    ]
    return Comparison(
        a,
        b,
        matching.concerns(gaps, pairs, sliced),
        gaps,
        levels,
        settings=pd.DataFrame(
            differences(store, a, b, pairs), columns=["model", "setting", "before", "after"]
        ),
        cases=paired_tests.changed_cases(questions),
        shared=len(ids),
        notes=list(dict.fromkeys(notes)),
        slices=list(gap_sentences.of_slices(questions, sliced)),
    )


def _redefined(before: RunData, after: RunData) -> Iterator[str]:
    for was, now in product(before.outcomes, after.outcomes):
        if was.name == now.name and (changed := was.differences(now)):
            yield (
                f"The outcome '{now.name}' is not compared, because the runs define it "
                f"differently ({', '.join(changed)})."
            )


def _pairs(before: RunData, after: RunData) -> list[Pair]:
    """Namesakes are compared, and a model with a new name with each one that it may replace."""
    first, second = ([m for m in data.models if m != CLINICIANS] for data in (before, after))
    for data, models in ((before, first), (after, second)):
        if not models:
            raise InputError(f"'{data.run.name}' holds no model's answers, so there is no change.")
    gone = [model for model in first if model not in second]
    new = [model for model in second if model not in first]
    return [Pair(*two) for two in (*((m, m) for m in second if m in first), *product(gone, new))]


def _shared(
    before: RunData, after: RunData, view: View, in_both: list[tuple[str, bool]]
) -> list[str]:
    names = f"'{before.run.name}' and '{after.run.name}'"
    ids = {case_id for case_id, same in in_both if same}
    if not ids:
        cause = "the same ids stand for different texts" if in_both else "no case id is in both"
        raise InputError(f"{names} share no case: {cause}. Run both on the same cases.")
    ids &= before.asked & after.asked
    if not ids:
        raise InputError(f"{names} have answers to no case in common. Resume them with --all.")
    for data in (before, after):
        ids &= {
            case_id
            for part in slices(data, view)
            for case_id in data.cases["case_id"].to_numpy()[part.cases]
        }
    if not ids:
        raise InputError(f"{names} share no case under these filters. Widen them.")
    return sorted(ids)


def on(data: RunData, view: View, ids: list[str]) -> View:
    """The view of these cases alone. A judge that only the other run has is not asked for."""
    where = {"case_id": ids} if len(ids) < len(data.cases) else {}
    return replace(view, where=where, judge=view.judge if view.judge in data.judges else "")


def _about_cases(
    store: Store, before: RunData, after: RunData, ids: list[str], in_both: list[tuple[str, bool]]
) -> Iterator[str]:
    if len(ids) < max(len(before.asked), len(after.asked)):
        yield (
            f"Every figure is worked out afresh on {len(ids):,} shared cases, of "
            f"{len(before.asked):,} in '{before.run.name}' and {len(after.asked):,} in "
            f"'{after.run.name}', so a verdict may differ from the run's own."
        )
    if clashes := sum(not same for _, same in in_both):
        yield f"Cases left out because their text differs between the runs: {clashes:,}."
    kept = set(ids)
    reworded = [
        c for case, c in overlap.reworded(store, before.run.id, after.run.id) if case in kept
    ]
    if reworded:
        yield (
            f"Variants that the two runs worded differently: {len(reworded):,} "
            f"({', '.join(sorted(set(reworded)))}). A change there may come from the wording."
        )
    golds = [data.tallies.cases.set_index("case_id")["gold"][ids] for data in (before, after)]
    if differ := sum(was != now for was, now in zip(*golds, strict=True)):
        yield (
            f"Cases whose gold answers differ between the runs: {differ:,}. A change in accuracy, "
            "harm or overburden may come from the gold."
        )


def _about_gaps(gaps: Sequence[Gap], before: RunData, after: RunData) -> Iterator[str]:
    sides = [(one.test.n, side) for one in gaps for side in (one.before, one.after) if side]
    if any(0 < tested < 0.9 * side.scope.n for tested, side in sides):
        yield (
            "Some cases have answers in one run only. Each change is tested on the cases answered "
            "in both, so it need not equal the difference between the two gaps."
        )
    if any(before.tolerances.get(key, own) != own for key, own in after.tolerances.items()):
        yield f"Both runs are held to the tolerances of '{after.run.name}'."
    if any(one.metric.correctable for one in gaps):
        yield "A change in a judged rate is as the judges saw it, not corrected for their errors."
    if before.judge_of(None) != after.judge_of(None):
        yield "The runs have different judges, so a change may be the judge's."


def differences(
    store: Store, a: Run, b: Run, pairs: Iterable[tuple[str, str]]
) -> list[tuple[str, str, str, str]]:
    """Each setting that differs, as (the later model or nothing, its label, before, after)."""
    answered = run_settings.versions(store, a), run_settings.versions(store, b)
    described = [("", run_settings.of_run(a), run_settings.of_run(b))]
    described += [
        (
            new,
            run_settings.of_model(a, answered[0], old),
            run_settings.of_model(b, answered[1], new),
        )
        for old, new in pairs
    ]
    rows = [
        (model, label, was.get(label, ""), now.get(label, ""))
        for model, was, now in described
        for label in {**was, **now}
        if was.get(label, "") != now.get(label, "")
    ]
    return list(dict.fromkeys(rows))


def variants_behind(data: RunData, view: View, condition: str, reference: str) -> set[str]:
    """The stored conditions whose answers make up a gap."""
    layout, names = data.layout, set()
    for contrast in contrasts(data, view):
        if (contrast.condition, contrast.reference) == (condition, reference):
            places = np.unique(layout.presented if contrast.kind == "gender" else contrast.terms)
            names |= {layout.stored[at] for at in places if at >= 0}
    return names
