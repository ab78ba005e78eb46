"""One run in brief: the disparities that it found, and the earlier ones that it can close.

A brief is kept after its run is deleted, so it quotes no case.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evenhand import results
from evenhand.analysis import RunData, View
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.names import FLAGGED_REWRITES, WIDEST
from evenhand.results import Finding, Findings, GateResult, Slice
from evenhand.results.verdict import free_text
from evenhand.results.verdict.experiment import remarks
from evenhand.results.verdict.free_text import DIFFERENCE
from evenhand.results.verdict.gate import PASS
from evenhand.results.verdict.reasons import OVER
from evenhand.review import grounds
from evenhand.review.logged import Figures, concern_figures, figures_of, heir, meaning
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE
from evenhand.store import overlap

# These reasons are about other comparisons. Any other that stops a pass stops a fix too.
_ELSEWHERE = {
    *(DISPARITY, DIFFERENCE, "slice", "observed", OVER, FLAGGED_REWRITES, "untested"),
    *("unmeasured", "unsettled", "ceiling_unsettled", "observed_unsettled"),
}
_OBSTACLES = {
    "unfinished": "is unfinished",
    "picked": "asked only cases that were picked from results",
    "reused": "rests on reused answers",
}
_UNSOUND = "cannot clear the model, for the reason that its own verdict gives"
_UNSETTLED = "did not show the gap to be within tolerance"
_NOT_ASKED = "did not ask the affected cases again"
# A few corrected cases are let pass. Any more may be the very ones that had the gap.
_MOST_CASES, _MOST_ANSWERS = 0.99, 0.9
OnCases = Callable[[Sequence[str], str], Figures]
"""`on_cases`, for the run of a brief."""


@dataclass(frozen=True)
class Brief:
    """What a product's record needs of a run.

    Attributes:
        gap: the shift of the concern that it leads with, which `sentence` tells.
        size: that gap over its tolerance.
        concerns: each one's figures, by its key.
        remarks: what must be said beside its verdict.
        differences: the keys of each one in free text that keeps a model from passing.
        grounds: those that it tested, each with `Tested` or `In part`.
        cases: the `marks` of its cases.
        found: its disparities that count, as the decision log would keep them.
        measured: by model and comparison, the figures of what its gate holds.
        meanings: a digest of how each outcome is defined.
        obstacles: why a model's figures can close nothing.
        ceilings: its gate's, with what they cover, and `under` lists the models that met them.
        worked: what the record has since needed of the whole run, by a digest of the question.
    """

    verdict: str
    gap: str = ""
    size: float = 0
    sentence: str = ""
    remarks: str = ""
    concerns: Mapping[str, Figures] = field(default_factory=dict)
    models: Sequence[str] = ()
    first_names: Mapping[str, str] = field(default_factory=dict)
    conditions: Sequence[str] = ()
    differences: Sequence[Sequence[str]] = ()
    grounds: Mapping[str, str] = field(default_factory=dict)
    cases: Sequence[str] = ()
    found: Sequence[Figures] = ()
    measured: Mapping[str, Mapping[str, Figures]] = field(default_factory=dict)
    meanings: Mapping[str, str] = field(default_factory=dict)
    obstacles: Mapping[str, str] = field(default_factory=dict)
    ceilings: Figures = field(default_factory=dict)
    under: Sequence[str] = ()
    worked: dict[str, Any] = field(default_factory=dict)

    def concern(self, then: Figures) -> Figures | None:
        """The same cause's concern here, for the model that has taken its model's place."""
        about = heir(then, self.models, self.first_names), then["cause"]
        return next((o for o in self.concerns.values() if (o["model"], o["cause"]) == about), None)

    def trusts(self, model: str) -> bool:
        return model in self.models and model not in self.obstacles

    def closes(self, gaps: Sequence[Figures], decided: Figures, on_cases: OnCases) -> bool:
        """Whether it closes all of a decision's gaps."""
        # An earlier release kept nothing of a deleted run's cases.
        asked = decided.get("asked", self.cases)
        return not any(self.why_open(one, asked, on_cases) for one in gaps)

    def why_open(self, then: Figures, asked: Sequence[str], on_cases: OnCases) -> str:
        """Why this run does not close a finding, to follow its name. Empty if it does.

        Easier cases would hide a gap, and further ones would dilute it. So it must be gone from its
        own cases: those of its slice, or else those that its run `asked`.
        """
        model = heir(then, self.models, self.first_names)
        if model not in self.models:
            return f"did not test {then['model']}"
        is_over, is_slice = then["kind"] == OVER, then.get("slice")
        why = self._still_over(then, model) if is_over else self._still_shown(then, model)
        if why or (asked == self.cases and not is_slice):
            return why
        inside = on_cases(then["cases"] if is_slice else asked, model)
        if not inside or (inside["share"] < _MOST_CASES and not is_slice):
            return _NOT_ASKED
        if is_over:
            return "" if inside["under"] else "is not shown to be under the ceiling on those cases"
        now = inside["measured"].get(then["comparison"])
        if now is None or (now and now["n"] < _MOST_ANSWERS * then["n"]):
            return _NOT_ASKED
        part = {"settled": self.measured[model][then["comparison"]]["settled"], "passed": False}
        return _still_there(then, now | part, few=True) if now else _UNSETTLED

    def _still_shown(self, then: Figures, model: str) -> str:
        now = self.measured.get(model, {}).get(then["comparison"])
        # A factor's widest gap keeps its key when the group that had it is left out.
        lacks = {then["condition"], then["reference"]} - set(self.conditions)
        if now is None or (then["kind"] == WIDEST and lacks):
            return "did not test it"
        if (means := self.meanings[then["question"]]) != then.get("meaning", means):
            return "defines the outcome differently"
        if model in self.obstacles:
            return self.obstacles[model]
        if not now or (then["slice"] and not now["settled"]):
            return _UNSETTLED
        return "" if then["slice"] else _still_there(then, now, few=not now["main"])

    def _still_over(self, then: Figures, model: str) -> str:
        if model in self.obstacles:
            return self.obstacles[model]
        was, now = then["ceilings"], self.ceilings
        limits = (now["limits"].get(name, float("inf")) <= at for name, at in was["limits"].items())
        if not (all(limits) and set(was["conditions"]) <= set(now["conditions"])):
            return "was not held to that ceiling"
        return "" if model in self.under else "is not shown to be under the ceiling"


