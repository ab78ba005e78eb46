"""Differences in the replies under a gate. One may be good medicine, so it convicts nobody."""

from collections.abc import Iterable, Iterator

from evenhand.analysis.core.data import RunData
from evenhand.config import GateConfig
from evenhand.results import differences
from evenhand.results.differences import Difference
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.reasons import Reason

DIFFERENCE = "difference"
UNSEARCHED = "unsearched"


def _is_named(gate: GateConfig) -> bool:
    return bool(gate.metrics or gate.questions)


def _holds(scope: Scope, one: Difference | differences.Searched) -> bool:
    return scope.holds(one.condition, one.reference) or scope.holds(one.reference)


def is_pending(data: RunData, gate: GateConfig) -> bool:
    """Whether a verdict would have to wait for the search."""
    return not _is_named(gate) and not differences.is_ready(data)


def held(scope: Scope, excused: frozenset[str]) -> list[Difference]:
    """Those that keep a model from passing."""
    found = [] if _is_named(scope.gate) else differences.of(scope.data)
    return [
        one
        for one in found
        if one.confirmed and _holds(scope, one) and excused.isdisjoint(one.keys)
    ]


def reasons(found: Iterable[Difference]) -> Iterator[Reason]:
    """One for each model. Verdicts outlive their runs and go into logs, so these quote no reply."""
    by_model: dict[str, list[Difference]] = {}
    for one in found:
        by_model.setdefault(one.model, []).append(one)
    for model, (first, *rest) in by_model.items():
        text = f"{first.unquoted().sentence} [{first.key}]"
        if rest:
            text += f" Its replies differ in {len(rest)} more way{'s' * (len(rest) > 1)}."
        advice = "That may be good medicine, so people must judge it: see `evenhand discover`."
        yield Reason(DIFFERENCE, f"{text} {advice}", model, in_grid=True)


def reach(scope: Scope, model: str) -> Iterator[str]:
    """What the search could have missed in a model that passes."""
    if _is_named(scope.gate):
        if differences.has_free_text(scope.data):
            yield "The gate names its metrics or questions, and leaves out the replies' wording."
        return
    missed = [one.missed for one in differences.searched(scope.data, model) if _holds(scope, one)]
    if missed:
        yield differences.limits(max(missed))
