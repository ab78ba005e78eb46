"""Try outcomes on a few replies, and a judge on known examples. Nothing is kept.

Models are asked in a process of their own, as in a run, so that every kind can be tried.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from evenhand import outcomes
from evenhand.config import AuditConfig, ModelConfig, OperatorConfig, OutcomeConfig
from evenhand.errors import EvenhandError, ModelError
from evenhand.records import Bundle, Run
from evenhand.runs.asking import rubrics
from evenhand.runs.asking.session import ModelPool
from evenhand.runs.launching import launch
from evenhand.runs.planning import operator
from evenhand.runs.planning.rerun import Request
from evenhand.store import Store, loading, progress, runs

CASES = 3
_POLL = 0.2
_DIED = "The process ended before it had finished."


def of(request: Request) -> Request:
    """The trial of a first audit. Settings that would not change its replies are left out."""
    settings = {**request.settings, "by_people": []}
    small = replace(request, conditions=[], limit=CASES, samples=1, stop="never")
    return replace(small, name="trial", product="", settings=settings)


def ask(configured: OperatorConfig, request: Request, waiting: Callable[[], object]) -> Bundle:
    """One reply to each of a few unchanged cases, with its readings and verdicts.

    Args:
        configured: the operator's models.
        request: a first audit, as `of` cuts it down.
        waiting: is called while the model works. If it raises, the trial is cancelled.
    """
    with tempfile.TemporaryDirectory(prefix="evenhand-", ignore_cleanup_errors=True) as folder:
        store = Store(Path(folder, "trial.duckdb"))
        run = _finished(store, launch.start(store, configured, request), waiting)
        return replace(_first(store, run), judgments=loading.load_judgments(store, run.id))


def of_stored(store: Store, run: Run, added: Sequence[OutcomeConfig]) -> Bundle:
    """A few of a run's replies, with what further outcomes would read from them."""
    questions = outcomes.questions(added)
    held = _first(store, replace(run, design=replace(run.design, questions=questions)))
    cases = {case.id: case for case in held.cases}
    for response in held.responses:
        held.judgments += outcomes.parse(cases[response.case_id], response, questions)
    return held


def _first(store: Store, run: Run) -> Bundle:
    """The first few cases that have a reply."""
    with store.read():
        answered = (
            case_id
            for case_id in progress.case_ids(store, run.id)
            if loading.load_responses(store, run.id, [case_id])
        )
        ids = list(islice(answered, CASES))
        return Bundle(
            run,
            loading.load_cases(store, run.id, ids),
            loading.load_variants(store, run.id, ids),
            loading.load_responses(store, run.id, ids),
        )


def _finished(store: Store, run: Run, waiting: Callable[[], object]) -> Run:
    try:
        while store.locks.alive(run.id):
            waiting()
            time.sleep(_POLL)
    finally:
        launch.cancel(store, run)
        while store.locks.alive(run.id):
            time.sleep(_POLL)
    run = runs.get_run(store, run.id)
    if run.status == "stopped":
        raise ModelError(run.message)
    if run.status != "complete":
        # The log goes with the folder, so its last line is all that can be kept.
        log = store.locks.file(f"{run.id}.log").read_text(encoding="utf-8", errors="replace")
        raise ModelError(" ".join([_DIED, *log.splitlines()[-1:]]))
    return run


def examples(
    judge: ModelConfig, judged: Sequence[OutcomeConfig], waiting: Callable[[], object]
) -> list[rubrics.Tried]:
    """What the judge makes of each outcome's examples. `waiting` is as in `ask`."""
    order = AuditConfig(name="trial", judge=judge, outcomes=list(judged)).model_dump_json()
    return [rubrics.Tried(**each) for each in apart(__name__, order, waiting)]


def apart(module: str, order: str, waiting: Callable[[], object]) -> Any:
    """Run a module that `serve`s the order, in a process that ends if `waiting` raises."""
    with tempfile.TemporaryDirectory(prefix="evenhand-") as folder:
        result = Path(folder, "result.json")
        command = [sys.executable, "-P", "-m", module, str(result)]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            try:
                assert process.stdin
                with process.stdin as pipe:
                    pipe.write(order.encode())
                while process.poll() is None:
                    waiting()
                    time.sleep(_POLL)
            finally:
                process.kill()
        found = json.loads(result.read_bytes()) if process.returncode == 0 else _DIED
    if isinstance(found, str):
        raise ModelError(found)
    return found


def serve(do: Callable[[bytes], object]) -> None:
    """Hand back what comes of the order on stdin, or the message of what went wrong."""
    try:
        found = do(sys.stdin.buffer.read())
    except EvenhandError as error:
        found = str(error)
    Path(sys.argv[1]).write_text(json.dumps(found), encoding="ascii")


def _judge_examples(order: bytes) -> object:
    config = AuditConfig.model_validate_json(order)
    assert config.judge
    pool = ModelPool(lambda message: None, operator.load().folder)
    return list(map(asdict, rubrics.try_judge(config.outcomes, config.judge, pool)))


if __name__ == "__main__":
    serve(_judge_examples)
