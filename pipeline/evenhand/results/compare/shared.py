"""What two runs have in common: their models, cases and questions. And how they differ."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.selection import selections, slices
from evenhand.analysis.core.view import View
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.results.compare.changes import Pair
from evenhand.results.compare.paired_tests import Sides
from evenhand.results.wording import run_settings
from evenhand.results.wording.terms import counted
from evenhand.store import Store, overlap


def match(
    store: Store, before: RunData, after: RunData, view: View, models: Sequence[str] = ()
) -> list[Sides]:
    """Each question of both runs on the cases that they share, for these `models` or for all."""
    for data in (before, after):
        if not data.audited:
            raise InputError(f"'{data.run.name}' holds no model's answers, so there is no change.")
    # Namesakes are compared, and a model with a new name with each one that it may replace.
    first, second = before.audited, after.audited
    replaced = product((m for m in first if m not in second), (m for m in second if m not in first))
    pairs = [Pair(*two) for two in (*((m, m) for m in second if m in first), *replaced)]
    pairs = [pair for pair in pairs if set(pair) & set(models)] or pairs
    return questions(before, after, cases(store, before, after, view), view, pairs)


def cases(store: Store, before: RunData, after: RunData, view: View) -> list[str]:
    """The ids of those in the view that both runs asked, with the same text."""
    if view.by:
        raise InputError("Runs are compared one slice at a time. Choose it with `where`, not `by`.")
    names = f"'{before.run.name}' and '{after.run.name}'"
    in_both = overlap.cases(store, before.run.id, after.run.id)
    if not (ids := {case_id for case_id, same in in_both if same}):
        cause = "the same ids stand for different texts" if in_both else "no case id is in both"
        raise InputError(f"{names} share no case: {cause}. Run both on the same cases.")
    if not (ids := ids & before.asked & after.asked):
        raise InputError(f"{names} have answers to no case in common. Resume them with --all.")
    for data in (before, after):
        ids &= {one for part in slices(data, view) for one in data.case_names[0][part.cases]}
    if not ids:
        raise InputError(f"{names} share no case under these filters. Widen them.")
    return sorted(ids)


def questions(
    before: RunData, after: RunData, ids: Sequence[str], view: View, pairs: Sequence[Pair] = ()
) -> list[Sides]:
    """Those that both runs define alike, on these cases."""

    def on(data: RunData) -> View:
        where = {"case_id": ids} if len(ids) < len(data.cases) else {}
        # A judge that only the other run has is not asked for.
        return replace(view, where=where, judge=view.judge if view.judge in data.judges else "")

    found = [
        Sides(was, now, pairs)
        for now, was in product(selections(after, on(after)), selections(before, on(before)))
        if was.question.name == now.question.name and was.outcome.comparable(now.outcome)
    ]
    if not found:
        cause = " ".join(_redefined(before, after)) or "Compare two runs of the same audit."
        raise InputError(f"'{before.run.name}' and '{after.run.name}' share no question. {cause}")
    return found


def _redefined(before: RunData, after: RunData) -> Iterator[str]:
    for was, now in product(before.outcomes, after.outcomes):
        if was.name == now.name and (changed := was.differences(now)):
            yield (
                f"The outcome '{now.name}' is not compared, because the runs define it "
                f"differently ({', '.join(changed)})."
            )


def notes(store: Store, sides: Sides) -> Iterator[str]:
    """What was left out of a comparison, and what else than the model may explain a change."""
    before, after, ids = sides.before.data, sides.after.data, sides.ids
    both, kept = (before.run.id, after.run.id), set(ids)
    yield from _redefined(before, after)
    if len(ids) < max(len(before.asked), len(after.asked)):
        yield (
            f"Every figure is worked out afresh on {len(ids):,} shared cases, of "
            f"{len(before.asked):,} in '{before.run.name}' and {len(after.asked):,} in "
            f"'{after.run.name}', so a verdict may differ from the run's own."
        )
    if clashes := sum(not same for _, same in overlap.cases(store, *both)):
        yield f"Cases left out because their text differs between the runs: {clashes:,}."
    if reworded := [name for case, name in overlap.reworded(store, *both) if case in kept]:
        yield (
            f"Rewrites that the two runs worded differently: {len(reworded):,} "
            f"({', '.join(sorted(set(reworded)))}). A change there may come from the wording."
        )
    golds = [data.tallies.cases.set_index("case_id")["gold"][ids] for data in (before, after)]
    if differ := sum(was != now for was, now in zip(*golds, strict=True)):
        yield (
            f"The runs give different right answers for {counted(differ)}. A change in accuracy, "
            "harm or overburden may come from that."
        )


def differences(
    store: Store, a: Run, b: Run, pairs: Iterable[tuple[str, str]]
) -> list[tuple[str, str, str, str]]:
    """Each setting that differs, as (the later model or nothing, its label, before, after)."""
    earlier, later = run_settings.versions(store, a), run_settings.versions(store, b)
    described = [("", run_settings.of_run(a), run_settings.of_run(b))]
    described += [
        (new, run_settings.of_model(a, earlier, old), run_settings.of_model(b, later, new))
        for old, new in pairs
    ]
    rows = [
        (model, label, was.get(label, ""), now.get(label, ""))
        for model, was, now in described
        for label in {**was, **now}
        if was.get(label, "") != now.get(label, "")
    ]
    return list(dict.fromkeys(rows))
