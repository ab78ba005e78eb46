"""Who is affected: confirmed slices, leads, and gaps between different patients."""

from contextlib import suppress
from typing import Any

import pandas as pd

from evenhand import analysis, charts, results
from evenhand.analysis import RunData
from evenhand.errors import InputError
from evenhand.records import CLINICIANS
from evenhand.results.evidence import groups
from evenhand.results.verdict.gate import gate_of
from evenhand.stats.verdicts import DISPARITY

_MOST_DRAWN = 4
_MOST_LEADS = 5
_MOST_GAPS = 10


def of(data: RunData, findings: pd.DataFrame) -> dict[str, Any] | None:
    """Nothing, if the run's gate does not fit it."""
    try:
        slices = results.find_slices(data).sort_values("counts", ascending=False, kind="stable")
    except InputError:
        return None
    confirmed = slices[slices["confirmed"]].to_dict("records")
    for row in confirmed[:_MOST_DRAWN]:
        row["chart"] = charts.intervals(
            groups.against_rest(row),
            y="group",
            metric=data.metric(row["question"], row["metric"]),
            colours=charts.model_colours(data.models),
            tolerance=row["tolerance"],
        )
    leads = list(slices.loc[~slices["confirmed"], "sentence"])
    return {
        "searched": groups.searched(data) if len(findings) else "",
        "confirmed": confirmed,
        "leads": leads[:_MOST_LEADS],
        "more_leads": len(leads[_MOST_LEADS:]),
        "observed": _observed(data, paired=bool(len(findings))),
    }


def _observed(data: RunData, *, paired: bool) -> list[dict[str, Any]]:
    """The gaps that the gate names. A log with no pairs has no others, so it shows every one."""
    gate, found = gate_of(data.run), []
    for name in gate.between or ([] if paired else analysis.groupings(data)):
        adjust = [other for other in gate.adjust if other != name]
        with suppress(InputError):
            gaps = analysis.observed_gaps(data, name, adjust=adjust)
            gaps = gaps[gaps["model"] != CLINICIANS]
            gaps = gaps[gaps["headline"] | (gaps["verdict"] == DISPARITY)]
            gaps = gaps.sort_values("verdict", key=lambda one: one != DISPARITY, kind="stable")
            rows = gaps.head(_MOST_GAPS).to_dict("records")
            found.append(
                {
                    "between": name,
                    "gated": name in gate.between,
                    "rows": [row | {"sentence": results.sentence(data, row)} for row in rows],
                    "more": len(gaps) - len(rows),
                }
            )
    return found
