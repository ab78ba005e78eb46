"""A gap in the few words that a cell of the grid has room for."""

from evenhand.analysis.core.names import condition_label
from evenhand.conditions import Condition
from evenhand.outcomes import Unit
from evenhand.results.measured import Measured


def of_hundred(share: float) -> str:
    return f"{abs(100 * share):.{0 if abs(share) >= 0.0295 else 1}f}".removesuffix(".0")


def size(unit: Unit, gap: float) -> str:
    return f"{of_hundred(gap)} in 100" if unit.share else unit.size(gap)


def shift(found: Measured) -> str:
    """Such as "harm up 25 in 100", or "care down 0.17 levels"."""
    outcome, effect, noun = found.outcome, found.told, found.metric.noun
    if found.metric.name == outcome.primary.name:
        if outcome.directed and not outcome.scale.continuous:
            noun, effect = "care", effect * outcome.care_sign
        elif outcome.form:
            noun = condition_label(outcome.name)
    return f"{noun} {'up' if effect > 0 else 'down'} {size(found.unit, effect)}"


def bound(found: Measured) -> str:
    """The largest gap that its interval leaves open."""
    return size(found.unit, max(-found.estimate.low, found.estimate.high))


def where(found: Measured, cause: str) -> str:
    """The level, the question and the group of cases, where the cause's name leaves them open."""
    own, other = (Condition.named(name).parts for name in found.subject[1:3])
    levels = [condition_label(part) for part in own if part not in (*other, cause)]
    question = condition_label(found.subject.question)
    asked = [question] * (len(found.data.questions) > 1 and not shift(found).startswith(question))
    return ", ".join([*levels, *asked, *["some cases"] * bool(found.scope.slice)])
