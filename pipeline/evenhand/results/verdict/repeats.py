"""A factor's widest gap may be a comparison that has a row of its own, the other way round."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from evenhand.analysis.core.names import WIDEST
from evenhand.analysis.core.rows import cells
from evenhand.conditions import Condition
from evenhand.stats.arrays import Array


def repeats(table: pd.DataFrame, alike: Sequence[str] = ("model", "verdict", "counts")) -> Array:
    """Marks the widest gaps whose two levels have another row, `alike` in these columns."""
    widest = (table["kind"] == WIDEST).to_numpy(bool)
    if not widest.any():
        return np.asarray(widest)
    about = []
    names = ("condition", "reference", "question", "metric", *alike)
    for condition, reference, *rest in cells(table, *names):
        sides = Condition.named(condition), Condition.named(reference)
        about.append((frozenset(one.key for one in sides), sides[0].overall, *rest))
    own = set(compress(about, ~widest))
    return np.asarray(widest & np.array([one in own for one in about], bool))
