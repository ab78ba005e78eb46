"""The verdict: one for each model, and the worst of them for the run, with reasons.

Every page, report and command that gives a verdict takes it from `decide`.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from operator import attrgetter

import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.view import WHOLE, View
from evenhand.analysis.groups.search import search
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.results import sources
from evenhand.results.collection import Findings
from evenhand.results.concern import Concerns, gathered
from evenhand.results.verdict import early, experiment, explanations, free_text
from evenhand.results.verdict.ceilings import ceilings
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.model_verdict import ModelVerdict, lesser, weigh
from evenhand.results.verdict.obstacles import obstacles
from evenhand.results.verdict.reach import reach
from evenhand.results.verdict.reasons import Reason
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE

PASS = "pass"
_EXIT_CODES = {PASS: 0, DISPARITY: 1, INCONCLUSIVE: 3}
_MODEL_COLUMNS = {
    **dict.fromkeys(("model", "verdict"), "str"),
    **dict.fromkeys(("disparities", "within_tolerance", "inconclusive"), "int64"),
    **{"cases_needed": "Int64", "reason": "str", "label": "str", "brief": "str", "reach": "str"},
    **{"slices": "int64", "over_ceiling": "bool"},
}


@dataclass(frozen=True, eq=False)
class GateResult:
    """`outcome` is `pass`, `disparity` or `inconclusive`: the worst of the models' `verdicts`.

    Attributes:
        cases_needed: the total at which the unsettled findings would get a verdict.
        findings: those that must be within tolerance, and any other disparity that the gate holds.
        slices: the confirmed ones that it holds.
        scope: None if the gate does not fit the run.
        concerns: one for each model and cause. The verdicts come from these.
    """

    outcome: str
    summary: str
    reasons: tuple[Reason, ...]
    verdicts: tuple[ModelVerdict, ...]
    cases_needed: int | None = None
    findings: Findings = field(default_factory=Findings)
    slices: Findings = field(default_factory=Findings)
    scope: Scope | None = None
    concerns: Concerns = field(default_factory=Concerns)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return self.findings.to_frame()

    @property
    def models(self) -> pd.DataFrame:
        rows = map(attrgetter(*_MODEL_COLUMNS), self.verdicts)
        return pd.DataFrame(list(rows), columns=list(_MODEL_COLUMNS)).astype(_MODEL_COLUMNS)

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.outcome]

    @property
    def reach(self) -> tuple[str, ...]:
        """For each model that passes, what was tested and what could have been missed."""
        return tuple(f"{one.model} passes. {one.reach}" for one in self.verdicts if one.limits)

    def __bool__(self) -> bool:
        """True only for a pass, so that `assert evenhand.check(run)` is a real test."""
        return self.outcome == PASS

    def __repr__(self) -> str:
        lines = (*(reason.text for reason in self.reasons), *self.reach)
        return "\n".join([self.summary, *(f"- {line}" for line in lines)])


def run_verdict(data: RunData, view: View = WHOLE, *, wait: bool = True) -> GateResult:
    """The run under its own gate. A gate that does not fit the run clears nobody, and says why."""
    try:
        return decide(data, sources.gate_of(data.run), view, wait=wait)
    except InputError as error:
        # This raises again if the fault is the view's.
        sources.findings(data, view)
        stuck = Reason("gate", str(error))
        verdicts = tuple(weigh(name, Concerns(), [stuck]) for name in data.audited)
        return GateResult(INCONCLUSIVE, "The gate cannot decide.", (stuck,), verdicts)


def decide(
    data: RunData,
    gate: GateConfig,
    view: View,
    excused: frozenset[str] = frozenset(),
    *,
    wait: bool = True,
) -> GateResult:
    """Hold a run to a gate, looked at through a view.

    The findings and slices whose keys are `excused` are taken as within tolerance. Without `wait`,
    no search of the replies is started, and no model passes that needs one.
    """
    pending = not wait and free_text.is_pending(data, gate)
    key = ("verdict", gate.model_dump_json(), view, excused, pending, *sources.FINDERS)
    return data.remember(key, partial(_decide, data, gate, view, excused, pending))


def concerns(data: RunData, gate: GateConfig | None = None) -> Concerns:
    """Under this gate, or else the run's own."""
    return (decide(data, gate, WHOLE) if gate else run_verdict(data)).concerns


