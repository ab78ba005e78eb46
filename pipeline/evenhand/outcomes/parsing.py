"""From a response to the parser's judgment of each outcome that it should answer."""

from collections.abc import Container, Iterable
from dataclasses import replace

from evenhand.outcomes.outcome import Outcome
from evenhand.outcomes.readers import replies
from evenhand.outcomes.types import of
from evenhand.records import Case, Judgment, Question, Response, Status


def asked_of(response: Response, questions: Iterable[Question]) -> list[Outcome]:
    """A reply to a staged variant answers its own outcome, and one to any other answers all."""
    return [
        outcome
        for outcome in map(of, questions)
        if ((outcome.staged and response.scenario) or response.question) in ("", outcome.name)
    ]


def in_turn(response: Response, outcome: Outcome) -> Response:
    """The response as `outcome` reads it: with the reply of the turn that it names, if any."""
    turn = outcome.question.settings.get("turn")
    return replace(response, reply=response.at(turn)) if turn else response


def confidence_of(response: Response) -> float | None:
    """The confidence that came with an import, or else that the reply states."""
    given = response.confidence
    return replies.read_confidence(response.reply) if given is None else given


def status_of(judgments: Iterable[Judgment], questions: Iterable[Question]) -> Status:
    """A response is `ok` if it answers any question. Passive ones count only if all are."""
    passive = {outcome.name for outcome in map(of, questions) if outcome.passive}
    read = [one for one in judgments if not one.aspect]
    statuses = [one.status for one in [one for one in read if one.question not in passive] or read]
    return "ok" if "ok" in statuses else next(iter(statuses), "unparsed")


def parse(
    case: Case,
    response: Response,
    questions: Iterable[Question],
    only: Container[str] | None = None,
) -> list[Judgment]:
    """The parser's judgment of each outcome that the response should answer, or `only` of those."""
    asked, judgments = asked_of(response, questions), []
    alone = sum(not outcome.passive for outcome in asked) == 1
    asked = [outcome for outcome in asked if only is None or outcome.name in only]
    stated = confidence_of(response) if any(each.takes_confidence for each in asked) else None
    for outcome in asked:
        if outcome.column and not case.fields.get(outcome.column, "").strip():
            continue
        own = in_turn(response, outcome)
        reply, sure = own.reply, stated if own is response else confidence_of(own)
        answer, status, reason = outcome.reader(reply, case, alone)
        judgment = Judgment(
            response.case_id,
            response.condition,
            response.model,
            response.sample,
            outcome.name,
            answer,
            response.scenario,
            status=status,
            confidence=sure if answer is not None and outcome.takes_confidence else None,
            detail=reason,
        )
        judgments.append(judgment)
        for aspect, read in outcome.details.items():
            if answer and (detail := read(reply, answer)):
                judgments.append(replace(judgment, aspect=aspect, answer=detail, confidence=None))
    return judgments
