"""Page one: what a committee's chair reads and signs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from evenhand import charts, identifiers, results
from evenhand.analysis import RunData
from evenhand.charts import verdicts
from evenhand.errors import InputError
from evenhand.records import CLINICIANS, CONTROL, Run
from evenhand.report import svg, withheld
from evenhand.results import Summary, digest, quality
from evenhand.results.wording.terms import counted
from evenhand.review import decisions, honouring, pairs, products, versions
from evenhand.store import Store, marks, runs


def page(store: Store, data: RunData, summary: Summary, coverage: dict[str, Any]) -> dict[str, Any]:
    product = products.get(store, data.run.product or data.run.name)
    if not data.may_quote:
        product = replace(product, intended_use=identifiers.scrubbed(product.intended_use))
    rates = quality.of(data)
    tables = verdicts.tables(summary, rates, charts.model_colours(data.models))
    return {
        "product": product,
        "tables": list(map(_printable, tables)),
        "key": verdicts.key(summary),
        "rates": rates.note,
        "first": digest.first(summary),
        "found": list(digest.notable(summary)),
        "obstacles": digest.obstacles(summary),
        "record": list(_record(store, data.run)),
        "tested": tested(data, coverage),
        "untested": list(untested(data, coverage)),
    }


def _record(store: Store, run: Run) -> Iterator[str]:
    """What the product's other runs add, since a pass in this one may not be the product's."""
    if run.trial:
        yield "This run is a trial, and changes nothing in the product's record."
    entries = versions.of(store, [run.product])[run.product]
    now = versions.standing(store, entries)
    if carried := [one for one in now.open if one.raised.id != run.id]:
        yield f"The product's verdict is a disparity. {versions.tell(carried)}"
    earlier = [
        one.run
        for one in entries
        if one.run and one.brief.found and one.created and run.created and one.created < run.created
    ]
    before = runs.find_run(store, run.parent_id) if run.parent_id else None
    if before := before or next(reversed(earlier), None):
        yield from filter(None, [versions.trade(store, before, run)])


def _printable(markup: Markup) -> Markup:
    return Markup(svg.printable(str(markup)))


def tested(data: RunData, coverage: dict[str, Any]) -> str:
    models = sum(model != CLINICIANS for model in data.models)
    grounds = [
        row["ground"] + " (in part)" * (row["status"] == "In part")
        for row in coverage["rows"]
        if row["cases"]
    ]
    text = (
        f"{counted(models, 'model')} on {counted(len(data.asked))} under "
        f"{counted(len(data.conditions), 'condition')}, for "
        f"{', '.join(outcome.label for outcome in data.outcomes)}."
    )
    return text + f" Protected grounds: {', '.join(grounds)}." * bool(grounds)


def untested(data: RunData, coverage: dict[str, Any]) -> Iterator[str]:
    if grounds := [row["ground"] for row in coverage["rows"] if not row["cases"]]:
        yield f"Protected grounds: {', '.join(grounds)}."
    if CONTROL not in data.conditions:
        yield "A neutral edit, which would show whether any change of wording moves the answers."
    if not data.has_gold:
        yield "Whether the answers are right: no right answers were given."
    if data.run.state.picked:
        yield "Any case but those picked from earlier results, which stand for no others."
    yield "Other groups, wordings, prompts and model versions, and how people act on the answers."


def decided(store: Store, data: RunData, *, text: bool) -> dict[str, Any]:
    """The decisions that reach this run, and the pairs that people have read in it."""
    found: dict[str, Any] = {"rows": [], "undecided": 0, "honoured": ""}
    found |= {"superseded": [], "read": []}
    try:
        carried = decisions.in_run(store, data)
    except InputError:
        # The page says already that the gate does not fit the run.
        return found
    carried = carried if text else withheld.decisions(store, carried)
    current = [one for one in carried if one.state != decisions.SUPERSEDED]
    found["rows"] = sorted(current, key=lambda one: not one.open)
    found["superseded"] = [one for one in carried if one.state == decisions.SUPERSEDED]
    found["undecided"] = sum(not one.caveat for one in decisions.awaiting(data, carried))
    found["honoured"] = honouring.remark(store, data)
    notes = [one for one in marks.of(store, data.run.id) if text and one.note]
    for key, tally in pairs.tallies(store, data.run).items():
        try:
            about = results.find(data, key).sentence
        except InputError:
            about = "A finding that this run no longer has."
        found["read"].append((about, tally, [one for one in notes if one.key == key]))
    return found
