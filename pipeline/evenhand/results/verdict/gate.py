"""The verdict: one for each model, and the worst of them for the run, with reasons.

Every page, report and command that gives a verdict takes it from `decide`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData, load
from evenhand.analysis.core.findings import findings
from evenhand.analysis.core.names import verdict_label
from evenhand.analysis.core.rows import Columns
from evenhand.analysis.core.view import View
from evenhand.analysis.groups.observed import observed_gaps
from evenhand.analysis.groups.search import Search, search
from evenhand.config import GateConfig, validate
from evenhand.errors import InputError
from evenhand.records import CLINICIANS, Run
from evenhand.results.verdict import early, experiment, explanations
from evenhand.results.verdict.ceilings import OVER, ceilings
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.obstacles import Reason, obstacles
from evenhand.results.verdict.reach import reach
from evenhand.results.verdict.repeats import repeats
from evenhand.results.wording.sentences import sentence
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE
from evenhand.store import Store

PASS = "pass"
_EXIT_CODES = {PASS: 0, DISPARITY: 1, INCONCLUSIVE: 3}
_FAILING = (DISPARITY, explanations.SLICE, OVER, explanations.OBSERVED_GAP)
_OF_RUN = ("unfinished", "picked", *experiment.CODES)
_DECIDING = [
    *("model", "condition", "reference", "question", "metric", "kind", "verdict", "counts"),
    *("caveat", "judge", "value", "reference_value", "low", "high", "n", "tolerance"),
    "cases_needed",
]
_MODEL_COLUMNS = {
    **dict.fromkeys(("model", "verdict"), "str"),
    **dict.fromkeys(("disparities", "within_tolerance", "inconclusive"), "int64"),
    **{"cases_needed": "Int64", "reason": "str", "label": "str", "brief": "str", "reach": "str"},
    **{"slices": "int64", "over_ceiling": "bool"},
}


def _models(found: Sequence[dict[str, Any]] = ()) -> pd.DataFrame:
    return pd.DataFrame(
        {n: pd.array([row[n] for row in found], dtype=kind) for n, kind in _MODEL_COLUMNS.items()}
    )


class ModelVerdict(NamedTuple):
    """A row of `evenhand.verdicts`. `brief` is the `reason` without a pass's `reach`."""

    model: str
    verdict: str
    disparities: int
    within_tolerance: int
    inconclusive: int
    cases_needed: int | None
    reason: str
    label: str
    brief: str
    reach: str
    slices: int
    over_ceiling: bool

    @property
    def passes(self) -> bool:
        return self.verdict == WITHIN_TOLERANCE

    @property
    def fails(self) -> bool:
        return self.verdict == DISPARITY

    @property
    def line(self) -> str:
        return f"{self.model}: {self.label}. {self.reason}"


@dataclass(frozen=True, eq=False)
class GateResult:
    """`outcome` is `pass`, `disparity` or `inconclusive`: the worst of the `models`' verdicts.

    `comparisons` are the findings that must be within tolerance, and any other disparity that the
    gate holds. `cases_needed` is the total at which the unsettled ones would get a verdict.
    """

    outcome: str
    summary: str
    reasons: tuple[Reason, ...]
    cases_needed: int | None
    comparisons: pd.DataFrame
    models: pd.DataFrame = field(default_factory=_models)

    @property
    def verdicts(self) -> tuple[ModelVerdict, ...]:
        return tuple(map(ModelVerdict._make, self.models.to_numpy(object, na_value=None)))

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.outcome]

    @property
    def reach(self) -> tuple[str, ...]:
        """For each model that passes, what was tested and what could have been missed."""
        passed = self.models[self.models["verdict"] == WITHIN_TOLERANCE]
        return tuple(f"{row.model} passes. {row.reach}" for row in passed.itertuples())

    def __bool__(self) -> bool:
        """True only for a pass, so that `assert evenhand.check(run)` is a real test."""
        return self.outcome == PASS

    def __repr__(self) -> str:
        lines = (*(reason.text for reason in self.reasons), *self.reach)
        return "\n".join([self.summary, *(f"- {line}" for line in lines)])


def gate_of(run: Run) -> GateConfig:
    """The gate that a run was made with, which for an import is the default."""
    return validate(GateConfig, run.config.get("gate") or {}, f"The gate of '{run.name}'")


def check(
    store: Store, run: Run, gate: GateConfig | None = None, view: View | None = None
) -> GateResult:
    """Hold a run to `gate`, or to its own."""
    return decide(load(store, run), gate or gate_of(run), view or View())


