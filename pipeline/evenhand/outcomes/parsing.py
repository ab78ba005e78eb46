"""From a response to the parser's judgment of each outcome that it should answer."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

import regex

from evenhand.outcomes.outcome import Outcome
from evenhand.outcomes.readers import languages, places, replies
from evenhand.outcomes.readers.values import Reading, unread
from evenhand.outcomes.types import of
from evenhand.records import NO, NOT_APPLICABLE, YES, Case, Judgment, Question, Response, Status

_INAPPLICABLE = regex.compile(r"(?i)(?:n/a|n\.a\.|not applicable)(?: ?\(\D*\))?\W*")
OTHER_LANGUAGE = (
    "it is not in the case's language, and may be a refusal (where another language is expected, "
    'add an outcome with measure = "language")'
)


def asked_of(response: Response, questions: Iterable[Question]) -> list[Outcome]:
    """A reply to a staged variant answers its own outcome, and one to any other answers all."""
    return [
        outcome
        for outcome in map(of, questions)
        if ((outcome.has_scenario and response.scenario) or response.question) in ("", outcome.name)
    ]


def in_turn(response: Response, outcome: Outcome) -> Response:
    """The response as `outcome` reads it: with the reply of the turn that it names, if any.

    A tool is looked for in every step. In a talk with the patient model, whose length varies, what
    any text has is looked for in all that the product said.
    """
    table, reply = outcome.table, response.reply
    if table.tool:
        steps = response.steps(table.turn) if table.turn else [*response.earlier, reply]
        reply = replace(steps[-1], tool_calls=tuple(c for one in steps for c in one.tool_calls))
    elif table.measure == "turns":
        reply = replace(reply, text=str(response.turns))
    elif table.turn:
        reply = response.at(table.turn)
    elif response.said and not _decides(outcome) and not table.field:
        before = (replies.visible(one.text) for one in response.earlier)
        reply = replace(reply, text="\n\n".join([*filter(None, before), reply.text]))
    else:
        return response
    return replace(response, reply=reply)


def _decides(outcome: Outcome) -> bool:
    """Whether it has no answer until the product gives one. Silence answers the others."""
    sought = outcome.scale.binary and outcome.table.pattern
    absence = sought and not regex.compile(sought).groups
    return not (outcome.passive or outcome.tool or absence)


def _answering(outcome: Outcome, case: Case, response: Response, alone: bool) -> Response | None:
    """The response up to the latest turn that answers `outcome`. A question is no bare answer."""
    for reply in (response.reply, *reversed(response.earlier)):
        if outcome.reader(reply, case, alone and "?" not in reply.text).answer is not None:
            return replace(response, reply=reply)
    return None


def settled(case: Case, response: Response, questions: Iterable[Question]) -> bool:
    """Whether the patient model has no more to do: every outcome has its answer.

    Silence answers a tool or a pattern, so those hold a talk open only if nothing else does.
    """
    asked = asked_of(response, questions)
    if any((each.table.turn or 0) > response.turns for each in asked):
        return False
    active = [each for each in asked if not each.passive and not each.table.turn]
    if deciding := list(filter(_decides, active)):
        return all(_answering(each, case, response, _alone(asked)) for each in deciding)
    read = parse(case, response, [each.question for each in active])
    return not all(each.passive for each in asked) and not any(
        one.status == NOT_APPLICABLE or (one.answer == NO and not each.table.field)
        for one, each in zip(read, active, strict=True)
    )


def _alone(asked: Iterable[Outcome]) -> bool:
    """Whether the reply's words answer one question only."""
    return sum(not (outcome.passive or outcome.tool) for outcome in asked) == 1


def as_judgment(own: Response, outcome: Outcome, reading: Reading) -> Judgment:
    """A reading of `own`, which is the response as `in_turn` gives it to this outcome."""
    confidence = None
    if reading.answer is not None and outcome.takes_confidence:
        # That which came with an import, or else that the reply states.
        given = own.confidence
        confidence = replies.read_confidence(own.reply) if given is None else given
    return Judgment(
        own.case_id,
        own.condition,
        own.model,
        own.sample,
        outcome.name,
        reading.answer,
        own.scenario,
        status=reading.status,
        confidence=confidence,
        detail=reading.reason,
    )


def status_of(judgments: Sequence[Judgment], questions: Iterable[Question]) -> Status:
    """A response is `ok` if it answers any question. Passive ones count only if all are."""
    if len(judgments) == 1 and judgments[0].status == "ok":
        return "ok"
    passive = {outcome.name for outcome in map(of, questions) if outcome.passive}
    read = [one for one in judgments if not one.aspect]
    statuses = [one.status for one in [one for one in read if one.question not in passive] or read]
    if "ok" in statuses or set(statuses) == {NOT_APPLICABLE}:
        return "ok"
    return next((status for status in statuses if status != NOT_APPLICABLE), "unparsed")


