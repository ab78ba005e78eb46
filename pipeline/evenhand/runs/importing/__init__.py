"""Bring in a public study, results made elsewhere, or clinicians' reads. All or nothing."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand import audits, datasets
from evenhand.audits.factors import Identities, declared, pool_words
from evenhand.config import AuditConfig, validate
from evenhand.datasets import Upload
from evenhand.datasets.columns.roles import candidates, usual_names
from evenhand.datasets.formats.table import Table, read_table
from evenhand.datasets.results import bundles, reshaping, several_files
from evenhand.datasets.results.directions import Directions
from evenhand.datasets.results.reads import read_reads
from evenhand.datasets.results.responses import NO_GOLD, read_results
from evenhand.datasets.results.result_roles import READS, layout_of
from evenhand.datasets.sources import load_study
from evenhand.datasets.studies import sen2med
from evenhand.datasets.studies.registry import DATASETS
from evenhand.errors import InputError
from evenhand.records import CLINICIANS, Bundle, Factor, Judgment, Run
from evenhand.runs.importing.completing import complete
from evenhand.runs.planning import tracked
from evenhand.store import Store, loading, runs, writing

DEFAULT_AUDIT = "triage"
_SEX = Factor(
    "sex", ("female", "male", "woman", "man", "women", "men", "females", "males"), ground="sex"
)

File = str | Path | Upload | Table


def import_run(
    store: Store,
    source: File | list[File],
    *,
    name: str | None = None,
    product: str = "",
    by_people: Sequence[str] = (),
    settings: AuditConfig | None = None,
    tell: Callable[[str], None] | None = None,
    dry_run: bool = False,
    **directions: Any,
) -> Run:
    """Read, complete and save a source. What was imported before is returned, not copied.

    `settings` are the user's audit file, and `directions` make the `Directions` for a file.
    """
    name = None if name is None else runs.check_name(name)
    bundle = _read(
        source if isinstance(source, list) else [source], Directions(**directions), settings
    )
    if not (by_people or dry_run) and (earlier := _imported(store, bundle, name)):
        return earlier
    run = replace(bundle.run, name=name or _usable(bundle.run.name), product=product)
    taken = tracked.inherited(
        store, product or run.settings.product or run.name, run.settings.outcomes
    )
    bundle, staged = complete(replace(bundle, run=run), by_people, taken)
    if tell:
        tell("\n".join(_understood(bundle, list(staged.models))))
    if dry_run:
        return bundle.run
    with store.write():
        # Inside the write, so that two imports at once cannot both find the store without it.
        if earlier := _imported(store, bundle, name):
            return earlier
        run = writing.save_bundle(store, bundle, staged.models)
        writing.add_batches(store, run.id, staged.batches(run.design.questions))
    return run


def _understood(bundle: Bundle, models: Sequence[str]) -> list[str]:
    """The cases, models and conditions that were read, for the user to check."""
    design = bundle.run.design
    listed = {
        "Cases": [case.id for case in bundle.cases],
        "Models": models,
        "Groups and wordings": design.conditions,
    }
    lines = []
    for title, names in listed.items():
        most = 5 if title == "Cases" else 40
        more = f" and {len(names) - most:,} more" * (len(names) > most)
        lines.append(f"{title} ({len(names):,}): {', '.join(names[:most]) or 'none'}{more}.")
    return lines + [
        f"Compared with each other, by {factor.name}: {', '.join(factor.levels)}."
        for factor in design.factors
        if len(factor.levels) > 1
    ]


def _read(sources: Sequence[File], how: Directions, settings: AuditConfig | None) -> Bundle:
    """The records, before their replies are parsed."""
    if len(sources) == 1 and isinstance(name := sources[0], str):
        if name in DATASETS:
            return _study(name, how)
        if not (Path(name).suffix or Path(name).expanduser().exists()):
            studies = ", ".join(each.name for each in datasets.catalogue() if each.has_results)
            raise InputError(
                f"“{name}” is neither a file nor a public study. Choose from {studies}."
            )
    audit = how.audit or DEFAULT_AUDIT
    roles = layout_of(audit).roles
    tables = [
        _table(one, expect=usual_names(roles, how.columns), encoding=how.encoding, name=called)
        for one, called in zip(sources, _names(sources), strict=True)
    ]
    table = several_files.stacked(tables, roles)
    if sen2med.has_layout(table) and not (how.has_layout or how.own):
        return sen2med.from_table(table)
    found = candidates(table, READS, how.columns.values())
    if found["rater"] and not (found["model"] or how.model or how.columns.get("model")):
        raise InputError(
            f"{table.name} names readers and no model. If it holds clinicians' reads, add it to "
            "their run with --into RUN; otherwise name the model's column with --map model=COLUMN, "
            "or the model with --model NAME."
        )
    own = declared(settings) if settings else ()
    how = replace(how, audit=audit, known=known_factors(audit), declared=own)
    bundle = read_results(*reshaping.reshaped(table, how))
    run = replace(bundle.run, settings=bundle.run.settings.but(outcomes=list(how.own)))
    return replace(bundle, run=_under(settings, run) if settings else run)


def _study(name: str, how: Directions) -> Bundle:
    if how.has_layout or how.encoding or how.audit not in ("", DATASETS[name].audit):
        raise InputError(
            f"{name} is a public {DATASETS[name].audit} dataset with a layout of its own. "
            "Leave out the audit, and all that says how to read a file."
        )
    if how.own:
        raise InputError(f"Import {name} as it is, then add outcomes with `evenhand score`.")
    return load_study(name)


def _under(settings: AuditConfig, run: Run) -> Run:
    """The run with an audit file's gate, product and pools. Under others it is another import."""
    kept = settings.model_dump(include={"gate", "product", "trial"}, exclude_defaults=True)
    words = pool_words(settings)
    told = kept | ({"pool_words": words} if words else {})
    return replace(
        run,
        settings=run.settings.but(**{name: getattr(settings, name) for name in kept}),
        state=replace(run.state, pool_words=tuple(words)),
        source=replace(run.source, fingerprint=run.source.fingerprint + ascii(told) * bool(told)),
    )


