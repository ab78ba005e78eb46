"""Names that findings use, and what a name is called on the screen."""

from evenhand.conditions import Condition

COMPARED = ("model", "condition", "reference", "question", "metric")
"""The columns that say which figure a finding is of."""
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

_VERDICTS = {
    "disparity": "Disparity",
    "within_tolerance": "Within tolerance",
    "inconclusive": "Inconclusive",
}


def verdict_label(verdict: object) -> str:
    return _VERDICTS.get(str(verdict), "No verdict")


def condition_label(condition: str) -> str:
    return condition and Condition.named(condition).label


def name_label(name: str) -> str:
    """A name from the user's files, such as an attribute or its value, which is never reworded."""
    return name and Condition.named(name).words
