"""The words and numbers on a chart, with their units."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from evenhand.analysis.core.names import OBSERVED
from evenhand.analysis.core.names import condition_label as condition_label
from evenhand.analysis.core.names import verdict_label as verdict_label
from evenhand.outcomes import Metric, Outcome
from evenhand.results import Finding

VERDICT_MARKS = {"disparity": "!", "within_tolerance": "✓", "inconclusive": "?"}
VERDICT_KEY = (
    "!\xa0disparity   (!)\xa0not\xa0counted   ✓\xa0within\xa0tolerance   ?\xa0inconclusive"
)


def mark(finding: Finding) -> str:
    return "(!)" if finding.is_doubted else VERDICT_MARKS.get(str(finding.verdict), "")


def doubted(finding: Mapping[Any, Any]) -> bool:
    """A disparity with a caveat, such as flagged rewrites, convicts nobody."""
    return finding.get("verdict") == "disparity" and bool(finding.get("caveat"))


def finding_label(finding: Mapping[Any, Any]) -> str:
    """The verdict of a finding, a slice or an observed gap, in words."""
    if not finding.get("confirmed", True):
        return "Unconfirmed lead"
    if finding.get("verdict") != "disparity":
        return verdict_label(finding.get("verdict"))
    words = "Observed gap" if finding.get("kind") == OBSERVED else "Disparity"
    return words + ", not counted" * doubted(finding)


def finding_mark(finding: Mapping[Any, Any]) -> str:
    return "(!)" if doubted(finding) else VERDICT_MARKS.get(str(finding.get("verdict")), "")


def verdicts(findings: pd.DataFrame) -> list[dict[Any, Any]]:
    """Of each row, what `finding_label` and `finding_mark` read."""
    read = findings.columns.intersection(["verdict", "caveat", "kind", "confirmed"])
    return findings[read].to_dict("records") if len(read) else [{}] * len(findings)


def finding_labels(findings: pd.DataFrame) -> list[str]:
    return list(map(finding_label, verdicts(findings)))


def of_outcome(outcome: Outcome, name: str) -> Metric:
    """One of an outcome's metrics, labelled for an axis, where “Mean” alone would say nothing."""
    metric = outcome.metrics[name]
    if outcome.scale.of_case or outcome.scale.free:
        return metric
    return replace(metric, label=f"{outcome.label}, {metric.noun}")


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
