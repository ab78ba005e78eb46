"""Commands that bring runs in, list and manage them, and take their records out."""

import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, confirm

import evenhand
from evenhand.cli import show
from evenhand.cli.calling import call, listed, opened
from evenhand.cli.options import Encoding, Json, NewName, RunName, pairs
from evenhand.errors import InputError

if TYPE_CHECKING:
    from evenhand.records import Run
    from evenhand.store import Store


def runs(json: Json = False) -> None:
    """List the runs in the store."""
    frame = listed(evenhand.list_runs)
    if frame.empty:
        show.say("No runs yet. Try `evenhand init` and `evenhand run`, or `evenhand import`.")
    else:
        frame["created (UTC)"] = frame["created"]
        plain = dict.fromkeys(["name", "audit", "status", "source", "parent"], "")
        counts = {"responses": ",", "planned": ",", "created (UTC)": "%Y-%m-%d %H:%M"}
        show.table(frame, plain | counts)


def datasets(json: Json = False) -> None:
    """List the public datasets, with their credit and terms."""
    frame = listed(evenhand.list_datasets)
    for row in frame.itertuples():
        size = "on this machine" if row.local else f"{row.bytes / 1e6:.1f} MB to download"
        use = f"`evenhand import {row.name}`, or " if row.results else ""
        show.say(f"{row.name} ({row.audit}; {size})\n  {row.holds}")
        show.say(f"  Credit: {row.credit}\n  Terms: {row.terms}")
        show.say(f'  Use: {use}cases = "{row.name}" in an audit file\n')


def import_(
    source: Annotated[
        list[str], Argument(metavar="NAME|FILE...", help="A public study, or your results.")
    ],
    name: NewName = None,
    audit: Annotated[
        str | None, Option(metavar="KIND", help="general, triage, qa or notes.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option(
            "--map",
            metavar="ROLE=COLUMN",
            help='Say what a column holds. "response=reply_*" is a column for each group.',
        ),
    ] = None,
    model: Annotated[
        str, Option(metavar="NAME", help="The model, if no column names it.", show_default=False)
    ] = "",
    each_file: Annotated[
        str,
        Option(metavar="WHAT", help="condition, model, case, sample or part.", show_default=False),
    ] = "",
    factor: Annotated[
        list[str] | None,
        Option(metavar="NAME=LEVEL,LEVEL", help="Conditions to compare with each other."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what was understood, and save nothing.")
    ] = False,
    levels: Annotated[str, Option(metavar="LOW,...,HIGH", help="An urgency scale.")] = "",
    encoding: Encoding = "",
    config: Annotated[
        Path | None, Option(metavar="FILE", help="An audit file with the outcomes to read.")
    ] = None,
    by_people: Annotated[
        list[str] | None,
        Option(metavar="CONDITION|all", help="People made or checked these variants: flag none."),
    ] = None,
    into: Annotated[
        str | None, Option(metavar="RUN", help="Add a file of clinicians' reads to this run.")
    ] = None,
    ground: Annotated[
        list[str] | None,
        Option(metavar="FACTOR=GROUND", help="The protected ground that a factor tests, or none."),
    ] = None,
) -> None:
    """Import a public study, or results made elsewhere."""
    from evenhand.store.runs import list_runs

    store = opened(patient=True)
    mapping = dict(pairs("--map", "ROLE=COLUMN", columns, may_be_empty=True))
    factors = {n: held.split(",") for n, held in pairs("--factor", "NAME=LEVEL,LEVEL", factor)}
    before = {(run.id, run.revision) for run in list_runs(store)}
    run = call(
        evenhand.import_run,
        columns=mapping,
        levels=[level.strip() for level in levels.split(",")] if levels else (),
        grounds=dict(pairs("--ground", "FACTOR=GROUND", ground)),
        factors=factors,
    )
    notes = [f"Note: {note}" for note in run.source.notes]
    if dry_run:
        show.say("\n".join([*notes, "Nothing was saved."]))
    elif (run.id, run.revision) in before:
        show.say(f"Already imported, as '{run.name}'. Nothing was added.")
    elif into:
        show.say("\n".join([f"Added the clinicians' reads to '{run.name}'.", *notes]))
    else:
        _tell_imported(store, run, notes)


def _tell_imported(store: "Store", run: "Run", notes: list[str]) -> None:
    from evenhand import analysis
    from evenhand.results.verdict import pairing
    from evenhand.review import grounds
    from evenhand.runs.asking import failures
    from evenhand.store import loading, progress

    statuses = progress.count_statuses(store, run.id)
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    show.say(f"Imported '{run.name}': {sum(statuses.values()):,} responses ({counts}).")
    for line in failures.unread(store, run):
        show.say(line)
    if tested := ", ".join(f"{one.name}={grounds.of(one)}" for one in run.design.factors):
        show.say(f"Protected grounds: {tested}. To correct one, add --ground FACTOR=GROUND.")
    if run.source.kind == "file" and any(one.reference for one in run.design.factors):
        show.say("To compare with other groups, import with --map reference=LEVEL,LEVEL.")
    for label, text in (("Credit", run.source.credit), ("Terms", run.source.terms)):
        if text:
            show.say(f"{label}: {text}")
    for rule, count in Counter(e.rule for e in loading.load_exclusions(store, run.id)).items():
        show.say(f"Left out: {rule} ({count:,})")
    for note in notes:
        show.say(note)
    for caveat in pairing.unpaired(analysis.load(store, run), analysis.View()):
        show.say(f"Warning: {caveat.text}")


def export(
    run: RunName,
    table: Annotated[str, Option(metavar="variants|responses|judgments")] = "responses",
    format: Annotated[
        str | None, Option(metavar="jsonl|csv|parquet", help="[default: the suffix, or jsonl]")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="[default: stdout]")
    ] = None,
) -> None:
    """Write a run's variants, responses or judgments as a table."""
    if output:
        call(evenhand.export)
        show.note(f"Wrote {output}.")
        return
    if format == "parquet" and sys.stdout.isatty():
        raise InputError("Parquet is not text. Name a file with -o.")
    # Through a file, so that a slow reader of the pipe does not keep the store from other runs.
    with tempfile.TemporaryFile() as spool:
        call(evenhand.export, output=spool)
        spool.seek(0)
        with show.paused():
            shutil.copyfileobj(spool, sys.stdout.buffer)
            sys.stdout.buffer.flush()


def rename(
    run: RunName, name: Annotated[str, Argument(metavar="NAME", help="Its new name.")]
) -> None:
    """Give a run another name."""
    renamed = call(evenhand.rename)
    show.say(f"'{run}' is now '{renamed.name}'.")


def delete(
    run: RunName,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete a run, with its labels. Other runs stay whole."""
    from evenhand.store.runs import get_run

    found = get_run(opened(), run)
    with show.paused():
        if not yes and sys.stdin.isatty() and not confirm(f"Delete '{found.name}' for good?"):
            return
    call(evenhand.delete, run=found)
    show.say(f"Deleted '{found.name}'.")
