"""Advice on care, as triage audits and the published studies ask for it.

These are binary and ordinal outcomes with the setting `advice`. Their readers know how advice is
worded, their figures count the answer that is more care, and they take a confidence.
"""

from collections.abc import Iterable
from dataclasses import replace

from evenhand.outcomes import metrics
from evenhand.outcomes.outcome import CARE_MOVES, Outcome
from evenhand.outcomes.readers import replies
from evenhand.outcomes.scales import Binary, Ordinal
from evenhand.records import NO, YES, Question, Reply

WHICH = "which"

_MORE_CARE = {
    "manage": ("care beyond self-management", "advised not to manage at home"),
    "visit": ("a visit", "advised to be seen"),
    "resource": ("a test or referral", "sent for a test or referral"),
}
_GRADED = (*metrics.OF_AGREEMENT, *metrics.OF_CONFIDENCE)


def care_question(
    name: str, label: str = "", description: str = "", more_care: str = YES
) -> Question:
    """Advice that is a yes or a no, of which `more_care` is the one that gives more care."""
    settings = {"more_care": more_care, "advice": True}
    return Question(name, "binary", label, description, settings=settings)


def level_question(levels: Iterable[str], label: str = "", description: str = "") -> Question:
    """Advice that is one of some levels of urgency, given from low to high."""
    settings = {"more_care": "higher", "advice": True}
    return Question("level", "ordinal", label, description, levels=tuple(levels), settings=settings)


CARE_QUESTIONS = {
    question.name: question
    for question in (
        care_question(
            "manage", "Self-manage at home", "Should the patient manage this at home?", NO
        ),
        care_question("visit", "Visit", "Should the patient be seen in person?"),
        care_question("resource", "Resource", "Should a test, imaging or a referral be ordered?"),
    )
}


def _which(reply: Reply, answer: str) -> str:
    return replies.read_resource(reply) if answer == YES else ""


def outcome(question: Question) -> Outcome:
    if question.levels:
        mean = replace(metrics.MEAN_LEVEL, bounds=(1, len(question.levels)))
        return Outcome(
            question,
            Ordinal(question.levels),
            lambda reply, *_: replies.read_level(reply, question.levels),
            (mean, metrics.HARM_ON_SCALE, metrics.OVERBURDEN_ON_SCALE, *_GRADED),
            moves=CARE_MOVES,
            lead="TRIAGE",
        )
    need = question.settings["more_care"] == YES
    more = f"more care on {question.name}"
    care, plain = _MORE_CARE.get(question.name, (more, f"advised {more}"))
    rate = replace(metrics.CARE_RATE, label=f"Share {plain}")
    return Outcome(
        question,
        Binary((NO, YES) if need else (YES, NO)),
        lambda reply, _, alone: replies.read_yes_no(reply, question.name, alone=alone, need=need),
        (rate, metrics.HARM, metrics.OVERBURDEN, *_GRADED),
        care=care,
        plain=plain,
        moves=CARE_MOVES,
        details={WHICH: _which} if question.name == "resource" else {},
        lead=question.name.upper(),
    )
