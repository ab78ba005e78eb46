"""What is settled after a round, by the very verdict that `check` gives.

This module is the `Rule` that the runner is handed.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from evenhand.analysis.core.contrasts import contrasts, level_pairs
from evenhand.analysis.core.data import RunData, load
from evenhand.analysis.core.names import (
    FLAGGED_REWRITES,
    OBSERVED,
    UNVALIDATED_JUDGE,
    WIDEST,
    condition_label,
)
from evenhand.analysis.core.view import View
from evenhand.analysis.groups.candidates import candidates
from evenhand.analysis.groups.search import search
from evenhand.errors import InputError
from evenhand.records import BASELINE, CONTROL, Design, Run
from evenhand.results.verdict import early, experiment
from evenhand.results.verdict.gate import decide, gate_of, held_slices
from evenhand.results.verdict.gate_scope import Scope
from evenhand.schedule import Look, Standing, State
from evenhand.stats.verdicts import DISPARITY, WITHIN_TOLERANCE
from evenhand.store import Store

_Row = dict[str, Any]
_SWAP = "gender_swap"
_READ = [*early.NAMING, "kind", "effect", "low", "high", "n", "tolerance", "verdict", "caveat"]
# Obstacles of a whole model that further answers may remove. Until then it has nothing cleared.
_WAITING = {
    *("constant", "unanswered", "unjudged", "unmeasured", "untested"),
    *("ceiling_unsettled", "observed_unsettled", "picked", *experiment.CODES),
}


def prepare(store: Store, run: Run) -> None:
    """Finding the cases' common words takes seconds, and needs no answers."""
    data = load(store, run)
    candidates(RunData(replace(run, design=Design(())), data.tallies, data.texts))


def look_at(store: Store, run: Run) -> dict[str, Look]:
    return look(load(store, replace(run, status="complete")))


def look(data: RunData) -> dict[str, Look]:
    """Each model's conditions, as they would stand if the run ended here."""
    gate, view, names = gate_of(data.run), View(), data.run.design.conditions
    models = [model["name"] for model in data.run.config.get("models") or ()] or data.models
    unknown = Look(dict.fromkeys(names, Standing("open")), [names])
    try:
        result, scope = decide(data, gate, view), Scope(data, gate, view)
    except InputError:
        # The gate names something that no answer so far has.
        return dict.fromkeys(models, unknown)
    table = result.comparisons[result.comparisons["kind"] != OBSERVED]
    gated = table[scope.measures(table)]
    loose = early.too_much(data, scope, early.hidden(data, view, scope, gated))
    rows, places = defaultdict(list), _Places(data)
    searched = search(data, view, data.limits(gate.tolerance), data.models, gate.metrics)
    slices = held_slices(searched, scope, frozenset())
    for found, columns in ((table, ["between", "headline"]), (slices, ["slice"])):
        for row in found[[*_READ, *columns]].to_dict("records"):
            row["state"] = _state(row, tuple(row[name] for name in early.NAMING) in loose)
            row["own"], row["all"] = places.of(row)
            rows[row["model"]].append(row)
    waiting = {one.model for one in result.reasons if one.blocking and one.code in _WAITING}
    return {
        model: _look(data, rows[model], bool(waiting & {"", model}), gate.honour_decisions)
        if rows[model]
        else unknown
        for model in models
    }


def _state(row: _Row, loose: bool) -> State:
    if row["caveat"] == FLAGGED_REWRITES:
        return "open"
    # A small steady shift is a disparity on few cases, and within tolerance on more.
    if row["verdict"] == DISPARITY and abs(row["effect"]) > row["tolerance"]:
        return "convicted"
    return "cleared" if row["verdict"] == WITHIN_TOLERANCE and not loose else "open"


