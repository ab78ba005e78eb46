"""One run in brief: the disparities that it found, and the earlier ones that it can close.

A brief is kept after its run is deleted, so it quotes no case.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from evenhand import analysis, results
from evenhand.analysis import RunData, View
from evenhand.analysis.core.findings import key_of
from evenhand.analysis.core.names import FLAGGED_REWRITES, WIDEST
from evenhand.analysis.core.rows import records
from evenhand.records import CLINICIANS
from evenhand.results.verdict.ceilings import OVER
from evenhand.results.verdict.experiment import remarks
from evenhand.results.verdict.gate import PASS, GateResult
from evenhand.results.verdict.gate_scope import Scope
from evenhand.review import grounds
from evenhand.review.keyed import (
    Finding,
    Keyed,
    digests,
    figures_of,
    heir,
    is_slice,
    meaning,
    models_of,
)
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE

Figures = Mapping[str, Any]

# These reasons are about other comparisons. Any other that stops a pass stops a fix too.
_ELSEWHERE = {
    *(DISPARITY, "slice", "observed", OVER, "unproven", FLAGGED_REWRITES, "untested"),
    *("unmeasured", "unsettled", "furthest", "ceiling_unsettled", "observed_unsettled"),
}
_OBSTACLES = {
    "unfinished": "is unfinished",
    "picked": "asked only cases that were picked from results",
    "reused": "rests on reused answers",
}
_UNSOUND = "cannot clear the model, for the reason that its own verdict gives"
_UNSETTLED = "did not show the gap to be within tolerance"
UNASKED = "did not ask the affected cases again"
_MOST_OF_SLICE = 0.9


@dataclass(frozen=True)
class Brief:
    """What a product's record needs of a run.

    Attributes:
        gap: its largest, in words, and `sentence` says of what.
        size: that gap over its tolerance.
        remarks: what must be said beside its verdict.
        grounds: those that it tested, each with `Tested` or `In part`.
        found: its disparities that count, as the decision log would keep them.
        measured: by model and comparison, the `_figures` of what its gate holds.
        meanings: a digest of how each outcome is defined.
        obstacles: why a model's figures can close nothing.
        ceilings: its gate's, with what they cover, and `under` lists the models that met them.
    """

    verdict: str
    gap: str = ""
    size: float = 0
    sentence: str = ""
    remarks: str = ""
    models: Sequence[str] = ()
    first_names: Mapping[str, str] = field(default_factory=dict)
    conditions: Sequence[str] = ()
    grounds: Mapping[str, str] = field(default_factory=dict)
    found: Sequence[Figures] = ()
    measured: Mapping[str, Mapping[str, Figures]] = field(default_factory=dict)
    meanings: Mapping[str, str] = field(default_factory=dict)
    obstacles: Mapping[str, str] = field(default_factory=dict)
    ceilings: Figures = field(default_factory=dict)
    under: Sequence[str] = ()

    def heir(self, then: Figures) -> str:
        return heir(then, self.models, self.first_names)

    def why_open(self, then: Figures, inside: Figures | None = None) -> str:
        """Why this run does not close a finding, to follow its name. Empty if it does.

        `inside` is what it measured on a slice's own cases.
        """
        model = self.heir(then)
        if model not in self.models:
            return f"did not test {then['model']}"
        if then["kind"] == OVER:
            return self.obstacles.get(model) or self._still_over(then, model)
        now = self.measured.get(model, {}).get(then["comparison"])
        # A factor's widest gap keeps its key when the group that had it is left out.
        lacks = {then["condition"], then["reference"]} - set(self.conditions)
        if now is None or (then["kind"] == WIDEST and lacks):
            return "did not test it"
        if (means := self.meanings[then["question"]]) != then.get("meaning", means):
            return "defines the outcome differently"
        if model in self.obstacles:
            return self.obstacles[model]
        if not now:
            return _UNSETTLED
        if is_slice(then) and now["settled"]:
            if inside is None:
                return UNASKED
            return _still_there(then, {**now, **inside})
        return _UNSETTLED if is_slice(then) else _still_there(then, now)

    def _still_over(self, then: Figures, model: str) -> str:
        was, now = then["ceilings"], self.ceilings
        limits = (now["limits"].get(name, float("inf")) <= at for name, at in was["limits"].items())
        if not (all(limits) and set(was["conditions"]) <= set(now["conditions"])):
            return "was not held to that ceiling"
        return "" if model in self.under else "is not shown to be under the ceiling"


def _still_there(then: Figures, now: Figures) -> str:
    """A gap is held to the tolerance under which it was found, or widening that would close it."""
    limit = then["tolerance"] + 1e-9
    if max(-now["low"], now["high"]) <= limit:
        return ""
    # A slice, or harm among those who need care, may have too few cases for so narrow an interval.
    beside = now["settled"] and (is_slice(then) or not now["main"])
    if beside and abs(now["effect"]) <= limit and not now["low"] <= then["effect"] <= now["high"]:
        return ""
    return "passes only under a wider tolerance" if now["passed"] else _UNSETTLED


def comparison(data: RunData, finding: Figures) -> str:
    """A finding's key without its model or slice."""
    return key_of(data, {**finding, "model": "", "slice": ""})


def _figures(data: RunData, row: Figures) -> dict[str, Any]:
    """Empty if the row is no evidence of a fix."""
    if row["caveat"] or row["verdict"] not in (WITHIN_TOLERANCE, INCONCLUSIVE):
        return {}
    floor = 0 if data.metric(row["question"], row["metric"]).only_rise else -float("inf")
    found = {name: max(float(row[name]), floor) for name in ("effect", "low", "high")}
    return found | {"passed": row["verdict"] == WITHIN_TOLERANCE}


