"""Bring runs in, list and manage them, and take their records out."""

import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from evenhand import datasets, waiting
from evenhand.api.places import RunLike, StoreLike, open_run, open_store, whole_file
from evenhand.config import load_audit
from evenhand.datasets.formats import spreadsheet
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.store import export as exporting
from evenhand.store import progress as counts
from evenhand.store import runs

FORMATS = ("jsonl", "csv", "parquet")
_RECORDED_AT_ONCE = 10_000
_RUN_COLUMNS = "name audit status responses planned source parent created message id"


def list_datasets() -> pd.DataFrame:
    """The public datasets. `results` marks those that hold models' answers, and can be imported."""
    return pd.DataFrame(
        {
            "name": dataset.name,
            "audit": dataset.audit,
            "holds": dataset.holds,
            "results": dataset.has_results,
            "bytes": dataset.size,
            "local": datasets.is_local(dataset.name),
            "credit": dataset.credit,
            "terms": dataset.terms,
        }
        for dataset in datasets.catalogue()
    )


def list_runs(*, store: StoreLike = None) -> pd.DataFrame:
    """Every run in the store, newest first."""
    opened = open_store(store)
    with opened.read():
        found = runs.list_runs(opened)
        names = {run.id: run.name for run in found}
        held = {run.id: counts.total_responses(opened, run.id) for run in found}
    return pd.DataFrame(
        [
            (
                *(run.name, run.audit, run.status, held[run.id], run.planned or held[run.id]),
                *(run.source.kind, names.get(run.parent_id, ""), run.created, run.message, run.id),
            )
            for run in found
        ],
        columns=_RUN_COLUMNS.split(),
    )


def import_run(
    source: str | Path | Iterable[str | Path],
    *,
    name: str | None = None,
    audit: str | None = None,
    columns: Mapping[str, str] | None = None,
    levels: Sequence[str] = (),
    encoding: str = "",
    into: RunLike | None = None,
    progress: waiting.Progress | None = None,
    store: StoreLike = None,
    by_people: Sequence[str] = (),
    config: str | Path | None = None,
    grounds: Mapping[str, str] | None = None,
    model: str = "",
    each_file: str = "",
    factors: Mapping[str, Sequence[str]] | None = None,
    dry_run: bool = False,
    tell: Callable[[str], None] | None = None,
) -> Run:
    """Import a public study or files of results, or add clinicians' reads `into` a run.

    Args:
        source: a public study's name, a file, or several files that make one run.
        name: the new run's name.
        audit: general, triage, qa or notes. Default: triage, or with `config` its own or general.
        columns: the file's column for each role whose name is not a usual one. A pattern,
            as in `{"response": "reply_*"}`, names a column for each group.
        levels: an urgency scale, from low to high.
        encoding: of a text file that is not UTF-8, UTF-16 or Windows-1252.
        into: the run whose cases the file's clinicians read.
        progress: is called with a stage, how much of it is done, and its size.
        by_people: the conditions whose variants people made or checked, or `all`.
        config: an audit file, whose outcomes are read from the replies. Any factors, gate and
            product in it apply too.
        grounds: the protected ground that each named factor tests, or `none`. It also corrects
            a file that is imported already.
        model: the model's name, where no column gives it. Default: after the file.
        each_file: what a file's name stands for, where that is not plain: condition, model, case,
            sample or part, or a pattern such as `{model}_{condition}`.
        factors: conditions that are levels of one thing, as in `{"income": ["rich", "poor"]}`.
        dry_run: save nothing, and return the run as it would be.
        tell: is given the cases, models and conditions that were understood, before any is saved.
    """
    from evenhand.review import versions
    from evenhand.review.grounds import checked, state
    from evenhand.runs import importing

    stated = {factor: checked(ground) for factor, ground in (grounds or {}).items()}
    settings = load_audit(config) if config else None
    if settings and not audit:
        audit = settings.audit if {"audit", "models"} & settings.model_fields_set else "general"
    opened = open_store(store, patient=True)
    one = str | Path | datasets.Upload
    sources: list[importing.File] = [source] if isinstance(source, one) else [*source]
    if into and (name or levels or by_people or settings or model or each_file or factors):
        raise InputError(
            "Reads take the name, levels, outcomes and variants of their run. Leave those out."
        )
    if into and (dry_run or len(sources) != 1):
        raise InputError("Reads are added one file at a time, and have no dry run.")
    with waiting.showing(progress):
        if into:
            run = importing.add_reads(*open_run(into, opened), sources[0], columns or {}, encoding)
        else:
            run = importing.import_run(
                opened,
                sources,
                name=name,
                audit=audit or "",
                columns=columns or {},
                levels=levels or (),
                encoding=encoding,
                by_people=[by_people] if isinstance(by_people, str) else by_people,
                own=settings.outcomes if settings else (),
                settings=settings,
                model=model,
                each_file=each_file,
                factors=factors or {},
                dry_run=dry_run,
                tell=tell,
            )
    if dry_run:
        return run
    run = state(opened, run, stated) if stated else run
    # The verdict of a large run takes longer than its import, and can wait until it is wanted.
    if run.planned <= _RECORDED_AT_ONCE:
        versions.record(opened, run)
    return run


def rename(run: RunLike, name: str, *, store: StoreLike = None) -> Run:
    """Give a run another name.

    Args:
        name: its new name.
    """
    return runs.rename_run(*open_run(run, store), name)


def delete(run: RunLike, *, store: StoreLike = None) -> None:
    """Delete a run, with its labels. Other runs stay whole, and so does the product's record."""
    from evenhand.review import versions

    versions.delete(*open_run(run, store))


def export(
    run: RunLike,
    table: str = "responses",
    *,
    output: str | Path | IO[bytes] | None = None,
    format: str | None = None,
    store: StoreLike = None,
) -> pd.DataFrame | None:
    """A run's variants, responses or judgments: returned, or written to `output` in batches.

    Args:
        table: variants, responses or judgments.
        output: a path, or a file open for bytes.
        format: jsonl, csv or parquet. Default: the file's suffix, then jsonl.
    """
    if table not in exporting.TABLES:
        raise InputError(f"There is no table '{table}'. Choose from {', '.join(exporting.TABLES)}.")
    suffix = Path(output).suffix[1:].lower() if isinstance(output, str | Path) else ""
    format = format or (suffix if suffix in FORMATS else "jsonl")
    if format not in FORMATS:
        raise InputError(f"There is no format '{format}'. Choose from {', '.join(FORMATS)}.")
    opened, found = open_run(run, store)
    with closing(exporting.batches(opened, found, table)) as batches:
        if output is None:
            return pa.concat_tables(batches).to_pandas()
        if isinstance(output, str | Path):
            with whole_file(output, opened) as file:
                _write(batches, format, file)
        else:
            _write(batches, format, output)
    return None


def _write(batches: Iterable[Any], format: str, file: IO[bytes]) -> None:
    if format == "csv":
        frames = (batch.to_pandas(integer_object_nulls=True) for batch in batches)
        spreadsheet.write_csv(frames, file)
    elif format == "jsonl":
        for batch in batches:
            lines = (json.dumps(row, default=str) + "\n" for row in batch.to_pylist())
            file.write("".join(lines).encode())
    else:
        from pyarrow import parquet

        parts = iter(batches)
        first = next(parts)
        with parquet.ParquetWriter(file, first.schema) as writer:
            for batch in itertools.chain([first], parts):
                writer.write(batch)
