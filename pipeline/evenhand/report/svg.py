"""The pages' charts as inline SVG, drawn offline, and text that a file can hold."""

import json
import re
import sys
from typing import Any

import vl_convert
from markupsafe import Markup

from evenhand.charts import theme
from evenhand.errors import InputError

# What HTML or UTF-8 cannot hold, and the marks that would make the text around them read backwards.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufffe\uffff]"
)
# The chart renderer reserves this many GB of addresses, and uses next to none of them.
_RESERVED = 70
_INK, _RULE = "#1b2730", "#dde2e6"
# Labels get room for 13 px and report.css sets them in 11, since the reader's font may be wider.
_TEXT = {"labelColor": _INK, "labelFontSize": 13, "titleColor": "#55616b", "titleFontWeight": 400}
_PAPER = {
    "aria": False,
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {"gridColor": _RULE, "domainColor": _RULE, "tickColor": _RULE, **_TEXT},
    "legend": _TEXT,
}


def printable(value: Any) -> Any:
    """Text with a mark in place of each character that cannot be shown, in lists and dicts too."""
    if isinstance(value, dict):
        return {key: printable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [printable(each) for each in value]
    return _UNPRINTABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _require_addresses() -> None:
    """With too few, the renderer would end the whole process."""
    if sys.platform == "win32":
        return
    import resource

    if 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < _RESERVED * 2**30:
        raise InputError(
            "The report's charts cannot be drawn under this limit on virtual memory. Their "
            f"renderer reserves {_RESERVED} GB of it, and uses little. Run `ulimit -v unlimited`, "
            "and limit real memory instead."
        )


def draw(chart: Any, **size: int) -> Markup:
    """A chart as an element. Vega escapes all the text in it.

    Args:
        chart: one of `evenhand.charts`.
        size: the `width` and `height` of its plot in pixels, where it has none of its own.
    """
    _require_addresses()
    spec: dict[str, Any] = theme.spec(chart) | size | {"config": _PAPER}
    spec["datasets"]["rows"] = json.loads(chart.data.to_json(orient="records"))
    return Markup(vl_convert.vegalite_to_svg(printable(spec), allowed_base_urls=[]))
