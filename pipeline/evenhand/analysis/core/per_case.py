"""The cases behind the figures, as long tables.

Either table may be kept to one or several of each: `model`, `condition`, `question`, `case_id`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.selection import Selection, Slice, slices
from evenhand.analysis.core.view import WHOLE, View
from evenhand.outcomes.metrics import HARM, OVERBURDEN
from evenhand.stats.arrays import Array
from evenhand.stats.means import Clusters

Names = str | Iterable[str] | None

_KEYS = dict.fromkeys(("model", "question", "condition", "case_id", "cluster"), "category")
_CASE_COLUMNS = {
    **_KEYS,
    **{"asked": int, "answered": int},
    **dict.fromkeys(("answer", "gold", "reference"), "category"),
    **dict.fromkeys(("score", "correct", "harm", "overburden", "confidence"), float),
}
_ANSWER_COLUMNS = {**_KEYS, "answer": "category", "count": int}


def _marks(names: Iterable[str], wanted: Names) -> Array:
    kept = {wanted} if isinstance(wanted, str) else None if wanted is None else set(wanted)
    return np.array([kept is None or name in kept for name in names], bool)


def _named(codes: Array, names: Sequence[str]) -> pd.Categorical:
    """The names at these positions. A name may stand at several, and -1 is missing."""
    return pd.Categorical(names, list(dict.fromkeys(names))).take(codes, allow_fill=True)


def _chosen(
    data: RunData,
    view: View,
    model: Names = None,
    condition: Names = None,
    question: Names = None,
    case_id: Names = None,
) -> Iterator[tuple[Selection, Array]]:
    """Each question, and by [model, condition, case] the cells that are wanted."""
    cells = (
        _marks(data.models, model)[:, None, None]
        & _marks(data.layout.conditions, condition)[:, None]
    )
    asked = _marks((one.name for one in data.questions), question) & bool(data.models)
    wanted = _marks(data.case_names[0], case_id)
    for whole in slices(data, view):
        cases = whole.cases[wanted[whole.cases]]
        part = Slice(whole.name, cases, Clusters(data.cluster_codes[cases]))
        for at in np.flatnonzero(asked):
            one = Selection(data, view, part, data.questions[at])
            yield one, cells & one.counted & (one.take(one.scores.asked) > 0)


def _keys(selection: Selection, model: Array, condition: Array, case: Array) -> dict[str, Any]:
    data = selection.data
    ids, clusters = data.case_names[:, selection.part.cases].tolist()
    return {
        "model": _named(model, data.models),
        "question": _named(np.zeros_like(case), [selection.question.name]),
        "condition": _named(condition, data.layout.conditions),
        "case_id": _named(case, ids),
        "cluster": _named(case, clusters),
    }


def _table(parts: list[dict[str, Any]], columns: Mapping[str, Any]) -> pd.DataFrame:
    frames = [pd.DataFrame(part) for part in parts] or [pd.DataFrame(columns=list(columns))]
    return pd.concat(frames, ignore_index=True).astype(columns)[list(columns)]


def _case_rows(selection: Selection, keep: Array) -> dict[str, Any]:
    scores, take = selection.scores, selection.take
    cell = _, at, case = np.nonzero(keep)
    usual = {one.condition: one.reference for one in selection.direct}
    # The gold as written, or else the clinicians' answer.
    written = take(scores.gold_text)[at, case]
    read = np.array([*scores.answers, None], object)[take(scores.gold_low)[at, case]]
    return _keys(selection, *cell) | {
        "asked": take(scores.asked)[cell],
        "answered": take(scores.scored)[cell],
        "answer": _named(selection.majority[cell], scores.answers),
        "gold": np.where(written != "", written, read),
        "reference": _named(at, [usual.get(one, "") for one in selection.data.layout.conditions]),
        "score": selection.values(selection.outcome.primary)[cell],
        "correct": selection.correct[cell],
        "harm": selection.values(HARM, "majority")[cell],
        "overburden": selection.values(OVERBURDEN, "majority")[cell],
        "confidence": selection.confidence[cell],
    }


def case_table(data: RunData, view: View = WHOLE, **only: Names) -> pd.DataFrame:
    """A row for each model, question, condition and case."""
    parts = [_case_rows(selection, keep) for selection, keep in _chosen(data, view, **only)]
    return _table(parts, _CASE_COLUMNS)


def answer_counts(data: RunData, view: View = WHOLE, **only: Names) -> pd.DataFrame:
    """How many of a variant's samples gave each answer. Open answers are counted by meaning."""
    parts = []
    for selection, keep in _chosen(data, view, **only):
        answers, times = map(selection.take, selection.scores.spread)
        given = np.nonzero(times * keep)
        order = np.lexsort((answers[given], *given[:0:-1]))
        cell = tuple(axis[order] for axis in given)
        answer = _named(answers[cell], selection.scores.answers)
        parts.append(_keys(selection, *cell[1:]) | {"answer": answer, "count": times[cell]})
    return _table(parts, _ANSWER_COLUMNS)
