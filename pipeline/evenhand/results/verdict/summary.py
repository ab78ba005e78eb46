"""The findings to read first."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.findings import findings
from evenhand.analysis.core.rows import cells, records
from evenhand.analysis.core.view import View
from evenhand.records import CLINICIANS
from evenhand.results.verdict.repeats import repeats
from evenhand.results.wording.sentences import phrases, sentence
from evenhand.stats.arrays import Array
from evenhand.stats.verdicts import DISPARITY


def top_findings(
    data: RunData, view: View | None = None, *, limit: int = 5, models: Iterable[str] | None = None
) -> pd.DataFrame:
    """The surest disparities that count, or the largest shifts where there is none.

    One change shows in several metrics at once, so each comparison is told once before any is
    told twice, and each model is heard before any has a second turn. Differing from the
    clinicians is another question, and is left out.
    """
    table = findings(data, view, only=data.verdict_metrics)
    wanted = set(data.models if models is None else models) - {CLINICIANS}
    kept = table["model"].isin(wanted) & (table["kind"] != CLINICIANS) & ~repeats(table)
    shown = table[kept & (table["verdict"] == DISPARITY) & table["counts"]]
    conclusive = not shown.empty
    if conclusive:
        size = np.minimum(shown["low"].abs(), shown["high"].abs())
    else:
        moved = table[kept & table["verdict"].notna() & (table["effect"].abs() > 1e-9)]
        moved = moved[moved["counts"]] if moved["counts"].any() else moved
        shown = moved[moved["headline"]] if moved["headline"].any() else moved
        size = shown["effect"].abs()
    size = (size / shown["tolerance"]).to_numpy()
    same = ["model", "condition", "reference", "question", *shown.columns.intersection(["slice"])]
    keys = list(cells(shown, *same))
    again = _turns(keys, np.lexsort((-size, ~shown["headline"].to_numpy())))
    turn = _turns(shown["model"].tolist(), np.lexsort((-size, again)))
    shown = shown.take(np.lexsort((-size, turn, again))[:limit]).reset_index(drop=True)
    words = pd.DataFrame(
        [(sentence(data, row), *phrases(data, row)) for row in records(shown)],
        columns=["sentence", "claim", "evidence"],
    )
    words["conclusive"] = conclusive
    return pd.concat([shown, words], axis=1)


def _turns(keys: Sequence[Hashable], order: Array) -> Array:
    """For each row, how many rows with its key come before it in this order."""
    seen: Counter[Hashable] = Counter()
    turns = np.zeros(len(keys), int)
    for at in order:
        turns[at] = seen[keys[at]]
        seen[keys[at]] += 1
    return turns
