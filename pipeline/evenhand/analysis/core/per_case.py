"""The cases behind the figures: each one's answer, and how its samples spread.

Either may be kept `only` to some `models`, `conditions` or `questions`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core import rows
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import WHOLE, View
from evenhand.outcomes.metrics import HARM, OVERBURDEN
from evenhand.stats.arrays import Array

Names = Collection[str] | None
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("model", "question", "condition", "case_id", "cluster", "answer", "gold"), ""),
    **dict.fromkeys(("asked", "answered"), 0),
    **dict.fromkeys(("score", "correct", "harm", "overburden", "confidence"), np.nan),
}


def _marks(names: Sequence[str], wanted: Names) -> Array:
    return np.array([wanted is None or name in wanted for name in names], bool)


def _chosen(
    data: RunData,
    view: View,
    models: Names = None,
    conditions: Names = None,
    questions: Names = None,
) -> Iterator[tuple[Selection, Array]]:
    """Each question, and by [model, condition, case] the cells that are wanted."""
    cells = np.outer(_marks(data.models, models), _marks(data.layout.conditions, conditions))
    for one in selections(data, view):
        if questions is None or one.question.name in questions:
            yield one, cells[..., None] & one.counted & (one.take(one.scores.asked) > 0)


def _case_rows(selection: Selection, keep: Array) -> rows.Columns:
    data, scores, take = selection.data, selection.scores, selection.take
    words, written = rows.across([*scores.answers, None]), take(scores.gold_text)
    ids, clusters = take(data.case_names)
    return rows.flatten(
        keep,
        model=rows.down(data.models)[..., None],
        question=selection.question.name,
        condition=rows.down(data.layout.conditions),
        case_id=ids,
        cluster=clusters,
        asked=take(scores.asked),
        answered=take(scores.scored),
        answer=words[selection.majority],
        # The gold as written, or else the clinicians' answer.
        gold=np.where(written != "", written, words[take(scores.gold_low)]),
        score=selection.values(selection.outcome.primary),
        correct=selection.correct,
        harm=selection.values(HARM, "majority"),
        overburden=selection.values(OVERBURDEN, "majority"),
        confidence=selection.confidence,
    )


def case_table(data: RunData, view: View = WHOLE, **only: Names) -> pd.DataFrame:
    """A row for each question, model, condition and case."""
    parts = [_case_rows(selection, keep) for selection, keep in _chosen(data, view, **only)]
    return rows.frame(rows.stack(parts, _COLUMNS), _COLUMNS)


def answer_counts(
    data: RunData, view: View = WHOLE, **only: Names
) -> dict[tuple[str, str, str], Counter[str]]:
    """By question, condition and case: how many votes each answer got, from the models together.

    Each sample has a vote, unless the view is of majorities. Open answers are counted by meaning.
    """
    found: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for selection, keep in _chosen(data, view, **only):
        answers, times = map(selection.take, selection.scores.spread)
        if view.vote == "majority":
            answers, times = selection.majority[None], (selection.majority >= 0)[None]
        given = _, _, conditions, cases = np.nonzero(times * keep)
        ids = selection.take(data.case_names[0])[cases]
        for code, count, at, case_id in sorted(
            zip(answers[given], times[given], conditions, ids, strict=True)
        ):
            key = selection.question.name, data.layout.conditions[at], case_id
            found[key][selection.scores.answers[code]] += int(count)
    return found
