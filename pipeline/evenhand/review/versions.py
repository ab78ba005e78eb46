"""A product's versions and trials, and the verdict that its versions add up to.

A disparity stays on the record until a later version that is still in the store has tested it and
closed it. So neither a narrower audit nor a deletion clears a product.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from importlib import metadata
from typing import NamedTuple

from evenhand import analysis
from evenhand.errors import InputError, StoreError
from evenhand.records import Run
from evenhand.results.compare import gaps
from evenhand.review import briefs
from evenhand.review.briefs import Brief
from evenhand.review.logged import Figures
from evenhand.review.products import kept
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE
from evenhand.store import Store, runs
from evenhand.store import versions as saved

_RELEASE = metadata.version("evenhand")
_SAME_FINDING = ("key", "model", "condition", "reference", "tolerance", "meaning", "ceilings")


@dataclass(frozen=True)
class Entry:
    """A run in its product's record. `run` is None once it has been deleted."""

    id: str
    name: str
    created: datetime | None
    trial: bool
    brief: Brief
    run: Run | None = None

    @property
    def counts(self) -> bool:
        """Whether it is a version. One that is being asked has shown nothing yet."""
        return not self.trial and not (self.run and self.run.status == "running")

    @property
    def speaks(self) -> bool:
        """Whether it is a finished version that is still in the store."""
        return self.counts and self.run is not None and self.run.status == "complete"


class Open(NamedTuple):
    """A disparity that `raised` showed, and why the version `last` did not close it."""

    figures: Figures
    raised: Entry
    last: str = ""
    why: str = ""


class Standing(NamedTuple):
    """A product's verdict. `why` is empty where the `latest` version's own verdict says it all."""

    verdict: str = ""
    why: str = ""
    latest: Entry | None = None
    open: Sequence[Open] = ()


def _stamp(run: Run) -> str:
    return f"{_RELEASE} {run.revision} {run.status}"


def _brief(store: Store, run: Run) -> Brief:
    """One run that cannot be analysed here must not hide the other products."""
    try:
        return kept(store, run, "brief", briefs.of)
    except InputError as error:
        return Brief(INCONCLUSIVE, sentence=str(error))


def of(store: Store, names: Sequence[str], *, trials: bool = False) -> dict[str, list[Entry]]:
    """Each product's versions, oldest first, and if asked its `trials` among them."""
    with store.read():
        every, before = runs.list_runs(store), saved.of(store, names)
    found: dict[str, list[Entry]] = {name: [] for name in names}
    new = []
    for run in reversed(every):
        was = before.pop(run.id, None)
        if run.product not in found or (not trials and (run.trial or run.status == "running")):
            continue
        fresh = was is not None and was.stamp == _stamp(run)
        brief = Brief(**was.brief) if was and fresh else _brief(store, run)
        if not fresh and brief.models and run.status != "running":
            new.append((run, _stamp(run), vars(brief)))
        found[run.product].append(Entry(run.id, run.name, run.created, run.trial, brief, run))
    for gone in (one for one in before.values() if trials or not one.trial):
        entry = Entry(gone.id, gone.name, gone.created, gone.trial, Brief(**gone.brief))
        found[gone.product].append(entry)
    if new:
        with suppress(StoreError):  # Saving only spares the next reader the work.
            saved.save(store, new)
    for own in found.values():
        own.sort(key=lambda one: one.created.timestamp() if one.created else 0)
    return found


def delete(store: Store, run: Run) -> None:
    """Delete a run. A version's disparities stay on its product's record."""
    run = runs.get_run(store, run.id)
    if run.trial:
        saved.forget(store, [run.id])
    elif run.status != "running" and (brief := _brief(store, run)).models:
        if brief.found:
            saved.save(store, [(run, _stamp(run), vars(brief))])
        else:
            saved.forget(store, [run.id])
    runs.delete_run(store, run)


def _why_open(store: Store, then: Figures, later: Brief, run: Run) -> str:
    why = later.why_open(then)
    if why != briefs.UNASKED:
        return why
    measure = partial(briefs.on_slice, then=then, model=later.heir(then))
    name = ("slice", later.heir(then), then["comparison"], *then["cases"])
    return later.why_open(then, kept(store, run, name, measure))


def tell(carried: Sequence[Open]) -> str:
    """The first of these disparities, and why it is still open."""
    one = carried[0]
    count = len({each.figures["key"] for each in carried if each.raised is one.raised})
    gone = "" if one.raised.run else ", since deleted,"
    what = "a disparity that is" if count == 1 else f"{count:,} disparities that are"
    told = f"'{one.raised.name}'{gone} showed {what} still open. {one.figures['sentence']}"
    return told + (
        f" The later version '{one.last}' {one.why}." if one.why else " No version has retested it."
    )


def standing(store: Store, entries: Sequence[Entry]) -> Standing:
    """The verdict that these runs of one product, oldest first, add up to."""
    held: dict[str, Open] = {}
    latest, mended = None, None
    for entry in (one for one in entries if one.counts):
        if entry.speaks:
            latest, mended = entry, None
        for name, one in list(held.items()) if entry.run else ():
            if entry.run and (why := _why_open(store, one.figures, entry.brief, entry.run)):
                held[name] = one._replace(last=entry.name, why=why)
            else:
                mended = held.pop(name).raised.run or mended
        for figures in entry.brief.found:
            cases = figures["cases"] if figures.get("slice") else ()
            held[repr([*map(figures.get, _SAME_FINDING), *cases])] = Open(figures, entry)
    own = {one["key"] for one in latest.brief.found} if latest else set()
    carried = [one for one in held.values() if one.figures["key"] not in own]
    if carried:
        return Standing(DISPARITY, tell(carried), latest, list(held.values()))
    if not (latest and latest.run):
        return Standing()
    newest = next(one for one in reversed(entries) if one.counts and one.run)
    if newest is not latest and latest.brief.verdict != DISPARITY:
        return Standing(INCONCLUSIVE, f"The later version '{newest.name}' is unfinished.", latest)
    notes = [latest.brief.remarks]
    notes += [trade(store, mended, latest.run)] if mended else []
    return Standing(latest.brief.verdict, " ".join(notes).strip(), latest, list(held.values()))


def trade(store: Store, before: Run, after: Run) -> str:
    """The headline of their comparison if a gap was closed at a cost, and otherwise nothing."""

    def headline(_: analysis.RunData) -> str:
        try:
            found = gaps.compare(store, before, after)
        except InputError:
            return ""
        return found.headline if any(one.status == "traded" for one in found.gap_changes) else ""

    return kept(store, after, ("trade", before.id, before.revision), headline)
