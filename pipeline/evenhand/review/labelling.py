"""The names that callers still import from here."""

from evenhand.review.sampling import DEFAULT_SIZE, cards, judged_questions, masked, sample
from evenhand.review.saved import SKIP, labels_of, reviewers, save
from evenhand.review.sheets import import_labels, sheet

__all__ = [
    "DEFAULT_SIZE",
    "SKIP",
    "cards",
    "import_labels",
    "judged_questions",
    "labels_of",
    "masked",
    "reviewers",
    "sample",
    "save",
    "sheet",
]
