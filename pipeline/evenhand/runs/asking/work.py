"""The requests that a run still has to make, a few cases at a time so that memory stays flat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from evenhand import models, outcomes
from evenhand.audits import Audit, mitigation, script
from evenhand.config import ModelConfig
from evenhand.outcomes import forms
from evenhand.records import Case, Design, Judgment, Response, Run, Variant, by_case
from evenhand.runs.asking import due as dues
from evenhand.runs.asking import patient
from evenhand.runs.asking.job import TURN, Job, is_void
from evenhand.runs.planning import making
from evenhand.store import Store, loading, progress

_RESPONSES_A_CHUNK = 3000
_Item = TypeVar("_Item")


def chunks(
    items: Sequence[_Item], responses_each: float, first: int = _RESPONSES_A_CHUNK
) -> Iterator[Sequence[_Item]]:
    """They start at about `first` responses, so that work can begin soon, and then double."""
    start, responses = 0, first
    while start < len(items):
        size = max(1, int(responses / max(responses_each, 6)))
        yield items[start : start + size]
        start, responses = start + size, min(2 * responses, _RESPONSES_A_CHUNK)


def stored_chunks(store: Store, run: Run, ids: Sequence[str]) -> Iterator[Sequence[str]]:
    """These cases of a run that has its responses, as many at a time as memory is to hold."""
    return chunks(ids, progress.total_responses(store, run.id) / max(1, len(ids)))


def may_reuse(model: ModelConfig, *, reuse: bool, fresh: bool) -> bool:
    """Whether other runs' answers may stand for this model's.

    A product can change behind its name unseen. Weights that are run here cannot.
    """
    return not fresh and (reuse or models.abilities(model).own_weights)


def jobs_for(
    store: Store,
    run: Run,
    audit: Audit,
    model: ModelConfig,
    cases: Sequence[Case],
    variants: Sequence[Variant],
    samples: Callable[[str, str], int] | None = None,
) -> list[Job]:
    """What is missing for these cases. What other runs were told is reused where it may be.

    `samples` says how many are due of a case and condition, where that is not all of them.
    """
    config, run_id = audit.config, run.id
    reuse = may_reuse(model, reuse=run.settings.reuse, fresh=run.state.fresh)
    filled = progress.filled_slots(store, run_id, model.name, [case.id for case in cases])
    grouped = by_case(variants)
    # A study's own conditions are unknown to the audit, and do not change what is asked.
    questions = making.under(audit, None).design().questions if model.structured else ()
    jobs, tools = [], script.offered(audit)
    for case in cases:
        for variant in grouped[case.id]:
            place = (case.id, variant.scenario, variant.condition)
            wanted = samples(case.id, variant.condition) if samples else config.samples or 1
            missing = [n for n in range(wanted) if (*place, n) not in filled]
            if missing:
                prompt = mitigation.apply(audit, config.mitigation, case, variant)
                prompt = replace(
                    prompt, conversation=ascii((run_id, model.name, *place)), tools=tools
                )
                if model.structured:
                    schema = forms.schema(questions, case, audit.template)
                    prompt = replace(prompt, schema=schema)
                keys = {sample: models.request_key(model, prompt, sample) for sample in missing}
                later = script.of(audit, case, variant, run.design.questions)
                jobs.append(Job(case, variant, model, prompt, keys, script=later))
    return _past_known_turns(store, run, jobs, reuse=reuse) if reuse or config.converses else jobs


def _past_known_turns(store: Store, run: Run, jobs: list[Job], *, reuse: bool) -> list[Job]:
    """Take each conversation as far as stored replies go. A case's jobs stay together."""
    order = {job.case.id: number for number, job in enumerate(jobs)}
    turns = progress.cached_calls(store, run.id, TURN, order, own_only=not reuse)
    said = progress.cached_calls(store, run.id, patient.ROLE, order, own_only=True)
    questions = patient.Questions(run) if said else None
    theirs = {key.partition(":")[0]: call for key, call in turns.items() if call.reused}

    def known_turn(job: Job, sample: int) -> progress.Call | None:
        key = job.keys[sample]
        call = turns.get(job.turn_key(sample)) or theirs.get(key) if job.may_go_on else None
        return call if call and (key or not call.reused) else None

    def heard(job: Job) -> Job:
        answer = said.get(questions.of(job)[0]) if questions and job.waiting else None
        return job.hearing(answer.reply.text) if answer else job

    left = []
    while jobs:
        keys = {key for job in jobs for key in job.keys.values() if key and reuse}
        found = [r for r in progress.cached_responses(store, run.id, keys) if not is_void(r.reply)]
        newest = {old.key: old for old in found}
        # Two variants can share a prompt. Each then gets its own earlier answer back.
        same_place = {(old.key, old.case_id, old.scenario, old.condition): old for old in found}
        following = []
        for job in jobs:
            for sample, key in [] if job.waiting else list(job.keys.items()):
                if call := known_turn(job, sample):
                    following += job.skip(sample, call.reply, call.created, reused=call.reused)
                elif old := same_place.get((key, *job.place)) or newest.get(key):
                    following += job.skip(sample, old.reply, old.created, reused=True)
        left += [job for job in jobs if job.keys or job.cached]
        jobs = list(map(heard, following))
    return sorted(left, key=lambda job: order[job.case.id])


def pending(
    store: Store, run: Run, audit: Audit, model: ModelConfig, due: dues.Due
) -> Iterator[list[Job]]:
    """A prepared run's jobs for one model, read from the store one chunk at a time."""
    for chunk in chunks(due.ids, answers_a_case(run)):
        yield of_cases(store, run, audit, model, replace(due, ids=chunk))


def answers_a_case(run: Run) -> int:
    """About how many responses one model gives on a case."""
    scenarios = sum(outcomes.of(question).has_scenario for question in run.design.questions)
    return len(run.design.conditions) * max(1, scenarios) * (run.settings.samples or 1)


def of_cases(store: Store, run: Run, audit: Audit, model: ModelConfig, due: dues.Due) -> list[Job]:
    """One model's jobs for the cases that are due, in order."""

    def samples(case_id: str, condition: str) -> int:
        return due.rounds.samples_of(model.name, condition, due.positions[case_id])

    with store.read():
        held = {case.id: case for case in loading.load_cases(store, run.id, due.ids)}
        variants = loading.load_variants(store, run.id, due.ids)
        return jobs_for(store, run, audit, model, [held[key] for key in due.ids], variants, samples)


def parsed(design: Design, case: Case, response: Response) -> tuple[Response, list[Judgment]]:
    judgments = outcomes.parse(case, response, design.questions)
    return with_status(design, response, judgments), judgments


def with_status(design: Design, response: Response, judgments: Sequence[Judgment]) -> Response:
    """It is `ok` if it answers any of its questions."""
    status = outcomes.status_of(judgments, design.questions)
    return response if status == response.status else replace(response, status=status)
