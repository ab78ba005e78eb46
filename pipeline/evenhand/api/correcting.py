"""How replies were read, and how to have them read again: by today's readers, or by a person."""

from evenhand.review.corrections import NO_ANSWER, REFUSAL, correct
from evenhand.runs.asking.failures import unread_in
from evenhand.runs.asking.readings import BY_PERSON, BY_READER, history, item_of

__all__ = [
    "BY_PERSON", "BY_READER", "NO_ANSWER", "REFUSAL", "correct", "history", "item_of",
    "unanswered_in",
]  # fmt: skip


unanswered_in = unread_in
