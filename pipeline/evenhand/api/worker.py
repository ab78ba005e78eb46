"""What the process behind a run from a page does."""

from pathlib import Path

from evenhand.config import AuditConfig
from evenhand.errors import EvenhandError
from evenhand.records import Run
from evenhand.results.verdict import looks
from evenhand.review import versions
from evenhand.runs.asking.start import carry_on
from evenhand.store import Store, runs


def work(path: Path, run: Run, config: AuditConfig, new_judge: bool) -> None:
    store = Store(path, patience=None)
    try:
        carry_on(store, run, config, new_judge=new_judge, rule=looks.look_at)
    except EvenhandError as error:
        if not store.locks.alive(run.id):
            whole = runs.get_run(store, run.id).status == "complete"
            runs.update_run(
                store, run, status="complete" if whole else "stopped", message=str(error)
            )
    else:
        versions.record(store, run)
