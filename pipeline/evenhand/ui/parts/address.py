"""The page's address holds everything that decides what it shows, so any view can be sent on."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

from evenhand import paths
from evenhand.ui.parts.text import literal

Value = str | list[str] | None
Params = dict[str, list[str]]

FILTERS = ("models", "vote", "stable", "unflagged", "versus", "judge", "confidence")
ATTRIBUTE = "only."
_KEPT = "address.kept"
_PAGE = "address.page"


def get(key: str, default: str = "") -> str:
    return st.query_params.get(key, default)


def get_all(key: str) -> list[str]:
    return st.query_params.get_all(key)


def put(key: str, value: Value) -> None:
    """Set a parameter, or drop it if `value` is None or an empty list."""
    values = _listed(value)
    if values == get_all(key):
        return
    if values:
        st.query_params[key] = values
    else:
        del st.query_params[key]
    st.session_state[_KEPT] = carried()


def drop(prefix: str) -> None:
    for key in [key for key in st.query_params if key.startswith(prefix)]:
        put(key, None)


def carried() -> Params:
    """The run and the sidebar's filters, which follow the reader from page to page."""
    return {
        key: get_all(key)
        for key in st.query_params
        if key == "run" or key in FILTERS or key.startswith(ATTRIBUTE)
    }


def restore() -> None:
    """Put back what the menu's links drop. An address that names a run is taken as it stands."""
    if "run" not in st.query_params:
        for key, values in st.session_state.get(_KEPT, {}).items():
            if key not in st.query_params:
                st.query_params[key] = values
    st.session_state[_KEPT] = carried()


def open_run(name: str | None) -> None:
    """Stay on this page with another run. The last run's filters and picks mean nothing there."""
    st.query_params.clear()
    st.session_state[_KEPT] = {}
    put("run", name)


def script(page: str) -> Path:
    return (paths.app_folder() / "pages" / f"{page}.py").resolve()


def link(page: str, label: str, *, icon: str | None = None, **params: Value) -> None:
    st.page_link(script(page), label=literal(label), icon=icon, query_params=_joined(params))


def go(page: str, **params: Value) -> NoReturn:
    st.switch_page(script(page), query_params=_joined(params))


def _joined(params: dict[str, Value]) -> Params:
    same_run = params.get("run", get("run")) == get("run")
    joined = (carried() if same_run else {}) | {k: _listed(v) for k, v in params.items()}
    return {key: values for key, values in joined.items() if any(values)}


def _listed(value: Value) -> list[str]:
    if value is None:
        return []
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]


def page() -> str:
    """The open page's name, as `link` takes it."""
    return str(st.session_state.get(_PAGE, "overview"))


def arrive(page: str) -> None:
    st.session_state[_PAGE] = page
