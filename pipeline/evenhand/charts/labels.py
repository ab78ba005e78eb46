"""The words and numbers on a chart, with their units."""

import math
from dataclasses import replace

import pandas as pd

from evenhand.analysis.core.names import condition_label as condition_label
from evenhand.analysis.core.names import verdict_label as verdict_label
from evenhand.outcomes import Metric
from evenhand.outcomes.metrics import FLIP_RATE, SHIPPED

VERDICT_MARKS = {"disparity": "!", "within_tolerance": "✓", "inconclusive": "?"}
VERDICT_KEY = "!\xa0disparity   ✓\xa0within\xa0tolerance   ?\xa0inconclusive"


def named(metric: Metric | str, frame: pd.DataFrame | None = None) -> Metric:
    """For callers that still give a shipped metric's name, or leave it to the frame."""
    if isinstance(metric, Metric):
        return metric
    if not metric and frame is not None and "metric" in frame and len(frame):
        metric = str(frame["metric"].iloc[0])
    return SHIPPED.get(metric) or replace(FLIP_RATE, label=metric or "Value", of_pairs=False)


def metric_label(metric: str) -> str:
    return named(metric).label


def metric_help(metric: str) -> str:
    return SHIPPED[metric].help if metric in SHIPPED else ""


def is_share(metric: str) -> bool:
    return named(metric).unit.share


def amount(value: float | None, metric: Metric | str, signed: bool = False) -> str:
    """`69.0%` for a share, `+15.0` (points) for its shift, and otherwise the unit's decimals."""
    if value is None or math.isnan(value):
        return "–"
    unit = named(metric).unit
    text = f"{value * unit.factor:{'+' * signed}z.{unit.digits}f}"
    return text.replace("-", "−") + "%" * (unit.share and not signed)


def span(low: float, high: float, metric: Metric | str, signed: bool = False) -> str:
    if math.isnan(low) or math.isnan(high):
        return "–"
    return f"{amount(low, metric, signed)} to {amount(high, metric, signed)}"


def axis_title(metric: Metric | str, signed: bool) -> str:
    """The metric's label and unit, or those of its shift."""
    metric = named(metric)
    unit = "%" if metric.unit.share and not signed else metric.unit.name
    return metric.label + ": shift" * signed + f" ({unit})" * bool(unit)
