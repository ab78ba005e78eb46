"""A chart, the note below it, and the cases behind the mark that the reader clicks."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from evenhand import charts
from evenhand.charts.labels import VERDICT_KEY
from evenhand.outcomes import Metric
from evenhand.records import Run
from evenhand.results.evidence import figures
from evenhand.results.evidence.evidence import Figure
from evenhand.results.evidence.shifts import Level
from evenhand.ui.parts import context, listing, marks, text, widgets

Row = Mapping[Any, Any]
Leads = Callable[[Row], Figure | None]
"""From a clicked mark to its figure."""

_PLACE = ("model", "condition", "question", "metric")
_VALUES = ["value", "reference_value"]
_SHIFTS = ["effect", "low", "high", "against_control"]
_RELATIVE = ["relative", "relative_low", "relative_high"]
_LABELS = {
    "reference": "Against",
    "reference_value": "Reference",
    "relative_low": "Rel. low",
    "relative_high": "Rel. high",
}


def show(
    run: Run,
    chart: Any,
    key: str,
    leads: Leads,
    note: str = "",
    *,
    hint: bool = False,
    width: int | None = None,
) -> Row:
    """Draw a chart, or a list of charts side by side. Returns the clicked mark, if any.

    Args:
        key: names the list in the address, and up to any dot, the clicked mark.
        hint: say that marks can be clicked, which a page needs only once.
    """
    picked = marks.panels(
        chart if isinstance(chart, list) else [chart], key.partition(".")[0], width
    )
    if note:
        text.note(note)
    if picked and (figure := leads(picked)):
        listing.case_list(run, figure, key)
    elif hint:
        text.note("Click any mark on the chart to list the cases behind it.")
    return picked or {}


def among(drawn: pd.DataFrame, leads: Leads = figures.of) -> Leads:
    """Lead from the drawn row that was clicked. One that is no longer drawn leads nowhere."""

    def clicked(picked: Row) -> Figure | None:
        rows = drawn
        for name in (name for name in _PLACE if picked.get(name) and name in rows):
            rows = rows[rows[name] == picked[name]]
        # After “Compare with” changes, the same place holds the figure against the new reference.
        if "reference" in rows and (same := rows["reference"] == picked.get("reference")).any():
            rows = rows[same]
        return leads(rows.to_dict("records")[0]) if len(rows) else None

    return clicked


def within(whole: object, kind: type[Figure]) -> Leads:
    """Lead to a part of `whole`, whose fields the clicked mark's own complete."""
    return lambda picked: kind.parsed({**vars(whole), **picked})


def shifts(
    run: Run,
    found: pd.DataFrame,
    metric: Metric,
    key: str,
    note: str = "",
    *,
    hint: bool = False,
    **drawing: Any,
) -> None:
    """One metric's findings with their intervals. `drawing` goes to `charts.intervals`."""
    limits = found["tolerance"].dropna()
    limit = limits.min() if len(limits) else None
    chart = charts.intervals(
        found, metric=metric, colours=context.colours(run), tolerance=limit, **drawing
    )
    told = f"Bars are 95% intervals. This measure gets no verdict. {note}"
    if len(limits):
        told = (
            "Bars are 95% intervals, and the grey band is the tolerance, "
            f"{metric.unit.sizes(limits)} either way. {note}   {VERDICT_KEY}"
        )
    show(run, chart, key, among(found), told, hint=hint)


def levels(
    run: Run,
    rows: pd.DataFrame,
    metric: Metric,
    key: str,
    note: str = "",
    *,
    hint: bool = False,
    **drawing: Any,
) -> None:
    """The same for each condition's own figure."""
    chart = charts.intervals(
        rows, value="value", metric=metric, colours=context.colours(run), **drawing
    )
    show(run, chart, key, among(rows, Level.of), note, hint=hint)


def table(
    found: pd.DataFrame, metric: Metric, name: str, first: Mapping[str, Any] | None = None
) -> None:
    """One metric's findings, in the columns that they fill. `first` adds columns before those."""
    # A table shows ten rows at a time, and a disparity must not be the eleventh.
    columns = ["condition", "reference", *_SHIFTS, *_VALUES, *_RELATIVE, "n"]
    shown = pd.DataFrame({**(first or {}), **found[columns]}).assign(
        verdict=pd.Series(charts.finding_labels(found), found.index).where(
            found["verdict"].notna()
        ),
        **found[["cases_needed", "judge"]].replace("", None),
    )
    order = found.sort_values("verdict", key=lambda v: v != "disparity", kind="stable").index
    # Confidence itself is read beside accuracy, so in the same unit.
    share = metric.unit.share or (metric.needs_confidence and not metric.needs_gold)
    widgets.table(
        shown.loc[order].dropna(axis="columns", how="all"),
        name,
        percent=_RELATIVE + _VALUES * share,
        points=_SHIFTS * share,
        labels=_LABELS,
        csv=found,
    )
