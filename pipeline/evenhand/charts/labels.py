"""The words and numbers on a chart, with their units."""

import math

from evenhand.analysis.core.names import SCORES
from evenhand.analysis.core.names import condition_label as condition_label
from evenhand.analysis.core.names import metric_help as metric_help
from evenhand.analysis.core.names import metric_label as metric_label
from evenhand.analysis.core.names import verdict_label as verdict_label

VERDICT_MARKS = {"disparity": "!", "within_tolerance": "✓", "inconclusive": "?"}
VERDICT_KEY = "!\xa0disparity   ✓\xa0within\xa0tolerance   ?\xa0inconclusive"


def is_share(metric: str) -> bool:
    """Whether the metric reads as a percentage, and its shift as percentage points."""
    return metric not in SCORES


def amount(value: float | None, metric: str, signed: bool = False) -> str:
    """`69%` for a rate, `+15.0` (points) for its shift, and decimals for a score."""
    if value is None or math.isnan(value):
        return "–"
    sign = "+" if signed else ""
    if is_share(metric):
        text = f"{value * 100:{sign}z.1f}" + ("" if signed else "%")
    else:
        text = f"{value:{sign}z.{2 if metric in ('mean_level', 'kappa') else 3}f}"
    return text.replace("-", "−")


def span(low: float, high: float, metric: str, signed: bool = False) -> str:
    if math.isnan(low) or math.isnan(high):
        return "–"
    return f"{amount(low, metric, signed)} to {amount(high, metric, signed)}"


def axis_title(metric: str, signed: bool) -> str:
    name = metric_label(metric) if metric else "Value"
    if not signed:
        return f"{name} (%)" if is_share(metric) else name
    unit = "points" if is_share(metric) else "levels" if metric == "mean_level" else ""
    shift = f"{name}: shift" if metric else "Shift"
    return f"{shift} ({unit})" if unit else shift
