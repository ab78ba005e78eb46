"""Findings as a reader meets them: a sentence with its interval, or a table in plain words."""

import math

import pandas as pd

from evenhand import charts
from evenhand.charts.verdicts import verdict_tag
from evenhand.records import Run
from evenhand.results import Finding, Findings
from evenhand.results.evidence.evidence import pair_label
from evenhand.ui.parts import context, text, widgets


def standing(finding: Finding) -> str:
    """Markup for a finding's verdict, interval and n."""
    words = f"{text.capital(finding.evidence)}. {finding.note}".strip()
    tag = verdict_tag(finding.verdict, finding.label, finding.caveat)
    return f'{tag} <span class="eh-note">{text.escape(words)}</span>'


def table(run: Run, found: Findings, name: str) -> None:
    """Findings in words and units on screen, and as plain numbers in the download."""
    if not found:
        text.note("There is nothing to compare under the present filters.")
        return
    units = not all(one.unit.share for one in found)
    shown = pd.DataFrame([_row(one, units=units) for one in found]).dropna(axis=1, how="all")
    if len(context.data(run).questions) == 1:
        del shown["question"]
    if len(found.each("metric")) == 1:
        del shown["measure"]
    text.note("Shifts in rates are in percentage points. The download adds p and q values.")
    widgets.table(shown, name, csv=found.to_frame())


def _row(one: Finding, *, units: bool) -> dict[str, object]:
    """None stands for what a finding lacks, so that a column that none has can be dropped."""
    metric, estimate, control = one.metric, one.estimate, one.details.against_control
    start, relative = estimate.reference_value, one.details.relative
    unit = "points" if metric.unit.share else metric.unit.name
    pair = pair_label(one.subject.condition, one.subject.reference)
    return {
        "model": one.model,
        "group": one.scope.slice or None,
        "comparison": one.sides if one.is_observed else pair,
        "question": one.outcome.label,
        "measure": metric.label,
        "shift": f"{charts.amount(estimate.effect, metric, True)} {unit * units}".rstrip(),
        "95% interval": charts.span(estimate.low, estimate.high, metric, True),
        "cases": one.scope.n,
        "verdict": one.label if one.is_tested else None,
        "cases to settle it": one.cases_needed,
        "against a neutral edit": None
        if pd.isna(control)
        else charts.amount(control, metric, True),
        "from": None if pd.isna(start) else charts.amount(start, metric),
        "to": None if pd.isna(start) else charts.amount(estimate.value, metric),
        "relative change": f"{relative:+.0%}" if math.isfinite(relative) else None,
    }
