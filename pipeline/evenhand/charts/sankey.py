"""Flows from one column of states to the next. Plotly draws it, so it is for pages only."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from evenhand.charts.theme import GREY, literal

_LONGEST_LABEL = 28
_GAP = 24


class Flow(NamedTuple):
    """So many went through these states, one a column. Without a colour, it is grey."""

    states: Sequence[str]
    size: int
    colour: str = ""


def _faded(colour: str) -> str:
    return "rgba({}, {}, {}, 0.4)".format(*bytes.fromhex((colour or GREY)[1:]))


def _positions(
    totals: Counter[tuple[int, str]], gap: float, tallest: int
) -> dict[str, list[float]]:
    """Each node's centre. Left to Plotly, states swap places, and unchanged flows cross."""
    last = max(column for column, _ in totals)
    scale = (1 - gap * (tallest - 1)) / sum(n for (column, _), n in totals.items() if not column)
    filled: dict[int, float] = defaultdict(float)
    found: dict[str, list[float]] = {"x": [], "y": []}
    for (column, _), count in totals.items():
        # Plotly takes a position of 0 for none.
        found["x"].append(0.005 + 0.99 * column / last)
        found["y"].append(filled[column] + count * scale / 2)
        filled[column] += count * scale + gap
    return found


def draw(flows: Iterable[Flow], columns: Sequence[str], unit: str) -> dict[str, Any]:
    """A Plotly figure. `columns` are the headings of the first and the last, if any."""
    totals: Counter[tuple[int, str]] = Counter()
    links: Counter[tuple[tuple[int, str], tuple[int, str], str]] = Counter()
    for states, count, colour in flows:
        totals.update(dict.fromkeys(enumerate(states), count))
        links.update({(*ends, colour): count for ends in pairwise(enumerate(states))})
    order = list(dict.fromkeys(state for _, state in totals))
    totals = Counter(
        {n: totals[n] for n in sorted(totals, key=lambda n: (n[0], order.index(n[1])))}
    )
    tallest = max(Counter(column for column, _ in totals).values(), default=1)
    height = 100 + 50 * tallest
    places = {node: at for at, node in enumerate(totals)}
    cut = (s if len(s) <= _LONGEST_LABEL else f"{s[: _LONGEST_LABEL - 1]}…" for _, s in totals)
    node = {
        "label": [f"{literal(s)}: {n:,}" for s, n in zip(cut, totals.values(), strict=True)],
        "customdata": [literal(state) for _, state in totals],
        "hovertemplate": f"%{{customdata}}<extra>%{{value:,}} {unit}</extra>",
        "color": GREY,
        "line": {"width": 0},
        "pad": _GAP,
        "thickness": 12,
        **_positions(totals, _GAP / height, tallest),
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
        {"text": literal(name), "x": x, "y": 1, "yanchor": "bottom", "showarrow": False}
        | {"xref": "paper", "yref": "paper", "yshift": 6}
        for x, name in enumerate(columns)
    ]
    margin = {"l": 4, "r": 4, "t": 34, "b": 20}
    trace = {
        "type": "sankey",
        "arrangement": "fixed",
        "node": node,
        "link": link,
        "textfont": {"shadow": "none", "size": 13},
    }
    layout = {
        "height": height + margin["t"] + margin["b"],
        "margin": margin,
        "annotations": headings,
    }
    return {"data": [trace], "layout": layout}
