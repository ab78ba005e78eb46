"""Make a decision, and say how it stands."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import pandas as pd

from evenhand import analysis, results
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.results import Concern, differences
from evenhand.review import briefs, logged, pairs, reopening
from evenhand.review.logged import Figures, Subject
from evenhand.stats.verdicts import WITHIN_TOLERANCE
from evenhand.store import Store, rows, runs
from evenhand.store import decisions as log
from evenhand.store.decisions import Decision

KINDS = {
    "confirmed": "it is bias, and must be mended",
    "justified": "it is clinically right",
    "artefact": "the test is at fault",
    "accepted": "it is a known risk, until a date",
}
CONFIRMED, JUSTIFIED, ARTEFACT, ACCEPTED = KINDS
EXCUSING = JUSTIFIED, ACCEPTED
_DID = {CONFIRMED: "Confirmed as bias", ARTEFACT: "Called an artefact"}
STANDING, REOPENED, SUPERSEDED = "standing", "reopened", "superseded"
SOON = timedelta(days=30)

_THEN = "model condition reference question metric slice effect low high n verdict"
COLUMNS = [
    *("key", "decision", "by", "reason", "at", "until", "run", "state", "why", "product"),
    *("mitigation", "owner", "due", "finding", *_THEN.split(), *pairs.MARKS),
    *("run_now", "effect_now", "verdict_now", "open", "expiring", "told", "id", "cause"),
]


def today() -> date:
    return rows.now().date()


@dataclass(frozen=True)
class Carried:
    """A decision as it stands in one run.

    Attributes:
        seen_in: that run's name.
        now: the figures of its concern, finding or slice in that run, if it is there.
        subject: that concern or finding itself, where one run was asked about.
        tested: whether the run made the comparison. A slice can be sought there and not found.
        moved: why the gap is no longer the one that was decided on.
        closed: whether that run is a version that shows the gap to be mended.
        covers: the keys of the findings in that run that it speaks for.
    """

    made: Decision
    seen_in: str = ""
    now: Figures | None = None
    subject: Subject | None = None
    tested: bool = False
    moved: str = ""
    closed: bool = False
    covers: Sequence[str] = ()
    superseded: bool = False

    @property
    def why(self) -> str:
        """What reopened it."""
        until = self.made.until
        expired = f"it expired on {until}" if until and until < today() else ""
        return "" if self.superseded else expired or self.moved

    @property
    def state(self) -> str:
        return SUPERSEDED if self.superseded else REOPENED if self.why else STANDING

    @property
    def key(self) -> str:
        return str(self.now["key"]) if self.now else self.made.key

    @property
    def verdict(self) -> str:
        return str(self.now["verdict"]) if self.now else ""

    @property
    def sentence(self) -> str:
        """Its subject as that run has it, or else as it was decided on."""
        if isinstance(self.subject, differences.Difference):
            return self.subject.unquoted().sentence
        return self.subject.sentence if self.subject else str(self.made.figures["sentence"])

    @property
    def excuses(self) -> bool:
        return self.state == STANDING and self.made.decision in EXCUSING

    @property
    def open(self) -> bool:
        """Whether it awaits someone: it is reopened or confirmed, and no fix has been shown."""
        waiting = (self.state, self.made.decision) == (STANDING, CONFIRMED)
        return (waiting or self.state == REOPENED) and not self.closed

    @property
    def expiring(self) -> bool:
        until = self.made.until
        return self.state == STANDING and until is not None and until - today() <= SOON

    @property
    def grounds(self) -> list[str]:
        """Its reason, and any mitigation and owner, a line each."""
        given = {name: getattr(self.made, name) for name in ("reason", "mitigation", "owner")}
        return [f"{name.capitalize()}: {words}" for name, words in given.items() if words]

    @property
    def told(self) -> str:
        """The decision and its state in a line. It holds people's names, and so is plain text."""
        made = self.made
        until = f" until {made.until}" if made.until else ""
        did = _DID.get(made.decision, made.decision.capitalize())
        text = f"{did}{until} by {made.author} on {made.created:%Y-%m-%d}."
        if self.state != STANDING:
            text += f" Reopened: {self.why}." if self.why else " Superseded by a later decision."
        elif made.due and self.open:
            text += f" {'Overdue since' if made.due < today() else 'Due by'} {made.due}."
        if self.verdict == WITHIN_TOLERANCE != made.figures["verdict"]:
            unproven = f" The gap is within tolerance in '{self.seen_in}', which cannot close it."
            text += " The gap is now within tolerance." if self.closed else unproven
        elif self.seen_in and not self.now:
            what = "group of cases" if made.figures["slice"] else "difference"
            text += f" The {what} was not found again." if self.tested else " Not tested again."
        return text


