"""The commands that read a stored run again, and those for outcomes of one's own."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import evenhand
from evenhand.cli import show
from evenhand.cli.calling import call
from evenhand.cli.options import (
    DEFAULT_FILE,
    AuditFile,
    RunName,
    warn,
)
from evenhand.errors import RunStoppedError

_READER = Option("--config", metavar="FILE", help="Ask its [reader] about what stays unclear.")
_OUTCOMES = Option("--config", metavar="FILE", help="The file with the [[outcomes]].")
_REPLACE = Option("--replace", help="Redefine an outcome that the run has under the same name.")


def reread(run: RunName, config: Annotated[Path | None, _READER] = None) -> None:
    """Read a run's replies again with today's readers."""
    done = call(evenhand.reread)
    show.say(
        f"Of {done.readings:,} readings in '{done.run.name}', {done.changes.total():,} changed."
    )
    for (was, now), count in done.changes.most_common():
        show.say(f"  {count:,} {'to another answer' if was == now else f'from {was} to {now}'}")
    if done.verdicts:
        show.say(f"Judges' verdicts that changed: {done.verdicts:,}.")
    if config:
        show.say(f"The reader added {done.by_reader:,} readings, in {done.asked:,} calls.")
    warn(done.warnings)


def score(
    run: RunName,
    config: Annotated[Path, _OUTCOMES] = DEFAULT_FILE,
    replace: Annotated[bool, _REPLACE] = False,
) -> None:
    """Add outcomes to a stored run, asking its models nothing."""
    done = call(evenhand.score)
    for name, statuses in done.read.items():
        rest = ", ".join(
            f"{n:,} {status}" for status, n in statuses.most_common() if status != "ok"
        )
        read = f"{name}: read from {statuses['ok']:,} of {statuses.total():,} replies"
        show.say(f"{read} ({rest})." if rest else f"{read}.")
        for reason, count in done.reasons[name].most_common(3):
            show.say(f"  {count:,}: {reason}")
    for name in done.kept:
        show.say(f"{name}: '{done.run.name}' has its readings already.")
    if done.asked:
        show.say(f"The judge was asked {done.asked:,} times.")
    warn(done.warnings)
    if done.unfinished:
        raise RunStoppedError(done.unfinished)


def try_judge(file: AuditFile = DEFAULT_FILE) -> None:
    """Try the judge on the outcomes' examples. Exits with 3 if it misses any."""
    tried = evenhand.try_judge(file)
    for name, rows in tried.groupby("outcome", sort=False):
        show.say(f"{name}: the judge agrees on {rows['agrees'].sum()} of {len(rows)} examples.")
        for row in rows[~rows["agrees"]].itertuples():
            reply, said = (" ".join(text.split())[:200] for text in (row.reply, row.said))
            show.say(f"  Expected {row.expected} for “{reply}”. The judge said “{said}”.")
    show.note("Examples show a broken rubric. Only people's labels of a run validate a judge.")
    if not tried["agrees"].all():
        raise Exit(RunStoppedError.exit_code)
