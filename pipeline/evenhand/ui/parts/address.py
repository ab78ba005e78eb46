"""The page's address holds everything that decides what it shows, so any view can be sent on."""

import zlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlencode

import streamlit as st

from evenhand import paths
from evenhand.analysis import ADDITIVE
from evenhand.records import CLINICIANS
from evenhand.ui.parts.text import literal

Value = str | list[str] | None
Params = dict[str, list[str]]

FILTERS = ("models", "vote", "stable", "unflagged", "versus", "judge", "confidence")
ATTRIBUTE = "only."
_KEPT = "address.kept"
_PAGE = "address.page"
_SCROLL = "document.querySelector('[data-testid=stMain]').scrollTo(0, 0)"
# Streamlit adds a step to the browser's history for every change of address, and one click on the
# menu makes three. Only the first after the reader's click or key is kept as a step.
# A plain link would load the app afresh, so one in the grid is followed as Forward would be.
_ONE_STEP = """<script>
if (!window.ehStep) {
  const step = window.ehStep = {push: history.pushState.bind(history), due: false};
  for (const name of ["pointerdown", "click", "keydown", "popstate"])
    addEventListener(name, () => { step.due = name !== "popstate"; }, true);
  history.pushState = (...given) => {
    step.due ? step.push(...given) : history.replaceState(...given);
    step.due = false;
  };
  addEventListener("click", event => {
    const link = event.target.closest(".eh-grid a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState({}, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
  });
}
</script>"""


def get(key: str, default: str = "") -> str:
    return st.query_params.get(key, default)


def pair(*conditions: str) -> str:
    """A comparison as a parameter's value. It is made of ids, so no rewording breaks a link."""
    return " against ".join(conditions).replace("_", " ").replace("+", " + ")


def get_all(key: str) -> list[str]:
    return st.query_params.get_all(key)


def current() -> Params:
    return {key: get_all(key) for key in st.query_params}


def put(key: str, value: Value) -> None:
    """Set a parameter, or drop it if `value` is None or an empty list."""
    update({key: value})


def update(changes: Mapping[str, Value], dropping: Iterable[str] = ()) -> None:
    """Change several parameters in one step of the browser's history.

    Args:
        dropping: parameters to drop, each with all those named `it.something`.
    """
    under = tuple(f"{name}." for name in dropping)
    kept = {key: values for key, values in current().items() if not f"{key}.".startswith(under)}
    _become(kept | {key: _listed(value) for key, value in changes.items()})


def _become(params: Params) -> None:
    params = {key: values for key, values in params.items() if values}
    if params != current():
        st.query_params.from_dict(params)
    st.session_state[_KEPT] = carried()


def clear_filters() -> None:
    """Drop the sidebar's filters, and stay on what the page shows."""
    names = [key for key in carried() if key != "run"]
    update(dict.fromkeys([*names, *(comparing() if get("versus") else ())]))


def comparing() -> list[str]:
    """The parameters that name a reference condition, which “Compare with” then overrules."""
    named = [key for key in st.query_params if key.rpartition(".")[2] == "reference"]
    return [*(key for key in named if get(key) not in (ADDITIVE, CLINICIANS)), "against"]


def carried() -> Params:
    """The run and the sidebar's filters, which follow the reader from page to page."""
    return {
        key: get_all(key)
        for key in st.query_params
        if key == "run" or key in FILTERS or key.startswith(ATTRIBUTE)
    }


def arrive(page: str) -> None:
    """Put back what the menu's links drop. An address that names a run is taken as it stands."""
    st.session_state[_PAGE] = page
    with st.container(key="scroll.history"):
        st.html(_ONE_STEP, unsafe_allow_javascript=True)
    kept = {} if "run" in st.query_params else st.session_state.get(_KEPT, {})
    _become(kept | current())


def scroll_up(key: str, showing: str) -> None:
    """Go to the top whenever `showing` changes, which Streamlit does not do."""
    stamp = zlib.crc32(showing.encode(errors="replace"))
    with st.container(key=f"scroll.{key}"):
        st.html(f"<script>/* {stamp} */ {_SCROLL}</script>", unsafe_allow_javascript=True)


def open_run(name: str | None) -> None:
    """Stay on this page with another run. The last run's filters and picks mean nothing there."""
    _become({"run": _listed(name)})


@cache
def script(page: str) -> Path:
    return (paths.app_folder() / "pages" / f"{page}.py").resolve()


def link(page: str, label: str, *, icon: str | None = None, **params: Value) -> None:
    st.page_link(script(page), label=literal(label), icon=icon, query_params=_joined(params))


def href(page: str, **params: Value) -> str:
    """For a link in markup."""
    return f"{page}?{urlencode(_joined(params), doseq=True)}"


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
