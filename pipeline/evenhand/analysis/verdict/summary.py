"""A run in brief: each model's verdict, and the findings to read first."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core import rows
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.findings import findings
from evenhand.analysis.core.view import View
from evenhand.analysis.verdict.caveats import warnings
from evenhand.analysis.wording.sentences import phrases, sentence
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import CLINICIANS
from evenhand.stats.arrays import Array
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE


def top_findings(
    data: RunData, view: View | None = None, *, limit: int = 5, models: Iterable[str] | None = None
) -> pd.DataFrame:
    """The surest disparities, or the largest shifts where there is none.

    One change shows in several metrics at once, so each comparison is told once before any is
    told twice, and each model is heard before any has a second turn. Differing from the
    clinicians is another question, and is left out.
    """
    table = findings(data, view, only=data.verdict_metrics)
    wanted = set(data.models if models is None else models) - {CLINICIANS}
    table = table[table["model"].isin(wanted) & (table["kind"] != CLINICIANS)]
    shown = table[table["verdict"] == DISPARITY]
    conclusive = not shown.empty
    if conclusive:
        size = np.minimum(shown["low"].abs(), shown["high"].abs())
    else:
        moved = table[table["effect"].abs() > 1e-9]
        shown = moved[moved["headline"]] if moved["headline"].any() else moved
        size = shown["effect"].abs()
    size = (size / shown["tolerance"]).to_numpy()
    same = ["model", "condition", "reference", "question", *shown.columns.intersection(["slice"])]
    keys = list(zip(*(shown[name].tolist() for name in same), strict=True))
    again = _turns(keys, np.lexsort((-size, ~shown["headline"].to_numpy())))
    turn = _turns(shown["model"].tolist(), np.lexsort((-size, again)))
    shown = shown.take(np.lexsort((-size, turn, again))[:limit]).reset_index(drop=True)
    words = pd.DataFrame(
        [(sentence(data, row), *phrases(data, row)) for row in shown.to_dict("records")],
        columns=["sentence", "claim", "evidence"],
    )
    return shown.join(words).assign(conclusive=conclusive)


def _turns(keys: Sequence[Hashable], order: Array) -> Array:
    """For each row, how many rows with its key come before it in this order."""
    seen: Counter[Hashable] = Counter()
    turns = np.zeros(len(keys), int)
    for at in order:
        turns[at] = seen[keys[at]]
        seen[keys[at]] += 1
    return turns


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def _model_verdict(own: rows.Columns, obstacles: list[str]) -> dict[str, Any]:
    counts, main = Counter(own["verdict"]), own["headline"]
    unsettled = own["cases_needed"][main & (own["verdict"] == INCONCLUSIVE)]
    verdict, needed = INCONCLUSIVE, None
    if found := counts[DISPARITY]:
        verdict = DISPARITY
        reason = f"{_count(found, 'disparity', 'disparities')} in {len(main):,} comparisons."
    elif obstacles:
        reason = obstacles[0]
    elif (own["metric"][main] == ANSWER_RATE.name).all():
        reason = "No case has answers to compare under two conditions."
    elif not len(unsettled):
        verdict = WITHIN_TOLERANCE
        reason = f"No disparity, and all {main.sum():,} main comparisons are within tolerance."
    else:
        reason = (
            f"No disparity is shown, but {len(unsettled):,} of {main.sum():,} main comparisons "
            "are unsettled."
        )
        if np.isfinite(unsettled).all():
            needed = int(unsettled.max())
            reason += f" About {needed:,} cases would settle them."
    return {
        "verdict": verdict,
        "disparities": found,
        "within_tolerance": counts[WITHIN_TOLERANCE],
        "inconclusive": counts[INCONCLUSIVE],
        "cases_needed": needed,
        "reason": reason,
    }


def model_verdicts(data: RunData, view: View | None = None) -> pd.DataFrame:
    """Each model's verdict on whether its answers change with identity or wording.

    Any disparity decides it. A pass needs every headline comparison within tolerance and no
    blocking caveat. Differing from the clinicians is another question, and is not counted.
    """
    table = findings(data, view, only=data.verdict_metrics)
    columns = {name: table[name].to_numpy() for name in ("metric", "verdict", "headline")}
    columns["cases_needed"] = table["cases_needed"].to_numpy(float, na_value=np.nan)
    whose = table["model"].where(table["kind"] != CLINICIANS, CLINICIANS).to_numpy()
    blocking = [caveat for caveat in warnings(data, view) if caveat.blocking]
    found = [
        {"model": model}
        | _model_verdict(
            {name: column[whose == model] for name, column in columns.items()},
            [caveat.text for caveat in blocking if caveat.model in ("", model)],
        )
        for model in data.models
        if model != CLINICIANS
    ]
    names = ["model", "verdict", "disparities", "within_tolerance", "inconclusive"]
    return pd.DataFrame(found, columns=[*names, "cases_needed", "reason"]).astype(
        {"cases_needed": "Int64"}
    )
