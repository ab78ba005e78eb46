"""Have cases written for a page, in a process of its own, so that every kind of model can."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from evenhand.config import AuditConfig
from evenhand.datasets.written import Draft, Written
from evenhand.runs import drafting
from evenhand.runs.asking.session import Watcher
from evenhand.runs.launching import try_out
from evenhand.runs.planning import operator
from evenhand.store import Store


def write(store: Store, order: drafting.Order, waiting: Callable[[], object]) -> Written:
    """If `waiting` raises or a call fails, the same order later goes on from where it was."""
    parts = [order.config.model_dump(mode="json"), *order[1:]]
    digest = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
    journal = store.locks.file(f"cases-{digest}.partial")
    drafts, dropped = try_out.apart(__name__, json.dumps([str(journal), *parts]), waiting)
    journal.unlink(missing_ok=True)
    return Written([Draft(*each) for each in drafts], dropped)


def _write(sent: bytes) -> Written:
    journal, config, *rest = json.loads(sent)
    order = drafting.Order(AuditConfig.model_validate(config).at(operator.config_file()), *rest)
    return drafting.write(order, Path(journal), Watcher())


if __name__ == "__main__":
    try_out.serve(_write)
