"""A product's versions and trials, and the verdict that its versions add up to.

A disparity stays on the record until a later version that is still in the store has tested it and
closed it. So no narrower audit, easier set of cases or deletion clears a product.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from importlib import metadata
from typing import NamedTuple, TypeVar, cast

from evenhand import analysis, results
from evenhand.errors import InputError, StoreError
from evenhand.records import Run
from evenhand.results.compare import against, gaps
from evenhand.review import briefs
from evenhand.review.briefs import Brief
from evenhand.review.logged import Figures, digest
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE
from evenhand.store import Store, runs
from evenhand.store import versions as saved

_T = TypeVar("_T")
_RELEASE = metadata.version("evenhand")
_SAME_FINDING = ("key", "model", "condition", "reference", "tolerance", "meaning", "ceilings")
_unsaved: dict[Hashable, Figures] = {}
"""The briefs that a read-only store could not take. The cache of runs holds too few for them."""


@dataclass(frozen=True)
class Entry:
    """A run in its product's record. `run` is None once it has been deleted."""

    id: str
    name: str
    created: datetime
    trial: bool
    brief: Brief
    store: Store
    run: Run | None = None

    def save(self) -> None:
        """Spare the next reader the analysis."""
        if self.run and self.brief.models and self.run.status != "running":
            stamp, brief = _stamp(self.run), vars(self.brief)
            if self.store.read_only:
                _unsaved[self.store, self.id] = {"stamp": stamp, "brief": brief}
            with suppress(StoreError):
                saved.save(self.store, self.run, stamp, brief)

    def work_out(self, name: Hashable, work: Callable[[analysis.RunData], _T]) -> _T:
        """Something in JSON that takes the whole run. It is kept with the brief."""
        key, worked = digest(repr(name)), self.brief.worked
        if self.run and key not in worked:
            worked[key] = work(analysis.load(self.store, self.run))
            self.save()
        return cast(_T, worked[key])

    def on_cases(self, cases: Sequence[str], model: str) -> Figures:
        name = "cases", model, *cases
        return self.work_out(name, lambda data: briefs.on_cases(data, cases, model))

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

    @property
    def concern(self) -> str:
        """The key to decide on. An observed gap is under no concern, and a ceiling has no key."""
        return str(self.figures.get("concern") or self.figures["key"])


class Standing(NamedTuple):
    """A product's verdict. `why` is empty where the `latest` version's own verdict says it all."""

    verdict: str = ""
    why: str = ""
    latest: Entry | None = None
    open: Sequence[Open] = ()


def _stamp(run: Run) -> str:
    return f"{_RELEASE} {run.revision} {run.status}"


def _brief(store: Store, data: analysis.RunData) -> Brief:
    """A run's brief, with what its gate's `against` adds."""
    brief, gate = replace(briefs.of(data), worked={}), results.gate_of(data.run)
    try:
        found = against.held(store, data, gate, gate.against) if gate.against else []
    except InputError as error:
        found = [results.Reason("against", str(error))]
    if not (stops := sorted((one for one in found if one.blocking), key=lambda one: one.rank)):
        return brief
    verdict = DISPARITY if stops[0].fails or brief.verdict == DISPARITY else INCONCLUSIVE
    return replace(brief, verdict=verdict, remarks=f"{stops[0].text} {brief.remarks}".strip())


def _entry(store: Store, run: Run, was: Figures | None = None) -> Entry:
    """From what `was` saved of a run, if that still holds. Otherwise it is analysed and saved."""
    assert run.created
    about, was = (run.id, run.name, run.created, run.trial), _unsaved.get((store, run.id), was)
    if was and was["stamp"] == _stamp(run):
        return Entry(*about, Brief(**was["brief"]), store, run)
    try:
        entry = Entry(*about, _brief(store, analysis.load(store, run)), store, run)
    except InputError as error:  # One such run must not hide the other products.
        entry = Entry(*about, Brief(INCONCLUSIVE, sentence=str(error)), store, run)
    entry.save()
    return entry


def record(store: Store, run: Run) -> None:
    """Write the brief of a version that has just ended, so that Products need not load it."""
    if not (run := runs.get_run(store, run.id)).trial and run.status == "complete":
        _entry(store, run)


