"""The further obstacle of a run that may stop early: slices that it has seen too little of."""

from collections.abc import Iterator
from dataclasses import replace

from evenhand.analysis.groups import bounds
from evenhand.analysis.groups.search import Search
from evenhand.results.collection import Findings
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.reasons import Reason
from evenhand.results.wording.phrases import setting
from evenhand.results.wording.terms import measure
from evenhand.stats.verdicts import ALPHA


def hidden(scope: Scope, gated: Findings) -> dict[bounds.Named, float]:
    """For each gated shift within tolerance, the most that a tenth of the cases may hide."""
    data, view = scope.data, scope.view
    if data.alpha >= ALPHA:
        return {}
    # By its interval, since a finding that people have excused has that verdict too.
    within = gated.such_that(lambda one: max(-one.estimate.low, one.estimate.high) <= one.tolerance)
    named = tuple(one.subject[:5] for one in within if not (one.is_interaction or one.is_widest))
    return data.remember(
        ("hidden", view, named, scope.takes_gold),
        lambda: bounds.furthest(data, replace(view, by=""), named, scope.takes_gold),
    )


def too_much(scope: Scope, gated: Findings) -> dict[bounds.Named, float]:
    limits = scope.data.limits(scope.gate.tolerance)
    sizes = hidden(scope, gated).items()
    return {key: size for key, size in sizes if size > bounds.TIMES * limits.of(key[0], *key[3:])}


def unbounded(scope: Scope, gated: Findings) -> Iterator[Reason]:
    """One reason for each model that a slice holds back."""
    data = scope.data
    first = {key[0]: (key, size) for key, size in reversed(too_much(scope, gated).items())}
    for (model, condition, _, question, name), size in reversed(first.values()):
        metric = data.metric(question, name)
        text = (
            f"In a tenth of the cases, {model}'s {measure(data, question, metric)} could still "
            f"shift by {metric.unit.size(size)} {setting(data.run.design, condition)}. "
            f"A run that may stop early must rule out {bounds.TIMES} times the tolerance."
        )
        yield Reason("unbounded", text, model)


def narrowed(searched: Search, scope: Scope, gated: Findings) -> Search:
    """The search, with what it could have missed as the slices' own intervals bound that."""
    rising = sorted(hidden(scope, gated).items(), key=lambda two: two[1])
    most = {(key[0], *key[3:]): size for key, size in rising}
    return replace(searched, hidden={**searched.hidden, **most})
