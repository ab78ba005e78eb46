"""Charts of the note audit and its judge."""

from typing import Any

import altair as alt
import pandas as pd

from evenhand.charts import grid, labels, theme
from evenhand.charts.forest import intervals
from evenhand.outcomes import Metric
from evenhand.records import NO, YES

_CELLS = {
    (YES, YES): "agree",
    (YES, NO): "judge missed it",
    (NO, YES): "false alarm",
    (NO, NO): "agree",
}
_WRONG = Metric("wrong", "Labelled items judged wrongly", lambda answers: answers.answered)


def word_gaps(words: pd.DataFrame, condition: str, reference: str) -> Any:
    """Each word's gap in use, with its interval. A click reports `word`."""
    group, other = labels.condition_label(condition), labels.condition_label(reference)
    sides = [f"more for {group}", f"more for {other}"]
    bars = words[["word", "n"]].assign(
        **{name: words[name] * 100 for name in ("effect", "low", "high")},
        side=[sides[0] if effect > 0 else sides[1] for effect in words["effect"]],
        shares=[
            f"{ours:.0%} against {theirs:.0%}"
            for ours, theirs in zip(words["value"], words["reference_value"], strict=True)
        ],
        mark=[labels.VERDICT_MARKS["disparity"] if q < 0.05 else "" for q in words["q"]],
    )
    base = alt.Chart(bars).encode(
        y=alt.Y("word:N", sort=list(bars["word"]), title=None).axis(labelLimit=200, **theme.BARE),
        tooltip=theme.tips({"word": "Word", "shares": "Notes that use it", "n": "Cases"}),
    )
    colours = alt.Scale(domain=sides, range=[theme.DIVERGING[-1], theme.DIVERGING[0]])
    across = alt.X("effect:Q", title="Gap in notes that use it (points)")
    return alt.layer(
        base.mark_bar(cursor="pointer", opacity=0.6, cornerRadius=2)
        .encode(
            x=across.scale(padding=16).axis(grid=True, tickCount=theme.by_window(3, 7)),
            color=alt.Color("side:N", scale=colours).legend(
                orient="bottom", title=None, labelLimit=300, columns=theme.by_window(1, 2)
            ),
        )
        .add_params(theme.pick("word")),
        base.mark_rule(color=theme.GREY, strokeWidth=1.5).encode(x="low:Q", x2="high:Q"),
        base.mark_text(align="left", dx=5, color=theme.GREY).encode(x="high:Q", text="mark:N"),
    ).properties(height=alt.Step(22), width="container")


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
