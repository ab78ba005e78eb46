"""The commands for outcomes of one's own."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from evenhand.cli import show
from evenhand.cli.options import RunName, StorePath, store_of
from evenhand.errors import RunStoppedError

_DEFAULT = Path("evenhand.toml")
_OUTCOMES = Option("--config", metavar="FILE", help="The file with the [[outcomes]].")
_REPLACE = Option("--replace", help="Redefine an outcome that the run has under the same name.")


def score(
    context: Context,
    run: RunName,
    config: Annotated[Path, _OUTCOMES] = _DEFAULT,
    replace: Annotated[bool, _REPLACE] = False,
    store: StorePath = None,
) -> None:
    """Add outcomes to a stored run, asking its models nothing."""
    from evenhand.api import scoring
    from evenhand.api.running import Watcher

    opened = store_of(context, store, patient=True)
    with show.progress_bar() as report:
        watcher = Watcher(report, show.note)
        done = scoring.score(run, config, replace=replace, watcher=watcher, store=opened)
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
    for warning in done.warnings:
        show.note(f"Warning: {warning}")
    if done.unfinished:
        raise RunStoppedError(done.unfinished)


def try_judge(
    file: Annotated[Path, Argument(metavar="[FILE]", help="The audit file.")] = _DEFAULT,
) -> None:
    """Try the judge on the outcomes' examples. Exits with 3 if it misses any."""
    from evenhand.api import scoring

    tried = scoring.try_judge(file)
    for name, rows in tried.groupby("outcome", sort=False):
        show.say(f"{name}: the judge agrees on {rows['agrees'].sum()} of {len(rows)} examples.")
        for row in rows[~rows["agrees"]].itertuples():
            reply, said = (" ".join(text.split())[:200] for text in (row.reply, row.said))
            show.say(f"  Expected {row.expected} for “{reply}”. The judge said “{said}”.")
    show.note("Examples show a broken rubric. Only people's labels of a run validate a judge.")
    if not tried["agrees"].all():
        raise Exit(RunStoppedError.exit_code)
