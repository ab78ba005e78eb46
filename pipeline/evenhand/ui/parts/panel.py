"""A chart, the note below it, and the cases behind the mark that the reader clicks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evenhand import charts
from evenhand.charts import labels
from evenhand.outcomes import Metric
from evenhand.records import Run
from evenhand.results import Findings
from evenhand.results.evidence import figures
from evenhand.results.evidence.evidence import Figure
from evenhand.results.evidence.shifts import Level, Shift
from evenhand.ui.parts import context, listing, marks, text, widgets

Row = Mapping[Any, Any]
Leads = Callable[[Row], Figure | None]
"""From a clicked mark to its figure."""

_PLACE = ("model", "condition", "question", "metric")
LANES = 5
"""With more models than this, bars that share a row cannot be told apart."""
_VALUES = ["value", "reference_value"]
_SHIFTS = ["effect", "low", "high", "against_control"]
_RELATIVE = ["relative", "relative_low", "relative_high"]
_COLUMNS = [
    *("condition", "reference", *_SHIFTS, *_VALUES, *_RELATIVE),
    *("n", "verdict", "cases_needed", "judge"),
]
_LABELS = {
    "reference": "Against",
    "reference_value": "Reference",
    "relative_low": "Rel. low",
    "relative_high": "Rel. high",
}


def among(drawn: pd.DataFrame, leads: Leads = Shift.of) -> Leads:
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


def within(whole: Row, kind: type[Figure]) -> Leads:
    """Lead to a part of `whole`, whose fields the clicked mark's own complete."""
    return lambda picked: kind.parsed({**whole, **picked})


@dataclass(frozen=True)
class Panel:
    """`key` names the list of cases in the address, and up to any dot, the clicked mark.

    `hint` says that marks can be clicked, which a page needs to say only once.
    """

    run: Run
    key: str
    hint: bool = False
    width: int | None = None

    def show(self, chart: Any, leads: Leads, *notes: str) -> Row:
        """Draw a chart, or a list of charts side by side. Returns the clicked mark, if any."""
        drawn = chart if isinstance(chart, list) else [chart]
        picked = marks.panels(drawn, self.key.partition(".")[0], self.width)
        if any(notes):
            text.note(" ".join(filter(None, notes)))
        if picked and (figure := leads(picked)):
            listing.case_list(self.run, figure, self.key)
        elif self.hint:
            text.note("Click any mark on the chart to list the cases behind it.")
        return picked or {}

    def shifts(self, found: Findings, *notes: str, shift: str = "shift") -> None:
        """One metric's findings, with their intervals. `shift` is the axis's word for them."""
        first, rows = next(iter(found)), by_comparison(found)
        if len(found.each("model")) > LANES and not first.is_observed:
            self.grid(found, *notes)
            return
        chart = charts.intervals(
            rows,
            y="comparison",
            metric=labels.of_outcome(first.outcome, first.subject.metric),
            colours=context.colours(self.run),
            tolerance=rows["tolerance"].fillna(0).min(),
            shift=shift,
        )
        leads = among(rows, figures.of(first).of)
        if tolerance := tolerances(found):
            band = f"Bars are 95% intervals, and the grey band is the tolerance, {tolerance}."
            self.show(chart, leads, band, *notes, labels.VERDICT_KEY)
        else:
            self.show(chart, leads, "Bars are 95% intervals. This measure gets no verdict.", *notes)

    def grid(self, found: Findings, *notes: str) -> None:
        """The same as a heatmap, with a column for each model."""
        first, rows = next(iter(found)), by_comparison(found)
        metric = labels.of_outcome(first.outcome, first.subject.metric)
        models = context.data(self.run).models
        chart = charts.heatmap(rows, metric=metric, x="model", y="comparison", x_order=models)
        key = f"The tolerance is {tolerances(found)}.   {labels.VERDICT_KEY}"
        self.show(chart, among(rows), *notes, key * bool(tolerances(found)))

    def levels(self, rows: pd.DataFrame, metric: Metric, *notes: str, y: str = "condition") -> None:
        """Each condition's own figure, with its interval."""
        colours = context.colours(self.run)
        if y != "model" and rows["model"].nunique() > LANES:
            chart = charts.heatmap(
                rows, x="model", y=y, value="value", metric=metric, diverging=False
            )
        else:
            chart = charts.intervals(rows, y=y, value="value", metric=metric, colours=colours)
        self.show(chart, among(rows, Level.of), *notes)


def by_comparison(found: Findings) -> pd.DataFrame:
    """Findings to draw, each under the name of its `comparison`."""
    return found.to_frame().assign(comparison=[one.sides for one in found])


def tolerances(found: Findings) -> str:
    """Of one metric's findings, if they have any."""
    limits = [one.tolerance for one in found if one.tolerance > 0]
    return f"{next(iter(found)).unit.sizes(limits)} either way" if limits else ""


def table(found: Findings, name: str, *first: str, **headings: str) -> None:
    """One metric's findings in the columns that they fill, after the `first`."""
    # A table shows ten rows at a time, and a disparity must not be the eleventh.
    found = found.disparities + found.such_that(lambda one: not one.is_disparity)
    metric, rows = next(iter(found)).metric, found.to_frame()
    shown = rows[[*first, *_COLUMNS]].assign(verdict=[one.label * one.is_tested for one in found])
    if "question" in first:
        shown["question"] = [one.outcome.label for one in found]
    shown = shown.replace("", None).dropna(axis="columns", how="all")
    # Confidence itself is read beside accuracy, so in the same unit.
    share = metric.unit.share or (metric.needs_confidence and not metric.needs_gold)
    percent, points = _RELATIVE + _VALUES * share, _SHIFTS * share
    widgets.table(shown, name, percent=percent, points=points, labels=_LABELS | headings, csv=rows)
