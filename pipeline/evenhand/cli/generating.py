"""The command that has a model write cases."""

from pathlib import Path
from typing import Annotated

from typer import Option

import evenhand
from evenhand.cli import show
from evenhand.cli.calling import call

_SAMPLE = 5
_DESCRIBE = Option("--describe", metavar="TEXT", help="What the product does, and for whom.")
_EXAMPLES = Option("--examples", metavar="FILE", help="A cases file with a few of its inputs.")
_COUNT = Option("-n", metavar="N", help="How many cases to ask for.")
_OUTPUT = Option("--output", "-o", metavar="FILE", help="The new CSV file.")
_CONFIG = Option("--config", metavar="FILE", help="Has the [rewriter]. Default: evenhand.toml.")
_DRY_RUN = Option("--dry-run", help="Show the price, and ask nothing.")


def generate(
    describe: Annotated[str, _DESCRIBE],
    examples: Annotated[Path, _EXAMPLES],
    n: Annotated[int, _COUNT] = 100,
    output: Annotated[Path, _OUTPUT] = Path("cases.csv"),
    config: Annotated[Path | None, _CONFIG] = None,
    dry_run: Annotated[bool, _DRY_RUN] = False,
) -> None:
    """Have a model write cases, from a description and a few examples."""
    found = call(evenhand.generate)
    if dry_run:
        return
    for row in found.sample(min(_SAMPLE, len(found)), random_state=0).to_dict("records"):
        show.say(f"\n{row['id']}: {row['situation']}\n  {row['text']}")
    show.say(f"\nWrote {output}. Read it, and delete the rows that are not realistic.")
