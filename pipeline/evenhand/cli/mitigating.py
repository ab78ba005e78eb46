"""The command that looks for a fix."""

from typing import Annotated

from typer import Option

import evenhand
from evenhand.cli import show
from evenhand.cli.options import ConfigFile, Json, RunName, StorePath, store_at, watching

_COLUMNS = {"mitigation": "", "status": "", "cases": ",", "gap": "+.3f", "cost": "+.3f"}


def mitigate(
    run: RunName,
    config: ConfigFile = None,
    concern: Annotated[str, Option(metavar="KEY", help="[default: the soundest disparity]")] = "",
    limit: Annotated[int | None, Option(metavar="N", help="Use at most so many cases.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the price, and send nothing.")] = False,
    json: Json = False,
    store: StorePath = None,
) -> None:
    """Try mitigations against a concern, and prove the best on other cases."""
    with watching() as watcher:
        found = evenhand.mitigate(
            run,
            config=config,
            concern=concern,
            limit=limit,
            dry_run=dry_run,
            tell=show.note if json else show.say,
            watcher=watcher,
            store=store_at(store, patient=True),
        )
    if json:
        show.as_json(found)
    elif not dry_run:
        show.table(found, _COLUMNS | {"cost_metric": ""})