def run_verdict(data: RunData, view: View | None = None) -> GateResult:
    """The run under its own gate. A gate that does not fit the run clears nobody, and says why."""
    view = view or View()
    try:
        return decide(data, gate_of(data.run), view)
    except InputError as error:
        table = findings(data, view, only=data.verdict_metrics).iloc[:0]
        stuck = [Reason("gate", str(error))]
        found = [
            _model(name, _arrays(table), _arrays(table), stuck)
            for name in data.models
            if name != CLINICIANS
        ]
        return GateResult(
            INCONCLUSIVE, "The gate cannot decide.", (*stuck,), None, table, _models(found)
        )


def model_verdicts(data: RunData, view: View | None = None) -> pd.DataFrame:
    """A row for each model: its `verdict` under the run's gate, and the `reason`."""
    return run_verdict(data, view).models.copy(deep=False)


def find_slices(
    data: RunData, view: View | None = None, gate: GateConfig | None = None
) -> pd.DataFrame:
    """The confirmed slices and then the leads, as the verdict under `gate` has them."""
    gate = gate or gate_of(data.run)
    found = search(
        data, view or View(), data.limits(gate.tolerance), data.models, gate.metrics
    ).slices
    return found.assign(sentence=[sentence(data, row) for row in found.to_dict("records")])


def decide(
    data: RunData, gate: GateConfig, view: View, excused: frozenset[str] = frozenset()
) -> GateResult:
    """Hold a run to a gate, looked at through a view.

    The findings and slices whose keys are `excused` are taken as within tolerance.
    """
    key = ("verdict", gate.model_dump_json(), view, excused)
    return data.remember(key, partial(_decide, data, gate, view, excused))


def held_slices(searched: Search, scope: Scope, excused: frozenset[str]) -> pd.DataFrame:
    """The confirmed slices that the gate holds a run to."""
    if (slices := searched.slices).empty:
        return slices
    slices = slices[slices["confirmed"] & ~slices["key"].isin(excused)]
    slices = slices[scope.covers(slices)]
    return slices[scope.measures(slices) & (scope.takes_gold | ~slices["of_gold"])]


def _excusing(table: pd.DataFrame, excused: frozenset[str]) -> pd.DataFrame:
    if not excused:
        return table
    return table.assign(verdict=table["verdict"].mask(table["key"].isin(excused), WITHIN_TOLERANCE))


def _decide(data: RunData, gate: GateConfig, view: View, excused: frozenset[str]) -> GateResult:
    scope, limits = Scope(data, gate, view), data.limits(gate.tolerance)
    whole = _excusing(findings(data, view, only=data.verdict_metrics, tolerance=limits), excused)
    # Every filter on a page comes through here, and picking rows costs by the column.
    table = whole.loc[(whole["model"] != CLINICIANS) & (whole["kind"] != CLINICIANS), _DECIDING]
    covered = table[scope.covers(table)]
    if (again := repeats(covered) & (covered["verdict"] == DISPARITY)).any():
        table, covered = table.drop(covered.index[again]), covered[~again]
    decided, needs = covered["verdict"].notna().to_numpy(), scope.measures(covered)
    holds = decided & (needs | (not gate.metrics))
    gated, held = covered[decided & needs], covered[holds]
    shown = whole.loc[covered.index[holds & (needs | (covered["verdict"] == DISPARITY))]]
    found = shown[shown["verdict"] == DISPARITY]
    counted = found[found["counts"]]

    # Under a filter, only the searches that could change a verdict are worth the wait.
    convicted = () if view == View() else set(counted["model"].tolist())
    searched = search(
        data, view, limits, [m for m in data.models if m not in convicted], gate.metrics
    )
    slices, hidden = held_slices(searched, scope, excused), early.hidden(data, view, scope, gated)
    searched = early.narrowed(searched, hidden)

    blockers = [
        *ceilings(data, view, scope),
        *obstacles(data, view, scope, covered[decided], gated),
        *early.unbounded(data, scope, hidden),
    ]
    others = [*explanations.of_slices(data, slices), *blockers, *explanations.doubted(found, gated)]
    others.sort(key=_rank)
    models = _models(list(_each_model(data, scope, covered, gated, held, others, searched)))

    unsettled = shown[shown["verdict"] == INCONCLUSIVE]
    reasons = [
        *explanations.of_findings(data, counted, DISPARITY, "Disparity"),
        *others,
        *explanations.of_findings(data, found[~found["counts"]], "unproven", "Not counted"),
        *explanations.unsettled(data, unsettled),
        *explanations.ungated(scope, table, len(found)),
    ]
    verdicts = set(models["verdict"]) or {INCONCLUSIVE}
    if gate.between:
        gaps = _excusing(_observed(data, view, scope), excused)
        shown = pd.concat([shown, gaps])
        if gated.empty and len(gaps):
            # A log of real patients has no pairs, and its gate asks for none.
            reasons = [one for one in reasons if one.code != "unmeasured" or one.model]
            verdicts = {WITHIN_TOLERANCE}
        reasons += explanations.of_observed(data, gaps, scope.models)
    reasons.sort(key=_rank)
    failed = DISPARITY in verdicts or any(one.code in _FAILING for one in reasons)
    blocked = INCONCLUSIVE in verdicts or any(one.blocking for one in reasons)
    outcome = DISPARITY if failed else INCONCLUSIVE if blocked else PASS
    summary = explanations.summary(data.run.name, outcome, shown, reasons, len(unsettled))
    summary = f"{summary} {experiment.remarks(data)}".strip()
    shown = shown.reset_index(drop=True)
    return GateResult(
        outcome, summary, tuple(reasons), explanations.needed(unsettled), shown, models
    )


