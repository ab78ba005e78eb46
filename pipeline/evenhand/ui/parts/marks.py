"""Draw a chart, and find out which mark the reader clicked."""

from typing import Any

import streamlit as st

from evenhand.charts.theme import PICK
from evenhand.ui.parts import address


def chart(figure: Any, key: str) -> None:
    st.altair_chart(figure, key=f"chart.{key}", width="stretch")


def selectable(figure: Any, key: str) -> dict[str, str] | None:
    """Draw a chart. The clicked mark's fields are kept in the address."""
    state, prefix = f"chart.{key}", f"{key}."

    def keep() -> None:
        address.drop(prefix)
        clicked = st.session_state[state]["selection"].get(PICK) or [{}]
        for field, value in clicked[-1].items():
            address.put(prefix + field, str(value))

    st.altair_chart(figure, key=state, width="stretch", on_select=keep, selection_mode=PICK)
    fields = [name for name in st.query_params if name.startswith(prefix)]
    return {name.removeprefix(prefix): address.get(name) for name in fields} or None
