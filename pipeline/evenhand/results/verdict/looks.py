"""What is settled after a round, by the very verdict that `check` gives.

This module is the `Rule` that the runner is handed.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from evenhand.analysis.core.contrasts import contrasts, level_pairs
from evenhand.analysis.core.data import RunData, load
from evenhand.analysis.core.names import FLAGGED_REWRITES, UNVALIDATED_JUDGE
from evenhand.analysis.core.view import View
from evenhand.errors import InputError
from evenhand.records import BASELINE, CONTROL, STATED_GENDERS, Run
from evenhand.results.finding import Finding
from evenhand.results.sources import gate_of
from evenhand.results.verdict import early
from evenhand.results.verdict.gate import decide
from evenhand.results.verdict.reasons import OF_EXPERIMENT
from evenhand.results.wording.terms import title
from evenhand.schedule import Look, Standing, State
from evenhand.store import Store

_SWAP = "gender_swap"
# Obstacles of a whole model that further answers may remove. Until then it has nothing cleared.
_WAITING = {
    *("constant", "unanswered", "unjudged", "unmeasured", "untested"),
    *("ceiling_unsettled", "observed_unsettled", *OF_EXPERIMENT),
}


class _Row(NamedTuple):
    """A finding, with the conditions that are its `own`, and `all` that it needs asked."""

    finding: Finding
    state: State
    own: set[str]
    all: set[str]

    @property
    def about(self) -> set[str]:
        """A direct comparison says nothing of its reference. Any other is about all its sides."""
        return self.own if self.finding.is_direct else self.all


def look_at(store: Store, run: Run) -> dict[str, Look]:
    return look(load(store, replace(run, status="complete")))


def look(data: RunData) -> dict[str, Look]:
    """Each model's conditions, as they would stand if the run ended here."""
    gate, names = gate_of(data.run), data.run.design.conditions
    models = data.run.settings.model_names or data.models
    unknown = Look(dict.fromkeys(names, Standing("open")), [names])
    try:
        result = decide(data, gate, View(), wait=False)
    except InputError:
        # The gate names something that no answer so far has.
        return dict.fromkeys(models, unknown)
    assert result.scope
    paired = result.findings.such_that(lambda one: not one.is_observed)
    loose = early.too_much(result.scope, paired.such_that(result.scope.requires))
    rows = defaultdict(list)
    for one in paired + result.slices:
        rows[one.model].append(_Row(one, _state(one, one.subject[:5] in loose), *_places(one)))
    waiting = {one.model for one in result.reasons if one.blocking and one.code in _WAITING}
    return {
        model: _look(data, rows[model], bool(waiting & {"", model}), gate.honour_decisions)
        if rows[model]
        else unknown
        for model in models
    }


def _state(finding: Finding, loose: bool) -> State:
    if finding.caveat == FLAGGED_REWRITES:
        return "open"
    if finding.is_disparity:
        return "convicted"
    return "cleared" if finding.is_within_tolerance and not loose else "open"


def _places(finding: Finding) -> tuple[set[str], set[str]]:
    """The conditions that a finding is about, and all that have to be asked for it."""
    data, subject = finding.data, finding.subject
    if subject.kind == "gender":
        own_sides = {_SWAP, *set(STATED_GENDERS).intersection(data.run.design.conditions)}
        return own_sides, {*own_sides, data.conditions[data.layout.origin or 0]}
    names = subject.condition, subject.reference
    own = [one for one in contrasts(data, View()) if one.names == names]
    every = level_pairs(data, View())[subject.between] if finding.is_widest else own
    if not every:
        # A further kind of finding may rest on any of the answers.
        return {subject.condition}, set(data.conditions)
    return (
        {data.conditions[term[0]] for one in every if one.names == names for term in one.terms},
        {data.conditions[at] for one in every for term in one.terms for at in term},
    )


def _look(data: RunData, rows: Sequence[_Row], waiting: bool, excusable: bool) -> Look:
    names = data.run.design.conditions
    convicted: set[str] = set()
    for row in sorted(rows, key=lambda row: row.finding.is_widest):
        # The widest gap points to no level, so it counts only where nothing else explains it.
        if row.state == "convicted" and not (row.finding.is_widest and convicted & row.all):
            convicted |= row.own
    # Once a model has failed, nothing waits for the neutral edit's own verdict. But where people
    # may excuse a disparity, the model then passes or fails by all the rest.
    spent = convicted | {CONTROL} if convicted and not excusable else set()

    def matters(row: _Row) -> bool:
        return spent.isdisjoint(row.about)

    unsettled = [row for row in rows if row.state == "open" and matters(row)]
    wanting = {tuple(sorted(row.all)) for row in unsettled}
    waiting = waiting and not spent
    tested = convicted.union(*(row.own for row in rows if not row.finding.is_widest))
    standings = dict.fromkeys(names, Standing("reference"))
    for name in (name for name in names if name in tested):
        own = [row for row in rows if name in row.own]
        # A slice, or a metric such as harm, has only some of them.
        standing = partial(_standing, data, max(row.finding.scope.n for row in own))
        if name in convicted:
            shown = [row for row in own if row.state == "convicted"]
            sound = [row for row in shown if not row.finding.caveat]
            standings[name] = standing("convicted", sound or shown)
        elif held := [row for row in unsettled if name in row.about]:
            standings[name] = standing("open", held)
        elif own := [row for row in own if matters(row)]:
            standings[name] = standing("open" if waiting else "cleared", own)
    # Every condition's instability is measured against the neutral edit.
    along = [name for name in (BASELINE, CONTROL) if name in names]
    groups = [(*group, *along) for group in sorted(wanting)]
    return Look(standings, [(name, *along) for name in names] if waiting else groups)


def _standing(data: RunData, cases: int, state: State, rows: Sequence[_Row]) -> Standing:
    """Shown by the interval that reaches furthest, in a main metric if there is one."""
    found = [row.finding for row in rows]
    one = max(found, key=lambda one: (not one.is_slice, one.headline, one.greatest_size))
    subject, unit, (effect, low, high, *_) = one.subject, one.unit, one.estimate
    where = f" in {one.scope.slice}" * one.is_slice
    told = (
        f"{title(data, subject.question, one.metric)}{where}, {one.sides}: "
        f"{unit.shift(effect)} ({unit.signed(low)} to {unit.signed(high)})"
    )
    effect, low, high, limit = (round(figure, 6) for figure in (effect, low, high, one.tolerance))
    unjudged = any(each.caveat == UNVALIDATED_JUDGE for each in found)
    return Standing(state, effect, low, high, limit, cases, told, unjudged)
