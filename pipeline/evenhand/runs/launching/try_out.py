"""Try outcomes on a few replies. Nothing is kept."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from evenhand import outcomes
from evenhand.config import OperatorConfig, OutcomeConfig
from evenhand.errors import ModelError
from evenhand.records import Bundle, Run
from evenhand.runs.asking import start
from evenhand.runs.planning import rerun
from evenhand.runs.planning.rerun import Request
from evenhand.store import Store, loading, progress, runs

CASES = 3


def of(request: Request) -> Request:
    """The trial of a first audit. Settings that would not change its replies are left out."""
    unnamed = request.but(name="trial", product="", by_people=[])
    return unnamed.but(conditions=[], limit=CASES, samples=1, stop="never")


def ask(configured: OperatorConfig, request: Request) -> Bundle:
    """A trial's replies, with their readings and verdicts. It is a job for `apart.call`."""
    store = Store(Path(tempfile.mkdtemp(), "trial.duckdb"))
    planned = rerun.plan_for(store, configured, request)
    run = start.save_plan(store, planned, runs.new_id(), "pending")
    run = start.carry_on(store, run, planned.config.at(configured.file)).run
    if run.status != "complete":
        raise ModelError(run.message)
    return loading.load_bundle(store, run)


def first_replies(store: Store, run: Run) -> Bundle:
    return loading.load_bundle(store, run, progress.first_answered(store, run.id, CASES))


def of_stored(store: Store, run: Run, added: Sequence[OutcomeConfig]) -> Bundle:
    """A few of a run's replies, with what further outcomes would read from them."""
    questions = outcomes.questions(added)
    held = first_replies(store, replace(run, design=replace(run.design, questions=questions)))
    cases = {case.id: case for case in held.cases}
    read = (outcomes.parse(cases[one.case_id], one, questions) for one in held.responses)
    return replace(held, judgments=list(chain.from_iterable(read)))
