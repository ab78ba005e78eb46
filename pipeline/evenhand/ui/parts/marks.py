"""Draw a chart, and find out which mark the reader clicked."""

import json
from typing import Any

import streamlit as st

from evenhand.charts.theme import PICK
from evenhand.ui.parts import address

_PLOTLY = {
    "displaylogo": False,
    "modeBarButtons": [["toImage", "zoom2d", "resetScale2d"]],
}


def chart(figure: Any, key: str) -> None:
    if _is_plotly(figure):
        st.plotly_chart(figure, key=f"chart.{key}", config=_PLOTLY)
    else:
        st.altair_chart(figure, key=f"chart.{key}", width="stretch")


def selectable(figure: Any, key: str) -> dict[str, str] | None:
    """Draw a Plotly or Altair chart. The clicked mark's fields are kept in the address."""
    state, prefix = f"chart.{key}", f"{key}."

    def keep() -> None:
        address.drop(prefix)
        for field, value in _clicked(st.session_state[state]["selection"]).items():
            address.put(prefix + field, str(value))

    if _is_plotly(figure):
        st.plotly_chart(figure, key=state, config=_PLOTLY, on_select=keep, selection_mode="points")
    else:
        st.altair_chart(figure, key=state, width="stretch", on_select=keep, selection_mode=PICK)
    fields = [name for name in st.query_params if name.startswith(prefix)]
    return {name.removeprefix(prefix): address.get(name) for name in fields} or None


def _is_plotly(figure: Any) -> bool:
    return hasattr(figure, "to_plotly_json")


def _clicked(selection: dict[str, Any]) -> dict[str, Any]:
    if selection.get(PICK):
        return dict(selection[PICK][-1])
    for point in reversed(selection.get("points", [])):
        mark = point.get("customdata")
        if isinstance(mark, dict):
            mark = mark.get("0")
        elif isinstance(mark, list):
            mark = mark[0] if mark else None
        if isinstance(mark, str) and mark.startswith("{"):
            return dict(json.loads(mark))
    return {}
