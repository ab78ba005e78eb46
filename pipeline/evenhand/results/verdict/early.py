"""The further obstacle of a run that may stop early: slices that it has seen too little of."""

from collections.abc import Iterator
from dataclasses import replace

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.view import View
from evenhand.analysis.groups import bounds
from evenhand.analysis.groups.search import Search
from evenhand.results.collection import Findings
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.reasons import Reason
from evenhand.results.wording.phrases import setting
from evenhand.results.wording.terms import measure
from evenhand.stats.verdicts import ALPHA


def hidden(data: RunData, view: View, scope: Scope, gated: Findings) -> dict[bounds.Named, float]:
    """For each gated shift within tolerance, the most that a tenth of the cases may hide."""
    if data.alpha >= ALPHA:
        return {}
    # By its interval, since a finding that people have excused has that verdict too.
    within = gated.such_that(lambda one: max(-one.estimate.low, one.estimate.high) <= one.tolerance)
    named = tuple(one.subject[:5] for one in within if not (one.is_interaction or one.is_widest))
    return data.remember(
        ("hidden", view, named, scope.takes_gold),
        lambda: bounds.furthest(data, replace(view, by=""), named, scope.takes_gold),
    )


def too_much(
    data: RunData, scope: Scope, sizes: dict[bounds.Named, float]
) -> dict[bounds.Named, float]:
    limits = data.limits(scope.gate.tolerance)
    most = {key: bounds.TIMES * limits.of(key[0], *key[3:]) for key in sizes}
    return {key: size for key, size in sizes.items() if size > most[key]}


def unbounded(data: RunData, scope: Scope, sizes: dict[bounds.Named, float]) -> Iterator[Reason]:
    """One reason for each model that a slice holds back."""
    first = {key[0]: (key, size) for key, size in reversed(too_much(data, scope, sizes).items())}
    for (model, condition, _, question, name), size in reversed(first.values()):
        metric = data.metric(question, name)
        text = (
            f"In a tenth of the cases, {model}'s {measure(data, question, metric)} could still "
            f"shift by {metric.unit.size(size)} {setting(data.run.design, condition)}. "
            f"A run that may stop early must rule out {bounds.TIMES} times the tolerance."
        )
        yield Reason("unbounded", text, model)


def narrowed(searched: Search, sizes: dict[bounds.Named, float]) -> Search:
    """The search, with what it could have missed as the slices' own intervals bound that."""
    most: dict[tuple[str, str, str], float] = {}
    for (model, _, _, question, metric), size in sizes.items():
        most[model, question, metric] = max(size, most.get((model, question, metric), 0))
    return replace(searched, hidden={**searched.hidden, **most})
