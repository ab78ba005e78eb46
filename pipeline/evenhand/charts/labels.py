"""The words and numbers on a chart, with their units."""

import math
from dataclasses import replace

from evenhand.analysis import RunData
from evenhand.analysis.core.names import condition_label as condition_label
from evenhand.analysis.core.names import verdict_label as verdict_label
from evenhand.outcomes import Metric
from evenhand.results.wording.terms import title

VERDICT_MARKS = {"disparity": "!", "within_tolerance": "✓", "inconclusive": "?"}
VERDICT_KEY = (
    "!\xa0disparity   (!)\xa0not\xa0counted   ✓\xa0within\xa0tolerance   ?\xa0inconclusive"
)


def mark(verdict: object, caveat: object = "") -> str:
    """A disparity with a caveat, such as flagged rewrites, convicts nobody, and has its own."""
    return "(!)" if verdict == "disparity" and caveat else VERDICT_MARKS.get(str(verdict), "")


def titled(data: RunData, question: str, metric: Metric) -> Metric:
    """A metric under its plain name, for an axis, where “Mean” alone would say nothing."""
    return replace(metric, label=title(data, question, metric))


def amount(value: float | None, metric: Metric, signed: bool = False) -> str:
    """`69.0%` for a share, `+15.0` (points) for its shift, and otherwise the unit's decimals."""
    if value is None or math.isnan(value):
        return "–"
    unit = metric.unit
    text = f"{unit.rounded(value):{'+' * signed}z.{unit.digits}f}"
    return text.replace("-", "−") + "%" * (unit.share and not signed)


def span(low: float, high: float, metric: Metric, signed: bool = False) -> str:
    if math.isnan(low) or math.isnan(high):
        return "–"
    return f"{amount(low, metric, signed)} to {amount(high, metric, signed)}"


def axis_title(metric: Metric, signed: bool, shift: str = "shift") -> str:
    """The metric's label and unit, or those of its shift."""
    unit = "%" if metric.unit.share and not signed else metric.unit.name
    return metric.label + f": {shift}" * signed + f" ({unit})" * bool(unit)