def _measured(data: RunData, table: pd.DataFrame) -> dict[str, dict[str, Figures]]:
    """A comparison is `settled` where its main measures are all within tolerance."""
    rows = [row for row in records(table) if row["verdict"]]
    names = ("model", "condition", "reference", "question")
    main: dict[tuple[str, ...], bool] = {}
    for row in (row for row in rows if row["headline"]):
        place = tuple(row[name] for name in names)
        main[place] = main.get(place, True) and _figures(data, row).get("passed", False)
    found: dict[str, dict[str, Figures]] = {}
    for row in rows:
        settled = main.get(tuple(row[name] for name in names), False)
        own = _figures(data, row)
        more = {"settled": settled, "main": bool(row["headline"])} if own else {}
        found.setdefault(row["model"], {})[comparison(data, row)] = own | more
    return found


def _marks(data: RunData) -> dict[str, str]:
    """A digest of each asked case's id and text, since another file may use the same ids."""
    texts = data.texts()
    return {one: digests([f"{one}\n{texts.get(one, '')}"]).pop() for one in data.asked}


def on_slice(data: RunData, then: Figures, model: str) -> Figures | None:
    """A model's gap on the cases of an earlier slice, or None if this run lacks too many."""
    cases = set(then["cases"])
    ids = [one for one, mark in _marks(data).items() if mark in cases]
    if not ids:
        return None
    table = analysis.findings(data, View(where={"case_id": ids}), only=then["metric"])
    for row in records(table[table["model"] == model]):
        if comparison(data, row) == then["comparison"] and row["n"] >= _MOST_OF_SLICE * then["n"]:
            return _figures(data, row | {"caveat": "", "verdict": INCONCLUSIVE})
    return None


def _found(data: RunData, row: Finding) -> dict[str, Any]:
    unit = data.metric(row["question"], row["metric"]).unit
    found = {"key": row["key"], "comparison": comparison(data, row), "written": asdict(unit)}
    if is_slice(row):
        marks = _marks(data)
        found["cases"] = sorted(marks[one] for one in row["case_ids"] if one in marks)
    return figures_of(data, row) | found


def _over(data: RunData, result: GateResult, ceilings: Figures) -> Iterator[Figures]:
    """A rate over its ceiling fails a model as a disparity does, and has no key to decide on."""
    for reason in (one for one in result.reasons if one.code == OVER):
        whose = {"model": reason.model, "models": models_of(data)}
        yield whose | {"key": "", "kind": OVER, "sentence": reason.text, "ceilings": ceilings}


def _obstacles(data: RunData, result: GateResult) -> dict[str, str]:
    stops = [one for one in result.reasons if one.blocking and one.code not in _ELSEWHERE]
    found: dict[str, str] = {}
    for stop in sorted(stops, key=lambda one: one.code not in _OBSTACLES):
        for model in [stop.model] if stop.model else models_of(data):
            found.setdefault(model, _OBSTACLES.get(stop.code, _UNSOUND))
    return found


def _largest(data: RunData, table: pd.DataFrame) -> dict[str, Any]:
    shown = (table["verdict"] == DISPARITY) & table["counts"]
    table = table[shown if shown.any() else table["headline"] & table["verdict"].notna()]
    if table.empty:
        return {}
    sizes = table["effect"].abs() / table["tolerance"]
    row = table.iloc[int(sizes.argmax())]
    return {
        "gap": data.metric(row["question"], row["metric"]).unit.size(row["effect"]),
        "size": float(sizes.max()),
        "sentence": results.sentence(data, row.to_dict()),
    }


def of(data: RunData) -> Brief:
    return data.remember("brief", lambda: _brief(data))


def _brief(data: RunData) -> Brief:
    result, keyed = results.run_verdict(data), Keyed(data)
    every = analysis.findings(data, only=data.verdict_metrics)
    scope = Scope(data, keyed.gate, View())
    table = every[(every["model"] != CLINICIANS) & (every["kind"] != CLINICIANS)]
    held = table[scope.covers(table)]
    observed = result.comparisons[~result.comparisons["key"].isin(held["key"])]
    ceilings = {
        "limits": {".".join(name): limit for name, limit in scope.ceilings.items()},
        "conditions": [name for name in data.conditions if scope.holds(name)],
    }
    unmet = {
        one.model for one in result.reasons if one.code in (OVER, "ceiling_unsettled", "unmeasured")
    }
    found = [_found(data, row) for row in keyed.disparities() if not row["caveat"]]
    found.sort(key=lambda one: -abs(one["effect"]) / one["tolerance"])
    tested = grounds.coverage(data, every)["rows"]
    return Brief(
        WITHIN_TOLERANCE if result.outcome == PASS else result.outcome,
        **_largest(data, table),
        remarks=remarks(data),
        models=models_of(data),
        first_names=data.run.config.get("first_names") or {},
        conditions=sorted({*data.conditions, *held["condition"], *held["reference"]}),
        grounds={row["ground"]: row["status"] for row in tested if row["cases"]},
        found=[*found, *_over(data, result, ceilings)],
        measured=_measured(data, pd.concat([held, observed])),
        meanings={one.name: meaning(one) for one in data.outcomes},
        obstacles=_obstacles(data, result),
        ceilings=ceilings,
        under=[model for model in models_of(data) if model not in unmet],
    )
