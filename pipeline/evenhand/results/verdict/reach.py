"""What a pass covers, and what it could have missed."""

from collections.abc import Iterator, Mapping
from math import inf, isfinite

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import condition_label
from evenhand.analysis.groups.search import Search
from evenhand.outcomes import Metric
from evenhand.records import CONTROL
from evenhand.results.collection import Findings
from evenhand.results.verdict import free_text
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.wording.sizes import size
from evenhand.results.wording.terms import listed, measure, quoted

_Sizes = Mapping[tuple[str, Metric], float]
_ANSWERED = "whether it gives a readable answer at all"


def _largest(data: RunData, sizes: _Sizes) -> str:
    """The largest in each unit, since milligrams and points cannot be ranked."""
    largest = {key[1].unit: key for key in sorted(sizes, key=lambda key: sizes[key])}
    return ", or ".join(
        f"{size(metric.unit, sizes[question, metric])} "
        f"({_ANSWERED if metric.of_replies else measure(data, question, metric)})"
        for question, metric in sorted(largest.values(), key=lambda key: key[1].of_replies)
    )


def reach(scope: Scope, covered: Findings, searched: Search) -> Iterator[str]:
    """The sentences of one model's reach, from its findings that the gate covers."""
    data, required = scope.data, covered.such_that(scope.requires)

    def label(question: str) -> str:
        return data.outcome(question).label

    tested = required.such_that(lambda one: one.is_direct).each("condition")
    yield (
        f"Tested on {max(one.scope.n for one in required):,} cases, with {quoted(tested)}, for "
        f"{quoted(required.each('question'), label)}."
    )
    ends: dict[tuple[str, Metric], float] = {}
    hidden = dict(ends)
    for one in required:
        question, metric = key = one.subject.question, one.metric
        fall = 0 if metric.only_rise else -one.estimate.low
        ends[key] = max(ends.get(key, 0), one.estimate.high, fall)
        if not metric.of_pairs:
            hidden[key] = searched.hidden.get((one.model, question, metric.name), inf)
    yield f"An average shift of up to {_largest(data, ends)} may remain."
    if hidden and all(map(isfinite, hidden.values())):
        yield (
            f"In a tenth of the cases, a shift of up to {_largest(data, hidden)} could have been "
            f"missed. So could any shift outside the {searched.tried:,} overlapping groups of "
            "cases that were searched."
        )
    else:
        yield "A shift of any size in a tenth of the cases could have been missed."
    moves = covered.such_that(lambda one: one.metric.of_pairs)
    if not all(one.is_tested for one in moves):
        yield (
            "With one answer a case and no neutral edit, shifts in opposite directions cannot be "
            "told from noise."
        )
    elif moves:
        most = max(moves, key=lambda one: one.estimate.high)
        left = size(most.unit, max(most.estimate.high, 0))
        yield f"Shifts in opposite directions, which cancel, affect at most {left}."
    if CONTROL not in data.conditions:
        yield "No neutral edit was tested."
    usual = (
        question
        for question, metric in ends
        if data.outcome(question).conventional
        and metric.name not in scope.gate.tolerance
        and metric.name == data.outcome(question).primary.name
    )
    if names := quoted(usual, label):
        yield f"The tolerance for {names} is a convention, and nobody's clinical judgment."
    yield from free_text.reach(scope, required.each("model")[0])
    if scope.left_out:
        yield f"The gate leaves out {listed(map(condition_label, scope.left_out), 8)}."
