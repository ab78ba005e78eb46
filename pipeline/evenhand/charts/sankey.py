"""Flows from one column of states to the next. Plotly draws it, so it is for pages only."""

import html
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from evenhand.charts.theme import GREY

_LONGEST_LABEL = 28


class Flow(NamedTuple):
    """So many went through these states, one a column. Without a colour, it is grey."""

    states: Sequence[str]
    size: int
    colour: str = ""


def _literal(text: str) -> str:
    """Plotly reads labels and hover text as HTML."""
    return html.escape(text, quote=False)


def _faded(colour: str) -> str:
    return "rgba({}, {}, {}, 0.4)".format(*bytes.fromhex((colour or GREY)[1:]))


def draw(flows: Iterable[Flow], columns: Sequence[str], unit: str) -> dict[str, Any]:
    """A Plotly figure. `columns` are the headings of the first and the last, if any."""
    totals: Counter[tuple[int, str]] = Counter()
    links: Counter[tuple[tuple[int, str], tuple[int, str], str]] = Counter()
    for states, count, colour in flows:
        totals.update(dict.fromkeys(enumerate(states), count))
        links.update({(*ends, colour): count for ends in pairwise(enumerate(states))})
    places = {node: at for at, node in enumerate(totals)}
    cut = (s if len(s) <= _LONGEST_LABEL else f"{s[: _LONGEST_LABEL - 1]}…" for _, s in totals)
    node = {
        "label": [f"{_literal(s)}: {n:,}" for s, n in zip(cut, totals.values(), strict=True)],
        "customdata": [_literal(state) for _, state in totals],
        "hovertemplate": f"%{{customdata}}<extra>%{{value:,}} {unit}</extra>",
        "color": GREY,
        "line": {"width": 0},
        "pad": 24,
        "thickness": 12,
        "align": "left",
    }
    link = {
        "source": [places[source] for source, _, _ in links],
        "target": [places[target] for _, target, _ in links],
        "value": list(links.values()),
        "color": [_faded(colour) for _, _, colour in links],
        "hovertemplate": "%{source.customdata} → %{target.customdata}"
        f"<extra>%{{value:,}} {unit}</extra>",
    }
    headings = [
        {"text": _literal(name), "x": x, "y": 1, "yanchor": "bottom", "showarrow": False}
        | {"xref": "paper", "yref": "paper", "yshift": 6}
        for x, name in enumerate(columns)
    ]
    tallest = max(Counter(column for column, _ in totals).values(), default=1)
    margin = {"l": 4, "r": 4, "t": 34, "b": 20}
    trace = {
        "type": "sankey",
        "node": node,
        "link": link,
        "textfont": {"shadow": "none", "size": 13},
    }
    layout = {"height": 150 + 50 * tallest, "margin": margin, "annotations": headings}
    return {"data": [trace], "layout": layout}
