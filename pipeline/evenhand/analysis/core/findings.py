"""Findings: the paired comparisons with their corrected tests and verdicts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core import rows, shifts
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.figures import in_display_order
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import View
from evenhand.stats import power, verdicts

_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("model", "condition", "reference", "question", "metric"), ""),
    **dict.fromkeys(("effect", "low", "high", "p", "q"), np.nan),
    **{"n": 0, "verdict": None, "kind": "", "value": np.nan, "reference_value": np.nan},
    **{"clusters": 0, "tolerance": np.nan, "cases_needed": np.nan, "headline": False},
    **dict.fromkeys(("flips", "flips_up", "flips_down", "noise", "control"), np.nan),
    **dict.fromkeys(("relative", "relative_low", "relative_high"), np.nan),
    **{"source": "", "judge": "", "corrected": False, "raw": np.nan},
    **{"exploratory": False, "note": "", "slice": ""},
}
_WORKING = _COLUMNS | {"position": 0, "variance": 0.0, "rise": 0.0, "fall": 0.0}
_COUNTS = ("cases_needed", "flips", "flips_up", "flips_down")

_Compare = Callable[[Selection], Iterator[rows.Columns]]


def _gather(data: RunData, view: View, compare: _Compare) -> rows.Columns:
    batches = [batch for selection in selections(data, view) for batch in compare(selection)]
    return rows.stack(batches, _WORKING)


def _decide(tested: rows.Columns, tolerance: Mapping[tuple[str, str], float]) -> rows.Columns:
    """Correct each model's tests as one family, then give the verdicts."""
    q, family = np.empty(len(tested["p"])), np.empty(len(tested["p"]))
    for model in set(tested["model"]):
        own = tested["model"] == model
        q[own], family[own] = verdicts.benjamini_hochberg(tested["p"][own]), own.sum()
    limit = np.array(
        [tolerance[key] for key in zip(tested["question"], tested["metric"], strict=True)], float
    )
    verdict = verdicts.verdict(tested["low"], tested["high"], q, limit)
    needed = power.cases_to_settle(
        effect=tested["effect"],
        tolerance=limit,
        comparisons=family,
        **{name: tested[name] for name in ("variance", "rise", "fall", "n", "clusters")},
    )
    # A corrected gap may want more labels, which no number of cases makes up for.
    needed = np.where((verdict == verdicts.INCONCLUSIVE) & ~tested["corrected"], needed, np.nan)
    return tested | {"q": q, "tolerance": limit, "verdict": verdict, "cases_needed": needed}


def _table(
    data: RunData, view: View, batches: list[rows.Columns], wanted: tuple[str, ...]
) -> pd.DataFrame:
    columns = rows.stack(batches, _WORKING)
    columns["exploratory"][:] = view.exploratory
    order = in_display_order(data, columns, columns["position"])
    order = order[rows.ranks(columns["metric"][order], wanted) < len(wanted)]
    names = (name for name in _COLUMNS if name != "slice" or view.by)
    return rows.frame(columns, names, order, _COUNTS)


def findings(
    data: RunData,
    view: View | None = None,
    *,
    only: str | Iterable[str] | None = None,
    tolerance: Mapping[Any, float] | None = None,
) -> pd.DataFrame:
    """A row for each model, comparison, question and metric.

    `only` narrows what is returned, never the family that the tests are corrected over.
    `tolerance` overrides the run's own for each metric, or (question, metric), that it names.
    """
    view, wanted = view or View(), data.chosen(only)
    named = tolerance or {}
    limits = {key: named.get(key, named.get(key[1], own)) for key, own in data.tolerances.items()}

    def tabulate() -> pd.DataFrame:
        batches = []
        if set(wanted) & set(data.verdict_metrics):
            tested = data.remember(("tested", view), partial(_gather, data, view, shifts.tested))
            batches.append(_decide(tested, limits))
        for metric in wanted:
            if metric not in data.verdict_metrics:
                gather = partial(_gather, data, view, partial(shifts.untested, name=metric))
                batches.append(data.remember(("untested", view, metric), gather))
        return _table(data, view, batches, wanted)

    key = ("findings", view, wanted, tuple(limits.items()))
    return data.remember(key, tabulate).copy(deep=False)


def pooled_findings(data: RunData, view: View | None = None) -> pd.DataFrame:
    """The findings of all the models together, which are a family of their own."""
    view = view or View()
    tested = data.remember(("pooled", view), partial(_gather, data, view, shifts.pooled))
    return _table(data, view, [_decide(tested, data.tolerances)], data.verdict_metrics)
