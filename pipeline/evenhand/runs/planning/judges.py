"""Have a run judged again, by another judge or definition. Every judge's verdicts are kept."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand import audits, models, outcomes
from evenhand.config import AuditConfig, ModelConfig, OperatorConfig
from evenhand.errors import InputError
from evenhand.records import Design, Question, Run
from evenhand.runs.planning import making, settings
from evenhand.store import Store, loading, progress, runs, writing


def of(source: OperatorConfig) -> ModelConfig:
    """The model that judges: the [judge] or, without one, the first."""
    if not (judge := source.acting_judge):
        raise InputError("No judge is configured. Add a [judge] table to the audit file.")
    if models.abilities(judge).worksheets:
        raise InputError(f"{judge.name} has no API, so it cannot judge. Add a [judge] that has.")
    return judge


def signature(config: AuditConfig) -> dict[str, Any]:
    """What makes two judges the same rater: the model, its settings and the definitions."""
    definitions = ""
    if config.definitions:
        definitions = hashlib.sha256(Path(config.definitions).read_bytes()).hexdigest()[:16]
    model = settings.identity(config.judge) if config.judge else {}
    return model | {"definitions": definitions}


def judging_config(store: Store, run: Run, source: OperatorConfig) -> AuditConfig:
    """The run's settings with the source's judge, and its definitions if it names any."""
    if not any(outcomes.of(question).judged for question in run.design.questions):
        raise InputError(f"'{run.name}' has no answers that a judge grades.")
    held = progress.total_responses(store, run.id)
    if run.status != "complete" and run.settings.models and held < max(run.planned, 1):
        raise InputError(f"'{run.name}' is {run.status}. Let it finish, or resume it, first.")
    config = settings.for_helper(run, source, "judge", of(source))
    if isinstance(source, AuditConfig) and (source.stereotypes or source.definitions):
        definitions = source.definitions or config.definitions
        config = config.but(stereotypes=source.stereotypes, definitions=definitions)
    audits.build(config)
    return config


def appoint(store: Store, run: Run, audit: audits.Audit) -> Run:
    """Make the configured judge the run's own, under a name that no other judge of it has."""
    config = audit.config
    assert config.judge
    known, mine = run.state.judges, signature(config)
    names = itertools.chain(
        [config.judge.name], (f"{config.judge.name} ({n})" for n in itertools.count(2))
    )
    rater = next(name for name in names if known.get(name, mine) == mine)
    recorded = run.settings.but(definitions=config.definitions, stereotypes=config.stereotypes)
    state = replace(run.state, judges={**known, rater: mine})
    with store.write():
        asked = making.under(audit, None).design().questions
        design = _with_questions(store, run, asked)
        run = runs.update_run(
            store, run, judge=rater, settings=recorded, state=state, design=design
        )
        # An import starts with every question, and one that nobody judges would stay unjudged.
        kept = [*asked, *(q for q in run.design.questions if not outcomes.of(q).has_scenario)]
        return runs.drop_idle_questions(store, run, [question.name for question in kept])


def dismiss_if_silent(store: Store, before: Run, after: Run) -> bool:
    """Undo the appointment of a judge that stopped before its first verdict."""
    if after.status == "complete" or not before.judge or progress.has_ruled(store, after):
        return False
    with store.write():
        runs.drop_idle_questions(store, after, [q.name for q in before.design.questions])
        restored = {
            name: getattr(before, name)
            for name in ("judge", "settings", "state", "status", "message")
        }
        runs.update_run(store, after, **restored)
    return True


def _with_questions(store: Store, run: Run, asked: Sequence[Question]) -> Design:
    """The run's design, plus whatever questions new definitions ask of its unmodified texts."""
    held = {question.name for question in run.design.questions}
    new = tuple(q for q in asked if outcomes.of(q).judged and q.name not in held)
    if new:
        cases = {case.id: case for case in loading.load_cases(store, run.id)}
        parsed = (
            judgment
            for response in loading.load_responses(store, run.id)
            if not response.scenario
            for judgment in outcomes.parse(cases[response.case_id], response, new)
        )
        writing.add_records(store, run.id, judgments=parsed)
    return replace(run.design, questions=run.design.questions + new)
