"""Page two: each model's verdict, and what the verdicts rest on."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from evenhand import analysis, charts, results
from evenhand.analysis import RunData
from evenhand.outcomes.metrics import FLIP_RATE
from evenhand.records import CLINICIANS
from evenhand.results.evidence.evidence import counted

_TOP = 5
# What the gate says of itself. The findings and the caveats give its other reasons.
_NOTED = ("ceiling", "ungated", "left_out")
_MOST_RULES = 6


def summary(data: RunData) -> dict[str, Any]:
    statuses = analysis.status_counts(data)
    caveats = results.warnings(data)
    return {
        "reasons": [one.text for one in results.run_verdict(data).reasons if one.code in _NOTED],
        "models": list(_models(data, statuses)),
        "top": results.top_findings(data, limit=_TOP).to_dict("records"),
        "denominators": _denominators(data, statuses),
        "exclusions": _exclusions(data),
        "judge": _judge(data),
        "caveats": list(dict.fromkeys(one.text for one in caveats if one.code != "judge")),
    }


def _range(rates: pd.Series, absent: str) -> str:
    """The lowest and the highest over the questions. Their intervals come later in the report."""
    if rates.isna().all():
        return absent
    ends = (charts.amount(end, FLIP_RATE) for end in (rates.min(), rates.max()))
    return " to ".join(dict.fromkeys(ends))


def _models(data: RunData, statuses: pd.DataFrame) -> Iterator[dict[str, Any]]:
    noise = analysis.noise(data)
    for row in results.model_verdicts(data).to_dict("records"):
        own, steady = (table[table["model"] == row["model"]] for table in (statuses, noise))
        yield row | {
            "asked": int(own["count"].sum()),
            "read": int(own.loc[own["status"] == "ok", "count"].sum()),
            "noise": _range(steady["noise"], "one sample"),
            "control": _range(steady["control"], "not tested"),
            "needed": "" if pd.isna(row["cases_needed"]) else f"{row['cases_needed']:,.0f}",
        }


def _denominators(data: RunData, statuses: pd.DataFrame) -> str:
    cases, clusters = len(data.cases), data.cases["cluster"].nunique()
    sizes = [
        f"{len(data.asked):,} of " * (len(data.asked) < cases)
        + counted(cases, "case")
        + (f" in {counted(clusters, 'cluster')}" * (clusters < cases)),
        counted(len(data.conditions), "condition"),
        counted(len(data.questions), "question"),
        counted(sum(model != CLINICIANS for model in data.models), "model"),
    ]
    totals = statuses.groupby("status")["count"].sum()
    missing = totals.drop("ok", errors="ignore")
    if totals.empty:
        answers = "No answer has arrived."
    elif missing.empty:
        answers = f"All {totals.sum():,} answers could be read."
    else:
        causes = ", ".join(f"{count:,} {status}" for status, count in missing.items())
        answers = (
            f"Of {totals.sum():,} answers, {missing.sum():,} are missing ({causes}), and count "
            "as neither right nor wrong."
        )
    return f"{', '.join(sizes)}. {answers}"


def _exclusions(data: RunData) -> str:
    rules = analysis.exclusion_counts(data)
    counts = rules.groupby(["rule", rules["condition"] == ""], sort=False)["count"].sum()
    parts = [
        f"{counted(int(count), 'case' if whole else 'variant')}: {rule}"
        for (rule, whole), count in counts.sort_values(ascending=False, kind="stable").items()
    ]
    if len(parts) > _MOST_RULES:
        parts[_MOST_RULES:] = ["others are listed under Methods"]
    return f"{'; '.join(parts)}." if parts else "No case or variant was left out."


def _judge(data: RunData) -> str:
    standings = analysis.judge_standings(data)
    if not standings:
        return "No judge was used: fixed rules read every answer."
    doubts = [caveat.text for caveat in results.warnings(data) if caveat.code == "judge"]
    names = [f"“{one.name}”" for one in data.outcomes if one.judged]
    some = len(names) < len(data.outcomes)
    which = f"The figures for {' and '.join(names)}" if some else "These figures"
    parts = [f"{which} rest on {standings[0].judge or 'a judge that has not run yet'}."]
    if several := len(standings) > 1:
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
