"""Find a fix for a concern, and prove it."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from evenhand import analysis
from evenhand.api.places import RunLike, StoreLike, log, open_run
from evenhand.api.running import watching
from evenhand.errors import InputError
from evenhand.review.fixes import outcome
from evenhand.review.fixes.search import Search, concern_in
from evenhand.runs.planning import operator, settings
from evenhand.waiting import Watcher


def mitigate(
    run: RunLike,
    *,
    config: str | Path | None = None,
    concern: str = "",
    limit: int | None = None,
    dry_run: bool = False,
    tell: Callable[[str], None] = log.info,
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> pd.DataFrame:
    """Try mitigations on some of a run's cases, and test the best on the others.

    A search that is cut short raises, and the same call goes on with it.

    Args:
        config: the file with the models, [[mitigations]] and limits. Default: the run's own.
        concern: its key. Default: the run's soundest disparity.
        limit: the most cases to use. Default: the file's `limit`, or all.
        dry_run: give the price, and ask nothing. The table is then empty.
        tell: is given the concern and the price before any call, and then the result in words.
    """
    if limit is not None and limit < 1:
        raise InputError("The limit must be a number of cases, 1 or more.")
    opened, found = open_run(run, store, patient=True)
    source = settings.source_for(found, config) or operator.load()
    aim = concern_in(analysis.load(opened, found), concern)
    search = Search(opened, aim, source, limit or getattr(source, "limit", None))
    tell(f"{aim.sentence} [{aim.key}]\n{search.price}")
    if dry_run:
        return pd.DataFrame()
    limits = getattr(source, "max_calls", None), getattr(source, "max_cost", None)
    with watching(watcher):
        search.ask(*limits)
    ended = outcome.of(opened, aim, search.id)
    assert ended
    text = ["", outcome.text_of(ended.chosen)] * ended.works
    tell("\n".join(["", ended.headline, *ended.details, *text, "", ended.table.to_string()]))
    return ended.to_frame()
