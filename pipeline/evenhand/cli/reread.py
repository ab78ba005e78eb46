"""The command that reads a stored run again."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from evenhand.cli import show
from evenhand.cli.options import RunName, StorePath, store_of

_READER = Option("--config", metavar="FILE", help="Ask its [reader] about what stays unclear.")


def reread(
    context: Context,
    run: RunName,
    config: Annotated[Path | None, _READER] = None,
    store: StorePath = None,
) -> None:
    """Read a run's replies again with today's readers."""
    from evenhand.api import correcting
    from evenhand.api.running import Watcher

    opened = store_of(context, store, patient=True)
    with show.progress_bar() as report:
        done = correcting.reread(
            run, config=config, watcher=Watcher(report, show.note), store=opened
        )
    show.say(
        f"Of {done.readings:,} readings in '{done.run.name}', {done.changes.total():,} changed."
    )
    for (was, now), count in done.changes.most_common():
        show.say(f"  {count:,} {'to another answer' if was == now else f'from {was} to {now}'}")
    if done.verdicts:
        show.say(f"Judges' verdicts that changed: {done.verdicts:,}.")
    if config:
        show.say(f"The reader added {done.by_reader:,} readings, in {done.asked:,} calls.")
    for warning in done.warnings:
        show.note(f"Warning: {warning}")
