"""What differs in a run's replies, whether or not an outcome looks for it."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from evenhand import analysis
from evenhand.api.places import RunLike, StoreLike, log, open_run
from evenhand.api.running import watching
from evenhand.config import AuditConfig
from evenhand.errors import InputError, RunStoppedError
from evenhand.results import differences
from evenhand.runs.planning import settings
from evenhand.waiting import Watcher


def discover(
    run: RunLike,
    *,
    config: str | Path | None = None,
    adopt: str = "",
    dry_run: bool = False,
    tell: Callable[[str], None] = log.info,
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> pd.DataFrame:
    """What each model says more or less often to one group. Without `config`, no model is asked.

    Args:
        config: a file whose [judge] looks for differences in meaning or tone.
        adopt: the key of a difference to make an outcome of the run and of the product's later
            versions. No more are then looked for, and the row is that difference's, with its
            [[outcomes]] `table`.
        dry_run: give the judge's price, or the table to adopt, and change nothing.
        tell: is given the judge's price, before it is asked.
    """
    opened, found = open_run(run, store, patient=bool(config or adopt))
    data, source = analysis.load(opened, found), config and settings.source_for(found, config)
    if adopt:
        from evenhand.review import tracking
        from evenhand.runs.rescoring import scoring

        one = differences.find(data, adopt)
        made = tracking.outcome_for(opened, data, one)
        row = differences.to_frame(data, [one]).assign(table=tracking.table(made))
        given = AuditConfig(name=found.name, outcomes=[made])
        if made.judge:
            if not (source and source.judge):
                raise InputError("A judge must read this outcome. Name its file with --config.")
            given = settings.for_helper(found, source, "judge", source.judge)
            given = given.but(outcomes=[made], cases="")
            tell(f"{source.judge.name} would be asked about up to {found.planned:,} replies.")
        with watching(watcher):
            why = "" if dry_run else scoring.score(opened, found, given).unfinished
        if why:
            raise RunStoppedError(why.replace("Score again to go on", "`evenhand judge` goes on"))
        return row
    if source:
        from evenhand.review.proposing import Proposing

        work = Proposing(opened, data, source)
        tell(work.price)
        if not dry_run:
            with watching(watcher):
                work.ask()
            data = analysis.load(*open_run(found.id, opened))
    return differences.to_frame(data, differences.of(data))
