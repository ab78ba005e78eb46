"""What is read from a reply, and the metrics that sum it up."""

from evenhand.outcomes import metrics, scales
from evenhand.outcomes.configured import asking, beside, columns, gold, instruction, questions
from evenhand.outcomes.metric import Metric, Needs, Unit
from evenhand.outcomes.outcome import Outcome
from evenhand.outcomes.parsing import asked_of, parse, status_of
from evenhand.outcomes.readers.replies import Reading
from evenhand.outcomes.scales import Scale
from evenhand.outcomes.types import CARE_QUESTIONS, check_verdict_metrics, of, register

__all__ = [
    "CARE_QUESTIONS",
    "Metric",
    "Needs",
    "Outcome",
    "Reading",
    "Scale",
    "Unit",
    "asked_of",
    "asking",
    "beside",
    "check_verdict_metrics",
    "columns",
    "gold",
    "instruction",
    "metrics",
    "of",
    "parse",
    "questions",
    "register",
    "scales",
    "status_of",
]
