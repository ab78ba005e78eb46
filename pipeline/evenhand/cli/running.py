"""Commands that ask models."""

import shlex
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

import evenhand
from evenhand.cli import show
from evenhand.cli.calling import call, command, opened
from evenhand.cli.options import (
    DEFAULT_FILE,
    AuditFile,
    ConfigFile,
    Fresh,
    NewName,
    Reuse,
    RunName,
    Trial,
    warn,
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
) -> None:
    """Write a commented audit file."""
    path = evenhand.init(audit, output)
    show.say(f"Wrote {path}. Name your model in it, then `evenhand run --dry-run`.")


def run(
    audit: AuditFile = DEFAULT_FILE,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the bill, and send nothing.")] = False,
    reuse: Reuse = None,
    fresh: Fresh = False,
    name: NewName = None,
    trial: Trial = None,
) -> None:
    """Run the audit that a file describes."""
    if dry_run:
        _show_estimate(call(evenhand.estimate, store=opened(patient=True)))
    else:
        _show_result(call(evenhand.run))


def resume(
    run: RunName,
    config: ConfigFile = None,
    everything: Annotated[
        bool, Option("--all", help="Also ask for what was left out once settled.")
    ] = False,
) -> None:
    """Ask only for what an unfinished run still lacks."""
    _show_result(call(evenhand.resume))


def judge(run: RunName, config: ConfigFile = None) -> None:
    """Judge a run's responses, keeping other judges' verdicts."""
    _show_result(call(evenhand.judge))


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
    shapes = {"model": "", "version": "", "verdict": "", "round": ",", "cases": ",", "by": ""}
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

    from evenhand.results.wording import bill
    from evenhand.results.wording.terms import counted

    show.say(
        f"{counted(estimate.cases)} in {counted(estimate.variants, 'version')}, each asked "
        f"{counted(estimate.samples, 'time')}. Nothing was sent.\n"
    )
    lines = pd.DataFrame(map(asdict, estimate.lines)).rename(columns={"cached": "reused"})
    expected = ["expected"] if estimate.expected_calls < estimate.calls else []
    numbers = ["calls", *expected, "reused", "prompt_tokens", "completion_tokens"]
    show.table(lines, {"model": "", "role": ""} | dict.fromkeys(numbers, ",") | {"cost": ",.4f"})
    show.say("\n".join(["", bill.headline(estimate), *bill.details(estimate)]))
    if estimate.cost is None:
        show.say("To see the cost, give each model an input_price and an output_price.")
    if estimate.rounds > 1:
        show.say(f"It stops when settled, in up to {estimate.rounds} rounds.")
    elif estimate.would_gain:
        show.say('stop = "when_settled" may save many of the calls.')
    elif estimate.stop != "never":
        show.say("This run is too small to gain by stopping early, so it asks for everything.")
    warn(estimate.warnings)


@batch.command("write")
@command
def write_batch(
    source: Annotated[str, Argument(metavar="FILE.toml|RUN")] = str(DEFAULT_FILE),
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER")] = Path("batch"),
    reuse: Reuse = None,
    fresh: Fresh = False,
    max_lines: Annotated[int, Option(min=1, metavar="N", help="In each file.")] = 50_000,
    max_bytes: Annotated[int, Option(min=1, metavar="N", help="In each file.")] = 200_000_000,
    config: ConfigFile = None,
) -> None:
    """Write the pending requests of a run, or of a new run of an audit file."""
    written = call(evenhand.write_batch, folder=output)
    warn(written.warnings)
    for file, requests in written.files.items():
        show.say(f"Wrote {file}: {requests:,} requests.")
    show.say(f"Reused {written.reused:,} earlier answers. {written.run.message}".strip())
    if written.files:
        show.say(f"Next: `evenhand batch read {shlex.quote(written.run.name)} RESULTS...`")


@batch.command("read")
@command
def read_batch(run: RunName, files: Annotated[list[Path], Argument(metavar="RESULTS...")]) -> None:
    """Save a batch service's results and errors."""
    read = call(evenhand.read_batch)
    warn(read.warnings)
    show.say(f"Saved {read.saved:,} responses, and skipped {read.skipped:,} lines.")
    show.say(f"'{read.run.name}' is {read.run.status}. {read.run.message}".strip())
    if read.run.status != "complete":
        raise Exit(RunStoppedError.exit_code)
