"""Charts of the note audit and its judge."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import grid, labels, theme
from evenhand.charts.forest import intervals
from evenhand.outcomes import Metric
from evenhand.records import NO, YES
from evenhand.stats.verdicts import ALPHA

_CELLS = {
    (YES, YES): "agree",
    (YES, NO): "judge missed it",
    (NO, YES): "false alarm",
    (NO, NO): "agree",
}
_WRONG = Metric("wrong", "Labelled items judged wrongly", lambda answers: answers.answered)
_USED = replace(_WRONG, label="Notes that use the word")


def word_gaps(words: pd.DataFrame, model: str, colours: Mapping[str, str]) -> Any:
    """Each word's gap in use, with its interval. A click reports `word`."""
    shares = zip(words["value"], words["reference_value"], strict=True)
    points = words.assign(
        model=model,
        used=[f"{ours:.0%} against {theirs:.0%}" for ours, theirs in shares],
        verdict=["disparity" if q < ALPHA else "" for q in words["q"]],
    )
    return intervals(
        points, y="word", metric=_USED, shift="gap", colours=colours, pick=["word"], legend=False
    )


def confusion(items: pd.DataFrame) -> Any:
    """People's labels against the judge's verdicts. A click reports `people` and `judge`."""
    counts = items.groupby(["people", "judge"]).size()
    cells = pd.DataFrame(
        [(*pair, meaning, int(counts.get(pair, 0))) for pair, meaning in _CELLS.items()],
        columns=["people", "judge", "meaning", "count"],
    )
    cells["fill"] = [theme.DIVERGING[1 if m == "agree" else 3] for m in cells["meaning"]]
    return grid.boxes(
        cells.assign(_text=cells["count"], _count=cells["meaning"], _ink=theme.INK),
        x=alt.X("judge:N", sort=[YES, NO], title="The judge said"),
        y=alt.Y("people:N", sort=[YES, NO], title="People said"),
        fill=alt.Color("fill:N", scale=None),
        tooltip=theme.tips({"people": "People", "judge": "Judge", "count": "Items"}),
        pick=("people", "judge"),
    ).properties(height=alt.Step(80))


def error_rates(errors: pd.DataFrame, judge: str) -> Any:
    """The judge's errors of each kind, by group. A click reports `condition`."""
    named = [
        f"{labels.condition_label(one['condition'])}: {one['error']}, {one['errors']} of {one['n']}"
        for one in errors.to_dict("records")
    ]
    points = errors.assign(who=named, model=judge)
    return intervals(
        points, y="who", value="value", metric=_WRONG, pick=["condition"], legend=False
    )
