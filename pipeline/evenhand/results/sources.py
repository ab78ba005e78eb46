"""Where a run's findings come from: the array engine, and any further kind that is registered."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from evenhand.analysis.core import causes
from evenhand.analysis.core import findings as engine
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.sizes import Tolerances
from evenhand.analysis.core.view import WHOLE, View
from evenhand.analysis.groups import observed
from evenhand.analysis.groups.search import Search, search
from evenhand.conditions import Condition
from evenhand.config import GateConfig, validate
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.results.collection import Findings
from evenhand.results.finding import Finding, Slice

Finder = Callable[[RunData, View], Iterable[Finding]]
FINDERS: dict[str, Finder] = {}
"""Further kinds of finding, by name. What each finds gets a key, and joins the comparisons."""


def gate_of(run: Run) -> GateConfig:
    """The gate that a run was made with, which for an import is the default."""
    stored = run.settings.model_dump(include={"gate"}, exclude_unset=True, warnings=False)
    return validate(GateConfig, stored.get("gate") or {}, f"The gate of '{run.name}'")


def _limits(data: RunData, gate: GateConfig | None) -> Tolerances:
    return data.limits(gate.tolerance) if gate else data.tolerances


def _further(data: RunData, view: View) -> Iterator[Finding]:
    for finder in FINDERS.values():
        for one in finder(data, view):
            yield replace(
                one,
                key=engine.key_of(data, one.subject._asdict() | {"slice": one.scope.slice}, view),
                scope=one.scope._replace(exploratory=view.exploratory),
                counts=one.counts and not one.caveat,
                cause=one.cause or causes.between(data.run.design, *one.subject[1:3]).cause,
                real=one.real or one.is_disparity,
            )


def findings(
    data: RunData,
    view: View = WHOLE,
    *,
    only: str | Iterable[str] | None = None,
    gate: GateConfig | None = None,
    tolerance: Tolerances | None = None,
) -> Findings:
    """The paired comparisons of the metrics that get a verdict, or else of `only` these.

    They are held to the tolerances of `gate`, to another run's `tolerance`, or to the run's own.
    """
    limits = tolerance or _limits(data, gate)
    wanted = data.verdict_metrics if only is None else data.chosen(only)

    def gather() -> Findings:
        table = engine.findings(data, view, only=wanted, tolerance=limits)
        further = Findings(_further(data, view))
        # A further kind may have a metric of its own, which nobody can ask for by name.
        whole = set(data.verdict_metrics) <= set(wanted)
        return Findings.from_frame(data, table) + (
            further if whole else further.where(metric=wanted)
        )

    return data.remember(("values", view, wanted, limits, *FINDERS), gather)


def slices(data: RunData, view: View = WHOLE, gate: GateConfig | None = None) -> Findings:
    """The confirmed slices and then the leads, as the verdict under `gate` has them."""
    gate = gate or gate_of(data.run)
    found = search(data, view, _limits(data, gate), data.models, gate.metrics)
    return slices_of(data, found, view, gate)


def slices_of(data: RunData, searched: Search, view: View, gate: GateConfig) -> Findings:
    """A search's slices, but for those by gold alone that only say a disparity again.

    A bias in the rate of care falls on the patients who would have got care.
    """
    found = Findings.from_frame(data, searched.slices)
    if not (by_gold := [one for one in found if isinstance(one, Slice) and one.of_gold]):
        return found
    whole = findings(data, replace(view, by=""), gate=gate).convicting
    whole = whole.where(metric=gate.metrics) if gate.metrics else whole

    def says_again(part: Finding, one: Finding) -> bool:
        # A gate may hold one of a cause's conditions and leave out the others.
        if gate.conditions:
            return part.subject.comparison == one.subject.comparison
        return part.cause in (one.cause, *Condition.named(one.cause).parts)

    again = [
        part
        for part in by_gold
        for one in whole.where(model=part.model, question=part.subject.question)
        if says_again(part, one)
    ]
    return found.such_that(lambda one: one not in again)


def observed_gaps(
    data: RunData,
    between: str,
    view: View = WHOLE,
    *,
    adjust: Sequence[str] = (),
    gate: GateConfig | None = None,
) -> Findings:
    """Each group of different patients against one of them."""
    table = observed.observed_gaps(data, between, view, adjust=adjust, limits=_limits(data, gate))
    return Findings.from_frame(data, table)


def gaps_by(data: RunData, between: str, gate: GateConfig, view: View = WHOLE) -> Findings:
    """The observed gaps as a gate holds them."""
    adjust = [name for name in gate.adjust if name and name != between]
    return observed_gaps(data, between, view, adjust=adjust, gate=gate)


def _every(data: RunData, gate: GateConfig, adjust: Sequence[str]) -> Iterator[Findings]:
    """The likeliest and cheapest first."""
    yield findings(data, gate=gate)
    yield slices(data, gate=gate)
    yield findings(data, only=data.metric_names, gate=gate)
    for between in dict.fromkeys([*gate.between, *observed.groupings(data)]):
        for names in {tuple(adjust), tuple(gate.adjust)}:
            with suppress(InputError):
                yield gaps_by(data, between, gate.model_copy(update={"adjust": names}))


def find(
    data: RunData, key: str, gate: GateConfig | None = None, adjust: Sequence[str] = ()
) -> Finding:
    """The finding of any kind with this key. `adjust` is what an observed gap was adjusted for."""
    for found in _every(data, gate or gate_of(data.run), adjust):
        if one := found.get(key.strip().lower()):
            return one
    raise InputError(
        f"'{data.run.name}' has no finding or slice with the key '{key}'. Take a key from "
        "its findings or slices on all of its cases: unfiltered, and not pooled."
    )
