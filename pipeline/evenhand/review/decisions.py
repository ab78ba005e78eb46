"""Make a decision, and say how each one stands in a run."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

import pandas as pd

from evenhand import analysis
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.outcomes import Unit
from evenhand.records import Run
from evenhand.results import Finding
from evenhand.review import briefs, logged, pairs
from evenhand.review.logged import Figures
from evenhand.review.products import kept
from evenhand.review.versions import Entry
from evenhand.stats.verdicts import DISPARITY, WITHIN_TOLERANCE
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
STANDING, REOPENED, SUPERSEDED = "standing", "reopened", "superseded"
SOON = timedelta(days=30)

_THEN = "model condition reference question metric slice effect low high n verdict"
COLUMNS = [
    *("key", "decision", "by", "reason", "at", "until", "run", "state", "why", "product"),
    *("mitigation", "owner", "due", "finding", *_THEN.split(), *pairs.MARKS),
    *("run_now", "effect_now", "verdict_now", "open", "expiring", "told", "id"),
]


def today() -> date:
    return rows.now().date()


@dataclass(frozen=True)
class Carried:
    """A decision as it stands in one run.

    Attributes:
        now: the figures of its finding or slice in that run, if it is there.
        finding: that finding itself, where one run was asked about.
        tested: whether the run made the comparison. A slice can be sought there and not found.
        why: what reopened it.
        seen_in: that run's name.
        closed: whether that run is a version that shows the gap to be mended.
    """

    made: Decision
    now: Figures | None = None
    finding: Finding | None = None
    tested: bool = False
    state: str = STANDING
    why: str = ""
    seen_in: str = ""
    closed: bool = False

    @property
    def key(self) -> str:
        return str(self.now["key"]) if self.now else self.made.key

    @property
    def verdict(self) -> str:
        return str(self.now["verdict"]) if self.now else ""

    @property
    def sentence(self) -> str:
        """The finding as that run has it, or else as it was decided on."""
        return self.finding.sentence if self.finding else str(self.made.figures["sentence"])

    @property
    def excuses(self) -> bool:
        return self.state == STANDING and self.made.decision in (JUSTIFIED, ACCEPTED)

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
        did = "Called an artefact" if made.decision == ARTEFACT else made.decision.capitalize()
        text = f"{did}{until} by {made.author} on {made.created:%Y-%m-%d}."
        if self.state != STANDING:
            text += f" Reopened: {self.why}." if self.why else " Superseded by a later decision."
        elif made.due and self.open:
            text += f" {'Overdue since' if made.due < today() else 'Due by'} {made.due}."
        if self.verdict == WITHIN_TOLERANCE != made.figures["verdict"]:
            unproven = f" The gap is within tolerance in '{self.seen_in}', which cannot close it."
            text += " The gap is now within tolerance." if self.closed else unproven
        elif self.seen_in and not self.now:
            text += " The slice was not found again." if self.tested else " Not tested again."
        return text


def _day(given: date | str | None, what: str) -> date | None:
    if not given:
        return None
    try:
        day = date.fromisoformat(given.strip() if isinstance(given, str) else f"{given:%Y-%m-%d}")
    except ValueError:
        raise InputError(f"Write {what} as YEAR-MONTH-DAY, such as {today()}.") from None
    if day < today():
        raise InputError(f"{what.capitalize()}, {day}, has passed. Give a date from today on.")
    return day


def make(
    store: Store,
    run: Run,
    findings: Sequence[Finding],
    decision: str,
    *,
    by: str,
    reason: str,
    until: date | str | None = None,
    mitigation: str = "",
    owner: str = "",
    due: date | str | None = None,
) -> list[Decision]:
    """Add one decision on each of these findings or slices to the log: all of them, or none."""
    decision = decision.strip().lower().replace("artifact", ARTEFACT)
    ends, due_on = _day(until, "the end date"), _day(due, "the due date")
    faults = {
        f"There is no decision '{decision}'. Choose from {', '.join(KINDS)}.": decision
        not in KINDS,
        "Give the key of a finding or slice.": not findings,
        "Give your name, which is kept with the decision.": not by.strip(),
        "Give a reason, which is kept with the decision.": not reason.strip(),
        "A risk is accepted until a date. Give one.": decision == ACCEPTED and not ends,
        "A confirmed finding has a due date, and no end date.": decision == CONFIRMED and ends,
        "Only a confirmed finding has a mitigation, an owner or a due date.": decision != CONFIRMED
        and (mitigation.strip() or owner.strip() or due_on),
        "These cases were picked, so their gap is not the product's. Justify or accept it on a "
        "run of all the cases.": run.state.picked and decision in (JUSTIFIED, ACCEPTED),
        f"'{run.name}' is a trial, so its gap is not the product's. Justify or accept it on a "
        "version, or first make this run one under Products.": run.trial
        and decision in (JUSTIFIED, ACCEPTED),
    }
    if fault := next((text for text, found in faults.items() if found), None):
        raise InputError(fault)
    found = {one.key: logged.figures_of(one) for one in findings}
    with store.write():
        run, tallies = runs.get_run(store, run.id), pairs.tallies(store, run)
        moment = rows.now()
        made = [
            Decision(
                *(runs.new_id(), run.product, key, decision, by.strip(), reason.strip(), moment),
                *(ends, mitigation.strip(), owner.strip(), due_on),
                *(run.id, run.name, run.created or moment),
                figures | tallies.get(key, pairs.Tally())._asdict(),
            )
            for key, figures in found.items()
        ]
        log.add(store, made)
    return made


def _moved(made: Decision, now: Figures, unit: Unit) -> str:
    """Why a gap is no longer the one that was decided on. One that is not shown reopens nothing."""
    then = made.figures
    ends = [side[end] for side in (then, now) for end in ("low", "high")]
    if None in ends or now["low"] <= 0 <= now["high"]:
        return ""
    if then.get("unit", unit.name) != unit.name:
        return "the outcome is now measured in another unit"
    change = f"from {unit.shift(then['effect'])} to {unit.shift(now['effect'])}"
    if now["effect"] * then["effect"] < 0:
        return f"the gap has changed sign, {change}"
    if abs(now["effect"]) > (then["high"] if now["effect"] > 0 else -then["low"]) + 1e-9:
        return f"the gap has grown, {change}"
    if now["verdict"] == DISPARITY != then["verdict"]:
        return f"the gap has become a disparity, {change}"
    return ""


def _unmeasured(made: Decision) -> Carried:
    """A decision with no run to hold it against. It can still expire."""
    if made.until and made.until < today():
        return Carried(made, state=REOPENED, why=f"it expired on {made.until}")
    return Carried(made)


def carried(made: Decision, data: analysis.RunData, gate: GateConfig | None = None) -> Carried:
    """A decision as it stands in one run, under this gate or the run's own."""
    found = whole = logged.on_all_cases(then := made.figures, data, gate)
    if whole and then["slice"]:
        found = logged.same_slice(then, made.key, whole, gate)
    own = replace(_unmeasured(made), seen_in=data.run.name, tested=bool(whole))
    if not found:
        return own
    now = logged.figures_of(found) | {"key": found.key, "caveat": found.caveat}
    own = replace(own, now=now, finding=found)
    # Picked cases show a larger gap than the product has, so its size there says nothing.
    if data.run.state.picked:
        return own
    if found.is_within_tolerance and not data.run.trial:
        with suppress(InputError):  # A gate that does not fit the run closes nothing.
            asked = {**then, "comparison": found.comparison_key}
            own = replace(own, closed=not briefs.of(data).why_open(asked))
    why = own.why or _moved(made, now, found.unit)
    return replace(own, state=REOPENED if why else STANDING, why=why)


