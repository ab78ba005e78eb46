"""What the process behind a run from a page does. It reads its order from stdin."""

import json
import sys
from collections.abc import Callable

from evenhand.config import AuditConfig
from evenhand.errors import EvenhandError
from evenhand.records import Run
from evenhand.runs.asking.rounds import Rule
from evenhand.runs.asking.start import carry_on
from evenhand.store import Store, runs


def main(rule: Rule, ended: Callable[[Store, Run], None]) -> None:
    order = json.load(sys.stdin)
    store = Store(order["store"], patience=None)
    run = runs.get_run(store, order["run"])
    config = AuditConfig.model_validate(order["config"]).at(order["file"])
    try:
        carry_on(store, run, config, new_judge=order["new_judge"], rule=rule)
    except EvenhandError as error:
        if not store.locks.alive(run.id):
            whole = runs.get_run(store, run.id).status == "complete"
            runs.update_run(
                store, run, status="complete" if whole else "stopped", message=str(error)
            )
    else:
        ended(store, run)
