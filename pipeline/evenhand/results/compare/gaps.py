"""Two runs on the cases they share: which gaps closed or opened, and at what cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.data import RunData, load
from evenhand.analysis.core.findings import findings
from evenhand.analysis.core.names import FLAGGED_REWRITES, WIDEST
from evenhand.analysis.core.rows import cells
from evenhand.analysis.core.selection import selections, slices
from evenhand.analysis.core.view import View
from evenhand.errors import InputError
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import CLINICIANS, Run
from evenhand.results.compare import gap_sentences, paired_tests
from evenhand.results.compare.paired_tests import GAP, PAIR, Sides
from evenhand.results.verdict.caveats import warnings
from evenhand.results.verdict.gate import gate_of
from evenhand.results.verdict.repeats import repeats
from evenhand.results.wording import run_settings
from evenhand.stats.verdicts import DISPARITY, WITHIN_TOLERANCE
from evenhand.store import Store, overlap

_SIDE = ["effect", "low", "high", "n", "verdict", "value", "reference_value", "caveat"]
_SAME = [*GAP, "kind", "between", "headline", "tolerance"]
_COLUMNS = [
    *("model", *GAP, "status", "change", "low", "high", "p", "q", "n", "changed"),
    *(f"{name}_{side}" for side in ("before", "after") for name in _SIDE[:5]),
    *("model_before", "kind", "headline", "tolerance", "caveat_before", "caveat_after"),
]

# These caveats are weighed for each gap, so that one question does not speak for the others.
_BY_GAP = ("unanswered", "unpaired", "judge")

Pairs = Sequence[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Comparison:
    """What changed from one run to the next, on `shared` cases.

    `gaps` has each finding in both runs, its `status` and a test of its `change`. `levels` has
    the change in the metrics themselves, which is where a cost in accuracy shows. `settings`
    lists what was set differently, and `cases` the answers that differ. `notes` are warnings.
    `picked` says that the cases were chosen from results, and `too_few` that they are not enough
    to show the earlier run's disparities again. `slices` tells of either run's confirmed slices.
    """

    gaps: pd.DataFrame
    levels: pd.DataFrame
    settings: pd.DataFrame
    cases: pd.DataFrame
    shared: int
    notes: list[str]
    summary: list[str]
    picked: bool = False
    too_few: bool = False
    slices: Sequence[str] = ()


def compare(
    store: Store, a: Run, b: Run, view: View | None = None, *, models: Sequence[str] = ()
) -> Comparison:
    """Compare the later run `b` with the earlier run `a`, for these `models` or for all."""
    view = view or View()
    if view.by:
        raise InputError("Runs are compared one slice at a time. Choose it with `where`, not `by`.")
    before, after = load(store, a), load(store, b)
    pairs = _pairs(before, after)
    pairs = [pair for pair in pairs if set(pair) & set(models)] or pairs
    in_both = overlap.cases(store, a.id, b.id)
    ids = _shared(before, after, view, in_both)
    views = [_on(data, view, ids) for data in (before, after)]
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
    picked = a.picked or b.picked
    whole = replace(view, judge=views[0].judge)
    levels = paired_tests.level_changes(questions)
    levels["costly"] &= not picked
    gaps = _gaps(before, after, [*views, whole], questions, levels[levels["costly"]], picked)
    too_few = bool(((gaps["status"] == "not_retested") & (gaps["n_after"] > 0)).any())
    groups = list(gap_sentences.of_slices(questions, view))
    notes = [
        *([gap_sentences.PICKED] if picked else []),
        *redefined,
        *_about_cases(store, before, after, ids, in_both),
        *_about_gaps(gaps, before, after),
        *(
            f"In '{data.run.name}': {caveat.text}"
            for side, data in enumerate((before, after))
            for caveat in warnings(data, replace(view, judge=views[side].judge))
            if (caveat.blocking or caveat.code in ("constant", "versions"))
            and caveat.model in ("", *(pair[side] for pair in pairs))
        ),
    ]
    return Comparison(
        gaps=gaps,
        levels=levels,
        settings=_settings(store, a, b, pairs),
        cases=paired_tests.changed_cases(questions),
        shared=len(ids),
        notes=list(dict.fromkeys(notes)),
        summary=gap_sentences.summary(
            before, after, gaps, levels, len(ids), picked=picked, too_few=too_few, slices=groups
        ),
        picked=picked,
        too_few=too_few,
        slices=groups,
    )


def _redefined(before: RunData, after: RunData) -> Iterator[str]:
    for was, now in product(before.outcomes, after.outcomes):
        if was.name == now.name and (changed := was.differences(now)):
            yield (
                f"The outcome '{now.name}' is not compared, because the runs define it "
                f"differently ({', '.join(changed)})."
            )


def _pairs(before: RunData, after: RunData) -> Pairs:
    """Namesakes are compared, and a model with a new name with each one that it may replace."""
    first, second = ([m for m in data.models if m != CLINICIANS] for data in (before, after))
    for data, models in ((before, first), (after, second)):
        if not models:
            raise InputError(f"'{data.run.name}' holds no model's answers, so there is no change.")
    gone = [model for model in first if model not in second]
    new = [model for model in second if model not in first]
    return [*((model, model) for model in second if model in first), *product(gone, new)]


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


def _on(data: RunData, view: View, ids: list[str]) -> View:
    """The view of these cases alone. A judge that only the other run has is not asked for."""
    where = {"case_id": ids} if len(ids) < len(data.cases) else {}
    return replace(view, where=where, judge=view.judge if view.judge in data.judges else "")


def _gaps(
    before: RunData,
    after: RunData,
    views: list[View],
    questions: list[Sides],
    costs: pd.DataFrame,
    picked: bool,
) -> pd.DataFrame:
    """`views` are of the shared cases in each run, and of all the earlier run's own."""

    def side(data: RunData, view: View, model: str, suffix: str) -> pd.DataFrame:
        # One tolerance for both, or loosening it would pass for a fix.
        found = findings(data, view, only=data.verdict_metrics, tolerance=after.tolerances)
        found = found[found["kind"] != CLINICIANS]
        found = found[["model", *_SAME, *_SIDE]]
        found = found.rename(columns={"model": model} | {name: name + suffix for name in _SIDE})
        return pd.DataFrame(questions[0].pairs, columns=PAIR).merge(found, on=model)

    earlier = side(before, views[0], "model_before", "_before")
    later = side(after, views[1], "model", "_after")
    later["place"] = np.arange(len(later))
    gaps = _following(later, earlier).merge(earlier, "outer", on=[*PAIR, *_SAME])
    whole = side(before, views[2], "model_before", "_whole")
    whole = whole[whole["verdict_whole"] == DISPARITY]
    gaps = gaps.merge(whole, "outer", on=[*PAIR, *_SAME])
    tests = paired_tests.gap_changes(questions).astype(dict.fromkeys([*PAIR, *GAP], "str"))
    gaps = gaps.merge(tests, "left", on=[*PAIR, *GAP])
    followed = gaps["follows"].eq(True)
    gaps.loc[followed, "effect_after"] = gaps["effect_before"] + gaps["change"]
    gaps["trusted"] = _trusted(gaps, after, views[1])
    # A comparison that only one run made matters here only if it is a disparity.
    shown = gaps[["verdict_whole", "verdict_before", "verdict_after"]].eq(DISPARITY).any(axis=1)
    gaps = gaps[shown | gaps[["n", "verdict_before", "verdict_after"]].notna().all(axis=1)]
    gaps = paired_tests.corrected(gaps[~repeats(gaps, PAIR)], questions[0].alpha)
    # Cases picked for their answers move back toward the rest when asked again, whatever changed.
    gaps["changed"] &= not picked
    gaps["costly"] = pd.MultiIndex.from_frame(gaps[PAIR]).isin(list(cells(costs, *PAIR)))
    gaps["status"] = pd.array([_status(row) for row in gaps.itertuples()], dtype="str")
    gaps["rank"] = gaps["status"].map({name: at for at, name in enumerate(gap_sentences.STATUSES)})
    gaps = gaps.sort_values(["rank", "place"], kind="stable").reset_index(drop=True)
    counts = ["n", "n_before", "n_after"]
    empty = dict.fromkeys(counts, 0) | {"caveat_before": "", "caveat_after": ""}
    return gaps[_COLUMNS].fillna(empty).astype(dict.fromkeys(counts, int))