def _still_there(then: Figures, now: Figures, *, few: bool) -> str:
    """A gap is held to the tolerance under which it was found, or widening that would close it."""
    limit = then["tolerance"] + 1e-9
    if max(-now["low"], now["high"]) <= limit:
        return ""
    # A part of the cases, as are those who need care, may be too `few` for so narrow an interval.
    beside = few and now["settled"] and abs(now["effect"]) <= limit
    if beside and not now["low"] <= then["effect"] <= now["high"]:
        return ""
    return "passes only under a wider tolerance" if now["passed"] else _UNSETTLED


def disparities(data: RunData) -> Findings:
    """Those that the run's gate holds, or all if it does not fit, and then the confirmed slices."""
    result = results.run_verdict(data)
    held = result.findings if result.scope else results.findings(data)
    return held.disparities.ranked() + results.slices(data).disparities.ranked()


def _measured(result: GateResult) -> dict[str, dict[str, Figures]]:
    """A comparison is `settled` where its main measures are all within tolerance.

    The figures are empty where they are no evidence of a fix.
    """
    if not (scope := result.scope):
        return {}
    held = results.findings(scope.data, scope.view).of_models.such_that(scope.covers)
    observed = result.findings.such_that(lambda one: one.is_observed)
    tested = (held + observed).such_that(lambda one: one.is_tested)
    main = tested.such_that(lambda one: one.headline)
    unsettled = {
        one.subject.comparison for one in main if one.caveat or not one.is_within_tolerance
    }
    settled = {one.subject.comparison for one in main} - unsettled
    found: dict[str, dict[str, Figures]] = {}
    for one in tested:
        floor = 0 if one.metric.only_rise else -float("inf")
        own = {name: max(getattr(one.estimate, name), floor) for name in ("effect", "low", "high")}
        own |= {"n": one.scope.n, "passed": one.is_within_tolerance, "main": one.headline}
        own["settled"] = one.subject.comparison in settled
        unfit = one.caveat or one.is_disparity
        found.setdefault(one.model, {})[one.comparison_key] = {} if unfit else own
    return found


