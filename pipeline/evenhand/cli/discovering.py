"""The command that lists what differs in a run's replies."""

from pathlib import Path
from typing import Annotated

from typer import Option

import evenhand
from evenhand.cli import show
from evenhand.cli.calling import listed, loaded
from evenhand.cli.options import Json, RunName

_TERMS = 8
_JUDGE = Option("--config", metavar="FILE", help="Have its [judge] look at meaning and tone.")
_ADOPT = Option("--adopt", metavar="KEY", help="Track this difference as an outcome.")
_DRY_RUN = Option("--dry-run", help="Show the judge's price, or the outcome, and change nothing.")


def discover(
    run: RunName,
    config: Annotated[Path | None, _JUDGE] = None,
    adopt: Annotated[str, _ADOPT] = "",
    dry_run: Annotated[bool, _DRY_RUN] = False,
    json: Json = False,
) -> None:
    """List what the replies say more or less often to one group."""
    from evenhand.results import differences, meanings

    found = listed(evenhand.discover, tell=show.note)
    if adopt:
        verb = "would be" if dry_run else "is now"
        show.note(f"This {verb} an outcome of '{run}' and of its product's later versions.")
        show.say(found["table"].item())
    if adopt or (config and dry_run):
        return
    data = loaded(run)
    if not (searched := differences.searched(data)):
        show.say(f"'{data.run.name}' has no pairs of replies in free text to search.")
        return
    for one in differences.of(data):
        show.say(f"{one.sentence} [{one.key}]")
        for label, terms in one.related(_TERMS):
            show.say(f"  {label}: {', '.join(terms)}")
        for example in one.examples[:2]:
            show.say(f"  “{example}”")
        show.say()
    show.say("\n".join([*meanings.fallen(data), *(one.sentence for one in searched)]))
    none = "" if differences.of(data) else "No difference is confirmed. "
    show.say(f"\n{none}{differences.limits(max(one.missed for one in searched))}")
