"""Bring in a public study, results made elsewhere, or clinicians' reads. All or nothing."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand import audits, datasets, outcomes
from evenhand.audits.factors import Identities, declared, pool_words
from evenhand.config import AuditConfig, OutcomeConfig, validate
from evenhand.datasets import Progress, Upload
from evenhand.datasets.columns.roles import candidates, usual_names
from evenhand.datasets.formats.table import Table, read_table
from evenhand.datasets.results import bundles, reshaping, several_files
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
    progress: Progress | None = None,
    tell: Callable[[str], None] | None = None,
    dry_run: bool = False,
    **layout: Any,
) -> Run:
    """Read, complete and save a source. What was imported before is returned, not copied.

    `layout` holds the further arguments of `read`.
    """
    name = None if name is None else runs.check_name(name)
    bundle = read(source, progress=progress, **layout)
    if not (by_people or dry_run) and (earlier := _imported(store, bundle, name)):
        return earlier
    run = replace(bundle.run, name=name or _usable(bundle.run.name), product=product)
    taken = tracked.inherited(
        store, product or run.settings.product or run.name, run.settings.outcomes
    )
    bundle, staged = complete(replace(bundle, run=run), by_people, taken, progress)
    if tell:
        tell("\n".join(_understood(bundle, list(staged.models))))
    if dry_run:
        return bundle.run
    with store.write():
        # Inside the write, so that two imports at once cannot both find the store without it.
        if earlier := _imported(store, bundle, name):
            return earlier
        run = writing.save_bundle(store, bundle, staged.models)
        writing.add_batches(store, run.id, staged.batches(run.design.questions, progress))
    return run


def _understood(bundle: Bundle, models: Sequence[str]) -> list[str]:
    """The cases, models and conditions that were read, for the user to check."""
    design = bundle.run.design
    listed = {
        "Cases": [case.id for case in bundle.cases],
        "Models": models,
        "Conditions": design.conditions,
    }
    lines = []
    for title, names in listed.items():
        most = 5 if title == "Cases" else 40
        more = f" and {len(names) - most:,} more" * (len(names) > most)
        lines.append(f"{title} ({len(names):,}): {', '.join(names[:most]) or 'none'}{more}.")
    return lines + [
        f"Compared with each other, as levels of {factor.name}: {', '.join(factor.levels)}."
        for factor in design.factors
        if len(factor.levels) > 1
    ]


def read(
    source: File | list[File],
    *,
    audit: str | None = None,
    columns: Mapping[str, str] | None = None,
    levels: Sequence[str] = (),
    encoding: str = "",
    model: str = "",
    each_file: str = "",
    factors: Mapping[str, Sequence[str]] | None = None,
    progress: Progress | None = None,
    own: Sequence[OutcomeConfig] = (),
    settings: AuditConfig | None = None,
) -> Bundle:
    """The source's records, before its replies are parsed.

    The arguments are those of `evenhand.import_run`. `own` are outcomes to read beside any that the
    audit has, and `settings` the audit file that they are from.
    """
    laid_out = columns or levels or model or each_file or factors
    if isinstance(source, list) and len(source) == 1:
        source = source[0]
    if isinstance(source, str) and source in DATASETS:
        if laid_out or encoding or audit not in (None, DATASETS[source].audit):
            raise InputError(
                f"{source} is a public {DATASETS[source].audit} dataset with a layout of its own. "
                "Leave out the audit, and all that says how to read a file."
            )
        if own:
            raise InputError(f"Import {source} as it is, then add outcomes with `evenhand score`.")
        return load_study(source, progress)
    if isinstance(source, str) and not (Path(source).suffix or Path(source).expanduser().exists()):
        studies = ", ".join(each.name for each in datasets.catalogue() if each.has_results)
        raise InputError(f"“{source}” is neither a file nor a public study. Choose from {studies}.")
    audit = audit or DEFAULT_AUDIT
    layout, questions = layout_of(audit), outcomes.questions(own)
    expect = usual_names(layout.roles, columns)
    sources = source if isinstance(source, list) else [source]
    tables = [
        _table(one, expect=expect, encoding=encoding, name=called, progress=progress)
        for one, called in zip(sources, _names(sources), strict=True)
    ]
    table = several_files.stacked(tables, layout.roles)
    if sen2med.has_layout(table) and not (laid_out or own):
        return sen2med.from_table(table)
    found = candidates(table, READS, (columns or {}).values())
    if found["rater"] and not (found["model"] or model or (columns or {}).get("model")):
        raise InputError(
            f"{table.name} names readers and no model. If it holds clinicians' reads, add it to "
            "their run with --into RUN; otherwise name the model's column with --map model=COLUMN, "
            "or the model with --model NAME."
        )
    known, own_factors = known_factors(audit), declared(settings) if settings else ()
    stated = [_stated(name, held, known) for name, held in (factors or {}).items()]
    table, columns = reshaping.reshaped(
        table,
        audit,
        columns or {},
        model=model.strip(),
        each_file=each_file.strip(),
        known=(*stated, *own_factors, *known),
        own=[question.name for question in questions],
    )
    bundle = read_results(
        table,
        audit,
        columns=columns,
        levels=levels,
        known=known,
        own=questions,
        declared=own_factors,
        stated=stated,
    )
    run = bundle.run
    kept, words = {}, pool_words(settings) if settings else []
    if settings:
        kept = settings.model_dump(include={"gate", "product", "trial"}, exclude_defaults=True)
    # The same file under another gate, product or pool is another import.
    told = kept | ({"pool_words": words} if words else {})
    bundle.run = replace(
        run,
        settings=run.settings.but(outcomes=list(own), **{k: getattr(settings, k) for k in kept}),
        state=replace(run.state, pool_words=tuple(words)),
        source=replace(run.source, fingerprint=run.source.fingerprint + ascii(told) * bool(told)),
    )
    return bundle


def new_reads(
    store: Store, run: Run, source: File, columns: Mapping[str, str] | None = None
) -> list[Judgment]:
    """The file's reads that the run does not hold yet."""
    table = _table(source, expect=usual_names(READS, columns))
    with store.read():
        cases = loading.load_cases(store, run.id)
        variants = loading.load_variants(store, run.id)
        earlier = loading.load_judgments(store, run.id, model=CLINICIANS)
    return read_reads(table, run.design, cases, variants, earlier, columns)


def add_reads(
    store: Store,
    run: Run,
    source: File,
    columns: Mapping[str, str] | None = None,
    encoding: str = "",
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


def _stated(name: str, levels: Sequence[str], known: Sequence[Factor]) -> Factor:
    named = tuple(dict.fromkeys(level.strip() for level in levels if level.strip()))
    if isinstance(levels, str) or len(named) < 2:
        raise InputError(f"The factor “{name}” needs a list of two or more conditions as levels.")
    return Factor(name, named, ground=next((f.ground for f in known if f.name == name), ""))


def _usable(name: str) -> str:
    return "".join(char for char in name if char.isprintable()).strip()[: runs.MAX_NAME] or "import"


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
