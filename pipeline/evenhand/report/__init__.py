"""A run as one HTML file that needs no script, no font and no network."""

import base64
from datetime import UTC, datetime
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from evenhand import analysis, charts
from evenhand.charts import labels, verdicts
from evenhand.datasets.formats import spreadsheet
from evenhand.outcomes.metrics import FLIP_RATE
from evenhand.records import Run
from evenhand.report import (
    affected,
    chai,
    cover,
    figures,
    front,
    methods,
    results,
    svg,
    withheld,
    worst,
)
from evenhand.results import Summary
from evenhand.review import grounds, run_record
from evenhand.store import Store, browse

__all__ = ["chai", "render"]

# Every value is escaped on its way into the page, and only `svg.draw` builds markup.
_TEMPLATES = Environment(loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined)
_TEMPLATES.filters["thousands"] = "{:,}".format
_TEMPLATES.globals.update(
    amount=charts.amount,
    span=charts.span,
    axis_title=labels.axis_title,
    mark=labels.mark,
    draw=svg.draw,
    FLIP_RATE=FLIP_RATE,
    condition_label=analysis.condition_label,
    name_label=analysis.name_label,
    tag=verdicts.verdict_tag,
    marks=charts.VERDICT_MARKS,
    grid_style=verdicts.STYLE,
    concern_tag=verdicts.tag,
)


def render(store: Store, run: Run, *, text: bool = True) -> str:
    """The report. Without `text`, it holds no case, no reply, and nothing quoted from either."""
    data = analysis.load(store, run)
    if not text:
        data = withheld.without_text(data)
    summary = Summary(data)
    findings = summary.findings
    coverage, record = grounds.coverage(data), run_record.of(store, data)
    page = _TEMPLATES.get_template("report.html").render(
        run=data.run,
        text=text,
        written=f"{datetime.now(UTC):%d %B %Y}",
        version=version("evenhand"),
        colours=charts.model_colours(data.models),
        metric_of=data.metric,
        summary=summary,
        front=front.page(data, summary),
        compared=front.compared(store, data),
        cover=cover.page(store, data, summary, coverage),
        decided=record if text else withheld.scrubbed(record),
        grounds=coverage,
        affected=affected.of(data, summary),
        results=results.of(data, findings),
        planes=figures.planes(data, findings),
        diagrams=figures.diagrams(data, findings),
        crossings=figures.crossings(data, findings),
        by_scenario=figures.by_scenario(data, findings),
        worst=worst.cases(data, summary, text=text),
        calls=browse.tool_calls(store, run.id),
        methods=methods.describe(store, data),
        csv=base64.b64encode(spreadsheet.to_csv(findings.to_frame())).decode(),
    )
    return str(svg.printable(page))
