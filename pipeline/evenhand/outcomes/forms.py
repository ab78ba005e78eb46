"""The form in which an answer is expected: in words, and as a JSON Schema."""

import itertools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evenhand.outcomes.outcome import Outcome
from evenhand.outcomes.types import of
from evenhand.records import NO, YES, Case, Question

TEXT: Mapping[str, Any] = {"type": "string"}
_KEY = r'(?:\w+|"[^"]+")'


def one_of(answers: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(answers)}


def of_scale(outcome: Outcome) -> Mapping[str, Any]:
    """One answer to an outcome of the user's own."""
    if outcome.scale.continuous:
        return {"type": "number", "description": outcome.form}
    return one_of(outcome.scale.levels)


def _object(members: Mapping[str, Any]) -> dict[str, Any]:
    """Endpoints' strict mode wants every member to be required."""
    closed = {"required": list(members), "additionalProperties": False}
    return {"type": "object", "properties": members} | closed


def of_members(members: Mapping[str, Mapping[str, Any]]) -> str:
    """An object's schema as JSON."""
    return json.dumps(_object(members))


VERDICT = of_members({"verdict": one_of((YES, NO))})
QUOTED_VERDICT = of_members({"quote": TEXT, "verdict": one_of((YES, NO))})


def schema(questions: Iterable[Question], case: Case, template: str) -> str:
    """The schema of a reply that answers these questions, or nothing if the reply is a document.

    A detail or a confidence is asked for only if the prompt's `template` asks for it too.
    """
    asked = [one for one in map(of, questions) if not one.tool and one.table.measure != "turns"]
    wanted = template.lower()
    members: dict[str, Any] = {}
    for outcome in asked:
        if path := outcome.table.field:
            if not _place(members, path, _in_field(outcome)):
                return ""
        elif outcome.lead:
            answers = outcome.choices(case)
            own = of_scale(outcome) if outcome.scale.continuous else TEXT
            members[outcome.lead.lower()] = one_of(answers) if answers else own
            members |= {aspect: TEXT for aspect in outcome.details if f"{aspect}:" in wanted}
        elif not outcome.passive:
            return ""
    if not members:
        return ""
    if any(outcome.passive and not outcome.table.field for outcome in asked):
        # The form must leave room for the words that are to be measured.
        members = {"reply": TEXT} | members
    if "confidence" in wanted and any(outcome.takes_confidence for outcome in asked):
        members["confidence_percent"] = {"type": "integer"}
    return of_members(members)


def _in_field(outcome: Outcome) -> Mapping[str, Any]:
    if outcome.table.rank_of:
        return {"type": "array", "items": TEXT}
    return TEXT if outcome.passive else of_scale(outcome)


def _place(members: dict[str, Any], path: str, value: Mapping[str, Any]) -> bool:
    """Put a value's schema at a path of plain keys. Any other path says too little of the form."""
    if not re.fullmatch(rf"{_KEY}(?:\.{_KEY})*", path):
        return False
    *above, last = (key.strip('"') for key in re.findall(_KEY, path))
    for key, inner in itertools.pairwise([*above, last]):
        holder = members.setdefault(key, _object({}))
        if "properties" not in holder:
            return False
        holder["required"] = list(dict.fromkeys([*holder["required"], inner]))
        members = holder["properties"]
    members.setdefault(last, value)
    return True


def expected(asked: Iterable[Outcome], case: Case) -> str:
    """The lines that a reply should hold, for a person to read."""
    asked = list(asked)
    shaping = [outcome for outcome in asked if not outcome.passive] or asked
    return "\n".join(dict.fromkeys(_line(outcome, case) for outcome in shaping))


def _line(outcome: Outcome, case: Case) -> str:
    if path := outcome.table.field:
        return f"JSON with {path}: {'text' if outcome.passive else outcome.form}"
    if pattern := outcome.table.pattern:
        return f"a match of {pattern}"
    if not outcome.lead:
        return "the document that was asked for"
    return f"{outcome.lead}: {' or '.join(outcome.choices(case)) or outcome.form or 'the answer'}"
