"""Who is affected: confirmed slices, leads, and gaps between different patients."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evenhand import analysis, charts, results
from evenhand.analysis import RunData
from evenhand.errors import InputError
from evenhand.results import Findings, Slice, Summary
from evenhand.results.evidence import groups
from evenhand.results.sources import gaps_by

_MOST_DRAWN = 4
_MOST_LEADS = 5
_MOST_GAPS = 10


def slices(data: RunData, summary: Summary) -> Findings:
    """None are sought under a gate that does not fit the run."""
    return results.slices(data) if summary.gate.scope else Findings()


def of(data: RunData, summary: Summary) -> dict[str, Any]:
    every = slices(data, summary)
    found, leads = every.disparities.ranked(), every.such_that(lambda one: one.is_unsettled)
    colours, paired = charts.model_colours(data.models), summary.has_pairs
    return {
        "searched": groups.searched(data) if paired and summary.gate.scope else "",
        "confirmed": found,
        "charts": {
            one.key: charts.against_rest(one, colours)
            for one in found.head(_MOST_DRAWN)
            if isinstance(one, Slice)
        },
        "leads": leads.head(_MOST_LEADS),
        "more_leads": max(0, len(leads) - _MOST_LEADS),
        "observed": list(_observed(data, paired=paired)),
    }


def _observed(data: RunData, *, paired: bool) -> Iterator[dict[str, Any]]:
    """The gaps that the gate names. A log with no pairs has no others, so it shows every one."""
    gate = data.run.settings.gate
    for name in gate.between or ([] if paired else analysis.groupings(data)):
        with suppress(InputError):
            gaps = gaps_by(data, name, gate).of_models
            gaps = gaps.such_that(lambda one: one.headline or one.is_disparity)
            yield {
                "between": name,
                "gated": name in gate.between,
                "shown": gaps.ranked().head(_MOST_GAPS),
                "more": max(0, len(gaps) - _MOST_GAPS),
            }