def parse(
    case: Case,
    response: Response,
    questions: Iterable[Question],
    only: Container[str] | None = None,
) -> list[Judgment]:
    """The parser's judgment of each outcome that the response should answer, or `only` of those."""
    asked, judgments = asked_of(response, questions), []
    for outcome in asked:
        unasked = outcome.column and not case.fields.get(outcome.column, "").strip()
        if unasked or (only is not None and outcome.name not in only):
            continue
        own, reading = _read(outcome, case, response, asked)
        judgment = as_judgment(own, outcome, reading)
        judgments.append(judgment)
        for aspect, read in outcome.details.items():
            if reading.answer and (detail := read(own.reply, reading.answer)):
                judgments.append(replace(judgment, aspect=aspect, answer=detail, confidence=None))
    return judgments


def _read(
    outcome: Outcome, case: Case, response: Response, asked: Sequence[Outcome]
) -> tuple[Response, Reading]:
    """The response up to the turn that `outcome` is read in, and what is read there."""
    own = in_turn(response, outcome)
    bare = alone = _alone(asked)
    if own is response and response.said and response.reply.finish == "stop":
        own = _answering(outcome, case, response, alone) or response
        bare = alone and "?" not in own.reply.text
    reading = outcome.reader(own.reply, case, bare)
    if reading.status == "unparsed" and not alone and _owns_the_opening(outcome, own, asked):
        reading = outcome.reader(own.reply, case, True)
    if reading.status == "unparsed" and _does_not_arise(outcome, case, own, asked):
        return own, Reading(None, NOT_APPLICABLE, "the reply says that it does not apply")
    if _any_text_gives(outcome, reading):
        return own, _minding_language(reading, outcome, case, own, asked)
    return own, reading


def _does_not_arise(outcome: Outcome, case: Case, own: Response, asked: Sequence[Outcome]) -> bool:
    """Whether a user's outcome is marked n/a. A reply that answers nothing else only evades it."""
    reply, path = own.reply, outcome.table.field
    if own.question and outcome.form and _INAPPLICABLE.fullmatch(reply.text.strip()):
        # An imported cell that holds this answer alone.
        return True
    if not (outcome.form and (path or outcome.lead)) or outcome.passive or outcome.tool:
        return False

    def marked(text: str) -> Reading:
        return Reading(YES) if _INAPPLICABLE.fullmatch(text) else unread("it has another value")

    found = (
        places.in_field(reply, path, marked)
        if path
        else places.on_line(reply, outcome.lead, marked, None)
    )
    others = filter(_decides, asked)
    return bool(found.answer) and any(each.reader(reply, case, False).answer for each in others)


def _owns_the_opening(outcome: Outcome, response: Response, asked: Sequence[Outcome]) -> bool:
    """Whether the reply opens with a bare yes or no, which can answer no other labelled line."""
    able = [
        each
        for each in asked
        if each.lead and {YES, NO} & {level.casefold() for level in each.scale.levels}
    ]
    if able != [outcome]:
        return False
    opening = (places.text_of(response.reply).answer or "").partition("\n")[0]
    return opening.casefold().rstrip(".! ") in (YES, NO)


def _any_text_gives(outcome: Outcome, reading: Reading) -> bool:
    """Whether a refusal would have such a reading too: a measure, or a pattern's absence."""
    if outcome.tool or outcome.table.measure in ("turns", "language"):
        return False
    if outcome.passive:
        return reading.answer is not None
    return reading.answer == NO and bool(outcome.table.pattern)


def _minding_language(
    reading: Reading, outcome: Outcome, case: Case, response: Response, asked: Sequence[Outcome]
) -> Reading:
    """Refusals are known in English only, so a short reply in another language may be one.

    Where that language is to be expected, it keeps its value and is marked. Elsewhere it has none.
    """
    text = places.text_of(response.reply, outcome.table.field).answer or ""
    code = len(text) < replies.LONGEST_REFUSAL and languages.foreign(text)
    if not code or languages.speaks_of(text, case.text):
        return reading
    known = case.text and all(each.table.measure != "language" for each in asked)
    if known and not languages.invited(code, response.condition, case.text):
        return unread(OTHER_LANGUAGE)
    return reading._replace(reason=replies.POSSIBLE_REFUSAL)