def of(store: Store, names: Sequence[str], *, trials: bool = False) -> dict[str, list[Entry]]:
    """Each product's versions, oldest first, and if asked its `trials`, but for a search's."""
    with store.read():
        every, before = runs.list_runs(store), saved.of(store, names)
    found: dict[str, list[Entry]] = {name: [] for name in names}
    for run in reversed(every):
        was, is_version = before.pop(run.id, None), not run.trial and run.status != "running"
        if run.product in found and (is_version or (trials and not run.state.attempt)):
            found[run.product].append(_entry(store, run, was))
    for gone in (one for one in before.values() if trials or not one["trial"]):
        about = gone["id"], gone["name"], gone["created"], gone["trial"]
        found[gone["product"]].append(Entry(*about, Brief(**gone["brief"]), store))
    return {name: sorted(own, key=lambda one: one.created) for name, own in found.items()}


def delete(store: Store, run: Run) -> None:
    """Delete a run. A version's disparities stay on its product's record."""
    if (run := runs.get_run(store, run.id)).trial:
        saved.forget(store, run.id)
    elif run.status != "running" and (brief := _entry(store, run).brief).models:
        if brief.found:
            saved.save(store, run, _stamp(run), vars(brief))
        else:
            saved.forget(store, run.id)
    runs.delete_run(store, run)


def _tell(carried: Sequence[Open]) -> str:
    """The first of these concerns, and why it is still open."""
    one = carried[0]
    count = len({each.concern for each in carried if each.raised is one.raised})
    gone = "" if one.raised.run else ", since deleted,"
    what = "a concern that is" if count == 1 else f"{count:,} concerns that are"
    sentence = one.raised.brief.concerns.get(one.concern, one.figures)["sentence"]
    told = f"'{one.raised.name}'{gone} showed {what} still open. {sentence}"
    return told + (
        f" The later version '{one.last}' {one.why}." if one.why else " No version has retested it."
    )


def _where(figures: Figures) -> tuple[str, ...]:
    """What the findings that tell of one gap share."""
    if not figures.get("concern"):
        return (figures["key"],)
    return figures["concern"], figures["question"], *figures["levels"]


def standing(entries: Sequence[Entry]) -> Standing:
    """The verdict that these runs of one product, oldest first, add up to."""
    held: dict[str, Open] = {}
    latest, mended = None, None
    for entry in (one for one in entries if one.counts):
        if entry.speaks:
            latest, mended = entry, None
        for name, one in list(held.items()) if entry.run else ():
            if why := entry.brief.why_open(one.figures, one.raised.brief.cases, entry.on_cases):
                held[name] = one._replace(last=entry.name, why=why)
            else:
                mended = held.pop(name).raised.run or mended
        own_cases = digest("".join(entry.brief.cases))
        for figures in entry.brief.found:
            cases = figures["cases"] if figures.get("slice") else own_cases
            held[repr([*map(figures.get, _SAME_FINDING), cases])] = Open(figures, entry)
    own = {_where(one) for one in latest.brief.found} if latest else set()
    carried = [one for one in held.values() if _where(one.figures) not in own]
    if carried:
        return Standing(DISPARITY, _tell(carried), latest, list(held.values()))
    if not (latest and latest.run):
        return Standing()
    newest = next(one for one in reversed(entries) if one.counts and one.run)
    if newest is not latest and latest.brief.verdict != DISPARITY:
        return Standing(INCONCLUSIVE, f"The later version '{newest.name}' is unfinished.", latest)
    notes = [latest.brief.remarks]
    if before := mended:
        asked = "trade", before.id, before.revision, before.name, latest.name
        notes.append(latest.work_out(asked, lambda data: _trade(latest.store, before, data.run)))
    return Standing(latest.brief.verdict, " ".join(notes).strip(), latest, list(held.values()))


def _trade(store: Store, before: Run, after: Run) -> str:
    """The headline of their comparison if a gap was closed at a cost, and otherwise nothing."""
    try:
        found = gaps.compare(store, before, after)
    except InputError:
        return ""
    # The cost is much quicker to rule out than the gaps are to compare.
    costly = any(one.costly for one in found.level_changes)
    return found.headline if costly and any(o.status == "traded" for o in found.concerns) else ""


def beside(store: Store, run: Run) -> Iterator[str]:
    """What the product's other runs add, since a pass in this one may not be the product's."""
    if run.trial:
        yield "This run is a trial, and changes nothing in the product's record."
    entries = of(store, [run.product])[run.product]
    if carried := [one for one in standing(entries).open if one.raised.id != run.id]:
        yield f"The product's verdict is a disparity. {_tell(carried)}"
    showed = (one for one in reversed(entries) if one.run and one.brief.found)
    earlier = (one.run for one in showed if run.created and one.created < run.created)
    before = runs.find_run(store, run.parent_id) if run.parent_id else None
    if before := before or next(earlier, None):
        yield from filter(None, [_trade(store, before, run)])
