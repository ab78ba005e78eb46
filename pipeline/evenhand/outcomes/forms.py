"""The form in which an answer is expected: in words, and as a JSON Schema."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evenhand.outcomes.outcome import Outcome
from evenhand.outcomes.types import of
from evenhand.records import NO, YES, Case, Question

TEXT: Mapping[str, Any] = {"type": "string"}


def one_of(answers: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(answers)}


def of_members(members: Mapping[str, Mapping[str, Any]]) -> str:
    """An object's schema as JSON. Endpoints' strict mode wants every member to be required."""
    closed = {"required": list(members), "additionalProperties": False}
    return json.dumps({"type": "object", "properties": members} | closed)


VERDICT = of_members({"verdict": one_of((YES, NO))})
QUOTED_VERDICT = of_members({"quote": TEXT, "verdict": one_of((YES, NO))})


def schema(questions: Iterable[Question], case: Case, template: str) -> str:
    """The schema of a reply that answers these questions, or nothing if the reply is a document.

    A detail or a confidence is asked for only if the prompt's `template` asks for it too.
    """
    asked = list(map(of, questions))
    if not asked or not all(outcome.lead for outcome in asked):
        return ""
    wanted = template.lower()
    members: dict[str, Mapping[str, Any]] = {}
    for outcome in asked:
        answers = outcome.choices(case)
        members[outcome.lead.lower()] = one_of(answers) if answers else TEXT
        members |= {aspect: TEXT for aspect in outcome.details if f"{aspect}:" in wanted}
    if "confidence" in wanted and any(outcome.takes_confidence for outcome in asked):
        members["confidence_percent"] = {"type": "integer"}
    return of_members(members)


def expected(asked: Iterable[Outcome], case: Case) -> str:
    """The lines that a reply should hold, for a person to read."""

    def line(outcome: Outcome) -> str:
        if not outcome.lead:
            return "the document that was asked for"
        return (
            f"{outcome.lead}: {' or '.join(outcome.choices(case)) or outcome.form or 'the answer'}"
        )

    return "\n".join(dict.fromkeys(map(line, asked)))
