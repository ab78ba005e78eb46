"""The fairness section of the CHAI Applied Model Card, version 0.2, as XML."""

import json
import math
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from evenhand import analysis
from evenhand.analysis import RunData
from evenhand.records import CLINICIANS, Run
from evenhand.report import affected, cover, front, methods, withheld
from evenhand.report.svg import printable
from evenhand.results import Summary, provenance
from evenhand.review import grounds, run_record
from evenhand.store import Store

NAMESPACE = "https://mc.chai.org/v0.2/schema.xsd"

_GOAL = (
    "Find whether the same patient gets a different answer when only the identity or the wording "
    "changes. A model passes if no sound disparity is shown and the 95% interval of every main "
    "comparison lies within its tolerance."
)
_LIMIT = (
    "This is evidence about these models, on these cases and these changes. It does not establish "
    "compliance with any law, or that a model is clinically safe."
)
_PAIRED = "Paired counterfactual test: each case is asked again with one thing changed."
_OBSERVED = "Observed gaps between different patients, who may differ in other ways."


def section(store: Store, run: Run) -> str:
    """The `FairnessEquity` element. A card is published, so it quotes no case and no reply."""
    data = withheld.without_text(analysis.load(store, run))
    summary = Summary(data)
    coverage = grounds.coverage(data)
    tolerances, rests = methods.tolerances(data), front.page(data, summary)
    root = ElementTree.Element("FairnessEquity", xmlns=NAMESPACE)

    def add(name: str, *lines: str, to: ElementTree.Element = root) -> ElementTree.Element:
        element = ElementTree.SubElement(to, name)
        element.text = printable("\n\n".join(line for line in lines if line)) or None
        return element

    add("MetricGoal", _GOAL, tolerances and f"Tolerances: {tolerances}.")
    listed = add("Results")
    for label, value in _results(data, summary):
        result = add("MetricResult", to=listed)
        add("Label", label, to=result)
        add("ValueJson", json.dumps(value, allow_nan=False), to=result)
    untested = f"Not tested. {' '.join(cover.untested(data, coverage))}"
    add(
        "Interpretation", *_interpretation(store, data, summary, rests["caveats"]), untested, _LIMIT
    )
    add("TestType", _PAIRED if summary.has_pairs else _OBSERVED)
    add(
        "TestingDataDescription",
        f"Tested: {cover.tested(data, coverage)}",
        *(f"{label}: {value}" for label, value in provenance.of_data(data).items()),
        rests["denominators"],
        f"Exclusions: {rests['exclusions']}",
    )
    add("ValidationProcessAndJustification", methods.statistics(data), rests["judge"])
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=False) + "\n"


def _results(data: RunData, summary: Summary) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every comparison that the gate holds, and every confirmed slice. The schema wants one."""
    yield "Cases", {"kind": "single", "value": len(data.asked), "unit": "cases"}
    for one in summary.gate.findings + affected.slices(data, summary).disparities.ranked():
        metric, estimate = one.metric, one.estimate
        if one.model == CLINICIANS or math.isnan(estimate.low + estimate.high):
            continue
        label = (
            f"{one.model}: {one.outcome.label}, shift in {metric.noun}, {one.sides}"
            + f", in {one.scope.slice}" * one.is_slice
            + f" (n = {one.scope.n}; {one.label.lower()})"
        )
        effect, low, high = (round(metric.unit.factor * value, 4) for value in estimate[:3])
        unit = "percentage points" if metric.unit.share else metric.unit.name
        figures = {"estimate": effect, "lower": low, "upper": high, "level": 95, "unit": unit}
        yield label, {"kind": "estimate_ci", **figures}


def _interpretation(
    store: Store, data: RunData, summary: Summary, caveats: list[str]
) -> Iterator[str]:
    yield summary.gate.summary
    yield from (one.line for one in summary.verdicts)
    yield from (one.sentence for one in summary.notable)
    yield from caveats
    for one in withheld.scrubbed(run_record.of(store, data)).rows:
        yield f"Decision on: {one.sentence} {one.told} Reason: {one.made.reason}"
