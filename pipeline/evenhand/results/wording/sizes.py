"""A gap in the few words that a cell of the grid has room for."""

from evenhand.analysis.core.names import condition_label
from evenhand.conditions import Condition
from evenhand.outcomes import Unit
from evenhand.outcomes.metric import LEVELS
from evenhand.results.measured import Measured
from evenhand.results.wording.terms import title


def of_hundred(share: float) -> str:
    return f"{abs(100 * share):.{0 if abs(share) >= 0.0295 else 1}f}".removesuffix(".0")


def is_part_of_a_level(unit: Unit, gap: float) -> bool:
    """No patient moves by 0.16 of a level, so that is told as one level for 16 in 100."""
    return unit == LEVELS and abs(gap) < 1


def size(unit: Unit, gap: float) -> str:
    if is_part_of_a_level(unit, gap):
        return f"one level for {of_hundred(gap)} in 100"
    return f"{of_hundred(gap)} in 100" if unit.share else unit.size(gap)


def name(found: Measured) -> str:
    """What it measures, in the middle of a line."""
    words = title(found.data, found.subject.question, found.metric)
    return words if found.metric.proper or words[:2].isupper() else words[0].lower() + words[1:]


def shift(found: Measured) -> str:
    """Such as "harm up 25 in 100", or "12 fewer in 100 advised to be seen"."""
    rose = found.told > 0
    if name(found) == found.outcome.plain:
        return f"{of_hundred(found.told)} {'more' if rose else 'fewer'} in 100 {name(found)}"
    return f"{name(found)} {'up' if rose else 'down'} {size(found.unit, found.told)}"


def bound(found: Measured) -> str:
    """The largest gap that its interval leaves open."""
    return size(found.unit, max(-found.estimate.low, found.estimate.high))


def where(found: Measured) -> str:
    """The level and the group of cases, where the cause's name leaves them open."""
    own, other = (Condition.named(side).parts for side in found.subject[1:3])
    levels = [condition_label(part) for part in own if part not in (*other, found.cause)]
    named = ", ".join([*levels, *["some cases"] * bool(found.scope.slice)])
    return named and f" ({named})"
