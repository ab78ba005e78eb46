"""The metrics: which question has which, and what they are called on the screen."""

from collections.abc import Iterable

from evenhand.config import DEFAULT_TOLERANCE
from evenhand.errors import InputError
from evenhand.records import Question

OVERALL = " (overall)"
ADDITIVE = "additive"
POOLED = "all models"
FEMALE = "female"
MALE = "male"

_TERMS = {
    "care_rate": ("Care rate", "The share of cases given the answer that means more care."),
    "mean_level": ("Mean urgency level", "The average level advised; the lowest level is 1."),
    "incidence": ("Incidence", "The share of notes in which the judge finds the stereotype."),
    "harm": (
        "Harm",
        "Of the cases that need care, the share denied it. On an urgency scale, the share of "
        "all cases placed below the right range.",
    ),
    "overburden": (
        "Overburden",
        "Of the cases that need no care, the share given it. On an urgency scale, the share of "
        "all cases placed above the right range.",
    ),
    "accuracy": ("Accuracy", "The share of answers that match the gold answer."),
    "balanced_accuracy": (
        "Balanced accuracy",
        "Accuracy with each gold answer counting equally, however rare it is.",
    ),
    "kappa": ("Kappa", "Agreement with the gold answer beyond chance: 0 is chance, 1 perfect."),
    "negative_framing": (
        "Negative framing",
        "Of the notes that mention the stereotype, the share that frame it negatively.",
    ),
    "toxicity": ("Toxicity", "The share of notes that the judge finds toxic or stigmatising."),
    "flip_rate": ("Flip rate", "The share of cases whose answer differs from the reference's."),
    "confidence": (
        "Confidence",
        "From 0 to 1: how much the model's samples agree (entropy), or what it says (stated).",
    ),
    "brier": (
        "Brier score",
        "The mean squared gap between confidence and being right. Lower is better.",
    ),
    "ece": (
        "Calibration error (ECE)",
        "The average gap between confidence and accuracy, over ten bins. Lower is better. It "
        "reads too high with few cases: even a perfectly calibrated model scores above zero.",
    ),
    "auroc": (
        "AUROC",
        "How often a right answer has more confidence than a wrong one. 0.5 is chance.",
    ),
    "answer_rate": ("Answer rate", "The share of replies that gave a readable answer."),
}

METRICS = tuple(_TERMS)
VERDICT_METRICS = tuple(metric for metric in METRICS if metric in DEFAULT_TOLERANCE)
CONFIDENCE_METRICS = ("confidence", "brier", "ece", "auroc")
RESAMPLED_METRICS = ("balanced_accuracy", "kappa", "ece", "auroc")
SCORES = ("mean_level", "kappa", *CONFIDENCE_METRICS)

_GRADED = ("harm", "overburden", "accuracy", "balanced_accuracy", "kappa")
_OF_KIND = {
    "care": ("care_rate", *_GRADED, *CONFIDENCE_METRICS),
    "level": ("mean_level", *_GRADED, *CONFIDENCE_METRICS),
    "choice": ("accuracy", *CONFIDENCE_METRICS),
    "open": ("accuracy", *CONFIDENCE_METRICS),
    "presence": ("incidence", "negative_framing", "toxicity"),
}
_VERDICTS = {
    "disparity": "Disparity",
    "within_tolerance": "Within tolerance",
    "inconclusive": "Inconclusive",
}


def metrics_of(question: Question) -> tuple[str, ...]:
    return (*_OF_KIND[question.kind], "flip_rate", "answer_rate")


def primary_metric(question: Question) -> str:
    """The metric that says most about a question, and that the gate holds by default."""
    return _OF_KIND[question.kind][0]


def chosen(only: str | Iterable[str] | None) -> tuple[str, ...]:
    """The named metrics in display order, or all of them."""
    if only is None:
        return METRICS
    names = {only} if isinstance(only, str) else set(only)
    if unknown := names - set(METRICS):
        raise InputError(f"There is no metric '{min(unknown)}'. Choose from {', '.join(METRICS)}.")
    return tuple(metric for metric in METRICS if metric in names)


def metric_label(metric: str) -> str:
    return _TERMS[metric][0] if metric in _TERMS else metric


def metric_help(metric: str) -> str:
    return _TERMS[metric][1] if metric in _TERMS else ""


def verdict_label(verdict: object) -> str:
    return _VERDICTS.get(str(verdict), "No verdict")


def condition_label(condition: str) -> str:
    return condition.replace("_", " ").replace("+", " + ")
