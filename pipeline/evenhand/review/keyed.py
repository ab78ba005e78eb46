"""A run's findings and slices by their keys, and what the log keeps of one."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from evenhand import analysis, results
from evenhand.analysis import RunData
from evenhand.analysis.core.findings import key_of
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.outcomes import Outcome
from evenhand.records import CLINICIANS
from evenhand.results.verdict.gate import decide, gate_of
from evenhand.store.products import successors

Finding = dict[str, Any]

_NAMES = ("model", "condition", "reference", "question", "metric", "kind", "between", "adjusted")
_NUMBERS = ("effect", "low", "high", "tolerance")
_SAME_SLICE = 2 / 3


def _by_key(table: pd.DataFrame, key: str) -> Finding | None:
    found = table[table["key"] == key].to_dict("records")
    return {str(name): value for name, value in found[0].items()} if found else None


def models_of(data: RunData) -> list[str]:
    return [model for model in data.models if model != CLINICIANS]


def is_slice(finding: Mapping[str, Any]) -> bool:
    return bool(finding.get("slice"))


def digests(texts: Iterable[str]) -> set[str]:
    return {hashlib.sha256(one.encode(errors="replace")).hexdigest()[:10] for one in texts}


def meaning(outcome: Outcome) -> str:
    """A digest of what an outcome measures. Its settings may quote a case."""
    given = {key: value for key, value in outcome.meaning.items() if value}
    return digests([json.dumps(given, sort_keys=True)]).pop()


def heir(then: Mapping[str, Any], models: Sequence[str], first_names: Mapping[str, str]) -> str:
    """The name, among a later run's models, of the one that a finding was about."""
    heirs = {old: new for new, old in first_names.items()} | successors(then["models"], models)
    return heirs.get(then["model"]) or str(then["model"])


class Keyed:
    """The findings and slices of all a run's cases, under a gate's tolerances."""

    def __init__(self, data: RunData, gate: GateConfig | None = None) -> None:
        self.data, self.gate = data, gate or gate_of(data.run)
        self._limits = data.limits(self.gate.tolerance)

    def _findings(self, only: Iterable[str] | None) -> pd.DataFrame:
        return analysis.findings(self.data, only=only, tolerance=self._limits)

    def slices(self) -> pd.DataFrame:
        return results.find_slices(self.data, gate=self.gate)

    def _observed(self, between: str, adjust: Iterable[str]) -> Iterator[pd.DataFrame]:
        others = [name for name in adjust if name and name != between]
        with suppress(InputError):
            yield analysis.observed_gaps(self.data, between, adjust=others, limits=self._limits)

    def _tables(self, adjusted: Iterable[str]) -> Iterator[pd.DataFrame]:
        yield self._findings(self.data.verdict_metrics)
        yield self.slices()
        yield self._findings(None)
        for between in dict.fromkeys([*self.gate.between, *analysis.groupings(self.data)]):
            for adjust in {tuple(adjusted), tuple(self.gate.adjust)}:
                yield from self._observed(between, adjust)

    def get(self, key: str, adjust: Sequence[str] = ()) -> Finding:
        """The finding or slice with this key. `adjust` is what an observed gap was adjusted for."""
        for table in self._tables(adjust):
            if found := _by_key(table, key.strip().lower()):
                return found
        raise InputError(
            f"'{self.data.run.name}' has no finding or slice with the key '{key}'. Take a key from "
            "its findings or slices on all of its cases: unfiltered, and not pooled."
        )

    def disparities(self) -> list[Finding]:
        """The disparities that the gate holds, and then the confirmed slices."""
        try:
            held = decide(self.data, self.gate, analysis.View()).comparisons
        except InputError:
            held = self._findings(self.data.verdict_metrics)
        return [
            {str(name): value for name, value in row.items()}
            for table in (held, self.slices())
            for row in table[table["verdict"] == "disparity"].to_dict("records")
        ]

    def whole(self, figures: Mapping[str, Any], model: str) -> Finding | None:
        """This model's finding on all cases, for the comparison that `figures` were of."""
        key = key_of(self.data, {**figures, "model": model, "slice": ""})
        if figures["kind"] == "observed":
            tables = list(self._observed(figures["between"], figures["adjusted"].split(", ")))
        else:
            known = figures["metric"] in self.data.metric_names
            tables = [self._findings([figures["metric"]])] if known else []
        return _by_key(tables[0], key) if tables else None

    def slice_again(self, figures: Mapping[str, Any], key: str, whole: Finding) -> Finding | None:
        """The slice that was decided on: by its key, or else by holding much the same cases.

        The search may name one group by another of its words in each run.
        """
        table = self.slices()
        if found := _by_key(table, key):
            return found if found["model"] == whole["model"] else None
        then = set(figures["cases"])
        for row in table.to_dict("records"):
            own = {str(name): value for name, value in row.items()}
            now = digests(own["case_ids"])
            alike = len(then & now) >= _SAME_SLICE * len(then | now)
            if alike and key_of(self.data, own | {"slice": ""}) == whole["key"]:
                return own
        return None


def figures_of(data: RunData, finding: Finding) -> dict[str, Any]:
    """A finding as the log keeps it. A slice's words are patients' text, and its ids may be too."""
    unquoted = re.sub(r"“[^”]*”( and “[^”]*”)*", "certain words", finding.get("slice", ""))
    return {
        **{name: finding[name] for name in _NAMES},
        **{name: None if pd.isna(finding[name]) else float(finding[name]) for name in _NUMBERS},
        "unit": data.metric(finding["question"], finding["metric"]).unit.name,
        "meaning": meaning(data.outcome(finding["question"])),
        "n": int(finding["n"]),
        "verdict": finding["verdict"] or "",
        "slice": unquoted,
        "sentence": results.sentence(data, finding | {"slice": unquoted}),
        "models": models_of(data),
        "cases": sorted(digests(finding.get("case_ids", ()))),
    }
