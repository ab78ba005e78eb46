"""How replies were read, and how to have them read again: by today's readers, or by a person."""

from pathlib import Path

from evenhand.api.places import RunLike, StoreLike, log, open_run
from evenhand.review.corrections import NO_ANSWER, REFUSAL, correct
from evenhand.runs import reread as rereading
from evenhand.runs.readings import BY_PERSON, BY_READER, history, item_of
from evenhand.runs.session import Watcher

__all__ = [
    "BY_PERSON", "BY_READER", "NO_ANSWER", "REFUSAL", "correct", "history", "item_of", "reread",
]  # fmt: skip


def reread(
    run: RunLike,
    *,
    config: str | Path | None = None,
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> rereading.Reread:
    """Read a stored run's replies again with today's readers. People's corrections stay.

    Args:
        run: the run's name, or the record that another verb returned.
        config: a file whose [reader] is asked about what stays unclear. Without it, no model is.
        watcher: hears progress and notices. By default, notices are logged.
        store: the DuckDB file. Default: EVENHAND_STORE, then the user's data folder.
    """
    opened, found = open_run(run, store, patient=True)
    return rereading.reread(opened, found, config, watcher or Watcher(notify=log.warning))
