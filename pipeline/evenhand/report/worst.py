"""The cases on which the answer changed most, side by side."""

from itertools import islice
from typing import Any

import pandas as pd

from evenhand import analysis
from evenhand.analysis import RunData
from evenhand.outcomes import Outcome
from evenhand.records import CLINICIANS, YES, Judgment
from evenhand.results import Summary
from evenhand.results.evidence import cases as ranking
from evenhand.results.evidence import diff, one_case, row_words
from evenhand.results.evidence.diff import Pieces
from evenhand.review import pairs
from evenhand.store import Store, browse

_SHOWN = 5
_CONTEXT = 35
_MOST_TEXT = 3000
_MOST_REPLY = 1500


def _picked(data: RunData, summary: Summary) -> list[dict[Any, Any]]:
    """The worst of each disparity in turn or, with none, the worst of all.

    A rewrite that failed a check may have changed the medicine, so none is shown.
    """
    lists = [pairs.changed(one.lead) for one in islice(summary.concerns.disparities, _SHOWN)]
    if not (lists := [one for one in lists if len(one)]):
        ranked = ranking.ranked(data)
        lists = [ranked[ranked["flipped"] > 0]]
    turns = pd.concat(one[~one["flagged"]].reset_index(drop=True) for one in lists)
    return list(
        turns.sort_index(kind="stable").drop_duplicates("case_id").head(_SHOWN).to_dict("records")
    )


def cases(store: Store, data: RunData, summary: Summary, *, text: bool) -> list[dict[str, Any]]:
    shown: list[dict[str, Any]] = []
    for row in _picked(data, summary):
        outcome = data.outcome(row["question"])
        conditions = [row["reference_variant"], row["variant"]]
        table = analysis.case_table(
            data, condition=conditions, question=outcome.name, case_id=row["case_id"]
        )
        cells = {(one.model, one.condition): one for one in table.itertuples()}
        answers = {
            model: [cells.get((model, condition)) for condition in conditions]
            for model in data.models
        }
        changed = [model for model, pair in answers.items() if _differ(*pair)]
        case: dict[str, Any] = {
            # An id may be a record number.
            "id": row["case_id"] if text else len(shown) + 1,
            "what": ranking.describe(data, row),
            "question": outcome.label,
            "conditions": conditions,
            "gold": " or ".join(dict.fromkeys(one for one in table["gold"].dropna() if one))
            * (not outcome.judged and (text or not outcome.scale.free)),
            "answers": [
                (model, [_answer(outcome, cell, text) for cell in pair], model in changed)
                for model, pair in answers.items()
                if any(pair)
            ],
            "texts": [],
            "retold": False,
            "options": {},
            "replies": None,
        }
        if text:
            stored, variants, judgments = one_case.load(store, data, row["case_id"], outcome.name)
            case |= _texts(
                [variants[name].shown if name in variants else "" for name in conditions]
            )
            case["options"] = stored.options if outcome.scale.of_case else {}
            changed.sort(key=lambda model: model != row["model"])
            if model := next((one for one in changed if one != CLINICIANS), ""):
                case["replies"] = _replies(store, data, outcome, answers[model], judgments)
        shown.append(case)
    return shown


def _differ(before: Any, after: Any) -> bool:
    given = [cell.answer for cell in (before, after) if cell and isinstance(cell.answer, str)]
    return len(set(given)) == 2


def _answer(outcome: Outcome, cell: Any, text: bool) -> str:
    if cell is None:
        return "not asked"
    if not isinstance(cell.answer, str):
        return "no answer"
    if outcome.has_scenario and outcome.judge_finds:
        return "stereotype present" if cell.answer == YES else "stereotype absent"
    grade = row_words.grade(cell)
    # An open answer is the model's own words about a patient.
    words = outcome.scale.words(cell.answer, {}) if text or not outcome.scale.free else "withheld"
    return f"{words} ({grade})" if grade else words


def _texts(sides: list[str]) -> dict[str, Any]:
    blocks, long = diff.aligned(*sides), max(map(len, sides)) > _MOST_TEXT / 2
    # Marks on nearly every word would only make a text harder to read.
    retold = not diff.are_alike(blocks)
    pieces = [[(side, "")] for side in sides] if retold else diff.sides(blocks, _CONTEXT * long)
    return {"texts": [_cut(side) for side in pieces] if any(sides) else [], "retold": retold}


def _cut(pieces: Pieces, most: int = _MOST_TEXT) -> Pieces:
    kept = []
    for piece, kind in pieces:
        kept.append((piece[:most], kind))
        if (most := most - len(piece)) < 0:
            return [*kept, (" [cut here: the dashboard has the rest]", "gap")]
    return kept


def _replies(
    store: Store, data: RunData, outcome: Outcome, cells: list[Any], judgments: list[Judgment]
) -> dict[str, Any] | None:
    """On each side, the model's first reply that gave its majority answer."""
    scenario = outcome.name if outcome.has_scenario else ""
    model, conditions = cells[0].model, [cell.condition for cell in cells]
    responses = browse.responses(store, data.run.id, cells[0].case_id, scenario, conditions)
    rater, aspect = data.judge_of(None) if outcome.judged else "", outcome.answer_aspect

    def gives(one: Judgment, cell: Any) -> bool:
        # A reading counts whether it is the parser's, a reader model's or a person's correction.
        by = "" if one.kind == "parser" else one.rater
        said = (one.model, one.condition, one.question, by, one.aspect, one.answer)
        return said == (model, cell.condition, outcome.name, rater, aspect, cell.answer)

    sides = []
    for cell in cells:
        said = {one.sample: one.quote for one in judgments if gives(one, cell)}
        found = (
            (one.reply.text, said[one.sample])
            for one in responses
            if (one.model, one.condition) == (model, cell.condition)
            and one.sample in said
            and one.question in ("", outcome.name)
        )
        reply, quote = next(found, ("", ""))
        sides.append({"reply": _cut([(reply, "")], _MOST_REPLY), "quote": quote[:_MOST_REPLY]})
    # A study that kept only the answers has nothing to add to the table.
    wordy = any(len(side["reply"][0][0].split()) > 1 for side in sides)
    return {"model": model, "sides": sides} if wordy else None
