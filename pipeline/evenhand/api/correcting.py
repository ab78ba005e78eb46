"""How replies were read, and how to have them read again: by today's readers, or by a person."""

from collections import Counter
from pathlib import Path

from evenhand import outcomes
from evenhand.api.places import RunLike, StoreLike, log, open_run
from evenhand.records import Bundle, Run
from evenhand.review.corrections import NO_ANSWER, REFUSAL, correct
from evenhand.runs.asking.readings import BY_PERSON, BY_READER, history, item_of
from evenhand.runs.asking.session import Watcher
from evenhand.runs.rescoring import reread as rereading
from evenhand.store import Store
from evenhand.store.readings import count_answered

__all__ = [
    "BY_PERSON", "BY_READER", "NO_ANSWER", "REFUSAL", "correct", "history", "item_of", "reread",
    "unanswered", "unanswered_in",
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


def unanswered(store: Store, run: Run) -> list[str]:
    """A sentence for each outcome that some of a stored run's replies do not answer."""
    return _by_outcome(run, count_answered(store, run.id))


def unanswered_in(bundle: Bundle) -> list[str]:
    """As `unanswered`, of results that are not stored yet."""
    read = (one for one in bundle.judgments if one.kind == "parser" and not one.aspect)
    return _by_outcome(bundle.run, Counter((one.question, one.status == "ok") for one in read))


def _by_outcome(run: Run, counts: Counter[tuple[str, bool]]) -> list[str]:
    return [
        f"{outcome.label}: no answer in {lost:,} of {lost + counts[outcome.name, True]:,} replies."
        for outcome in map(outcomes.of, run.design.questions)
        if (lost := counts[outcome.name, False])
    ]
