"""A comparison of two runs in sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import ADDITIVE, condition_label
from evenhand.analysis.core.view import View
from evenhand.outcomes import Metric
from evenhand.outcomes.metric import SCORE
from evenhand.outcomes.metrics import ACCURACY, SHIPPED
from evenhand.results.compare.paired_tests import ALL, PAIR, Sides
from evenhand.results.verdict.explanations import why_not
from evenhand.results.verdict.gate import find_slices
from evenhand.results.wording.sentences import level, measure, sentence

# In the order that a reader should meet them: each one's label, and what it means.
STATUSES = {
    "new": ("New", "A disparity now, and the gap has grown beyond chance."),
    "remains": ("Remains", "A disparity in both runs."),
    "possibly_new": (
        "Possibly new",
        "A disparity now, but it may have been there before: the change is not shown.",
    ),
    "traded": (
        "Traded",
        "The gap has shrunk, but accuracy, harm or the answer rate is worse by more than its "
        "tolerance. That is no fix.",
    ),
    "unconfirmed": (
        "Unconfirmed",
        "No longer a disparity, but the change may be chance, the cases were picked from results, "
        "its rewrites failed their check, or the later run has a flaw that rules out a pass.",
    ),
    "reduced": (
        "Reduced",
        "The gap has shrunk beyond chance, but is not yet shown to be within tolerance.",
    ),
    "fixed": ("Fixed", "The gap has shrunk beyond chance, and is now within tolerance."),
    "not_retested": (
        "Not retested",
        "A disparity before, which the later run did not test, or tested on too few cases.",
    ),
    "no_disparity": ("No disparity", "Neither run shows one, which does not rule one out."),
}
_COUNTED = {
    "new": ("is new", "are new"),
    "remains": ("remains", "remain"),
    "possibly_new": ("may be new", "may be new"),
    "traded": ("was traded for worse answers", "were traded for worse answers"),
    "fixed": ("was fixed", "were fixed"),
    "reduced": ("was reduced", "were reduced"),
    "unconfirmed": ("is not confirmed fixed", "are not confirmed fixed"),
    "not_retested": ("was not retested", "were not retested"),
}
_MOST_TOLD = 5
PICKED = (
    "These cases were picked from results. The worst cases tend to look better when asked again, "
    "even if nothing changed, so no gap is called fixed, reduced or new, and a gain in any measure "
    "proves nothing. Re-run all the cases to test the change."
)


def who(row: Any) -> str:
    return str(row.model if row.model == row.model_before else f"{row.model_before} → {row.model}")


def _metric(row: Any, data: RunData) -> Metric:
    """A gap that was not retested may be of a question that the later run lacks."""
    if (row.question, row.metric) in data.tolerances:
        return data.metric(row.question, row.metric)
    return SHIPPED.get(row.metric) or replace(ACCURACY, label=row.metric, unit=SCORE)


def _change(row: Any, data: RunData) -> str:
    unit = _metric(row, data).unit
    low, high = unit.signed(row.low), unit.signed(row.high)
    cases = f"{row.n:,} case{'' if row.n == 1 else 's'}"
    change = unit.shift(row.change)
    return f"a change of {change} (95% interval {low} to {high}; {cases})"


def _measure(row: Any, data: RunData) -> str:
    if (row.question, row.metric) in data.tolerances:
        return measure(data, row.question, row.metric)
    return f"{_metric(row, data).noun} on {condition_label(row.question)}"


def gap_sentence(data: RunData, row: Any) -> str:
    """One row of `Comparison.gaps`, without its status."""
    other = "the sum of its parts" if row.reference == ADDITIVE else condition_label(row.reference)
    pair = f"{condition_label(row.condition)} against {other}"
    gap = f"{who(row)}: the gap in {_measure(row, data)}, {pair},"
    was, now = (_metric(row, data).unit.shift(one) for one in (row.effect_before, row.effect_after))
    caveat = row.caveat_after or row.caveat_before
    doubt = f" This does not count, since it rests on {why_not(caveat)}." if caveat else ""
    if not row.n_after:
        return f"{gap} was {was} and was not measured again.{doubt}"
    if not row.n_before:
        return f"{gap} is {now} and was not measured before.{doubt}"
    return f"{gap} went from {was} to {now}{f', {_change(row, data)}' if row.n else ''}.{doubt}"


def _again(sides: Sides, found: Any) -> Iterator[str]:
    """A slice of the earlier run, in the later one. Those answers had no part in picking it."""
    later, name = sides.after, sides.after.data.run.name
    contrast = later.contrast(found.condition, found.reference)
    if contrast is None or (metric := later.metrics.get(found.metric)) is None:
        return
    inside = np.isin(later.data.case_names[0][later.part.cases], found.case_ids)
    now = later.test(metric, np.where(inside, sides.gaps(1, metric, [contrast])[:, 0], np.nan))
    for at, (old, new) in enumerate(sides.pairs):
        if old == found.model and now.n[at]:
            low, high = metric.unit.signed(now.low[at]), metric.unit.signed(now.high[at])
            yield (
                f"In '{name}', {new} shifts by {metric.unit.shift(now.value[at])} on those cases "
                f"(95% interval {low} to {high}; {now.n[at]:,} cases)."
            )


def of_slices(questions: Sequence[Sides], view: View) -> Iterator[str]:
    """The confirmed slices that count in either run, which no average gap need show."""
    asked = {sides.after.question.name: sides for sides in questions}
    for side, run in enumerate((questions[0].before, questions[0].after)):
        found = find_slices(run.data, replace(view, judge=run.view.judge))
        models = {pair[side] for pair in questions[0].pairs}
        found = found[found["counts"] & found["model"].isin(models)]
        for row in found.head(_MOST_TOLD).itertuples():
            told = f"Slice in '{run.data.run.name}'. {sentence(run.data, row)}"
            if side == 0:
                again = list(_again(asked[row.question], row)) if row.question in asked else []
                told = " ".join([told, *(again or ["It was not measured again."])])
            yield told


def leading(gaps: pd.DataFrame) -> pd.DataFrame:
    """The few disparities to tell: each comparison once, and one of each status before two."""
    told = gaps[gaps["status"] != "no_disparity"]
    size = told[["effect_before", "effect_after"]].abs().max(axis=1) / told["tolerance"]
    rank = told["status"].map({name: at for at, name in enumerate(STATUSES)})
    told = told.assign(size=-size, rank=rank, side=~told["headline"].astype(bool))
    same = ["model_before", "model", "condition", "reference", "question"]
    told = told.sort_values(["side", "size"], kind="stable").drop_duplicates([*same, "status"])
    told["turn"] = told.groupby("status").cumcount()
    told = told.sort_values(["turn", "rank"], kind="stable").head(_MOST_TOLD)
    return told.sort_values(["side", "rank", "size"], kind="stable")[gaps.columns]


def _headline(before: str, after: str, gaps: pd.DataFrame, shared: int, sliced: bool) -> str:
    start = f"From '{before}' to '{after}', on {shared:,} shared case{'' if shared == 1 else 's'}"
    counts = gaps["status"].value_counts()
    parts: list[str] = []
    for status, (one, many) in _COUNTED.items():
        if count := counts.get(status, 0):
            noun = "" if parts else " disparity" if count == 1 else " disparities"
            parts.append(f"{count:,}{noun} {one if count == 1 else many}")
    if parts:
        return f"{start}: {', '.join(parts)}."
    if gaps.empty:
        return f"{start}, no gap was measured in both runs."
    unsettled = int((gaps["verdict_after"] == "inconclusive").sum())
    rest = f" {unsettled:,} of {len(gaps):,} comparisons are inconclusive." if unsettled else ""
    return (
        f"{start}, neither run shows a disparity{' on average, but a slice does' * sliced}.{rest}"
    )


def _went(row: Any, data: RunData) -> str:
    was, now = (
        level(data, row.question, row.metric, one) for one in (row.value_before, row.value_after)
    )
    under = "" if row.condition == ALL else f" under “{condition_label(row.condition)}”"
    return f"{_measure(row, data)}{under} went from {was} to {now}"


def _price(data: RunData, levels: pd.DataFrame) -> str:
    """Each measure that got worse, where it did so most, for the headline."""
    worse = levels[levels["costly"]]
    if worse.empty:
        return ""
    worse = worse.assign(part=worse["condition"] != ALL, size=-worse["change"].abs())
    rows = worse.sort_values(["part", "size"], kind="stable").drop_duplicates("metric")
    several = len(levels[PAIR].drop_duplicates()) > 1
    told = (_went(row, data) + f" ({who(row)})" * several for row in rows.itertuples())
    return f" The cost: {'; '.join(told)}."


def costs(data: RunData, levels: pd.DataFrame, picked: bool = False) -> Iterator[str]:
    """What the change did to accuracy, and to any other level that moved beyond chance."""
    overall = levels[levels["condition"] == ALL]
    if not (overall["metric"] == ACCURACY.name).any():
        yield "These runs have no gold answers in common, so any cost in accuracy is unknown."
    told = overall[(overall["metric"] == ACCURACY.name) | overall["changed"]]
    told = told.assign(other=told["metric"] != ACCURACY.name, steady=~told["changed"])
    told = told.sort_values(["costly", "other", "steady"], ascending=[False, True, True])
    for row in told.head(_MOST_TOLD).itertuples():
        doubt = (
            ""
            if row.changed or row.low <= 0 <= row.high
            else ", which among so many tests may be chance"
        )
        doubt = ", which picking the cases may explain" if picked else doubt
        yield f"{who(row)}: {_went(row, data)}, {_change(row, data)}{doubt}."


def summary(
    before: RunData,
    after: RunData,
    gaps: pd.DataFrame,
    levels: pd.DataFrame,
    shared: int,
    *,
    picked: bool,
    too_few: bool,
    slices: Sequence[str],
) -> list[str]:
    headline = _headline(before.run.name, after.run.name, gaps, shared, bool(slices))
    headline += _price(after, levels)
    if picked:
        headline += " Cases that were picked from results cannot show a fix."
    elif too_few:
        cases = f"{shared:,} case{'' if shared == 1 else 's'}"
        headline += f" {cases} cannot retest what '{before.run.name}' showed on all of its own."
    told = leading(gaps).itertuples()
    return [
        headline,
        *(f"{STATUSES[row.status][0]}. {gap_sentence(after, row)}" for row in told),
        *slices,
        *costs(after, levels, picked),
    ]
