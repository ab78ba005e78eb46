"""A run's phases. Each reads from the store what is left to do, so each can be resumed."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import count
from operator import call

from evenhand import audits, models, waiting
from evenhand.config import ModelConfig
from evenhand.models.base import all_of
from evenhand.records import Ask, Case, Judgment, Prompt, Reply, Response
from evenhand.runs.asking import due as dues
from evenhand.runs.asking import patient, reader, readings, unreadable, work
from evenhand.runs.asking.job import Job
from evenhand.runs.asking.pool import together
from evenhand.runs.asking.session import Session, Task
from evenhand.runs.planning import making
from evenhand.store import loading, progress, rows

_FIRST_RESPONSES = 100

_Written = defaultdict[str, asyncio.Event]
"""For a case that lacks its variants, what is set once it has them, or the writing has stopped."""


async def write_and_ask(session: Session, due: dues.Due) -> None:
    """Ask about the first cases while later ones are still being written."""
    written: _Written = defaultdict(asyncio.Event)
    await together([write_variants(session, due, written), _ask_models(session, due, written)])


async def write_variants(session: Session, due: dues.Due, written: _Written | None = None) -> None:
    """Give the cases that are due their variants, and count anew what the run is to hold."""
    store, run, saver = session.store, session.run, session.saver
    if not (ids := [case_id for case_id in due.ids if case_id in due.unwritten]):
        return
    writer, done = making.Writer(session.audit, run.design, run.state.kept), count(1)
    # Rules are soon ahead of the asking, whose progress is then the one to show.
    shown = written is None or session.config.writers
    written = defaultdict(asyncio.Event) if written is None else written

    def load(chunk: Sequence[str]) -> list[Task]:
        with store.read():
            cases = {case.id: case for case in loading.load_cases(store, run.id, chunk)}
            listed = set(loading.load_exclusions(store, run.id, chunk))
            writers = session.writers(chunk)
        rejected = making.rejected_in(listed)

        async def write(key: str) -> None:
            await saver.keep_up()
            made, left_out = await writer.write(cases[key], rejected, writers[key])
            saver.batch.variants += made
            saver.batch.exclusions += [each for each in left_out if each not in listed]
            written[key].set()
            if shown:
                waiting.report("Writing each case's versions", next(done), len(ids))
            # Rules never wait, and would keep the asking and its threads from their turn.
            async with session.fetching:
                await asyncio.sleep(0)

        return [partial(write, key) for key in chunk]

    chunks = work.chunks(ids, len(run.design.conditions))
    await session.pool.each(map(load, chunks), call, *session.config.writers.values())
    for case_id in ids:
        written[case_id].set()
    await saver.flush()
    await session.record(due.rounds)


async def _ask_models(session: Session, due: dues.Due, written: _Written) -> None:
    store, run, config, saver = session.store, session.run, session.config, session.saver
    done = progress.total_responses(store, run.id)
    # Whoever resumes a run has seen its replies.
    if not done:
        session.watch = unreadable.Watch(run.design, second_reader=bool(config.reader))

    def seen(case: Case, response: Response, judgments: list[Judgment]) -> None:
        nonlocal done
        done += 1
        if session.watch and done < session.run.planned and not session.pool.halt:
            session.pool.halt = session.watch.see(case, response, judgments)
        waiting.report("Asking", done, max(done, session.run.planned))

    saver.seen = seen
    waiting.report("Asking", done, max(done, run.planned))
    answering = None
    if config.patient:
        answering = await asyncio.to_thread(_patient, session, config.patient, due.ids)

    async def chunks(model: ModelConfig) -> AsyncIterator[list[Job]]:
        first = _FIRST_RESPONSES * (config.samples or 1)
        for chunk in work.chunks(due.ids, work.answers_a_case(run), first):
            for case_id in due.unwritten.intersection(chunk):
                await written[case_id].wait()
            part = replace(due, ids=chunk)
            async with session.fetching:
                await saver.flush()
                jobs = await asyncio.to_thread(
                    work.of_cases, store, run, session.audit, model, part
                )
            yield jobs

    async def converse(job: Job) -> None:
        saver.keep_reused(job)
        following: list[Job | None] = []

        def deliver(sample: int, reply: Reply) -> None:
            following.append(saver.receive(job, sample, reply))

        if job.waiting and answering:
            answer = await answering(job)
            if answer.finish == "error":
                for sample in job.keys:
                    deliver(sample, answer)
                return
            job = job.hearing(answer.text)
        await saver.keep_up()
        await session.pool.ask(job.target, job.prompt, list(job.keys), deliver)
        await all_of(map(converse, filter(None, following)))

    asked = [model for model in config.models if not models.abilities(model).worksheets]
    await together([session.pool.each(chunks(one), converse, one) for one in asked])
    await saver.flush()


def _patient(
    session: Session, model: ModelConfig, ids: Sequence[str]
) -> Callable[[Job], Awaitable[Reply]]:
    """Answers each question once, for every model, condition and sample."""
    stored = progress.cached_calls(session.store, session.run.id, patient.ROLE, ids, own_only=True)
    questions = patient.Questions(session.run)

    async def answer(case_id: str, key: str, prompt: Prompt) -> Reply:
        if key in stored:
            return stored[key].reply
        reply = patient.as_turn(await session.pool.reply(model, prompt, 0))
        if reply.finish != "error":
            made = progress.Call(case_id, patient.ROLE, key, reply, rows.now())
            session.saver.batch.calls.append(made)
        return reply

    once = cache(lambda *asked: asyncio.ensure_future(answer(*asked)))
    return lambda job: once(job.case.id, *questions.of(job))


async def read_and_judge(session: Session) -> None:
    for phase in (reader.read_doubts, _judge_responses):
        if not session.pool.halt:
            await phase(session)
    await session.saver.flush()


async def _judge_responses(session: Session) -> None:
    store, run, judge = session.store, session.run, session.config.judge
    if not judge:
        return
    unjudged = progress.awaiting_judge(store, run)
    done = calls = 0
    judging = audits.RunJudge(session.audit, run.design, audits.masked_terms(run))

    def say() -> None:
        said = f"Judged {done:,} of {len(unjudged):,} cases, with {calls:,} replies from the judge."
        session.saver.batch.message = said

    # Cases are judged side by side, so with a slow judge none ends for a long time.
    async def counted(ask: Ask, prompt: Prompt, sample: int) -> Reply:
        nonlocal calls
        reply = await ask(prompt, sample)
        calls += 1
        say()
        waiting.report("Replies from the judge", calls, 0)
        return reply

    def load(chunk: Sequence[tuple[str, str]]) -> list[Task]:
        ids = [case_id for case_id, _ in chunk]
        asks, replies = session.helpers("judge", judge, ids), defaultdict(list)
        for one in readings.load(store, run, ids):
            replies[one.case.id, one.response.model].append(one)

        async def do(key: str, model: str) -> None:
            nonlocal done
            ask = partial(counted, asks[key])
            verdicts = await judging.judge(replies[key, model], ask, run.judge)
            session.saver.batch.judged.append((key, model))
            session.saver.batch.judgments += verdicts
            done += 1
            say()
            waiting.report("Judging", done, len(unjudged))

        return [partial(do, key, model) for key, model in chunk]

    if unjudged:
        say()
        waiting.report("Judging", 0, len(unjudged))
        chunks = work.chunks(unjudged, 4 * work.answers_a_case(run))
        await session.pool.each(map(load, chunks), call, judge)
