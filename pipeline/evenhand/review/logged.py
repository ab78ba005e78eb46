"""What the record keeps of a finding, which quotes no case, and how it is found again."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from evenhand import results
from evenhand.analysis import RunData
from evenhand.analysis.core.findings import key_of
from evenhand.analysis.core.names import OBSERVED
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.outcomes import Outcome, Unit
from evenhand.results import Concern, Finding, Slice
from evenhand.results.differences import Difference
from evenhand.results.verdict.free_text import DIFFERENCE
from evenhand.store.products import successors

Figures = Mapping[str, Any]
"""A finding as the store holds it: see `figures_of`."""

Subject = Concern | Finding | Difference
"""What a decision can be about."""

_SAME_SLICE = 2 / 3
_UNITS = {"words": Unit("words", 0), "reading_grade": Unit("grades", 1)}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def meaning(outcome: Outcome) -> str:
    """A digest of what an outcome measures. Its settings may quote a case."""
    given = {key: value for key, value in outcome.meaning.items() if value}
    return digest(json.dumps(given, sort_keys=True))


def _cases(finding: Finding) -> set[str]:
    return set(map(digest, finding.case_ids)) if isinstance(finding, Slice) else set()


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def part_of(finding: Finding) -> dict[str, Any]:
    """A finding as one of a concern's: enough to find it again, and to see whether it has moved.

    Among a crossed design's many cells, some pass the tolerance by chance. Those are not `firm`.
    """
    effect, low, high = map(_number, finding.estimate[:3])
    pooled = finding.is_slice or finding.metric.of_pairs or finding.change.pooled
    return {
        **{name: getattr(finding.subject, name) for name in ("question", "metric", "kind")},
        **{"effect": effect, "low": low, "high": high, "verdict": finding.verdict or ""},
        "key": finding.key,
        "comparison": finding.comparison_key,
        "slice": finding.unquoted().scope.slice if finding.scope.slice else "",
        "unit": finding.unit.name,
        "written": asdict(finding.unit),
        "levels": sorted(finding.levels),
        "real": bool(finding.real),
        "firm": bool(pooled or finding.least_size > 1),
    }


def figures_of(finding: Finding) -> dict[str, Any]:
    """A slice's words are patients' text, and its ids may be too, so neither is kept."""
    return part_of(finding) | {
        **finding.subject._asdict(),
        "tolerance": _number(finding.tolerance),
        "meaning": meaning(finding.outcome),
        "n": finding.scope.n,
        "caveat": finding.caveat,
        "sentence": finding.unquoted().sentence,
        "models": finding.data.audited,
        "cases": sorted(_cases(finding)),
    }


def concern_figures(concern: Concern) -> dict[str, Any]:
    """Those of its leading finding, with its own verdict and sentence."""
    own = {name: getattr(concern, name) for name in ("key", "cause", "verdict")}
    return figures_of(concern.lead) | own | {"sentence": concern.unquoted().sentence}


def difference_figures(data: RunData, one: Difference) -> dict[str, Any]:
    """Its phrases may be patients' words, so none is kept."""
    unit = _UNITS.get(one.kind, Unit("points", 1, share=True))
    names = "key", "model", "cause", "condition", "reference", "effect", "low", "high", "n"
    return {name: getattr(one, name) for name in names} | {
        **{"kind": DIFFERENCE, "question": "", "metric": one.kind, "slice": "", "verdict": ""},
        "unit": unit.name,
        "written": asdict(unit),
        "sentence": one.unquoted().sentence,
        "models": data.audited,
    }


def heir(then: Figures, models: Sequence[str], first_names: Mapping[str, str]) -> str:
    """The name, among a later run's models, of the one that a finding was about."""
    heirs = {old: new for new, old in first_names.items()} | successors(then["models"], models)
    return heirs.get(then["model"]) or str(then["model"])


def heir_in(data: RunData, then: Figures) -> str:
    return heir(then, data.audited, data.run.state.first_names)


def on_all_cases(then: Figures, data: RunData, gate: GateConfig | None) -> Finding | None:
    """The same comparison in this run, for the model that has taken its model's place."""
    key = key_of(data, {**then, "model": heir_in(data, then), "slice": ""})
    try:
        if then["kind"] == OBSERVED:
            adjust = [name for name in then["adjusted"].split(", ") if name]
            return results.observed_gaps(data, then["between"], adjust=adjust, gate=gate).get(key)
        usual = results.findings(data, gate=gate).get(key)
        return usual or results.findings(data, only=then["metric"], gate=gate).get(key)
    except InputError:  # This run lacks the attribute or the metric.
        return None


def same_slice(then: Figures, key: str, whole: Finding, gate: GateConfig | None) -> Finding | None:
    """The slice of `whole` that has this key, or else that holds much the same cases.

    The search may name one group by another of its words in each run.
    """
    found, cases = results.slices(whole.data, gate=gate), set(then["cases"])
    if same := found.get(key):
        return same if same.model == whole.model else None
    for one in found.such_that(lambda one: one.whole_key == whole.key):
        if len(cases & _cases(one)) >= _SAME_SLICE * len(cases | _cases(one)):
            return one
    return None
