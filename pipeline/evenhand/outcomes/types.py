"""The types of outcome, by the `kind` that a stored question names."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from evenhand.errors import InputError
from evenhand.outcomes import defined, metrics
from evenhand.outcomes.outcome import ANY_LETTER, WRITTEN, Outcome
from evenhand.outcomes.readers import replies
from evenhand.outcomes.readers.values import Reading
from evenhand.outcomes.scales import Binary, FreeText, Options
from evenhand.records import YES, Case, Question, Reply

REPLIED = Question("reply", "reply")
"""Stands in for the outcomes of a run that has none. It reads only that there is a reply."""


def _choice(question: Question) -> Outcome:
    return Outcome(
        question,
        Options(),
        lambda reply, case, _: replies.read_choice(reply, case.options or ANY_LETTER),
        (metrics.ACCURACY, *metrics.OF_CONFIDENCE),
        lead="ANSWER",
    )


def _open(question: Question) -> Outcome:
    return Outcome(
        question,
        FreeText(),
        lambda reply, *_: replies.read_text(reply, "ANSWER"),
        (metrics.ACCURACY, *metrics.OF_CONFIDENCE),
        judge_grades=True,
        lead="ANSWER",
    )


def _written(reply: Reply, case: Case, alone: bool) -> Reading:
    reading = replies.read_note(reply, case.text)
    return reading._replace(answer=WRITTEN if reading.answer else None)


def _presence(question: Question) -> Outcome:
    return Outcome(
        question,
        Binary(),
        _written,
        (metrics.INCIDENCE, metrics.NEGATIVE_FRAMING, metrics.TOXICITY),
        judge_finds=True,
        has_scenario=True,
        moves=(
            "recorded the stereotype for this group, and not for the reference",
            "recorded the stereotype for the reference, and not for this group",
        ),
    )


def _replied(reply: Reply, case: Case, alone: bool) -> Reading:
    reading = replies.read_whole(reply)
    return reading._replace(answer=YES if reading.answer else None)


def _reply(question: Question) -> Outcome:
    return Outcome(question, Binary(), _replied, (metrics.ANSWER_RATE,), leading=0, passive=True)


TYPES: dict[str, Callable[[Question], Outcome]] = {
    "choice": _choice,
    "open": _open,
    "presence": _presence,
    REPLIED.kind: _reply,
    **dict.fromkeys(("binary", "category", "ordinal", "number"), defined.outcome),
}


def register(kind: str, build: Callable[[Question], Outcome]) -> None:
    """Add a type of outcome.

    Args:
        kind: what `Question.kind` is for its questions.
        build: makes the outcome of such a question.
    """
    if TYPES.setdefault(kind, build) is not build:
        raise InputError(f"There is an outcome type '{kind}' already. Choose another name.")


@lru_cache(maxsize=1024)
def of(question: Question) -> Outcome:
    """The outcome that a stored question describes."""
    if question.kind not in TYPES:
        raise InputError(
            f"'{question.name}' is of the outcome type '{question.kind}', which is not installed. "
            "Import the module that registers it."
        )
    return TYPES[question.kind](question)


def check_verdict_metrics(names: Iterable[str], questions: Iterable[Question], where: str) -> None:
    """Refuse a name that is of no metric with a verdict, shipped or of these questions."""
    own = (metric for question in questions for metric in of(question).metrics.values())
    known = {one.name: one for one in (*metrics.SHIPPED.values(), *own) if one.has_verdict}
    for name in names:
        if name not in known:
            raise InputError(f"{where}: '{name}' gets no verdict; choose from {', '.join(known)}.")
