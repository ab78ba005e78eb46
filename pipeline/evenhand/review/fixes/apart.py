"""A search that is started from a page has a process of its own, as a re-run has."""

from functools import partial
from pathlib import Path

from evenhand import analysis
from evenhand.config import OperatorConfig
from evenhand.errors import EvenhandError, InputError
from evenhand.results import Concern
from evenhand.review.fixes.search import Search, concern_in, lock_of
from evenhand.runs.launching import apart, launch
from evenhand.store import Store, runs


def _ending(store: Store, concern: Concern) -> Path:
    return store.locks.file(f"{lock_of(concern)}.ended")


def why_stopped(store: Store, concern: Concern) -> str:
    """What ended the last search from a page before it had finished."""
    path = _ending(store, concern)
    return path.read_text(encoding="utf-8") if path.exists() else ""


def start(search: Search, limit: int | None) -> None:
    store, source, lock = search.store, search.source, lock_of(search.concern)
    launch.require_writable(store)
    if search.bill[0] > (cap := source.dashboard.max_calls):
        raise InputError(f"The limit here is {cap:,} calls. Choose fewer cases.")
    ending = _ending(store, search.concern)
    with store.locks.mutex("launch"):
        launch.require_room(store, source)
        if not store.locks.alive(lock):
            ending.unlink(missing_ok=True)
            apart.detach(
                partial(_work, store.path, search.run.id, search.concern.key, source, limit),
                store.locks.file(f"{lock}.log"),
                lambda: store.locks.alive(lock) or ending.exists(),
            )


def _work(path: Path, run_id: str, key: str, source: OperatorConfig, limit: int | None) -> None:
    store = Store(path, patience=None)
    concern, why = concern_in(analysis.load(store, runs.get_run(store, run_id)), key), ""
    try:
        Search(store, concern, source, limit).ask(source.dashboard.max_calls, None)
    except EvenhandError as error:
        why = str(error)
    _ending(store, concern).write_text(why, encoding="utf-8")