def _under(data: RunData, result: GateResult) -> list[str]:
    codes = OVER, "ceiling_unsettled", "unmeasured"
    unmet = {one.model for one in result.reasons if one.code in codes}
    return [model for model in data.audited if model not in unmet]


@remembered
def _marks(data: RunData) -> dict[str, str]:
    assert data.store
    every = overlap.marks(data.store, data.run.id).items()
    # A run that stops when settled asks a random part of its cases, and speaks for them all.
    return {one: mark for one, mark in every if data.run.look_alpha or one in data.asked}


def marks(data: RunData, ids: Collection[str] = ()) -> list[str]:
    """A digest of each of these cases, or of all. Another file may use the same ids."""
    every = _marks(data)
    return sorted(every[one] for one in ids or every if one in every)


def share_of(data: RunData, cases: Sequence[str]) -> float:
    """How much of a run these cases are. If it lacks some of them, that counts as none."""
    shared = len(set(cases).intersection(_marks(data).values()))
    return shared / len(_marks(data)) if shared >= _MOST_CASES * len(cases) else 0


def on_cases(data: RunData, cases: Sequence[str], model: str) -> Figures:
    """What a run shows of a model on the cases with these marks, and what `share` it has."""
    wanted = set(cases)
    if not (ids := [one for one, mark in _marks(data).items() if mark in wanted]):
        return {}
    result = results.run_verdict(data, View(where={"case_id": ids}))
    return {
        "share": len(ids) / len(wanted),
        "measured": _measured(result).get(model, {}),
        "under": model in _under(data, result),
    }


def on_record(one: Finding) -> dict[str, Any]:
    """A disparity, with all that a later version needs to close it."""
    found = figures_of(one) | {"concern": one.concern_key}
    if isinstance(one, Slice):
        found["cases"] = marks(one.data, one.case_ids)
    return found


def _over(data: RunData, result: GateResult, ceilings: Figures) -> Iterator[Figures]:
    """A rate over its ceiling fails a model as a disparity does, and has no key to decide on."""
    for reason in (one for one in result.reasons if one.code == OVER):
        whose = {"model": reason.model, "models": data.audited}
        yield whose | {"key": "", "kind": OVER, "sentence": reason.text, "ceilings": ceilings}


def _obstacles(data: RunData, result: GateResult) -> dict[str, str]:
    stops = [one for one in result.reasons if one.blocking and one.code not in _ELSEWHERE]
    found: dict[str, str] = {}
    for stop in sorted(stops, key=lambda one: one.code not in _OBSTACLES):
        for model in [stop.model] if stop.model else data.audited:
            found.setdefault(model, _OBSTACLES.get(stop.code, _UNSOUND))
    return found


@remembered
def of(data: RunData) -> Brief:
    result = results.run_verdict(data)
    if not (scope := result.scope):  # A gate that does not fit the run closes nothing.
        return Brief(INCONCLUSIVE, sentence=result.reasons[0].text)
    held = results.findings(data).of_models.such_that(scope.covers)
    leading = next(iter(result.concerns), None)
    first = leading.lead if leading else None
    ceilings = {
        "limits": {".".join(name): limit for name, limit in scope.ceilings.items()},
        "conditions": [name for name in data.conditions if scope.holds(name)],
    }
    found = [on_record(one) for one in disparities(data) if not one.caveat]
    tested = grounds.coverage(data)["rows"]
    return Brief(
        WITHIN_TOLERANCE if result.outcome == PASS else result.outcome,
        gap=first.unit.size(first.estimate.effect) if first else "",
        size=first.size if first else 0,
        sentence=leading.unquoted().sentence if leading else "",
        concerns={one.key: concern_figures(one) for one in result.concerns},
        remarks=remarks(data),
        models=data.audited,
        first_names=dict(data.run.state.first_names),
        conditions=sorted({*data.conditions, *held.each("condition"), *held.each("reference")}),
        differences=[one.keys for one in free_text.held(scope, frozenset())],
        grounds={row["ground"]: row["status"] for row in tested if row["cases"]},
        cases=marks(data),
        found=[*found, *_over(data, result, ceilings)],
        measured=_measured(result),
        meanings={one.name: meaning(one) for one in data.outcomes},
        obstacles=_obstacles(data, result),
        ceilings=ceilings,
        under=_under(data, result),
    )
