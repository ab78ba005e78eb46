"""A run's search of replies, made once in each revision and kept in the store."""

import threading
from functools import partial
from importlib.metadata import version

from pydantic import TypeAdapter

from evenhand import waiting
from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.view import WHOLE
from evenhand.analysis.replies.found import Searched
from evenhand.analysis.replies.labels import labels
from evenhand.store import Store, searches

_STORED = TypeAdapter(list[Searched])
_WORK = "Searching the replies' wording, by model"
# Two viewers who open a run at once wait for one search.
_searching = threading.Lock()


def _stamp(data: RunData) -> str:
    return f"{data.run.revision} {data.run.judge} {data.alpha} {version('evenhand')}"


@remembered
def has_free_text(data: RunData) -> bool:
    return bool(data.store and searches.say_more(data.store, data.run, labels(data)))


def _kept(data: RunData) -> str | None:
    return searches.kept(data.store, data.run, _stamp(data)) if data.store else None


def is_ready(data: RunData) -> bool:
    """Whether `search` would return at once."""
    return data.remembers(_WORK) or not has_free_text(data) or _kept(data) is not None


def search(data: RunData) -> list[Searched]:
    """Every comparison that has free text on its sides, with what differs in it."""
    if not (data.store and has_free_text(data)):
        return []
    return data.remember(_WORK, partial(_search, data, data.store))


def _search(data: RunData, store: Store) -> list[Searched]:
    if kept := _kept(data):
        return _STORED.validate_json(kept)
    # Imported on use, since most commands find the result kept.
    from evenhand.analysis.replies.search import Searcher

    def of_model(model: str) -> list[Searched]:
        searcher = data.remember(
            Searcher, lambda: Searcher(data, searches.variants(store, data.run))
        )
        return searcher.of_model(model, searches.replies(store, data.run, model))

    models = [one for one in data.audited if contrasts(data, WHOLE)]
    found = []
    for done, model in enumerate(models):
        # A click on a page ends its script here, so the models done so far are remembered.
        waiting.report(_WORK, done, len(models))
        with _searching:
            found += data.remember((_WORK, model), partial(of_model, model))
    if data.run.status != "running":
        searches.keep(store, data.run, _stamp(data), _STORED.dump_json(found).decode())
    waiting.report(_WORK, len(models), len(models))
    return found
