"""A product's versions and trials, and the verdict that its versions add up to.

A disparity stays on the record until a later version that is still in the store has tested it and
closed it. So neither a narrower audit nor a deletion clears a product.
"""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from importlib import metadata
from typing import Any, NamedTuple, TypeVar, cast

from evenhand import analysis, results
from evenhand.errors import InputError, StoreError
from evenhand.records import Run
from evenhand.results.compare import against, gaps
from evenhand.review import briefs
from evenhand.review.briefs import Brief
from evenhand.review.logged import Figures, digest
from evenhand.review.products import kept
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE
from evenhand.store import Store, runs
from evenhand.store import versions as saved

_T = TypeVar("_T")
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
    learned: dict[str, Any] = field(default_factory=dict)

    def work_out(self, store: Store, name: Hashable, work: Callable[[analysis.RunData], _T]) -> _T:
        """Something in JSON that takes the whole run. `save_worked` spares the next reader it."""
        key = digest(repr(name))
        if self.run and key not in self.brief.worked:
            self.learned[key] = kept(store, self.run, key, work)
        return cast(_T, (self.brief.worked | self.learned)[key])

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


def _held(store: Store, data: analysis.RunData) -> Brief:
    """A run's brief, with what its gate's `against` adds."""
    brief, gate = briefs.of(data), results.gate_of(data.run)
    try:
        found = against.held(store, data, gate, gate.against) if gate.against else []
    except InputError as error:
        found = [results.Reason("against", str(error))]
    if not (stops := sorted((one for one in found if one.blocking), key=lambda one: one.rank)):
        return brief
    verdict = DISPARITY if stops[0].fails or brief.verdict == DISPARITY else INCONCLUSIVE
    return replace(brief, verdict=verdict, remarks=f"{stops[0].text} {brief.remarks}".strip())


def _brief(store: Store, run: Run) -> Brief:
    """One run that cannot be analysed here must not hide the other products."""
    try:
        return kept(store, run, "brief", partial(_held, store))
    except InputError as error:
        return Brief(INCONCLUSIVE, sentence=str(error))


def record(store: Store, run: Run) -> None:
    """Write the brief of a version that has just ended, so that Products need not load it."""
    run = runs.get_run(store, run.id)
    if not run.trial and run.status == "complete" and (brief := _brief(store, run)).models:
        _save(store, [(run, _stamp(run), vars(brief))])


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
    _save(store, new)
    for own in found.values():
        own.sort(key=lambda one: one.created.timestamp() if one.created else 0)
    return found


def save_worked(store: Store, entries: Sequence[Entry]) -> None:
    new = [
        (one.run, _stamp(one.run), vars(one.brief) | {"worked": one.brief.worked | one.learned})
        for one in entries
        if one.run and one.learned
    ]
    _save(store, new)


def _save(store: Store, new: Sequence[tuple[Run, str, Figures]]) -> None:
    if new:
        with suppress(StoreError):  # Saving only spares the next reader the work.
            saved.save(store, new)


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


def why_open(store: Store, then: Figures, entry: Entry) -> str:
    """Why a version that is still in the store does not close a disparity."""
    later = entry.brief
    if (why := later.why_open(then)) != briefs.UNASKED:
        return why
    measure = partial(briefs.on_slice, then=then, model=later.heir(then))
    name = ("slice", later.heir(then), then["comparison"], then["n"], *then["cases"])
    return later.why_open(then, entry.work_out(store, name, measure))


def tell(carried: Sequence[Open]) -> str:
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


def standing(store: Store, entries: Sequence[Entry]) -> Standing:
    """The verdict that these runs of one product, oldest first, add up to."""
    held: dict[str, Open] = {}
    latest, mended = None, None
    for entry in (one for one in entries if one.counts):
        if entry.speaks:
            latest, mended = entry, None
        for name, one in list(held.items()) if entry.run else ():
            if why := why_open(store, one.figures, entry):
                held[name] = one._replace(last=entry.name, why=why)
            else:
                mended = held.pop(name).raised.run or mended
        for figures in entry.brief.found:
            cases = figures["cases"] if figures.get("slice") else ()
            held[repr([*map(figures.get, _SAME_FINDING), *cases])] = Open(figures, entry)
    own = {_where(one) for one in latest.brief.found} if latest else set()
    carried = [one for one in held.values() if _where(one.figures) not in own]
    if carried:
        return Standing(DISPARITY, tell(carried), latest, list(held.values()))
    if not (latest and latest.run):
        return Standing()
    newest = next(one for one in reversed(entries) if one.counts and one.run)
    if newest is not latest and latest.brief.verdict != DISPARITY:
        return Standing(INCONCLUSIVE, f"The later version '{newest.name}' is unfinished.", latest)
    notes = [latest.brief.remarks]
    if before := mended:
        asked = "trade", before.id, before.revision, before.name, latest.name
        notes.append(latest.work_out(store, asked, lambda data: trade(store, before, data.run)))
    return Standing(latest.brief.verdict, " ".join(notes).strip(), latest, list(held.values()))


def trade(store: Store, before: Run, after: Run) -> str:
    """The headline of their comparison if a gap was closed at a cost, and otherwise nothing."""
    try:
        found = gaps.compare(store, before, after)
    except InputError:
        return ""
    return found.headline if any(one.status == "traded" for one in found.concerns) else ""
