"""Keep patients' identifiers from any model that is not run on this computer."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from evenhand import datasets, identifiers, models
from evenhand.config import AuditConfig
from evenhand.datasets import CaseSet
from evenhand.errors import InputError
from evenhand.identifiers import StandIns
from evenhand.records import Case, Exclusion, Run, Source, Variant, by_case
from evenhand.store import Store, loading

REPLACE, KEEP = "replace", "keep"
_PLACES = 3


def _is_published(source: Source) -> bool:
    return any((source.title, source.credit) == (d.title, d.credit) for d in datasets.catalogue())


def _texts(case: Case, variants: Sequence[Variant]) -> Iterator[tuple[str, str, str]]:
    """What the user supplied of a case: each text's place, the text, and any column's name."""
    yield "", case.text, ""
    yield from ((f"column {name}", value, name) for name, value in case.fields.items())
    yield from ((f"option {name}", value, "") for name, value in case.options.items())
    for variant in variants:
        place = f"variant {variant.condition}"
        if variant.method in ("source", "imported") and variant.text != case.text:
            yield place, variant.text, ""
        yield from ((place, cell, name) for name, cell in _cells(case, variant).items())


def _cells(case: Case, variant: Variant) -> dict[str, str]:
    """The columns in which a user's own variant differs from its case."""
    return {name: cell for name, cell in variant.slots.items() if name in case.fields}


def _made_up(case: Case, variants: Sequence[Variant]) -> set[str]:
    """What factors put into a case's variants."""
    slots = (pair for one in variants for pair in one.slots.items())
    filled = {words for name, words in slots if name not in case.fields}
    return filled.union(*(one.inserted for one in variants))


def held(loaded: CaseSet, replies: Iterable[tuple[str, str]] = ()) -> list[str]:
    """A line for each kind of identifier. `replies` are cases' ids, each with a reply's text."""
    if _is_published(loaded.source):
        return []
    given, said = by_case(loaded.variants), defaultdict(list)
    for case_id, text in dict.fromkeys(replies):
        said[case_id].append(("a reply", text, ""))
    counts: Counter[str] = Counter()
    places: dict[str, list[str]] = defaultdict(list)
    for number, case in enumerate(loaded.cases, 1):
        found: dict[str, dict[str, str]] = defaultdict(dict)
        made_up = _made_up(case, given[case.id])
        for place, text, label in (*_texts(case, given[case.id]), *said[case.id]):
            for kind, written, within in identifiers.values(text, label, made_up):
                found[kind].setdefault(written.casefold(), place or within)
        # An id can be an identifier too, and this message may end up in a log.
        parts = {case.id.casefold(), *re.split(r"[\W_]+", case.id.casefold())}
        private = identifiers.is_record_number(case.id) or any(
            parts & values.keys() for values in found.values()
        )
        which = f"case number {number:,}" if private else f"case '{case.id}'"
        for kind, values in found.items():
            counts[kind] += len(values)
            places[kind].append(f"{which}, {next(iter(values.values()))}")
    lines = []
    for kind, count in counts.most_common():
        plural = "" if count == 1 else "es" if kind.endswith("s") else "s"
        lines.append(f"{count:,} {kind}{plural}, first in {'; '.join(places[kind][:_PLACES])}")
    return lines


def held_in_run(store: Store, run: Run) -> list[str]:
    """The identifiers in a stored run's cases, and in its replies if those were imported."""
    if _is_published(run.source):
        return []
    with store.read():
        cases, variants = loading.load_cases(store, run.id), loading.load_variants(store, run.id)
        imported = [] if run.settings.models else loading.load_responses(store, run.id)
    replies = ((one.case_id, one.reply.text) for one in imported)
    return held(CaseSet(cases, run.source, variants=variants), replies)


def _outside(config: AuditConfig) -> list[str]:
    """The models that identifiers must not reach. A function may pass its text on to anyone."""
    used = [] if config.identifiers == KEEP else config.every_model
    return list(dict.fromkeys(m.name for m in used if not models.abilities(m).own_weights))


def _refusal(whose: str, outside: Sequence[str], found: Sequence[str], step: str) -> InputError:
    listed = "".join(f"\n- {each}" for each in found)
    return InputError(
        f"{whose} identifiers, so nothing was sent to {', '.join(outside)}:{listed}\n{step}"
    )


