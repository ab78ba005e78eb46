"""Commands that ask models."""

import shlex
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

import evenhand
from evenhand.cli import show
from evenhand.cli.options import (
    DEFAULT_FILE,
    AuditFile,
    ConfigFile,
    Fresh,
    NewName,
    Reuse,
    RunName,
    StorePath,
    Trial,
    store_at,
    warn,
    watching,
)
from evenhand.errors import RunStoppedError

if TYPE_CHECKING:
    from evenhand.records import Run
    from evenhand.runs.asking.execute import RunResult
    from evenhand.runs.previews.estimate import Estimate

batch = Typer(help="Send a run's requests as OpenAI Batch files.", no_args_is_help=True)


def init(
    audit: Annotated[str, Argument(metavar="[general|triage|qa|notes]")] = "triage",
    output: Annotated[Path, Option("--output", "-o", metavar="FILE")] = DEFAULT_FILE,
    store: StorePath = None,
) -> None:
    """Write a commented audit file."""
    path = evenhand.init(audit, output)
    show.say(f"Wrote {path}. Name your model in it, then `evenhand run --dry-run`.")


def run(
    file: AuditFile = DEFAULT_FILE,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the bill, and send nothing.")] = False,
    reuse: Reuse = None,
    fresh: Fresh = False,
    name: NewName = None,
    trial: Trial = None,
    store: StorePath = None,
) -> None:
    """Run the audit that a file describes."""
    opened = store_at(store, patient=True)
    if dry_run:
        _show_estimate(evenhand.estimate(file, reuse=reuse, fresh=fresh, store=opened))
        return
    with watching() as watcher:
        result = evenhand.run(
            file, name=name, trial=trial, reuse=reuse, fresh=fresh, watcher=watcher, store=opened
        )
    _show_result(result)


def resume(
    run: RunName,
    config: ConfigFile = None,
    everything: Annotated[
        bool, Option("--all", help="Also ask for what was left out once settled.")
    ] = False,
    store: StorePath = None,
) -> None:
    """Ask only for what an unfinished run still lacks."""
    opened = store_at(store, patient=True)
    with watching() as watcher:
        result = evenhand.resume(
            run, config=config, everything=everything, watcher=watcher, store=opened
        )
    _show_result(result)


def judge(run: RunName, config: ConfigFile = None, store: StorePath = None) -> None:
    """Judge a run's responses, keeping other judges' verdicts."""
    opened = store_at(store, patient=True)
    with watching() as watcher:
        result = evenhand.judge(run, config=config, watcher=watcher, store=opened)
    _show_result(result)


def _show_result(result: "RunResult") -> None:
    done = result.run
    counts = ", ".join(f"{count:,} {status}" for status, count in result.statuses.items())
    held = sum(result.statuses.values())
    planned = f" of {done.planned:,}" if done.planned > held else ""
    show.say(f"'{done.name}' is {done.status}: {held:,}{planned} responses ({counts or 'none'}).")
    cost = f", costing about {result.cost:,.4g}" if result.cost else ""
    show.say(f"Made {result.asked:,} calls{cost}, and reused {result.reused:,} earlier answers.")
    if result.reused_span:
        ages = " to ".join(dict.fromkeys(_age(moment) for moment in result.reused_span[::-1]))
        show.say(f"Those are {ages} old. If what gave them has changed since, use --fresh.")
    warn(result.warnings)
    name = shlex.quote(done.name)
    if done.status != "complete":
        show.note(f"{done.message} `evenhand resume {name}` goes on from here.")
        raise Exit(RunStoppedError.exit_code)
    _show_settled(done)
    show.say(f"Next: `evenhand concerns {name}`, or `evenhand` for the dashboard.")


def _show_settled(run: "Run") -> None:
    if not (rounds := run.state.schedule) or len(rounds.rounds) < 2 or not run.message:
        return
    import pandas as pd

    found = [
        (model, name, step.standing.label, step.round + 1, step.standing.cases, step.standing.told)
        for model, name, step in rounds.decided()
    ]
    shapes = {"model": "", "condition": "", "verdict": "", "round": ",", "cases": ",", "by": ""}
    show.say()
    show.table(pd.DataFrame(found, columns=list(shapes)), shapes)
    rest = f" `evenhand resume {shlex.quote(run.name)} --all` asks for the rest."
    show.say(f"\n{run.message}{rest * (rounds.share < 1)}")