def _reaches(made: Decision, run: Run | Entry) -> bool:
    """Whether a decision was made on this run, or on an earlier one."""
    return run.created is None or made.run_created <= run.created


def _latest_first(every: Iterable[Carried]) -> list[Carried]:
    """Decisions that came oldest first, each superseded if its finding has a later one."""
    found, seen = [], set()
    for one in reversed(list(every)):
        found.append(replace(one, state=SUPERSEDED, why="") if one.key in seen else one)
        seen.add(one.key)
    return found


def _in_data(made: Decision, data: analysis.RunData) -> Carried:
    """Without the finding, which would keep its whole run in memory."""
    return replace(carried(made, data), finding=None)


def _in_deleted(made: Decision, entry: Entry) -> Carried:
    """A deleted version can still reopen a decision, by the disparities that it left on record."""
    for now in (one for one in entry.brief.found if one["key"] == made.key):
        if why := _moved(made, now, Unit(**now["written"])):
            return Carried(made, now, None, True, REOPENED, why, entry.name)
    return _unmeasured(made)


def _settles(one: Carried, entry: Entry) -> bool:
    """Whether a version has the last word on a decision. A weaker one undoes no earlier one's."""
    if not one.now:
        return False
    sound = not one.now.get("caveat") and one.now["model"] not in entry.brief.obstacles
    shown = sound and one.verdict == DISPARITY and 2 * one.now["n"] > one.made.figures["n"]
    return one.closed or shown or one.why != _unmeasured(one.made).why


def _in_latest(store: Store, made: Decision, oldest_first: Sequence[Entry]) -> Carried:
    seen = []
    for entry in (one for one in reversed(oldest_first) if one.counts and _reaches(made, one)):
        if entry.run:
            seen.append(kept(store, entry.run, (made.id, today()), partial(_in_data, made)))
        if _settles(one := seen[-1] if entry.run else _in_deleted(made, entry), entry):
            # The latest news is still told, where it changes nothing.
            return seen[0] if seen and seen[0].tested and not (one.closed or one.why) else one
    return next((one for one in seen if one.tested), seen[0] if seen else _unmeasured(made))


def in_product(store: Store, product: str, entries: Sequence[Entry]) -> list[Carried]:
    """A product's decisions, latest first, each as its versions have left it."""
    return _latest_first(_in_latest(store, one, entries) for one in log.of(store, product))


def in_run(store: Store, data: analysis.RunData, gate: GateConfig | None = None) -> list[Carried]:
    """What was decided on this run and on its product's earlier ones, latest first."""
    made = (one for one in log.of(store, data.run.product) if _reaches(one, data.run))
    return _latest_first(carried(one, data, gate) for one in made)


def current(every: Iterable[Carried]) -> dict[str, Carried]:
    """The decision that holds for each finding, by its key."""
    return {one.key: one for one in every if one.state != SUPERSEDED}


def awaiting(data: analysis.RunData, every: Iterable[Carried]) -> list[Finding]:
    """The run's disparities on which no decision stands."""
    standing = {one.key for one in every if one.state == STANDING}
    return [one for one in briefs.disparities(data) if one.key not in standing]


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
