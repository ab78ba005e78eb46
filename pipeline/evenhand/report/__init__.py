"""A run as one HTML file that needs no script, no font and no network."""

import base64
import re
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evenhand import analysis, charts
from evenhand.datasets.formats import spreadsheet
from evenhand.records import Run
from evenhand.report import front, grounds, methods, plots, results, worst
from evenhand.store import Store

__all__ = ["render"]

# What HTML or UTF-8 cannot hold, and the marks that would make the text around them read backwards.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def _printable(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return _UNPRINTABLE.sub("\ufffd", value)
    return value


@cache
def _templates() -> Environment:
    """Every value is escaped on its way into the page, and no code here builds markup."""
    templates = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
    )
    templates.filters["thousands"] = "{:,}".format
    templates.globals.update(
        amount=charts.amount,
        span=charts.span,
        metric_label=analysis.metric_label,
        condition_label=analysis.condition_label,
        verdict_label=analysis.verdict_label,
        marks=charts.VERDICT_MARKS,
    )
    return templates


def render(store: Store, run: Run, *, text: bool = True) -> str:
    """The report. Without `text`, it holds no case, no reply, and nothing quoted from either."""
    data = analysis.load(store, run)
    findings = analysis.findings(data, only=analysis.VERDICT_METRICS)
    colours = charts.model_colours(data.models)
    return (
        _templates()
        .get_template("report.html")
        .render(
            run=run,
            text=text,
            written=f"{datetime.now(UTC):%d %B %Y}",
            version=version("evenhand"),
            colours=colours,
            numbers={model: number for number, model in enumerate(data.models, 1)},
            front=front.summary(data),
            grounds=grounds.coverage(data, findings),
            results=results.of(data, findings),
            planes=plots.planes(data, findings),
            diagrams=plots.diagrams(data, findings),
            worst=worst.cases(store, data, text=text),
            methods=methods.describe(store, data),
            csv=base64.b64encode(spreadsheet.to_csv(findings)).decode(),
        )
    )
