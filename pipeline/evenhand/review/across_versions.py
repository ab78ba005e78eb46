"""A product's decisions, each as its versions have left it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from evenhand import analysis
from evenhand.review import reopening, versions
from evenhand.review.decisions import (
    REOPENED,
    Carried,
    carried,
    latest_first,
    reaches,
    reopened,
    unmeasured,
)
from evenhand.review.versions import Entry
from evenhand.stats.verdicts import DISPARITY, WITHIN_TOLERANCE
from evenhand.store import Store
from evenhand.store import decisions as log
from evenhand.store.decisions import Decision


def _in_data(made: Decision, data: analysis.RunData) -> dict[str, Any]:
    """How a decision stands in a run, but for its date, as the record can keep it."""
    one = carried(replace(made, until=None), data)
    own = {name: getattr(one, name) for name in ("now", "tested", "why", "closed")}
    return own | {"covers": sorted(one.covers)}


def _in_brief(store: Store, made: Decision, entry: Entry) -> Carried:
    """A decision on a concern, in a version. Its brief says enough, so the run is not loaded."""
    then, own = made.figures, replace(unmeasured(made), seen_in=entry.name)
    if not (now := entry.brief.concern(then)):
        return own
    found = [one for one in entry.brief.found if one.get("concern") == now["key"]]
    covers = reopening.covered(then, found) | {one["key"] for one in then["under"]}
    own = replace(own, now=now, tested=True, covers=covers)
    if entry.run and now["verdict"] == WITHIN_TOLERANCE:
        whys = [versions.why_open(store, one, entry) for one in then["gaps"]]
        own = replace(own, closed=not any(whys))
    picked = entry.run and entry.run.state.picked
    return own if picked else reopened(own, reopening.widened(then, found))


def _in_entry(store: Store, made: Decision, entry: Entry) -> Carried:
    """A deleted version can still reopen a decision, by the disparities that it left on record."""
    if "under" in made.figures:
        one = _in_brief(store, made, entry)
        return one if entry.run or one.why else unmeasured(made)
    if entry.run:
        own = entry.work_out(store, made.id, partial(_in_data, made))
        one = replace(unmeasured(made), seen_in=entry.name, covers=frozenset(own["covers"]))
        one = replace(one, now=own["now"], tested=own["tested"], closed=own["closed"])
        return reopened(one, own["why"])
    for now in (one for one in entry.brief.found if one["key"] == made.key):
        if why := reopening.moved(made.figures, now):
            return Carried(made, now, None, True, REOPENED, why, entry.name)
    return unmeasured(made)


def _settles(one: Carried, entry: Entry) -> bool:
    """Whether a version has the last word on a decision. A weaker one undoes no earlier one's."""
    if not one.now:
        return one.closed
    sound = not one.now.get("caveat") and one.now["model"] not in entry.brief.obstacles
    shown = sound and one.verdict == DISPARITY and 2 * one.now["n"] > one.made.figures["n"]
    return one.closed or shown or one.why != unmeasured(one.made).why


def _in_latest(store: Store, made: Decision, oldest_first: Sequence[Entry]) -> Carried:
    seen = []
    for entry in (one for one in reversed(oldest_first) if one.counts and reaches(made, one)):
        one = _in_entry(store, made, entry)
        seen += [one] if entry.run else []
        if _settles(one, entry):
            # The latest news is still told, where it changes nothing.
            return seen[0] if seen and seen[0].tested and not (one.closed or one.why) else one
    return next((one for one in seen if one.tested), seen[0] if seen else unmeasured(made))


def in_product(store: Store, product: str, entries: Sequence[Entry]) -> list[Carried]:
    """A product's decisions, latest first, each as its versions have left it."""
    return latest_first(_in_latest(store, one, entries) for one in log.of(store, product))
