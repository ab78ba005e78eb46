"""How a run's outcomes and metrics are named within a sentence."""

from collections.abc import Iterable, Sequence

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import FLAGGED_REWRITES, PICKED_ANSWERS, condition_label
from evenhand.outcomes import Metric
from evenhand.outcomes.metrics import SHIPPED


def about(data: RunData, question: str) -> str:
    """Names the outcome among several, or where the user formed it and "rate" alone says little."""
    outcome = data.outcome(question)
    if len(data.questions) == 1 and not outcome.form:
        return ""
    return f" on {condition_label(outcome.name)}"


def measure(data: RunData, question: str, metric: Metric) -> str:
    """A metric of one outcome, within a sentence: "harm on visit", or "mean dose"."""
    outcome = data.outcome(question)
    if outcome.scale.continuous and metric.name == outcome.primary.name:
        name = condition_label(outcome.name)
        # An outcome that is named after its unit would read "mean days was 2 days higher".
        return f"{metric.noun} {'answer' if name == metric.unit.name else name}"
    return metric.noun + about(data, question)


def level(metric: Metric, value: float) -> str:
    """A metric's own value, with its unit where it is a number's."""
    named = metric.name not in SHIPPED and not metric.unit.share
    return f"{metric.unit.value(value)} {metric.unit.name * named}".rstrip()


def why_not(caveat: str) -> str:
    """What a finding with this caveat rests on."""
    if caveat == PICKED_ANSWERS:
        return "the very answers for which these cases were picked"
    if caveat == FLAGGED_REWRITES:
        return "rewrites that failed their check, and no sound pairs bear it out"
    return "a judge that is not validated for it"


def listed(names: Iterable[str], most: int = 4) -> str:
    """The first few different names, and how many more there are."""
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def joined(names: Sequence[str], last: str = "and") -> str:
    """As within a sentence: "a, b and c"."""
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def counted(number: int, noun: str = "case") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