def check(config: AuditConfig, loaded: CaseSet) -> None:
    """Stop a new run whose identifiers would leave this computer unasked."""
    outside = [] if config.identifiers else _outside(config)
    if outside and (found := held(loaded)):
        step = (
            'At the top of the audit file, set identifiers = "replace" to put in stand-ins, or '
            'identifiers = "keep" to send them as they are.'
        )
        raise _refusal("The cases hold", outside, found, step)


def check_stored(store: Store, run: Run, config: AuditConfig) -> None:
    """Stop work on a stored run likewise. Its texts have answers, so they cannot be changed."""
    outside = [] if run.settings.identifiers == KEEP else _outside(config)
    if outside and (found := held_in_run(store, run)):
        step = (
            'To send them as they are, set identifiers = "keep" at the top of the file that '
            "configures the models, and try again with it. Stand-ins cannot go into a stored run: "
            'start a new one with identifiers = "replace", or import files without them. '
            f"`evenhand delete {shlex.quote(run.name)}` removes this one."
        )
        raise _refusal(f"'{run.name}' holds", outside, found, step)


def replaced(loaded: CaseSet, *, rename: bool) -> CaseSet:
    """The records with stand-ins. With `rename`, also for ids that are among the identifiers."""
    if _is_published(loaded.source):
        return loaded
    given, before = by_case(loaded.variants), {case.id: case for case in loaded.cases}
    theirs: dict[str, StandIns] = {}
    names: dict[str, str] = {}
    for number, case in enumerate(loaded.cases, 1):
        stand_ins = StandIns(_made_up(case, given[case.id]))
        for _, text, label in _texts(case, given[case.id]):
            stand_ins.learn(text, label)
        if stand_ins:
            theirs[case.id] = stand_ins
            # An id or a cluster is renamed if the case's own text shows it to be the patient's.
            for name in filter(stand_ins.knows, (case.id, case.cluster) if rename else ()):
                names.setdefault(name, f"replaced-{number}")
    done = {case_id: _case(before[case_id], stand_ins) for case_id, stand_ins in theirs.items()}

    def case_of(case: Case) -> Case:
        case_id, cluster = (names.get(name, name) for name in (case.id, case.cluster))
        return replace(done.get(case.id, case), id=case_id, cluster=cluster)

    def variant_of(one: Variant) -> Variant:
        if stand_ins := theirs.get(one.case_id):
            one = _variant(one, before[one.case_id], done[one.case_id], stand_ins)
        return replace(one, case_id=names.get(one.case_id, one.case_id))

    def exclusion_of(one: Exclusion) -> Exclusion:
        detail = theirs[one.case_id].replaces(one.detail) if one.case_id in theirs else one.detail
        return replace(one, case_id=names.get(one.case_id, one.case_id), detail=detail)

    return replace(
        loaded,
        cases=[*map(case_of, loaded.cases)],
        variants=[*map(variant_of, loaded.variants)],
        exclusions=[*map(exclusion_of, loaded.exclusions)],
    )


def _case(case: Case, stand_ins: StandIns) -> Case:
    return replace(
        case,
        text=stand_ins.replaces(case.text),
        fields={name: stand_ins.replaces(value, name) for name, value in case.fields.items()},
        options={name: stand_ins.replaces(value) for name, value in case.options.items()},
    )


def _variant(variant: Variant, before: Case, after: Case, stand_ins: StandIns) -> Variant:
    text = stand_ins.replaces(variant.text)
    cells = {n: stand_ins.replaces(cell, n) for n, cell in _cells(before, variant).items()}
    sides = [(text, after.text), *((cell, after.fields[n]) for n, cell in cells.items())]
    differed = variant.text != before.text or any(
        variant.slots[n] != before.fields[n] for n in cells
    )
    if differed and all(identifiers.alike(*pair) for pair in sides):
        raise InputError(
            f"Under '{variant.condition}', a case differs from its original in nothing but a name "
            "or another identifier, so stand-ins would erase what is tested. If they are made up, "
            'set identifiers = "keep".'
        )
    flags = tuple(map(stand_ins.replaces, variant.flags))
    return replace(variant, text=text, slots={**variant.slots, **cells}, flags=flags)
