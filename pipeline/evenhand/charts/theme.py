"""Colours, symbols and layout that every chart shares, legible on light and dark pages."""

import html
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import altair as alt

from evenhand.records import CLINICIANS

# Okabe and Ito's colours for colour-blind readers, then Paul Tol's. Each has its own symbol.
PALETTE = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#aa4499",
    "#999933",
    "#8877dd",
    "#cc6677",
)
_SYMBOLS = (
    "circle",
    "square",
    "diamond",
    "triangle-up",
    "triangle-down",
    "cross",
    "triangle-left",
    "triangle-right",
    "M-1,-.6L-.6,-1L0,-.4L.6,-1L1,-.6L.4,0L1,.6L.6,1L0,.4L-.6,1L-1,.6L-.4,0Z",
    "M0,-1L.95,-.31L.59,.81L-.59,.81L-.95,-.31Z",
)
_STAR = "M0,-1.3L.35,-.45L1.25,-.4L.55,.2L.8,1.1L0,.6L-.8,1.1L-.55,.2L-1.25,-.4L-.35,-.45Z"
GREY = "#7d8790"
PER_CENT: dict[str, Any] = {"format": ".1~%", "grid": True, "tickCount": 5}
BARE: dict[str, Any] = {"labelOverlap": False, "ticks": False, "domain": False}
INK = "#1b2730"


def by_window(narrow: int, wide: int) -> Any:
    """One size for a phone's window, and another for any other, or for none."""
    return alt.ExprRef(expr=f"windowSize()[0] < 640 ? {narrow} : {wide}")


def legend(columns: int = 5) -> alt.Legend:
    return alt.Legend(
        orient="bottom",
        title=None,
        columns=by_window(1, columns),
        labelLimit=200,
        symbolOpacity=1,
        symbolStrokeWidth=0,
    )


LEGEND = legend()
DIVERGING = ("#2166ac", "#92c5de", "#f1f3f4", "#f6b57f", "#b84a06")
SEQUENTIAL = ("#f1f3f4", "#8fcbd4", "#0b6e7f")
PICK = "pick"
LEAST_WIDTH = "least_width"


def model_colours(models: Iterable[str]) -> dict[str, str]:
    """A colour for each model. It comes from the name, so that it holds from run to run."""
    colours: dict[str, str] = {}
    taken: set[int] = set()
    for model in sorted(set(models)):
        if model == CLINICIANS:
            colours[model] = GREY
            continue
        if len(taken) == len(PALETTE):
            taken.clear()
        place = zlib.crc32(model.encode(errors="replace")) % 6
        while place in taken:
            place = (place + 1) % len(PALETTE)
        taken.add(place)
        colours[model] = PALETTE[place]
    return colours


def by_model(
    models: Sequence[str], colours: Mapping[str, str] | None = None, key: Any = LEGEND
) -> dict[str, Any]:
    """The `color` and `shape` of each model's marks, so that colour is never the only cue."""
    known = {**model_colours(models), **(colours or {})}
    fills = [known[model] for model in models]
    symbols = dict(zip(PALETTE, _SYMBOLS, strict=True))
    shapes = [symbols.get(fill, _STAR) for fill in fills]
    return {
        "color": alt.Color("model:N", scale=alt.Scale(domain=models, range=fills), legend=key),
        "shape": alt.Shape("model:N", scale=alt.Scale(domain=models, range=shapes), legend=key),
    }


def literal(text: str) -> str:
    """Plotly reads labels and hover text as HTML."""
    return html.escape(text, quote=False)


def spec(chart: Any) -> dict[str, Any]:
    """A chart in Vega-Lite, with its frame as the dataset `rows`.

    Altair would pass the rows through a global hook, and its check of the whole against the schema
    would take a quarter of a page's time.
    """
    bare = chart.copy(deep=False)
    bare.data = alt.NamedData("rows")
    found: dict[str, Any] = bare.to_dict(validate=False)
    return found | {"config": {}, "datasets": found.get("datasets", {}) | {"rows": chart.data}}


def least_width(chart: Any) -> int:
    """The pixels below which a chart must scroll and not shrink, or 0 if it can fit any page."""
    return int(chart.usermeta.get(LEAST_WIDTH, 0)) if isinstance(chart.usermeta, dict) else 0


def pick(*fields: str) -> Any:
    """A selection that reports these fields of the clicked mark."""
    return alt.selection_point(name=PICK, fields=list(fields), toggle=False)


def faded(opacity: float) -> alt.OpacityValue:
    """An opacity that sets the other marks back once one is picked."""
    return alt.OpacityValue(opacity, condition={"param": PICK, "value": 1})


def tips(titles: Mapping[str, str]) -> list[alt.Tooltip]:
    """A tooltip that gives these columns as they are, under these titles."""
    return [alt.Tooltip(field=name, type="nominal", title=title) for name, title in titles.items()]


def backdrop(tolerance: float) -> list[Any]:
    """The line of no shift, on the band of shifts that are too small to matter."""
    own = guide({"_low": -tolerance, "_high": tolerance, "_value": 0})
    return [
        own.mark_rect(color=GREY, opacity=0.14, aria=False).encode(x="_low:Q", x2="_high:Q"),
        own.mark_rule(color=GREY).encode(x="_value:Q"),
    ]


def guide(*rows: Mapping[str, object]) -> Any:
    """A layer with a few rows of its own, such as a line to read the marks against."""
    return alt.Chart({"values": list(rows)})
