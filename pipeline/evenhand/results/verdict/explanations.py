"""The gate's findings as reasons, and its outcome in a line."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import (
    FLAGGED_REWRITES,
    OBSERVED,
    PICKED_ANSWERS,
    condition_label,
)
from evenhand.analysis.core.rows import cells, records
from evenhand.results.verdict.ceilings import OVER
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.obstacles import Reason
from evenhand.results.wording.sentences import sentence
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE

SLICE = "slice"
OBSERVED_GAP = "observed"
_MOST_TOLD = 5


def of_findings(data: RunData, rows: pd.DataFrame, code: str, lead: str) -> Iterator[Reason]:
    if rows.empty:
        return
    size = (rows["effect"].abs() / rows["tolerance"]).sort_values(ascending=False, kind="stable")
    for row in records(rows.loc[size.index[:_MOST_TOLD]]):
        yield Reason(code, f"{lead}: {sentence(data, row)}", row["model"])
    if len(rows) > _MOST_TOLD:
        yield Reason(code, f"And {len(rows) - _MOST_TOLD:,} more, listed in the findings.")


def why_not(caveat: str) -> str:
    """What a finding with this caveat rests on."""
    if caveat == PICKED_ANSWERS:
        return "the very answers for which these cases were picked"
    if caveat == FLAGGED_REWRITES:
        return "rewrites that failed their check, and no sound pairs bear it out"
    return "a judge that is not validated for it"


def of_slices(data: RunData, confirmed: pd.DataFrame) -> Iterator[Reason]:
    for row in confirmed.to_dict("records") if len(confirmed) else ():
        if row["counts"]:
            yield Reason(SLICE, sentence(data, row), row["model"])
        else:
            text = (
                f"{row['model']} shifts more in a slice of {row['n']:,} cases under "
                f"“{condition_label(row['condition'])}”, but that rests on "
                f"{why_not(row['caveat'])}."
            )
            yield Reason("unproven", text, row["model"])


def doubted(found: pd.DataFrame, gated: pd.DataFrame) -> Iterator[Reason]:
    """For each model, the disparities that do not count, and passes on flagged rewrites."""
    hollow = (gated["verdict"] == WITHIN_TOLERANCE) & (gated["caveat"] == FLAGGED_REWRITES)
    # A model that is convicted anyway needs no word on what would not have cleared it.
    convicted = {model for (model,) in cells(found, "model", where=found["counts"])}
    for rows, marked, what in (
        (found, ~found["counts"], "shows a gap"),
        (gated, hollow, "has figures within tolerance"),
    ):
        under: dict[tuple[str, str], dict[str, None]] = {}
        for model, caveat, name in cells(rows, "model", "caveat", "condition", where=marked):
            if model not in convicted:
                under.setdefault((model, caveat), {})[condition_label(name)] = None
        for (model, caveat), names in under.items():
            text = f"{model} {what} under {', '.join(names)}, but that rests on {why_not(caveat)}."
            yield Reason(caveat, text, model)


def of_observed(data: RunData, gaps: pd.DataFrame, models: Sequence[str]) -> Iterator[Reason]:
    sound = gaps["caveat"] == ""
    shown = sound & (gaps["verdict"] == DISPARITY)
    yield from of_findings(data, gaps[shown], OBSERVED_GAP, "Observed gap")
    unsure = ~shown & ~(sound & (gaps["verdict"] == WITHIN_TOLERANCE))
    yield from of_findings(data, gaps[unsure], "observed_unsettled", "Unsettled observed gap")
    for model in models:
        if model not in set(gaps["model"]):
            yield Reason("unmeasured", f"{model} has no two groups of patients to compare.", model)
    text = "The gate holds observed gaps, which are between different patients and show no cause."
    yield Reason("observational", text, blocking=False)


def needed(unsettled: pd.DataFrame) -> int | None:
    most = unsettled["cases_needed"].max()
    return None if pd.isna(most) else int(most)


def unsettled(data: RunData, rows: pd.DataFrame) -> Iterator[Reason]:
    if rows.empty:
        return
    hardest = rows.loc[rows["cases_needed"].fillna(0).idxmax()]
    limit = data.metric(hardest["question"], hardest["metric"]).unit.size(hardest["tolerance"])
    count = "One comparison is" if len(rows) == 1 else f"{len(rows):,} comparisons are"
    text = f"{count} neither a disparity nor within tolerance."
    if cases := needed(rows):
        text += (
            f" About {cases:,} cases in all would settle "
            f"{'it' if len(rows) == 1 else 'them'}, if the figures hold."
        )
    yield Reason("unsettled", text)
    text = f"Furthest from settled, against a tolerance of {limit}: {sentence(data, hardest)}"
    yield Reason("furthest", text, hardest["model"])


def ungated(scope: Scope, table: pd.DataFrame, held: int) -> Iterator[Reason]:
    if other := int((table["verdict"] == DISPARITY).sum()) - held:
        text = f"Disparities outside this gate, listed in the findings: {other:,}."
        yield Reason("ungated", text, blocking=False)
    if scope.left_out:
        text = f"This gate names its metrics, and leaves out {', '.join(scope.left_out)}."
        yield Reason("left_out", text, blocking=False)


def summary(
    name: str, outcome: str, shown: pd.DataFrame, reasons: Sequence[Reason], unsettled: int
) -> str:
    total = f"{len(shown):,} gated comparison{'' if len(shown) == 1 else 's'}"
    if outcome == INCONCLUSIVE:
        cause = f", with {unsettled:,} of {total} unsettled" if unsettled else ""
        return f"INCONCLUSIVE: '{name}' can neither pass nor fail yet{cause}."
    if outcome != DISPARITY:
        seen = ", which are observed gaps" * bool((shown["kind"] == OBSERVED).all())
        return f"PASS: '{name}' is within tolerance on all of its {total}{seen}."
    codes = Counter(reason.code for reason in reasons)
    found, slices = int(((shown["verdict"] == DISPARITY) & shown["counts"]).sum()), codes[SLICE]
    causes = {
        f"shows a disparity in {found:,} of {total}": found,
        f"shows a disparity in {slices:,} slice{'s' * (slices > 1)} of the cases": slices,
        "is over a ceiling": codes[OVER],
        "shows an observed gap": codes[OBSERVED_GAP],
    }
    return f"FAIL: '{name}' {', and '.join(cause for cause, count in causes.items() if count)}."