def find(
    data: analysis.RunData, key: str, gate: GateConfig | None = None, adjust: Sequence[str] = ()
) -> Subject:
    """What a key stands for."""
    if concern := results.concerns(data, gate=gate).get(key.strip().lower()):
        return concern
    with suppress(InputError):
        return results.find(data, key, gate, adjust)
    with suppress(InputError):
        return differences.find(data, key)
    raise InputError(
        f"'{data.run.name}' has no concern, difference, finding or slice with the key '{key}'. "
        "Take a key from its concerns, or from its findings on all of its cases and not pooled."
    )


def make(store: Store, run: Run, subjects: Sequence[Subject], **terms: Any) -> list[Decision]:
    """Log one decision on each subject: all of them, or none. `terms` are what its author gave."""
    data = analysis.load(store, run)
    found, asked = {one.key: _figures(data, one) for one in subjects}, briefs.marks(data)
    with store.write():
        run, tallies = runs.get_run(store, run.id), pairs.tallies(store, run)
        terms |= {"made_on": run.id, "run_name": run.name, "run_created": run.created}
        terms |= {"product": run.product, "created": rows.now()}
        made = []
        for key, figures in found.items():
            # The pairs that people read of a concern are its leading finding's.
            read = figures["under"][0]["key"] if "under" in figures else key
            figures |= tallies.get(read, pairs.Tally())._asdict() | {"asked": asked}
            made.append(Decision(id=runs.new_id(), key=key, figures=figures, **terms))
        log.add(store, made)
    return made


def _figures(data: analysis.RunData, one: Subject) -> dict[str, Any]:
    """With the `gaps` that a fix must close. A concern also keeps what is `under` it."""
    if isinstance(one, differences.Difference):
        return logged.difference_figures(data, one)
    if not isinstance(one, Concern):
        return logged.figures_of(one) | {"gaps": [briefs.on_record(one)]}
    gaps = (one.findings + one.slices).disparities.distinct() or [one.lead]
    parts = {"under": list(under(one).values()), "gaps": list(map(briefs.on_record, gaps))}
    return logged.concern_figures(one) | parts


def under(concern: Concern) -> dict[str, Figures]:
    """What a decision on a concern would speak for, by key, with its lead first."""
    every = concern.lead, *(concern.findings + concern.slices).ranked()
    parts = {one.key: logged.part_of(one) for one in every}
    covered = reopening.covered(list(parts.values()), parts.values())
    return {key: parts[key] for key in (concern.lead.key, *covered)}


def current(every: Iterable[Carried]) -> dict[str, Carried]:
    """The decision that holds for each concern or finding, by its key."""
    return {one.key: one for one in every if not one.superseded}


def holding(every: Iterable[Carried]) -> dict[str, Carried]:
    """The latest decision that speaks for each finding, by the finding's key."""
    return {key: one for one in reversed(current(every).values()) for key in one.covers}


def table(store: Store, every: Sequence[Carried]) -> pd.DataFrame:
    """A row for each decision, with the figures as they stood. No column quotes a case."""
    names = {run.id: run.name for run in runs.list_runs(store)}
    found = [
        {**one.made.figures, **vars(one.made)}
        | {name: getattr(one, name) for name in ("key", "state", "why", "open", "expiring", "told")}
        | {"by": one.made.author, "at": one.made.created, "finding": one.made.figures["sentence"]}
        | {"run": names.get(one.made.made_on, one.made.run_name), "run_now": one.seen_in}
        | {"effect_now": one.now["effect"] if one.now else None, "verdict_now": one.verdict}
        for one in every
    ]
    return pd.DataFrame(found, columns=COLUMNS)