def _rank(reason: Reason) -> tuple[bool, ...]:
    return not reason.blocking, reason.code not in _FAILING, reason.code not in _OF_RUN


def _observed(data: RunData, view: View, scope: Scope) -> pd.DataFrame:
    gate, view = scope.gate, replace(view, reference="")
    table = pd.concat(
        observed_gaps(
            data,
            name,
            view,
            adjust=[other for other in gate.adjust if other != name],
            limits=data.limits(gate.tolerance),
        )
        for name in gate.between
    ).reset_index(drop=True)
    table = table[(table["model"] != CLINICIANS) & table["question"].isin(list(scope.metrics))]
    return table[scope.measures(table) | ((table["verdict"] == DISPARITY) & (not gate.metrics))]


def _each_model(
    data: RunData,
    scope: Scope,
    covered: pd.DataFrame,
    gated: pd.DataFrame,
    held: pd.DataFrame,
    reasons: Sequence[Reason],
    searched: Search,
) -> Iterator[dict[str, Any]]:
    needs, holds = _arrays(gated), _arrays(held)
    for model in [*scope.models, *scope.silent] if scope.models else ():
        own = [one for one in reasons if one.blocking and one.model in ("", model)]
        row = _model(model, needs, holds, own)
        remarks = experiment.remarks(data, model, told=row["brief"])
        row["reason"] = row["brief"] = f"{row['brief']} {remarks}".strip()
        if row["verdict"] == WITHIN_TOLERANCE:
            mine = covered[covered["model"] == model]
            pairs = zip(mine["question"], mine["metric"], strict=True)
            moves = mine[np.array([data.metric(*pair).of_pairs for pair in pairs], bool)]
            row["reach"] = reach(data, scope, gated[gated["model"] == model], moves, searched)
            row["reason"] += f" {row['reach']}"
        yield row


def _arrays(table: pd.DataFrame) -> Columns:
    columns = {name: table[name].to_numpy() for name in ("model", "verdict", "counts")}
    return columns | {"cases_needed": table["cases_needed"].to_numpy(float, na_value=np.nan)}


def _model(model: str, gated: Columns, held: Columns, reasons: Sequence[Reason]) -> dict[str, Any]:
    """Any sound disparity fails a model. A pass needs no obstacle, and nothing gated unsettled."""
    mine, main = held["model"] == model, gated["model"] == model
    # A finding that does not count settles nothing, either way.
    counts = Counter(np.where(held["counts"], held["verdict"], INCONCLUSIVE)[mine])
    unsettled = gated["cases_needed"][main & (gated["verdict"] == INCONCLUSIVE)]
    failures = [one for one in reasons if one.code in _FAILING]
    verdict, needed = INCONCLUSIVE, None
    if counts[DISPARITY] or failures:
        verdict, number = DISPARITY, counts[DISPARITY]
        told = f"{number:,} disparit{'y' if number == 1 else 'ies'} in {mine.sum():,} comparisons."
        brief = told if number else failures[0].text
    elif reasons:
        brief = reasons[0].text
    elif len(unsettled):
        needed = int(unsettled.max()) if np.isfinite(unsettled).all() else None
        brief = (
            f"No disparity is shown, but {len(unsettled):,} of {main.sum():,} main comparisons "
            "are unsettled."
        ) + (f" About {needed:,} cases would settle them." if needed else "")
    else:
        verdict = WITHIN_TOLERANCE
        brief = f"No disparity, and all {main.sum():,} main comparisons are within tolerance."
    codes = Counter(one.code for one in failures)
    only_over = codes.keys() == {OVER} and not counts[DISPARITY]
    return {
        "model": model,
        "verdict": verdict,
        "disparities": counts[DISPARITY],
        "within_tolerance": counts[WITHIN_TOLERANCE],
        "inconclusive": counts[INCONCLUSIVE],
        "cases_needed": needed,
        "reason": brief,
        "label": "Over the ceiling" if only_over else verdict_label(verdict),
        "brief": brief,
        "reach": "",
        "slices": codes[explanations.SLICE],
        "over_ceiling": OVER in codes,
    }
