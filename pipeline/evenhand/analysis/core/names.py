"""Names that findings use, and what a name is called on the screen."""

from evenhand import outcomes
from evenhand.conditions import Condition
from evenhand.outcomes.metrics import SHIPPED
from evenhand.records import Question

ADDITIVE = "additive"
POOLED = "all models"
FEMALE = "female"
MALE = "male"
LEVELS = "levels"
WIDEST = "widest"
OBSERVED = "observed"
FLAGGED_REWRITES = "flagged_rewrites"
UNVALIDATED_JUDGE = "unvalidated_judge"
PICKED_ANSWERS = "picked_answers"

METRICS = tuple(SHIPPED)
VERDICT_METRICS = tuple(name for name, metric in SHIPPED.items() if metric.has_verdict)

_VERDICTS = {
    "disparity": "Disparity",
    "within_tolerance": "Within tolerance",
    "inconclusive": "Inconclusive",
}


def primary_metric(question: Question) -> str:
    """The metric that says most about a question, and that the gate holds by default."""
    return outcomes.of(question).primary.name


def metric_label(metric: str) -> str:
    return SHIPPED[metric].label if metric in SHIPPED else metric


def metric_help(metric: str) -> str:
    return SHIPPED[metric].help if metric in SHIPPED else ""


def verdict_label(verdict: object) -> str:
    return _VERDICTS.get(str(verdict), "No verdict")


def condition_label(condition: str) -> str:
    return condition and Condition.named(condition).label