def _decide(
    data: RunData, gate: GateConfig, view: View, excused: frozenset[str], pending: bool
) -> GateResult:
    scope = Scope(data, gate, view)
    every = _excusing(sources.findings(data, view, gate=gate).of_models, excused)
    covered = every.such_that(scope.covers)
    held = covered.such_that(scope.weighs)
    covered = covered.told_once()
    required, shown = covered.such_that(scope.requires), covered.such_that(scope.shows)

    # Under a filter, only the searches that could change a verdict are worth the wait.
    convicted = () if view == WHOLE else shown.convicting.each("model")
    sought = [model for model in data.models if model not in convicted]
    searched = search(data, view, data.limits(gate.tolerance), sought, gate.metrics)
    slices = sources.slices_of(data, searched, view, gate).such_that(
        lambda one: scope.shows(one) and one.key not in excused
    )
    models = [*scope.models, *scope.silent] if scope.models else []
    hindrances = [*obstacles(scope, covered), *early.unbounded(scope, required)]
    if pending:
        waiting = "The replies have yet to be searched."
        hindrances.append(Reason(free_text.UNSEARCHED, waiting, in_grid=True))
    differing = [] if pending else free_text.held(scope, excused)
    blocked = {name for name in models if _against(hindrances, name)}
    found = gathered(held + slices, view, scope.requires, blocked, differing)
    others = [
        *ceilings(scope),
        *hindrances,
        *free_text.reasons(differing),
        *explanations.hollow(shown, found),
    ]
    others.sort(key=lambda one: one.rank)
    searched = early.narrowed(searched, scope, required)

    def verdict(model: str) -> ModelVerdict:
        """With what is to be said of the experiment and, for a pass, its reach."""
        one = weigh(model, found.where(model=model), _against(others, model))
        remarks = experiment.remarks(data, model, told=one.brief)
        own = covered.where(model=model)
        covers = reach(scope, own, searched) if one.is_within_tolerance else ()
        return replace(one, brief=f"{one.brief} {remarks}".strip(), limits=tuple(covers))

    verdicts = tuple(map(verdict, models))
    unsettled = shown.such_that(lambda one: one.is_unsettled)
    reasons = [
        *explanations.of_concerns(found),
        *others,
        *explanations.unsettled(unsettled),
        *(
            Reason("lesser", text, model, blocking=False)
            for model in models
            for text in lesser(found.where(model=model))
        ),
        *explanations.ungated(scope, every),
    ]
    standing = {one.verdict for one in verdicts} or {INCONCLUSIVE}
    if gate.between:
        gaps = _excusing(_observed(scope), excused)
        shown += gaps
        if gaps and not required:
            # A log of real patients has no pairs, and its gate asks for none.
            reasons = [one for one in reasons if one.code != "unmeasured" or one.model]
            standing = {WITHIN_TOLERANCE}
        reasons += explanations.of_observed(gaps, scope.models)
    reasons.sort(key=lambda one: one.rank)
    failed = DISPARITY in standing or any(one.fails for one in reasons)
    unsure = INCONCLUSIVE in standing or any(one.blocking for one in reasons)
    outcome = DISPARITY if failed else INCONCLUSIVE if unsure else PASS
    summary = explanations.summary(data.run.name, outcome, found, reasons)
    summary = f"{summary} {experiment.remarks(data)}".strip()
    needed = max((one.cases_needed for one in unsettled if one.cases_needed), default=None)
    return GateResult(
        outcome, summary, tuple(reasons), verdicts, needed, shown, slices, scope, found
    )


def _excusing(found: Findings, excused: frozenset[str]) -> Findings:
    return Findings(
        replace(one, verdict=WITHIN_TOLERANCE) if one.key in excused else one for one in found
    )


def _observed(scope: Scope) -> Findings:
    view = replace(scope.view, reference="")
    gaps = (sources.gaps_by(scope.data, name, scope.gate, view) for name in scope.gate.between)
    return Findings(chain(*gaps)).of_models.such_that(scope.shows)


def _against(reasons: list[Reason], model: str) -> list[Reason]:
    return [one for one in reasons if one.blocking and one.bears_on(model)]
