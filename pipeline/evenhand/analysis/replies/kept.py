"""A run's search of replies, made once in each revision and kept in the store."""

import threading
from importlib.metadata import version
from weakref import WeakSet

from pydantic import TypeAdapter

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.replies.found import Search
from evenhand.analysis.replies.labels import labels
from evenhand.records import CLINICIANS
from evenhand.store import searches

_STORED = TypeAdapter(Search)
# Two viewers who open a run at once wait for one search.
_searching = threading.Lock()
_searched: WeakSet[RunData] = WeakSet()


def _stamp(data: RunData) -> str:
    return f"{version('evenhand')} {data.run.revision} {data.run.judge} {data.alpha}"


@remembered
def has_free_text(data: RunData) -> bool:
    return bool(data.store and searches.say_more(data.store, data.run, labels(data)))


def _kept(data: RunData) -> str | None:
    return searches.kept(data.store, data.run, _stamp(data)) if data.store else None


def is_ready(data: RunData) -> bool:
    """Whether `search` would return at once."""
    return data in _searched or not has_free_text(data) or _kept(data) is not None


@remembered
def search(data: RunData) -> Search:
    """What differs in a run's replies."""
    if not has_free_text(data):
        return Search()
    if kept := _kept(data):
        return _STORED.validate_json(kept)
    with _searching:
        found = _afresh(data)
    _searched.add(data)
    return found


@remembered
def _afresh(data: RunData) -> Search:
    # Imported on use, since most commands find the result kept.
    from evenhand.analysis.replies.search import among

    if (store := data.store) is None:
        return Search()
    models = (name for name in data.models if name != CLINICIANS)
    replies = ((name, searches.replies(store, data.run, name)) for name in models)
    found = among(data, searches.variants(store, data.run), replies)
    if data.run.status != "running":
        searches.keep(store, data.run, _stamp(data), _STORED.dump_json(found).decode())
    return found
