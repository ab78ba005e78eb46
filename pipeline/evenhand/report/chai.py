"""The fairness section of the CHAI Applied Model Card, version 0.2, as XML."""

import json
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from evenhand import analysis, results
from evenhand.analysis import RunData
from evenhand.charts.labels import finding_label
from evenhand.records import CLINICIANS, Run
from evenhand.report import cover, front, methods, withheld
from evenhand.report.results import comparison
from evenhand.report.svg import printable
from evenhand.review import grounds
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
    findings = analysis.findings(data, only=data.verdict_metrics)
    coverage = grounds.coverage(data, findings)
    described, rests = methods.describe(store, data), front.summary(data)
    facts = described["facts"]
    root = ElementTree.Element("FairnessEquity", xmlns=NAMESPACE)

    def add(name: str, *lines: str, to: ElementTree.Element = root) -> ElementTree.Element:
        element = ElementTree.SubElement(to, name)
        element.text = printable("\n\n".join(line for line in lines if line)) or None
        return element

    add("MetricGoal", _GOAL, described["tolerances"] and f"Tolerances: {described['tolerances']}.")
    listed = add("Results")
    for label, value in _results(data):
        result = add("MetricResult", to=listed)
        add("Label", label, to=result)
        add("ValueJson", json.dumps(value, allow_nan=False), to=result)
    add("Interpretation", *_interpretation(store, data, coverage), _LIMIT)
    add("TestType", _PAIRED if len(findings) else _OBSERVED)
    add(
        "TestingDataDescription",
        f"Tested: {cover.tested(data, coverage)}",
        *(f"{name}: {facts[name]}" for name in methods.OF_DATA if name in facts),
        rests["denominators"],
        f"Exclusions: {rests['exclusions']}",
    )
    add("ValidationProcessAndJustification", described["statistics"], rests["judge"])
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=False) + "\n"


def _results(data: RunData) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every comparison that the gate holds, and every confirmed slice. The schema wants one."""
    yield "Cases", {"kind": "single", "value": len(data.asked), "unit": "cases"}
    held = results.run_verdict(data).comparisons
    for row in [*held.to_dict("records"), *cover.slices(data).to_dict("records")]:
        if row["model"] == CLINICIANS or pd.isna([row["low"], row["high"]]).any():
            continue
        metric = data.metric(row["question"], row["metric"])
        label = (
            f"{row['model']}: {results.question_label(data, row['question'])}, shift in "
            f"{metric.noun}, {comparison(row)}"
            + f", in {row.get('slice')}" * ("confirmed" in row)
            + f" (n = {row['n']}; {finding_label(row).lower()})"
        )
        effect, low, high = (
            round(metric.unit.factor * row[name], 4) for name in ("effect", "low", "high")
        )
        unit = "percentage points" if metric.unit.share else metric.unit.name
        figures = {"estimate": effect, "lower": low, "upper": high, "level": 95, "unit": unit}
        yield label, {"kind": "estimate_ci", **figures}


def _interpretation(store: Store, data: RunData, coverage: dict[str, Any]) -> Iterator[str]:
    result = results.run_verdict(data)
    yield result.summary
    for row in result.models.itertuples():
        yield f"{row.model}: {row.label}. {row.reason}"
    yield from cover.findings(data)
    yield from front.summary(data)["caveats"]
    for one, sentence in cover.decided(store, data, text=False)["rows"]:
        yield f"Decision on: {sentence} {one.told} Reason: {one.made.reason}"
    yield f"Not tested. {' '.join(cover.untested(data, coverage))}"
