"""The products side by side, and one product's runs, changes and decisions in order of time."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from evenhand.records import Run
from evenhand.results.compare.shared import differences
from evenhand.review import carrying, decisions, versions
from evenhand.review.grounds import GROUNDS
from evenhand.review.versions import Entry
from evenhand.store import Store, products, runs
from evenhand.store import decisions as log
from evenhand.store.decisions import Decision

_TREND = 6
COLUMNS = (
    "product owner intended_use inputs runs latest verdict date largest_gap trend "
    "undecided open expiring tested tested_in_part why trials due overdue example"
)


class Event(NamedTuple):
    """`kind` is `run`, `change`, `decision` or `description`. `run` is empty once it is deleted."""

    at: datetime
    kind: str
    title: str
    detail: str = ""
    run: str = ""
    key: str = ""
    verdict: str = ""
    before: str = ""


def trend_told(trend: Sequence[Mapping[str, Any]]) -> str:
    """The last leading gap and the one before, in one unit. Unlike ones share only tolerances."""
    last = list(reversed(trend[-2:]))
    if len({one["gap"].partition(" ")[2] for one in last}) < 2:
        return ", from ".join(one["gap"] for one in last)
    return f"{last[0]['tolerances']:.1f} times its tolerance, from {last[1]['tolerances']:.1f}"


def _row(
    product: products.Product,
    made: Sequence[Decision],
    own: Sequence[Run],
    entries: Sequence[Entry],
) -> dict[str, Any]:
    now, due = versions.standing(entries), None
    if product.audit_every and now.latest:
        due = now.latest.created.date() + timedelta(product.audit_every)
    trend = [one for one in entries if one.speaks][-_TREND:]
    current = decisions.current(carrying.in_product(made, entries))
    decided = {"", *current, *decisions.holding(current.values())}
    undecided = {o.concern for o in now.open if decided.isdisjoint((o.concern, o.figures["key"]))}
    differences = now.latest.brief.differences if now.latest else ()
    tested = {pair for one in entries if one.run for pair in one.brief.grounds.items()}
    whole = [ground for ground in GROUNDS if (ground, "Tested") in tested]
    return {
        "product": product.name,
        "owner": product.owner,
        "intended_use": product.intended_use,
        "inputs": None if product.inputs is None else list(product.inputs),
        "runs": [run.name for run in own],
        "latest": now.latest and now.latest.name,
        "verdict": now.verdict or None,
        "date": now.latest and now.latest.created,
        "largest_gap": now.latest.brief.sentence if now.latest else "",
        "trend": [
            {"run": one.name, "gap": one.brief.gap, "tolerances": one.brief.size}
            for one in trend
            if one.brief.gap
        ],
        "undecided": len(undecided) + sum(map(decided.isdisjoint, differences)),
        "open": sum(one.open for one in current.values()),
        "expiring": sum(one.expiring for one in current.values()),
        "tested": whole,
        "tested_in_part": [g for g in GROUNDS if (g, "In part") in tested and g not in whole],
        "why": now.why,
        "trials": [run.name for run in own if run.trial],
        "due": due,
        "overdue": bool(due and due < decisions.today()),
        "example": {run.source.kind for run in own if not run.trial} == {"example"},
    }


def rows(store: Store, names: Sequence[str]) -> list[dict[str, Any]]:
    """Each product's line in the inventory. `trend` is the leading gap of its last versions."""
    with store.read():
        every = runs.list_runs(store)
        said = {name: (products.get(store, name), log.of(store, name)) for name in names}
    return [
        _row(*said[name], [run for run in every if run.product == name], entries)
        for name, entries in versions.of(store, names).items()
    ]


def _changes(store: Store, before: Entry, after: Entry) -> Iterator[str]:
    assert before.run and after.run
    old, new = before.brief.models, after.brief.models
    heirs = products.successors(old, new)
    found = differences(store, before.run, after.run, heirs.items())
    if len(heirs) < max(len(old), len(new)):
        found.append(("", "Models", ", ".join(old), ", ".join(new)))
    for model, label, was, now in found:
        short = max(len(was), len(now)) <= 80
        told = f"{was or 'none'} → {now or 'none'}" if short else "changed"
        yield f"Model's {label.lower()}: {told}" if model else f"{label}: {told}"


def _of_changes(store: Store, entries: Sequence[Entry]) -> Iterator[Event]:
    for before, after in pairwise(one for one in entries if one.speaks):
        if detail := "\n".join(dict.fromkeys(_changes(store, before, after))):
            title = f"Changed from {before.name} to {after.name}"
            yield Event(after.created, "change", title, detail, after.name, before=before.name)


def _of_runs(entries: Sequence[Entry]) -> Iterator[Event]:
    now = versions.standing(entries)
    for one in entries:
        found, status = one.brief, one.run.status if one.run else "deleted"
        about = ["trial"] * one.trial + [status] * (status != "complete")
        title = one.name + f" ({', '.join(about)})" * bool(about)
        detail = f"{'Leading gap: ' * bool(found.gap)}{found.sentence} {found.remarks}".strip()
        if now.why and one is (now.latest or entries[-1]):
            detail = f"{detail}\nThe product: {now.why}".strip()
        name = one.name if one.run else ""
        yield Event(one.created, "run", title, detail, name, verdict=found.verdict)


def _of_decisions(store: Store, name: str, entries: Sequence[Entry]) -> Iterator[Event]:
    names = {one.id: one.name for one in entries if one.run}
    for one in carrying.in_product(log.of(store, name), entries):
        here = one.now and one.seen_in in names.values()
        run = one.seen_in if here else names.get(one.made.made_on, "")
        on = names.get(one.made.made_on, f"{one.made.run_name} (no longer here)")
        detail = "\n".join([f"On {on}: {one.made.figures['sentence']}", *one.grounds])
        yield Event(one.made.created, "decision", one.told, detail, run, one.key)


def _of_descriptions(store: Store, name: str) -> Iterator[Event]:
    for row in products.descriptions(store, name):
        inputs = "not stated" if row["inputs"] is None else ", ".join(row["inputs"]) or "none"
        use = row["intended_use"] or "not stated"
        detail = f"Owner: {row['owner'] or 'not stated'}\nIntended use: {use}\nInputs: {inputs}"
        detail += f"\nAudited every {row['audit_every']} days" * bool(row["audit_every"])
        title = "Described" + f" by {row['author']}" * bool(row["author"])
        yield Event(row["created"], "description", title, detail)


def events(store: Store, name: str) -> list[Event]:
    """A product's history, latest first."""
    entries = versions.of(store, [name], trials=True)[name]
    with store.read():
        found = [*_of_descriptions(store, name), *_of_changes(store, entries)]
    found += [*_of_runs(entries), *_of_decisions(store, name, entries)]
    return sorted(found, key=lambda event: event.at)[::-1]
