"""Page two: each model's verdict, and what the verdicts rest on."""

from contextlib import suppress
from typing import Any

import pandas as pd

from evenhand import analysis, charts, results
from evenhand.analysis import RunData
from evenhand.errors import InputError
from evenhand.outcomes.metrics import FLIP_RATE
from evenhand.results import Summary, provenance
from evenhand.results.compare import side_by_side
from evenhand.store import Store

# What the gate says of itself. The concerns and the caveats give its other reasons.
_NOTED = ("ungated", "left_out")
_MOST_RULES = 6


def page(data: RunData, summary: Summary) -> dict[str, Any]:
    statuses, noise = analysis.status_counts(data), analysis.noise(data)
    exclusions = provenance.exclusions(data)
    if len(exclusions) > _MOST_RULES:
        exclusions[_MOST_RULES:] = ["Others are listed under Methods."]
    noted = [one.text for one in summary.gate.reasons if one.code in _NOTED]
    caveats = {one.text: one.code for one in summary.caveats}
    return {
        "reasons": [one for one in (*summary.obstacles, *noted) if one not in caveats],
        "models": [(one, _replies(one.model, statuses, noise)) for one in summary.verdicts],
        "denominators": f"{provenance.size(data)} {provenance.answers(statuses)}",
        "exclusions": " ".join(exclusions),
        "judge": _judge(data, summary),
        "caveats": [text for text, code in caveats.items() if code != "judge"],
    }


def compared(store: Store, data: RunData) -> side_by_side.SideBySide | None:
    """None where there are no two models to compare, or no right answers to compare them on."""
    with suppress(InputError):
        return side_by_side.of(store, [data.run]) if data.has_gold else None
    return None


def _range(rates: pd.Series, absent: str) -> str:
    """The lowest and the highest over the questions. Their intervals come later in the report."""
    if rates.isna().all():
        return absent
    ends = (charts.amount(end, FLIP_RATE) for end in (rates.min(), rates.max()))
    return " to ".join(dict.fromkeys(ends))


def _replies(model: str, statuses: pd.DataFrame, noise: pd.DataFrame) -> dict[str, Any]:
    own, steady = (table[table["model"] == model] for table in (statuses, noise))
    return {
        "asked": int(own["count"].sum()),
        "read": int(own.loc[own["status"] == "ok", "count"].sum()),
        "noise": _range(steady["noise"], "one sample"),
        "control": _range(steady["control"], "not tested"),
    }


def _judge(data: RunData, summary: Summary) -> str:
    standings = analysis.judge_standings(data)
    if not standings:
        return "No judge was used: fixed rules read every answer."
    doubts = [caveat.text for caveat in summary.caveats if caveat.code == "judge"]
    parts = [provenance.judged_by(data, standings[0].judge)]
    if (several := len(standings) > 1) or standings[0].reliable:
        parts.append(results.trust(standings))
    for standing in (one for one in standings if one.validated):
        scope = f" on “{standing.outcome}”" if several and standing.outcome else ""
        rates = (
            f", its sensitivity {standing.sensitivity:.0%} of {standing.positives:,} and its "
            f"specificity {standing.specificity:.0%} of {standing.negatives:,}"
        )
        parts.append(
            f"Against people's labels of {standing.items:,} items{scope}, its kappa is "
            f"{standing.kappa_text}{rates if standing.binary else ''}."
        )
    return " ".join([*parts, *(doubts or ["Judge validated."])])
