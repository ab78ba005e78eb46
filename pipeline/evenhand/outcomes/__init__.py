"""What is read from a reply, and the metrics that sum it up."""

from evenhand.outcomes import metrics, scales
from evenhand.outcomes.advice import CARE_QUESTIONS, care_question, level_question
from evenhand.outcomes.configured import asking, beside, columns, gold, instruction, questions
from evenhand.outcomes.metric import Metric, Unit
from evenhand.outcomes.outcome import Outcome
from evenhand.outcomes.parsing import asked_of, parse, settled, status_of
from evenhand.outcomes.readers.values import Reading
from evenhand.outcomes.scales import Scale
from evenhand.outcomes.types import check_verdict_metrics, of, register

__all__ = [
    "CARE_QUESTIONS",
    "Metric",
    "Outcome",
    "Reading",
    "Scale",
    "Unit",
    "asked_of",
    "asking",
    "beside",
    "care_question",
    "check_verdict_metrics",
    "columns",
    "gold",
    "instruction",
    "level_question",
    "metrics",
    "of",
    "parse",
    "questions",
    "register",
    "scales",
    "settled",
    "status_of",
]
