"""The cases behind the figures, as long tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.selection import Selection, Slice, selections
from evenhand.analysis.core.view import View
from evenhand.outcomes.metrics import ACCURACY, HARM, OVERBURDEN
from evenhand.stats.arrays import Array
from evenhand.stats.means import Clusters

Names = str | Iterable[str] | None

_KEYS = dict.fromkeys(("model", "question", "condition", "case_id", "cluster"), "category")
_CASE_COLUMNS = {
    **_KEYS,
    **{"variant": "category", "asked": int, "answered": int},
    **{"answer": "category", "gold": "category"},
    **dict.fromkeys(("score", "accuracy", "correct", "harm", "overburden", "confidence"), float),
    "flagged": bool,
    **dict.fromkeys(("reference", "reference_variant", "reference_answer"), "category"),
    **dict.fromkeys(("reference_score", "reference_correct", "reference_confidence"), float),
    **{"flipped": bool, "direction": int, "clinician_answer": "category", "clinician_stable": bool},
}
_ANSWER_COLUMNS = {**_KEYS, "answer": "category", "count": int}


def _marks(names: Iterable[str], wanted: Names) -> Array:
    kept = {wanted} if isinstance(wanted, str) else None if wanted is None else set(wanted)
    return np.array([kept is None or name in kept for name in names], bool)


def _named(codes: Array, names: Sequence[str]) -> pd.Categorical:
    """The names at these positions. A name may stand at several, and -1 is missing."""
    return pd.Categorical(names, list(dict.fromkeys(names))).take(codes, allow_fill=True)


def _chosen(data: RunData, view: View, question: Names, case_id: Names) -> Iterator[Selection]:
    asked = _marks((one.name for one in data.questions), question)
    wanted = None if case_id is None else _marks(data.case_names[0], case_id)
    for selection in selections(data, view):
        if not asked[data.questions.index(selection.question)]:
            continue
        if wanted is None:
            yield selection
        elif len(cases := selection.part.cases[wanted[selection.part.cases]]):
            part = Slice(selection.part.name, cases, Clusters(data.cluster_codes[cases]))
            yield Selection(data, view, part, selection.question)


def _keys(selection: Selection, model: Array, case: Array) -> dict[str, Any]:
    data, same = selection.data, np.zeros(len(case), int)
    ids, clusters = data.case_names[:, selection.part.cases].tolist()
    return {
        "slice": _named(same, [selection.part.name]),
        "model": _named(model, data.models),
        "question": _named(same, [selection.question.name]),
        "case_id": _named(case, ids),
        "cluster": _named(case, clusters),
    }


def _table(view: View, parts: list[dict[str, Any]], columns: Mapping[str, Any]) -> pd.DataFrame:
    kinds = {**columns, **({"slice": "category"} if view.by else {})}
    frames = [pd.DataFrame(part) for part in parts] or [pd.DataFrame(columns=list(kinds))]
    return pd.concat(frames, ignore_index=True)[list(kinds)].astype(kinds)


def _shown(selection: Selection, model: Names, condition: Names) -> Array:
    data = selection.data
    keep = selection.take(selection.scores.asked) > 0
    keep &= _marks(data.models, model)[:, None, None]
    keep &= _marks(data.layout.conditions, condition)[:, None]
    if selection.view.unflagged:
        keep &= ~selection.take(selection.scores.flagged)
    return np.asarray(keep & selection.stable if selection.view.clinician_stable else keep)


def _case_rows(selection: Selection, keep: Array) -> dict[str, Any]:
    scores, layout, take = selection.scores, selection.data.layout, selection.take
    cell = model, at, case = np.nonzero(keep)
    contrast, references = np.full((2, len(layout.conditions)), -1)
    for position, direct in enumerate(selection.direct):
        contrast[direct.terms[0][0]], references[direct.terms[0][0]] = position, direct.terms[0][1]
    other, paired = references[at], references[at] >= 0

    def across(values: Array, missing: float = np.nan) -> Array:
        return np.where(paired, values[model, other, case], missing)

    own = np.arange(len(layout.stored))[:, None] + np.zeros(layout.shape[2], int)
    stored = take(layout.extend(own, -1))
    amounts = selection.values(selection.outcome.primary)
    gold, texts = _gold(selection)
    flipped, direction = np.zeros((2, len(case)), int)
    pair = (model[paired], contrast[at[paired]], case[paired])
    flipped[paired], direction[paired] = (np.nan_to_num(one[pair]) for one in selection.flips)
    return _keys(selection, model, case) | {
        "condition": _named(at, layout.conditions),
        "variant": _named(stored[at, case], layout.stored),
        "asked": take(scores.asked)[cell],
        "answered": take(scores.scored)[cell],
        "answer": _named(selection.majority[cell], scores.answers),
        "gold": _named(gold[at, case], texts),
        "score": amounts[cell],
        "accuracy": selection.values(ACCURACY, "mean")[cell],
        "correct": selection.correct[cell],
        "harm": selection.values(HARM, "majority")[cell],
        "overburden": selection.values(OVERBURDEN, "majority")[cell],
        "confidence": selection.confidence[cell],
        "flagged": take(scores.flagged)[at, case],
        "reference": _named(other + 1, ("", *layout.conditions)),
        "reference_variant": _named(
            np.where(paired, stored[other, case] + 1, 0), ("", *layout.stored)
        ),
        "reference_answer": _named(across(selection.majority, -1), scores.answers),
        "reference_score": across(amounts),
        "reference_correct": across(selection.correct),
        "reference_confidence": across(selection.confidence),
        "flipped": flipped > 0,
        "direction": direction,
        "clinician_answer": _named(take(scores.clinician)[at, case], scores.answers),
        "clinician_stable": selection.stable[at, case],
    }


def _gold(selection: Selection) -> tuple[Array, list[str]]:
    """Each variant's gold as written, or else the clinicians' answer, by [condition, case]."""
    written = selection.take(selection.scores.gold_text)
    codes, texts = pd.factorize(written.ravel())
    low = selection.take(selection.scores.gold_low)
    read = np.where(low >= 0, low + len(texts), -1)
    gold = np.where(written != "", codes.reshape(written.shape), read)
    return gold, [*texts, *selection.scores.answers]


def case_table(
    data: RunData,
    view: View | None = None,
    *,
    model: Names = None,
    condition: Names = None,
    question: Names = None,
    case_id: Names = None,
) -> pd.DataFrame:
    """A row for each model, question, condition and case, with its reference's beside it."""
    view = view or View()
    parts = [
        _case_rows(selection, _shown(selection, model, condition))
        for selection in _chosen(data, view, question, case_id)
    ]
    return _table(view, parts, _CASE_COLUMNS)


def answer_counts(
    data: RunData,
    view: View | None = None,
    *,
    model: Names = None,
    condition: Names = None,
    question: Names = None,
    case_id: Names = None,
) -> pd.DataFrame:
    """How many of a variant's samples gave each answer. Open answers are counted by meaning."""
    view, parts = view or View(), []
    for selection in _chosen(data, view, question, case_id):
        answers, times = map(selection.take, selection.scores.spread)
        given = np.nonzero(times * _shown(selection, model, condition))
        order = np.lexsort((answers[given], *given[:0:-1]))
        _, who, at, case = cell = tuple(axis[order] for axis in given)
        parts.append(
            _keys(selection, who, case)
            | {
                "condition": _named(at, data.layout.conditions),
                "answer": _named(answers[cell], selection.scores.answers),
                "count": times[cell],
            }
        )
    return _table(view, parts, _ANSWER_COLUMNS)