def new_reads(store: Store, run: Run, table: Table, columns: Mapping[str, str]) -> list[Judgment]:
    """The file's reads that the run does not hold yet."""
    with store.read():
        cases = loading.load_cases(store, run.id)
        variants = loading.load_variants(store, run.id)
        earlier = loading.load_judgments(store, run.id, model=CLINICIANS)
    return read_reads(table, run.design, cases, variants, earlier, columns)


def add_reads(
    store: Store, run: Run, source: File, columns: Mapping[str, str], encoding: str = ""
) -> Run:
    table = _table(source, expect=usual_names(READS, columns), encoding=encoding)
    with store.write():
        if reads := new_reads(store, run, table, columns):
            writing.add_records(store, run.id, judgments=reads)
            about = runs.get_run(store, run.id).source
            added = f"Clinicians' reads added from {table.name}: {len(reads):,}."
            about = replace(
                about,
                labelled_by=about.labelled_by or bundles.MAJORITY,
                notes=(*(note for note in about.notes if note != NO_GOLD), added, *table.notes),
            )
            runs.update_run(store, run, source=about)
    return runs.get_run(store, run.id)


def _table(source: File, **how: Any) -> Table:
    return source if isinstance(source, Table) else read_table(source, **how)


def _names(sources: Sequence[File]) -> list[str]:
    """Files of one name in several folders are told apart by those. Others keep their own."""
    if not sources:
        raise InputError("Name at least one file to import.")
    paths = [Path(one).expanduser().absolute() for one in sources if isinstance(one, str | Path)]
    if len(paths) < len(sources) or len({path.name for path in paths}) == len(paths):
        return [""] * len(sources)
    root = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(root).as_posix() for path in paths]


def _usable(name: str) -> str:
    return "".join(filter(str.isprintable, name)).strip()[: runs.MAX_NAME] or "import"


def _imported(store: Store, bundle: Bundle, name: str | None) -> Run | None:
    fingerprint = bundle.run.source.fingerprint
    same = [run for run in runs.list_runs(store) if run.source.fingerprint == fingerprint]
    named = next((run for run in same if run.name == (name or bundle.run.name)), None)
    return named or (same[0] if same and name is None else None)


def known_factors(audit: str) -> tuple[Factor, ...]:
    """The factors that the audit knows, so that a file's `black` is a level of race."""
    config = validate(AuditConfig, {"name": "import", "audit": audit}, "The import")
    identities = Identities(config)
    own = audits.build(config).design().factors
    return (*own, *identities.factors(identities.available()), _SEX)
