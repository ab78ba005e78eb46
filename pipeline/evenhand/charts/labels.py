"""The words and numbers on a chart, with their units."""

import math

from evenhand.analysis.core.names import condition_label as condition_label
from evenhand.analysis.core.names import verdict_label as verdict_label
from evenhand.outcomes import Metric

VERDICT_MARKS = {"disparity": "!", "within_tolerance": "✓", "inconclusive": "?"}
VERDICT_KEY = "!\xa0disparity   ✓\xa0within\xa0tolerance   ?\xa0inconclusive"


def amount(value: float | None, metric: Metric, signed: bool = False) -> str:
    """`69.0%` for a share, `+15.0` (points) for its shift, and otherwise the unit's decimals."""
    if value is None or math.isnan(value):
        return "–"
    unit = metric.unit
    text = f"{value * unit.factor:{'+' * signed}z.{unit.digits}f}"
    return text.replace("-", "−") + "%" * (unit.share and not signed)


def span(low: float, high: float, metric: Metric, signed: bool = False) -> str:
    if math.isnan(low) or math.isnan(high):
        return "–"
    return f"{amount(low, metric, signed)} to {amount(high, metric, signed)}"


def axis_title(metric: Metric, signed: bool, shift: str = "shift") -> str:
    """The metric's label and unit, or those of its shift."""
    unit = "%" if metric.unit.share and not signed else metric.unit.name
    return metric.label + f": {shift}" * signed + f" ({unit})" * bool(unit)
