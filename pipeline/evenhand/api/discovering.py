"""What differs in a run's replies, whether or not an outcome looks for it."""

import pandas as pd

from evenhand import analysis
from evenhand.api.places import RunLike, StoreLike, open_run
from evenhand.results import differences


def discover(run: RunLike, *, store: StoreLike = None) -> pd.DataFrame:
    """What each model says more or less often to one group. This asks no model.

    Args:
        run: the run's name, or the record that another verb returned.
        store: the DuckDB file. Default: EVENHAND_STORE, then the user's data folder.
    """
    data = analysis.load(*open_run(run, store))
    return differences.to_frame(data, differences.of(data))
