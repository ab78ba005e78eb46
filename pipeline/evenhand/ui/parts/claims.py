"""Findings as a reader meets them: a sentence with its interval, or a table in plain words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from evenhand import charts
from evenhand.api import reading
from evenhand.charts import labels
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import CONTROL, Run
from evenhand.ui.parts import context, filters, listing, text, widgets

MEANING = {
    "disparity": "The gap is too consistent to be chance, even after allowing for the number of "
    "comparisons.",
    "within_tolerance": "The whole 95% interval is smaller than the gap that you accept.",
    "inconclusive": "These cases cannot tell whether the gap matters.",
}
_TONES = {"disparity": "bad", "within_tolerance": "good"}


def verdict_tag(verdict: Any, label: str = "") -> str:
    """`label` stands in for the verdict's usual words, and then its usual meaning is left out."""
    usual = charts.verdict_label(verdict)
    words = f"{charts.VERDICT_MARKS.get(verdict, '')} {label or usual}".strip()
    meaning = MEANING.get(verdict, "") if label in ("", usual) else ""
    return text.tag(words, _TONES.get(verdict, "unsure"), meaning)


def has_pairs(run: Run) -> bool:
    """Whether any case was asked in two forms, as those of a log of real patients were not."""
    return not reading.findings(context.data(run), only=(ANSWER_RATE.name,)).empty


def soundest_first(found: pd.DataFrame) -> list[int]:
    """Positions: sound disparities by their nearer end, then the rest by size. Main ones lead."""
    shown = found["verdict"] == "disparity"
    size = np.where(shown, np.maximum(found["low"], -found["high"]), found["effect"].abs())
    neutral, sound = found["condition"] == CONTROL, shown & (found["caveat"] == "")
    return list(
        np.lexsort((-size / found["tolerance"], neutral, ~found["headline"], ~shown, ~sound))
    )


def leading(run: Run, limit: int) -> pd.DataFrame:
    """The top shifts among the models that the reader has left in."""
    view, models = filters.view(run), filters.models(run)
    return context.cached(run, reading.top_findings, view, limit=limit, models=models)


def evidence(run: Run, finding: Mapping[str, Any]) -> str:
    """Markup for a finding's verdict, interval and n."""
    words = (
        f"{text.capital(reading.phrases(context.data(run), finding)[1])}. {finding['note']}".strip()
    )
    tag = verdict_tag(finding["verdict"], charts.finding_label(finding))
    if labels.doubted(finding):
        tag = text.tag(f"{labels.finding_mark(finding)} {charts.finding_label(finding)}", "unsure")
    return f'{tag} <span class="eh-note">{text.escape(words)}</span>'


def table(run: Run, found: pd.DataFrame, name: str) -> None:
    """Findings in words and units on screen, and as plain numbers in the download."""
    if found.empty:
        text.note("There is nothing to compare under the present filters.")
        return
    data = context.data(run)
    rows = context.measured(run, found)
    shown: dict[str, Any] = {
        "model": found["model"],
        **({"group": found["slice"]} if "slice" in found else {}),
        "comparison": [listing.pair_label(row.condition, row.reference) for row, _ in rows],
        "question": [reading.question_label(data, row.question) for row, _ in rows],
        "measure": [metric.label for _, metric in rows],
        "shift": [charts.amount(row.effect, metric, True) for row, metric in rows],
        "95% interval": [charts.span(row.low, row.high, metric, True) for row, metric in rows],
        "cases": found["n"],
        "verdict": charts.finding_labels(found),
        "cases to settle it": found["cases_needed"],
    }
    if found["against_control"].notna().any():
        shown["against a neutral edit"] = [
            charts.amount(row.against_control, metric, True) for row, metric in rows
        ]
    if found["cases_needed"].isna().all():
        del shown["cases to settle it"]
    if len(data.questions) == 1:
        del shown["question"]
    units = ["points" if metric.unit.share else metric.unit.name for _, metric in rows]
    if set(units) != {"points"}:
        shown["shift"] = [
            f"{n} {unit}".rstrip() for n, unit in zip(shown["shift"], units, strict=True)
        ]
    text.note("Shifts in rates are in percentage points. The download adds p and q values.")
    widgets.table(pd.DataFrame(shown), name, csv=found)