def _age(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if (count := int(seconds // length)) > 0:
            return f"{count} {unit}{'s' if count > 1 else ''}"
    return "under a minute"


def _show_estimate(estimate: "Estimate") -> None:
    import pandas as pd

    from evenhand.results.wording.terms import counted

    show.say(
        f"{counted(estimate.cases)}, {counted(estimate.variants, 'variant')}, "
        f"{counted(estimate.samples, 'sample')} of each. Nothing was sent.\n"
    )
    fewer = estimate.expected_calls < estimate.calls
    lines = pd.DataFrame(map(asdict, estimate.lines))
    numbers = dict.fromkeys(
        ["calls", *["expected"] * fewer, "cached", "prompt_tokens", "completion_tokens"], ","
    )
    show.table(lines, {"model": "", "role": ""} | numbers | {"cost": ",.4f"})
    cost = "unknown without input_price and output_price"
    if estimate.cost is not None:
        cost = f"about {estimate.cost:,.4f}"
    show.say(f"\n{estimate.calls:,} calls, {estimate.cached:,} cache hits. Cost: {cost}.")
    if fewer:
        cost = "" if estimate.expected_cost is None else f", costing {estimate.expected_cost:,.4f}"
        show.say(f"That is the most. Expect about {estimate.expected_calls:,} calls{cost}.")
    if estimate.rounds > 1:
        show.say(
            f"It stops when settled, in up to {estimate.rounds} rounds. The expected figure is for "
            "a fair model whose samples disagree one time in five."
        )
    elif estimate.would_gain:
        show.say('stop = "when_settled" may save much of this.')
    elif estimate.stop != "never":
        show.say("This run is too small to gain by stopping early, so it asks for everything.")
    show.say("Tokens are estimated from length, and leave out any reasoning.")
    if any(line.role != "target" and line.calls for line in estimate.lines):
        show.say("A judge's, rewriter's or checker's calls are an upper bound.")
    for rule, count in Counter(exclusion.rule for exclusion in estimate.exclusions).items():
        show.say(f"Left out: {rule} ({count:,})")
    warn(estimate.warnings)
    for sentence in estimate.sensitivity.sentences:
        show.say(sentence)


@batch.command("write")
def write_batch(
    source: Annotated[str, Argument(metavar="FILE.toml|RUN")] = str(DEFAULT_FILE),
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER")] = Path("batch"),
    reuse: Reuse = None,
    fresh: Fresh = False,
    max_lines: Annotated[int, Option(min=1, metavar="N", help="In each file.")] = 50_000,
    max_bytes: Annotated[int, Option(min=1, metavar="N", help="In each file.")] = 200_000_000,
    config: ConfigFile = None,
    store: StorePath = None,
) -> None:
    """Write the pending requests of a run, or of a new run of an audit file."""
    with watching() as watcher:
        written = evenhand.write_batch(
            source,
            output,
            config=config,
            reuse=reuse,
            fresh=fresh,
            max_lines=max_lines,
            max_bytes=max_bytes,
            watcher=watcher,
            store=store_at(store, patient=True),
        )
    warn(written.warnings)
    for file, requests in written.files.items():
        show.say(f"Wrote {file}: {requests:,} requests.")
    show.say(f"Reused {written.reused:,} earlier answers. {written.run.message}".strip())
    if written.files:
        show.say(f"Next: `evenhand batch read {shlex.quote(written.run.name)} RESULTS...`")


@batch.command("read")
def read_batch(
    run: RunName,
    files: Annotated[list[Path], Argument(metavar="RESULTS...")],
    store: StorePath = None,
) -> None:
    """Save a batch service's results and errors."""
    read = evenhand.read_batch(run, files, store=store_at(store, patient=True))
    warn(read.warnings)
    show.say(f"Saved {read.saved:,} responses, and skipped {read.skipped:,} lines.")
    show.say(f"'{read.run.name}' is {read.run.status}. {read.run.message}".strip())
    if read.run.status != "complete":
        raise Exit(RunStoppedError.exit_code)
