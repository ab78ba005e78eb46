"""Carry a decision forward: how it stands in one later run, or as all the versions have left it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from evenhand import results
from evenhand.analysis import RunData
from evenhand.config import GateConfig
from evenhand.records import Run
from evenhand.results import differences
from evenhand.results.verdict.free_text import DIFFERENCE
from evenhand.review import briefs, logged, reopening
from evenhand.review.decisions import Carried
from evenhand.review.versions import Entry
from evenhand.stats.verdicts import DISPARITY, WITHIN_TOLERANCE
from evenhand.store import Store
from evenhand.store import decisions as log
from evenhand.store.decisions import Decision


def in_run(store: Store, data: RunData, gate: GateConfig | None = None) -> list[Carried]:
    """What was decided on this run and on its product's earlier ones, latest first."""
    made = (one for one in log.of(store, data.run.product) if _reaches(one, data.run))
    return _latest_first(carried(one, data, gate) for one in made)


def in_product(made: Sequence[Decision], entries: Sequence[Entry]) -> list[Carried]:
    """A product's decisions, latest first, each as its versions have left it."""
    return _latest_first(_through(one, entries) for one in made)


def _reaches(made: Decision, run: Run | Entry) -> bool:
    """Whether a decision was made on this run, or on an earlier one."""
    return run.created is None or made.run_created <= run.created


def _latest_first(every: Iterable[Carried]) -> list[Carried]:
    """Decisions that came oldest first, each superseded if a later one has the same subject."""
    found, seen = [], set[str]()
    for one in reversed(list(every)):
        found.append(replace(one, superseded=one.key in seen))
        seen |= {one.key, *one.covers}
    return found


def carried(made: Decision, data: RunData, gate: GateConfig | None = None) -> Carried:
    """A decision as it stands in one run, under this gate or the run's own."""
    own, then = Carried(made, data.run.name), made.figures
    if then["kind"] == DIFFERENCE:
        own = _on_difference(own, data)
    else:
        own = (_on_concern if "under" in then else _on_finding)(own, data, gate)
    # Picked cases show a larger gap than the product has, so its size there says nothing.
    if data.run.state.picked:
        return replace(own, moved="")
    # A slice that has been mended is not found at all.
    mended = own.verdict == WITHIN_TOLERANCE if own.now else own.tested and "gaps" in then
    if mended and not data.run.trial:
        gaps = then.get("gaps") or [{**then, "comparison": (own.now or then)["comparison"]}]
        closed = briefs.of(data).closes(gaps, then, partial(briefs.on_cases, data))
        own = replace(own, closed=closed)
    return own


def _on_concern(own: Carried, data: RunData, gate: GateConfig | None) -> Carried:
    model = logged.heir_in(data, then := own.made.figures)
    for found in results.concerns(data, gate=gate).where(model=model, cause=then["cause"]):
        every, now = found.findings + found.slices, logged.concern_figures(found)
        covers = reopening.covered(then["under"], map(logged.part_of, every))
        moved = reopening.widened(then, list(map(logged.part_of, every.convicting)))
        return replace(own, now=now, subject=found, tested=True, covers=covers, moved=moved)
    return own


def _on_difference(own: Carried, data: RunData) -> Carried:
    """One that is gone is closed only by a search that could not have missed it."""
    then = own.made.figures
    for searched in differences.searched(data, model := logged.heir_in(data, then)):
        if (searched.condition, searched.reference) != (then["condition"], then["reference"]):
            continue
        own = replace(own, tested=True)
        for found in (one for one in searched.differences if own.made.key in one.keys):
            now = logged.difference_figures(data, found)
            moved = reopening.moved(then, now)
            return replace(own, now=now, subject=found, covers=found.keys, moved=moved)
        # The search of words cannot see what a judge found in the meaning.
        counted = then["written"]["share"] and then["metric"] != "meaning"
        least = max(then["low"], -then["high"]) * briefs.share_of(data, then["asked"])
        sure = counted and searched.missed <= least
        return replace(own, closed=sure and not data.run.trial and briefs.of(data).trusts(model))
    return own


def _on_finding(own: Carried, data: RunData, gate: GateConfig | None) -> Carried:
    found = whole = logged.on_all_cases(then := own.made.figures, data, gate)
    if whole and then["slice"]:
        found = logged.same_slice(then, own.made.key, whole, gate)
    if not found:
        return replace(own, tested=bool(whole))
    # A factor's widest gap may say the same, the other way round.
    same = results.findings(data, gate=gate).such_that(
        lambda one: one.is_widest and one.subject.either_way == found.subject.either_way
    )
    covers = [found.key, *(one.key for one in same.where(model=found.model) if not then["slice"])]
    moved = reopening.moved(then, now := logged.figures_of(found))
    return replace(own, now=now, subject=found, tested=True, covers=covers, moved=moved)


def _to_keep(made: Decision, data: RunData) -> dict[str, Any]:
    one = carried(made, data)
    return {name: getattr(one, name) for name in ("now", "tested", "moved", "closed", "covers")}


def _in_version(made: Decision, entry: Entry) -> Carried:
    """Its brief says enough of a concern. Once it is deleted, only its disparities are left."""
    own, then, brief = Carried(made, entry.name), made.figures, entry.brief
    if "under" not in then:
        if entry.run:
            return replace(own, **entry.work_out(made.id, partial(_to_keep, made)))
        now = next((one for one in brief.found if one["key"] == made.key), None)
        return replace(own, now=now, tested=True, moved=reopening.moved(then, now) if now else "")
    if not (now := brief.concern(then)):
        return own
    found = [one for one in brief.found if one.get("concern") == now["key"]]
    covers = [*reopening.covered(then["under"], found), *(one["key"] for one in then["under"])]
    cleared = bool(entry.run) and now["verdict"] == WITHIN_TOLERANCE
    closed = cleared and brief.closes(then["gaps"], then, entry.on_cases)
    moved = "" if entry.run and entry.run.state.picked else reopening.widened(then, found)
    return replace(own, now=now, tested=True, covers=covers, closed=closed, moved=moved)


def _settles(one: Carried, entry: Entry) -> bool:
    """Whether a version has the last word on a decision. A weaker one undoes no earlier one's."""
    if one.moved or one.closed or not (one.now and entry.run):
        return bool(one.moved or one.closed)
    sound = not one.now.get("caveat") and entry.brief.trusts(one.now["model"])
    return sound and one.verdict == DISPARITY and 2 * one.now["n"] > one.made.figures["n"]


def _through(made: Decision, oldest_first: Sequence[Entry]) -> Carried:
    seen = []
    for entry in (one for one in reversed(oldest_first) if one.counts and _reaches(made, one)):
        one = _in_version(made, entry)
        seen += [one] if entry.run else []
        if _settles(one, entry):
            # The latest news is still told, where it changes nothing.
            return seen[0] if seen and seen[0].tested and not (one.closed or one.why) else one
    return next((one for one in seen if one.tested), seen[0] if seen else Carried(made))
