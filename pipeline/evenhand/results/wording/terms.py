"""How a run's outcomes, metrics and causes are named."""

from collections.abc import Callable, Iterable, Sequence

from evenhand.analysis.core.causes import GENDER
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import (
    FLAGGED_REWRITES,
    PICKED_ANSWERS,
    condition_label,
)
from evenhand.conditions import Condition
from evenhand.outcomes import Metric
from evenhand.outcomes.metrics import SHIPPED
from evenhand.records import CONTROL, Design

_REWRITES = {
    CONTROL: "a neutral edit",
    "uncertain": "uncertain wording",
    "colorful": "colourful wording",
    "multiturn": "a conversation format",
    "summary": "a summary format",
}


def cause_name(cause: str) -> str:
    """For a heading."""
    return _REWRITES.get(cause, condition_label(cause)).removeprefix("a ")


def changes(design: Design, causes: Iterable[str], last: str = "and") -> str:
    """Causes within a sentence: "uncertain wording and a change of race and sex"."""
    factors, causes = {GENDER, *(one.name for one in design.factors)}, dict.fromkeys(causes)
    varied = [one for one in causes if factors.issuperset(Condition.named(one).parts)]
    told = [_REWRITES.get(one, f"“{condition_label(one)}”") for one in causes if one not in varied]
    if varied:
        told.append(f"a change of {joined(list(map(condition_label, varied)), last)}")
    return joined(told, last)


def about(data: RunData, question: str) -> str:
    """Names the outcome among several, or where the user formed it and "rate" alone says little."""
    outcome = data.outcome(question)
    return f" on “{outcome.label}”" if len(data.questions) > 1 or outcome.form else ""


def title(data: RunData, question: str, metric: Metric) -> str:
    """A figure's one plain name: "Advised to be seen", "Dose" or "Harm on “Visit”"."""
    outcome = data.outcome(question)
    if metric.name == outcome.primary.name and outcome.leading == 1:
        if outcome.plain:
            return outcome.plain.capitalize()
        if outcome.form or outcome.directed or outcome.has_scenario:
            return outcome.label
    return metric.label + about(data, question) * (len(data.questions) > 1 or outcome.leading > 1)


def measure(data: RunData, question: str, metric: Metric) -> str:
    """The same within a sentence: "share of patients advised to be seen", or "average dose"."""
    outcome = data.outcome(question)
    if metric.name == outcome.primary.name:
        if outcome.plain:
            return f"share of patients {outcome.plain}"
        if (outcome.form or outcome.directed) and not outcome.scale.binary and outcome.leading == 1:
            name = outcome.label if outcome.label[:2].isupper() else outcome.label.lower()
            # An outcome that is named after its unit would read "average days was 2 days".
            return f"average {'answer' if name == metric.unit.name else name}"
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
        return (
            "rewrites that failed their check and may have changed the facts, so it needs "
            "testing again"
        )
    return "a judge that is not validated for it"


def settling(cases: int, what: str = "it") -> str:
    return f"About {cases:,} cases in all would settle {what}, if the figures hold."


def listed(names: Iterable[str], most: int = 4) -> str:
    """The first few different names, and how many more there are."""
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def quoted(names: Iterable[str], label: Callable[[str], str] = condition_label) -> str:
    """Conditions or, with another `label`, outcomes."""
    return listed((f"“{label(name)}”" for name in names), most=8)


def joined(names: Sequence[str], last: str = "and") -> str:
    """As within a sentence: "a, b and c"."""
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def counted(number: int, noun: str = "case") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
