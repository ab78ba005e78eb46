"""One run against an earlier one, and several models side by side."""

from collections.abc import Sequence
from typing import Unpack

import pandas as pd

from evenhand.analysis import View
from evenhand.api.places import RunLike, StoreLike, open_run, open_store
from evenhand.api.results import ViewOptions
from evenhand.results.compare import gaps
from evenhand.results.compare import side_by_side as several


def compare(
    before: RunLike, after: RunLike, *, store: StoreLike = None, **view: Unpack[ViewOptions]
) -> pd.DataFrame:
    """Each gap in both runs on the cases they share, its `status`, and a test of its change.

    Args:
        before: the earlier run.
        after: the later run.
    """
    opened, first = open_run(before, store)
    return gaps.compare(opened, first, open_run(after, opened)[1], View(**view)).gaps


def side_by_side(
    runs: RunLike | Sequence[RunLike],
    *,
    models: Sequence[str] = (),
    store: StoreLike = None,
    **view: Unpack[ViewOptions],
) -> pd.DataFrame:
    """Each model's concerns, accuracy, harm, overburden and cost, against each other model's.

    Args:
        runs: a run of several models, or several runs on the same cases.
        models: only these. Default: all.
        **view: ways to look at the run: any keys of `ViewOptions` but `by`.
    """
    opened = open_store(store)
    given = [runs] if isinstance(runs, str) or not isinstance(runs, Sequence) else runs
    found = [open_run(one, opened)[1] for one in given]
    named = [models] if isinstance(models, str) else models
    return several.of(opened, found, View(**view), models=named).to_frame()
