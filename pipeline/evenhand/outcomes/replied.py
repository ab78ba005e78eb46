"""What stands in for the outcomes of a run that has none. It reads only that there is a reply."""

from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.outcomes.outcome import Outcome
from evenhand.outcomes.readers import replies
from evenhand.outcomes.readers.values import Reading
from evenhand.outcomes.scales import Binary
from evenhand.outcomes.types import register
from evenhand.records import YES, Case, Question, Reply

REPLIED = Question("reply", "reply")


def _read(reply: Reply, case: Case, alone: bool) -> Reading:
    reading = replies.read_whole(reply)
    return reading._replace(answer=YES if reading.answer else None)


def _outcome(question: Question) -> Outcome:
    return Outcome(question, Binary(), _read, (ANSWER_RATE,), leading=0, passive=True)


register(REPLIED.kind, _outcome)