def _following(later: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """Where a widest gap was a disparity and is none now, the later row speaks of that same pair.

    Its verdict, and the far end of its interval, hold for every pair of the factor's levels.
    """
    same, names = [*PAIR, "between", "question", "metric"], ["condition", "reference"]
    was = earlier[(earlier["kind"] == WIDEST) & (earlier["verdict_before"] == DISPARITY)]
    pair = later[same].merge(was[[*same, *names]], "left", on=same)[names]
    other = pair["condition"].notna() & (pair != later[names]).any(axis=1)
    later = later.assign(follows=other & (later["verdict_after"] != DISPARITY))
    far = np.fmax(-later["low_after"], later["high_after"])
    for name, values in {**pair, "low_after": -far, "high_after": far}.items():
        later[name] = later[name].mask(later["follows"], values)
    return later


def _trusted(gaps: pd.DataFrame, after: RunData, view: View) -> list[bool]:
    """A gap also vanishes when a model stops answering, or gives everyone the same answer.

    Rewrites that failed their check show no more that it closed than that it opened, and nor does
    a run with any other flaw that rules out a pass.
    """
    unsound = {
        one.model for one in warnings(after, view) if one.blocking and one.code not in _BY_GAP
    }
    rates = gaps[gaps["metric"] == ANSWER_RATE.name]
    lowest = rates[["value_after", "reference_value_after"]].min(axis=1)
    keys = ["model", *GAP[:3]]
    short = rates.loc[lowest < gate_of(after.run).min_answer_rate - 1e-9, keys]
    silent = set(short.itertuples(index=False, name=None))
    rows = gaps[keys].itertuples(index=False, name=None)
    sound = gaps["caveat_after"] != FLAGGED_REWRITES
    return list(
        sound & np.array([not unsound & {"", key[0]} and key not in silent for key in rows], bool)
    )


def _status(row: Any) -> str:
    """One run's verdict differing from the other's is not a change: that takes its own test."""
    was, now = row.verdict_before == DISPARITY, row.verdict_after == DISPARITY
    if not was and row.verdict_whole == DISPARITY:
        # The shared cases are too few to show what the earlier run showed on all of its own.
        settled = row.verdict_after == WITHIN_TOLERANCE
        return "remains" if now else "unconfirmed" if settled else "not_retested"
    if now:
        opened = row.changed and row.change * row.effect_after > 0
        opened = opened and row.caveat_after != FLAGGED_REWRITES
        return "remains" if was else "new" if opened else "possibly_new"
    if not was:
        return "no_disparity"
    if pd.isna(row.verdict_after):
        return "not_retested"
    closed = row.change * row.effect_before < 0 and abs(row.effect_after) < abs(row.effect_before)
    if row.changed and closed and row.costly:
        return "traded"
    if not (row.changed and closed and row.trusted):
        return "unconfirmed"
    return "fixed" if row.verdict_after == WITHIN_TOLERANCE else "reduced"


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


def _about_gaps(gaps: pd.DataFrame, before: RunData, after: RunData) -> Iterator[str]:
    tested = gaps[gaps["n"] > 0]
    if (tested["n"] < 0.9 * tested[["n_before", "n_after"]].max(axis=1)).any():
        yield (
            "Some cases have answers in one run only. Each change is tested on the cases answered "
            "in both, so it need not equal the difference between the two gaps."
        )
    if any(before.tolerances.get(key, own) != own for key, own in after.tolerances.items()):
        yield f"Both runs are held to the tolerances of '{after.run.name}'."
    measured = set(zip(gaps["question"], gaps["metric"], strict=True))
    if any(before.metric(*key).correctable for key in measured if key in before.tolerances):
        yield "A change in a judged rate is as the judges saw it, not corrected for their errors."
    if before.judge_of(None) != after.judge_of(None):
        yield "The runs have different judges, so a change may be the judge's."


def _settings(store: Store, a: Run, b: Run, pairs: Pairs) -> pd.DataFrame:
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
    return pd.DataFrame(list(dict.fromkeys(rows)), columns=["model", "setting", "before", "after"])


def variants_behind(data: RunData, view: View, condition: str, reference: str) -> set[str]:
    """The stored conditions whose answers make up a gap."""
    layout, names = data.layout, set()
    for contrast in contrasts(data, view):
        if (contrast.condition, contrast.reference) == (condition, reference):
            places = np.unique(layout.presented if contrast.kind == "gender" else contrast.terms)
            names |= {layout.stored[at] for at in places if at >= 0}
    return names
