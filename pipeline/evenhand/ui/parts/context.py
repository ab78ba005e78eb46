"""What every page starts from: the store, the runs, and the one that is open."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NoReturn, cast

import streamlit as st

from evenhand import analysis, charts, outcomes, paths
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.results import findings
from evenhand.store import Store
from evenhand.store.runs import list_runs
from evenhand.ui.parts import access, address, text

_RUNS = "context.runs"
_LAST = "context.last"
_OPENING = "context.opening"
_FOLLOWED = "context.followed"
_ON_SCREEN = "context.on_screen"


class PageEnded(Exception):
    """The page has no more to draw. Unlike `st.stop`, this lets the sidebar finish."""


def stop() -> NoReturn:
    raise PageEnded


def store() -> Store:
    return _store(paths.store_path(), access.is_read_only())


@lru_cache(maxsize=1)
def _store(path: Path, read_only: bool) -> Store:
    """One object, so that the file's format is checked once and nested reads share a connection."""
    return Store(path, read_only=read_only)


def begin() -> None:
    """Read the runs afresh, and settle which one the address means."""
    st.session_state[_RUNS] = []
    st.session_state[_ON_SCREEN] = []
    # The many trials of a search for a fix are reached from their concern.
    named = {address.get(key) for key in ("run", "a", "b")}
    found = [run for run in list_runs(store()) if not run.state.attempt or run.name in named]
    st.session_state[_RUNS] = found
    name = address.get("run")
    last_name, last_id = st.session_state.get(_LAST, ("", ""))
    if name and name == last_name and not selected_run():
        # The open run was renamed or deleted under the reader.
        address.open_run(next((run.name for run in found if run.id == last_id), None))
    if found and not address.get("run"):
        opening = _opening(found)
        st.session_state[_OPENING] = opening.id
        address.put("run", opening.name)
    if run := selected_run():
        st.session_state[_LAST] = (run.name, run.id)


def is_first_screen(run: Run) -> bool:
    """Whether the reader has yet to choose a run, and was given this one."""
    return st.session_state.get(_OPENING) == run.id


def _opening(found: list[Run]) -> Run:
    """The user's newest run, or else an example: one with a finding, and not a re-run."""
    if own := [run for run in found if run.source.kind != "example"]:
        return own[0]
    ordered = sorted(found, key=lambda run: (bool(run.settings.mitigation), not is_triage(run)))
    return next((run for run in ordered if _has_finding(run)), ordered[0])


def _has_finding(run: Run) -> bool:
    return bool(outcomes_of(run) and findings(data(run)).convicting)


def outcomes_of(run: Run) -> list[outcomes.Outcome]:
    """None for a run of a type that is not installed, which must not spoil other runs' pages."""
    with suppress(InputError):
        return [outcomes.of(question) for question in run.design.questions]
    return []


def is_triage(run: Run) -> bool:
    return any(outcome.directed for outcome in outcomes_of(run))


def runs() -> list[Run]:
    """Every run, newest first, as it stood when this page began to draw."""
    return list(st.session_state.get(_RUNS, []))


def selected_run() -> Run | None:
    name = address.get("run")
    return next((run for run in runs() if run.name == name), None)


def current_run() -> Run:
    """The open run. Without one, the page says what to do and ends."""
    if not (run := selected_run()):
        no_data(f"There is no run named '{address.get('run')}'.", has=lambda run: True)
    return run


def no_data(why: str, has: Callable[[Run], bool] | None = None) -> NoReturn:
    """Say why the page is empty, offer the runs that would fill it, and end the page."""
    text.inform(why)
    current = address.get("run")
    others = [run for run in runs() if has and run.name != current and has(run)]
    for run in others[:8]:
        address.link(
            address.page(), f"Open {run_label(run)}", icon=":material/arrow_forward:", run=run.name
        )
    if has and not others:
        label = "No other run has this. Import a study or start an audit"
        address.link("data", label, icon=":material/database:")
    stop()


def run_label(run: Run) -> str:
    """A run's name, marked wherever it appears if it is an example or is unfinished."""
    marks = ["example"] if run.source.kind == "example" and "example" not in run.name else []
    if run.status != "complete":
        marks.append("running" if run.status == "running" else f"unfinished: {run.status}")
    return f"{run.name} ({', '.join(marks)})" if marks else run.name


def data(run: Run) -> analysis.RunData:
    return analysis.load(store(), run)


def colours(run: Run) -> dict[str, str]:
    return charts.model_colours(data(run).models)


def followed() -> set[str]:
    """The ids of the runs whose cards stay in the sidebar after they end."""
    return cast(set[str], st.session_state.setdefault(_FOLLOWED, set()))


def showing(case_ids: list[str], listed: list[str] | None = None) -> None:
    """Note the cases on screen, and the whole list that they head, for Re-run to offer."""
    shown, whole = on_screen()
    st.session_state[_ON_SCREEN] = (
        list(dict.fromkeys([*shown, *case_ids])),
        list(dict.fromkeys([*whole, *(listed or case_ids)])),
    )


def on_screen() -> tuple[list[str], list[str]]:
    """The cases on screen, and those of the page's lists, whichever page of them is open."""
    shown, whole = st.session_state.get(_ON_SCREEN) or ([], [])
    return shown, whole
