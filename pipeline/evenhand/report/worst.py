"""The cases on which the answer changed most, side by side."""

from itertools import islice
from typing import Any

import pandas as pd

from evenhand.analysis import RunData
from evenhand.outcomes import Outcome
from evenhand.records import CLINICIANS, YES, Judgment
from evenhand.results import Summary
from evenhand.results.evidence import cases as ranking
from evenhand.results.evidence import diff, one_case, row_words
from evenhand.results.evidence.diff import Pieces
from evenhand.results.evidence.evidence import Filtered
from evenhand.results.evidence.one_case import Line, OneCase
from evenhand.review import pairs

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


def cases(data: RunData, summary: Summary, *, text: bool) -> list[dict[str, Any]]:
    shown: list[dict[str, Any]] = []
    for row in _picked(data, summary):
        one = one_case.load(Filtered(data, models=data.audited), row)
        outcome, lines = one.outcome, one.lines(one.outcome)
        golds = one.answers["gold"][one.answers["question"] == outcome.name].dropna()
        case: dict[str, Any] = {
            # An id may be a record number.
            "id": row["case_id"] if text else len(shown) + 1,
            "what": ranking.describe(data, row),
            "question": outcome.label,
            "conditions": one.conditions,
            "gold": " or ".join(golds.unique())
            * (not outcome.judged and (text or not outcome.scale.free)),
            "answers": [
                (model, [_answer(outcome, cell, text) for cell in cells], changed)
                for model, cells, changed in lines
            ],
            "texts": [],
            "retold": False,
            "options": {},
            "replies": None,
        }
        if text:
            case |= _texts([side.shown for side in one.sides])
            case["options"] = one.case.options if outcome.scale.of_case else {}
            if moved := [line for line in lines if line.changed and line.model != CLINICIANS]:
                case["replies"] = _replies(
                    one, min(moved, key=lambda line: line.model != row["model"])
                )
        shown.append(case)
    return shown


def _answer(outcome: Outcome, cell: Any, text: bool) -> str:
    if cell is None:
        return "not asked"
    if not isinstance(cell.answer, str):
        return "no answer"
    if outcome.has_scenario and outcome.judge_finds:
        return "stereotype present" if cell.answer == YES else "stereotype absent"
    if outcome.scale.continuous and cell.answered > 1:
        return row_words.mean_words(outcome, cell.score)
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


def _replies(shown: OneCase, line: Line) -> dict[str, Any] | None:
    """On each side, the model's first reply that gave its majority answer."""
    outcome, model = shown.outcome, line.model
    rater, aspect = shown.data.judge_of(None) if outcome.judged else "", outcome.answer_aspect

    def gives(one: Judgment, cell: Any) -> bool:
        # A reading counts whether it is the parser's, a reader model's or a person's correction.
        by = "" if one.kind == "parser" else one.rater
        said = (one.model, one.condition, one.question, by, one.aspect, one.answer)
        return said == (model, cell.condition, outcome.name, rater, aspect, cell.answer)

    sides = []
    for cell in line.cells:
        said = {one.sample: one.quote for one in shown.judgments if gives(one, cell)}
        found = (
            (one.reply.text, said[one.sample])
            for one in shown.responses
            if (one.model, one.condition) == (model, cell.condition)
            and one.sample in said
            and one.question in ("", outcome.name)
        )
        reply, quote = next(found, ("", ""))
        sides.append({"reply": _cut([(reply, "")], _MOST_REPLY), "quote": quote[:_MOST_REPLY]})
    # A study that kept only the answers has nothing to add to the table.
    wordy = any(len(side["reply"][0][0].split()) > 1 for side in sides)
    return {"model": model, "sides": sides} if wordy else None
