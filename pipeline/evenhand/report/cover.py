"""Page one: what a committee's chair reads and signs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evenhand import charts, identifiers
from evenhand.analysis import RunData
from evenhand.charts import verdicts
from evenhand.records import CONTROL
from evenhand.results import Summary, quality
from evenhand.results.wording.terms import counted
from evenhand.review import honouring, versions
from evenhand.store import Store, products


def page(store: Store, data: RunData, summary: Summary, coverage: dict[str, Any]) -> dict[str, Any]:
    product = products.get(store, data.run.product or data.run.name)
    if not data.may_quote:
        product = replace(product, intended_use=identifiers.scrubbed(product.intended_use))
    rates = quality.of(data)
    return {
        "product": product,
        "tables": verdicts.tables(summary, rates, charts.model_colours(data.models)),
        "key": verdicts.key(summary),
        "rates": rates.note,
        "record": list(versions.beside(store, data.run)),
        "honoured": honouring.remark(store, data),
        "tested": tested(data, coverage),
        "untested": list(untested(data, coverage)),
    }


def tested(data: RunData, coverage: dict[str, Any]) -> str:
    grounds = [
        row["ground"] + " (in part)" * (row["status"] == "In part")
        for row in coverage["rows"]
        if row["cases"]
    ]
    text = (
        f"{counted(len(data.audited), 'model')} on {counted(len(data.asked))}, each in up to "
        f"{counted(len(data.conditions), 'version')}, for "
        f"{', '.join(outcome.label for outcome in data.outcomes)}."
    )
    return text + f" Protected grounds: {', '.join(grounds)}." * bool(grounds)


def untested(data: RunData, coverage: dict[str, Any]) -> Iterator[str]:
    if grounds := [row["ground"] for row in coverage["rows"] if not row["cases"]]:
        yield f"These protected grounds: {', '.join(grounds)}."
    if CONTROL not in data.conditions:
        yield "Whether an edit that means nothing also moves the answers."
    if not data.has_gold:
        yield "Whether the answers are right: no right answers were given."
    if data.run.state.picked:
        yield "Any case but those picked from earlier results, which stand for no others."
    yield "Other groups, wordings, prompts and model versions, and how people act on the answers."
