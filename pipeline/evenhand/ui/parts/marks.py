"""Draw a chart, and find out which mark the reader clicked."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from evenhand.charts.theme import PICK, least_width, spec
from evenhand.ui.parts import address

_ACROSS = 3
_PHONE = 360


def chart(figure: Any, key: str, **events: Any) -> None:
    st.vega_lite_chart(spec(figure), key=f"chart.{key}", width="stretch", **events)


def selectable(figure: Any, key: str) -> dict[str, str] | None:
    """Draw a chart. The clicked mark's fields are kept in the address."""
    return panels([figure], key)


def panels(figures: Sequence[Any], key: str, widest: int | None = None) -> dict[str, str] | None:
    """Charts that share one clicked mark: side by side, or stacked in a narrow window."""
    prefix = f"{key}."
    fields = [name for name in st.query_params if name.startswith(prefix)]
    picked = {name.removeprefix(prefix): address.get(name) for name in fields}
    picked = {name: value for name, value in picked.items() if not name.endswith("page")}
    with st.container(key=f"marks.{key}", width=widest or "stretch"):
        if width := least_width(figures[0]):
            st.html(f"<style>.st-key-marks-{key} > * {{ min-width: {width}px }}</style>")
        for first in range(0, len(figures), _ACROSS):
            places = st.columns(min(len(figures), _ACROSS))
            for at, (place, figure) in enumerate(zip(places, figures[first:], strict=False), first):
                with place:
                    _draw(figure, key, f"{key}{at or ''}", picked)
    if width > _PHONE:
        st.html('<p class="eh-note eh-narrow">Scroll the chart sideways for the rest.</p>')
    return picked or None


def _held(state: str) -> dict[str, str]:
    marks = st.session_state.get(f"chart.{state}", {}).get("selection", {}).get(PICK) or [{}]
    return {field: str(value) for field, value in marks[-1].items()}


def _draw(figure: Any, key: str, name: str, picked: dict[str, str]) -> None:
    # A chart keeps its mark when the address drops it, as after Back, and would then ignore a
    # click on that mark. Only a new key clears it.
    counter = f"chart.{name}.cleared"
    state = name + "+" * st.session_state.get(counter, 0)
    if not _held(state).items() <= picked.items():
        st.session_state[counter] = st.session_state.get(counter, 0) + 1
        state += "+"

    def keep() -> None:
        fields = {f"{key}.{field}": value for field, value in _held(state).items()}
        address.update(fields, dropping=[key])

    chart(figure, state, on_select=keep, selection_mode=PICK)
