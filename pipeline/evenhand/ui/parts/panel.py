"""A chart, the note below it, and the cases behind the mark that the reader clicks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.charts import labels
from evenhand.outcomes import Metric
from evenhand.records import Run
from evenhand.results import Finding, Findings
from evenhand.results.evidence import figures, headline
from evenhand.results.evidence.evidence import Figure
from evenhand.results.evidence.shifts import Level
from evenhand.ui.parts import claims, context, listing, marks, text

Row = Mapping[Any, Any]
Leads = Callable[[Row], Figure | None]
"""From a clicked mark to its figure."""

_PLACE = ("model", "condition", "question", "metric")
LANES = 5
"""With more models than this, bars that share a row cannot be told apart."""


def answer(found: Findings, otherwise: str) -> Finding | None:
    """Open the page with what its findings show, or else say `otherwise`. Returns the soundest."""
    found = found.of_models.distinct().such_that(lambda one: one.is_tested)
    if not (top := found.soundest):
        text.lead(otherwise)
        return None
    with st.container(gap="xxsmall"):
        text.lead(headline.of(found, top))
        if top.size > 1e-9:
            cited(top, told=top.is_sound_disparity)
    return top


def cited(one: Finding, before: str = "", *, told: bool = False) -> None:
    """A finding's claim, unless it has just been `told`, how sure that is, and its cases."""
    if not told:
        # The largest of several shifts that may all be noise is no finding.
        before = before or "The largest shift: " * (not one.is_disparity)
        text.say(f"{before}{one.claim}.")
    st.html(claims.standing(one))
    listing.link(figures.of(one))


def among(drawn: pd.DataFrame, leads: Leads) -> Leads:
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

    def shifts(
        self, found: Findings, *notes: str, shift: str = "shift", grid: bool = False
    ) -> None:
        """One metric's findings, with their intervals or, for many models, as a `grid`.

        `shift` is the axis's word for them.
        """
        first, rows = next(iter(found)), charts.frame(found)
        metric = labels.titled(first.data, first.subject.question, first.metric)
        limits = [one.tolerance for one in found if one.tolerance > 0]
        if grid or (len(found.each("model")) > LANES and not first.is_observed):
            models = context.data(self.run).models
            chart = charts.heatmap(rows, metric=metric, x="model", y="comparison", x_order=models)
            bars, band = "", "The tolerance is"
        else:
            chart = charts.intervals(
                rows,
                y="comparison",
                metric=metric,
                colours=context.colours(self.run),
                tolerance=min(limits, default=0),
                shift=shift,
            )
            bars, band = "Bars are 95% intervals.", "The grey band is the tolerance,"
        limit, key = "This measure gets no verdict.", ""
        if limits:
            limit, key = f"{band} {first.unit.sizes(limits)} either way.", labels.VERDICT_KEY
        self.show(chart, among(rows, figures.of(first).of), bars, limit, *notes, key)

    def levels(self, rows: pd.DataFrame, metric: Metric, *notes: str, y: str = "condition") -> Row:
        """Each condition's own figure, with its interval."""
        colours = context.colours(self.run)
        if y != "model" and rows["model"].nunique() > LANES:
            chart = charts.heatmap(rows, x="model", y=y, value="value", metric=metric)
        else:
            chart = charts.intervals(rows, y=y, value="value", metric=metric, colours=colours)
        return self.show(chart, among(rows, Level.of), *notes)
