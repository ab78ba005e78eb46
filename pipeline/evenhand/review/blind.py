"""Clinicians' own reads. Each sees one variant of a case, and nothing that a model answered."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

from evenhand import outcomes
from evenhand.audits.blind import cells, columns_of
from evenhand.datasets.results import bundles
from evenhand.datasets.results.responses import NO_GOLD
from evenhand.errors import InputError
from evenhand.outcomes import Outcome
from evenhand.records import BASELINE, CLINICIANS, Case, Run
from evenhand.store import Store, loading, panel, runs


@dataclass(frozen=True)
class Read:
    """A reader's variant of a case, and their `answers` so far. The condition is never shown."""

    case_id: str
    condition: str
    answers: Mapping[str, str]


def asked(run: Run) -> list[Outcome]:
    """What a clinician can answer from the case alone: nothing that is found in a reply's text."""
    return [
        one
        for one in map(outcomes.of, run.design.questions)
        if not (one.judged or one.scale.free or one.table.measured)
    ]


def _seated(store: Store, run: Run, name: str) -> tuple[str, int] | None:
    seats = panel.seats(store, run.product).items()
    return next((one for one in seats if one[0].casefold() == name.casefold()), None)


def join(store: Store, run: Run, name: str) -> tuple[str, int]:
    """A reader's name as they first wrote it, and their seat on the product's panel."""
    if not (name := " ".join(name.split())):
        raise InputError("Give your name, which is kept with your reads.")
    if seated := _seated(store, run, name):
        return seated
    with store.write():
        if not _seated(store, run, name):
            panel.join(store, run.product, name)
    return join(store, run, name)


def _draw(case_id: str) -> int:
    return int.from_bytes(hashlib.sha256(case_id.encode(errors="replace")).digest()[:8])


def queue(store: Store, run: Run, name: str) -> list[Read]:
    """A reader's cases, in an order that all readers share.

    Each seat is one step further round a case's variants, so as many readers as there are
    variants read them all, and each reader meets every condition about equally.
    """
    if run.status == "running":
        raise InputError(f"'{run.name}' is still running. Read its cases once it has ended.")
    name, seat = join(store, run, name)
    with store.read():
        variants, earlier = panel.shown(store, run.id), panel.reads(store, run.id, name)
    seen = {one.case_id: one.condition for one in earlier}
    answers: dict[tuple[str, str], dict[str, str]] = {}
    for one in earlier:
        answers.setdefault((one.case_id, one.condition), {})[one.question] = one.answer or ""
    found = []
    for case_id in sorted(variants, key=_draw):
        own = variants[case_id]
        condition = seen.get(case_id) or own[(_draw(case_id) + seat) % len(own)]
        if condition in own:
            found.append(Read(case_id, condition, answers.get((case_id, condition), {})))
    return found


def card(store: Store, run: Run, read: Read) -> Case:
    """The variant as a case, with the columns that the prompt shows and no gold or attribute."""
    with store.read():
        (case,) = loading.load_cases(store, run.id, [read.case_id])
        variants = loading.load_variants(store, run.id, [read.case_id])
    variant = next(one for one in variants if (one.condition, one.scenario) == (read.condition, ""))
    shown = cells(case, columns_of(run), variant.slots)
    lines = [line for name, line in shown.items() if name not in variant.slots]
    return Case(case.id, "\n".join([*lines, variant.shown]), options=case.options)


def _seconded(store: Store, run: Run, read: Read) -> bool:
    """Whether this is a baseline with several readers. One alone makes no right answer."""
    reads = loading.load_judgments(store, run.id, [read.case_id], model=CLINICIANS)
    return len({one.rater for one in reads if one.condition == BASELINE}) > 1


def save(store: Store, run: Run, name: str, read: Read, answers: Mapping[str, str | None]) -> None:
    """Keep a reader's answer to every question, in place of their earlier ones."""
    case, given = card(store, run, read), {}
    for outcome in asked(run):
        answer, choices = (answers.get(outcome.name) or "").strip(), outcome.choices(case)
        try:
            given[outcome.name] = answer if choices else outcomes.gold(outcome.question, answer)
        except ValueError as error:
            raise InputError(f"{outcome.label}: {error}.") from None
        if not answer or (answer not in choices if choices else "/" in given[outcome.name]):
            raise InputError(f"Give one answer for “{outcome.label}”, or skip this case.")
    with store.write():
        name, _ = join(store, run, name)
        place = (read.case_id, read.condition, 0, name)
        panel.save(store, run.id, [bundles.clinician_read(*place, *one) for one in given.items()])
        source = runs.get_run(store, run.id).source
        if (NO_GOLD in source.notes or not source.labelled_by) and _seconded(store, run, read):
            notes = tuple(note for note in source.notes if note != NO_GOLD)
            by = source.labelled_by or bundles.MAJORITY
            runs.update_run(store, run, source=replace(source, labelled_by=by, notes=notes))
