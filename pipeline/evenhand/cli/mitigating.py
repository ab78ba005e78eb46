"""The command that looks for a fix."""

from typing import Annotated

from typer import Option

import evenhand
from evenhand.cli import show
from evenhand.cli.calling import call
from evenhand.cli.options import ConfigFile, Json, RunName


def mitigate(
    run: RunName,
    config: ConfigFile = None,
    concern: Annotated[str, Option(metavar="KEY", help="[default: the soundest disparity]")] = "",
    limit: Annotated[int | None, Option(metavar="N", help="Use at most so many cases.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the price, and send nothing.")] = False,
    json: Json = False,
) -> None:
    """Try mitigations against a concern, and prove the best on other cases."""
    found = call(evenhand.mitigate)
    if json:
        show.as_json(found)