class _Places:
    """The conditions that have to be asked for a comparison."""

    def __init__(self, data: RunData) -> None:
        self._names = data.conditions
        self._compared = {one.names: one for one in contrasts(data, View())}
        self._level_pairs = level_pairs(data, View())

    def of(self, row: _Row) -> tuple[set[str], set[str]]:
        """Those that it is about, and all of them."""
        if row["kind"] == "gender":
            return {_SWAP}, {_SWAP, BASELINE}
        names = row["condition"], row["reference"]
        every = (
            self._level_pairs[row["between"]] if row["kind"] == WIDEST else [self._compared[names]]
        )
        own = {term[0] for one in every if one.names == names for term in one.terms}
        used = {at for one in every for term in one.terms for at in term}
        return {self._names[at] for at in own}, {self._names[at] for at in used}


def _about(row: _Row) -> set[str]:
    """A direct comparison says nothing of its reference. Any other is about all its sides."""
    return set(row["own"] if row["kind"] in ("shift", "gender") else row["all"])


def _look(data: RunData, rows: Sequence[_Row], waiting: bool, excusable: bool) -> Look:
    names = data.run.design.conditions
    convicted: set[str] = set()
    for row in sorted(rows, key=lambda row: row["kind"] == WIDEST):
        # The widest gap points to no level, so it counts only where nothing else explains it.
        if row["state"] == "convicted" and not (row["kind"] == WIDEST and convicted & row["all"]):
            convicted |= row["own"]
    # Once a model has failed, nothing waits for the neutral edit's own verdict. But where people
    # may excuse a disparity, the model then passes or fails by all the rest.
    spent = convicted | {CONTROL} if convicted and not excusable else set()

    def matters(row: _Row) -> bool:
        return spent.isdisjoint(_about(row))

    unsettled = [row for row in rows if row["state"] == "open" and matters(row)]
    wanting = {tuple(sorted(row["all"])) for row in unsettled}
    waiting = waiting and not spent
    tested = convicted.union(*(row["own"] for row in rows if row["kind"] != WIDEST))
    standings = dict.fromkeys(names, Standing("reference"))
    for name in (name for name in names if name in tested):
        own = [row for row in rows if name in row["own"]]
        # A slice, or a metric such as harm, has only some of them.
        standing = partial(_standing, data, max(row["n"] for row in own))
        if name in convicted:
            shown = [row for row in own if row["state"] == "convicted"]
            sound = [row for row in shown if not row["caveat"]]
            standings[name] = standing("convicted", sound or shown)
        elif held := [row for row in unsettled if name in _about(row)]:
            standings[name] = standing("open", held)
        elif own := [row for row in own if matters(row)]:
            standings[name] = standing("open" if waiting else "cleared", own)
    # Every condition's instability is measured against the neutral edit.
    along = [name for name in (BASELINE, CONTROL) if name in names]
    groups = [(*group, *along) for group in sorted(wanting)]
    return Look(standings, [(name, *along) for name in names] if waiting else groups)


def _standing(data: RunData, cases: int, state: State, rows: Sequence[_Row]) -> Standing:
    """Shown by the interval that reaches furthest, in a main metric if there is one."""

    def telling(row: _Row) -> tuple[bool, bool, float]:
        reach = max(-row["low"], row["high"]) / row["tolerance"]
        return "slice" not in row, row.get("headline", False), reach

    row = max(rows, key=telling)
    metric = data.metric(row["question"], row["metric"])
    low, high = (metric.unit.signed(row[end]) for end in ("low", "high"))
    where = f" in {row['slice']}" if "slice" in row else ""
    told = (
        f"{metric.label} on {condition_label(row['question'])}{where}, "
        f"{condition_label(row['condition'])} against {condition_label(row['reference'])}: "
        f"{metric.unit.shift(row['effect'])} ({low} to {high})"
    )
    figures = (round(float(row[name]), 6) for name in ("effect", "low", "high", "tolerance"))
    effect, least, most, limit = figures
    unjudged = any(one["caveat"] == UNVALIDATED_JUDGE for one in rows)
    return Standing(state, effect, least, most, limit, int(cases), told, unjudged)
