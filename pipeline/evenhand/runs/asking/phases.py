"""A run's phases. Each reads from the store what is left to do, so each can be resumed."""

import asyncio
import shlex
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from evenhand import audits, models
from evenhand.config import ModelConfig
from evenhand.errors import RunStoppedError
from evenhand.records import Case, Exclusion, Prompt, Reply, Response, Run, Variant, by_case
from evenhand.runs.asking import due as dues
from evenhand.runs.asking import patient, readings, unreadable, work
from evenhand.runs.asking.job import Job
from evenhand.runs.asking.session import Session, together
from evenhand.runs.planning import making
from evenhand.store import Store, loading, progress, rows, runs
from evenhand.store.readings import Item as ReadItem
from evenhand.store.readings import readable

_Earlier = dict[str, progress.Call]
_FIRST_RESPONSES = 100
_HANDED_OVER = 250


class _Written:
    """The cases that have their variants, for the asking to keep behind.

    The `first` few are handed over directly, so that asking need not wait for them to be saved.
    """

    def __init__(self) -> None:
        self.cases: set[str] = set()
        self.first: dict[str, list[Variant]] = {}
        self._ended = False
        self._more = asyncio.Event()

    def add(self, case_ids: Iterable[str]) -> None:
        self.cases.update(case_ids)
        self._more.set()

    def end(self) -> None:
        self._ended = True
        self._more.set()

    async def until(self, case_ids: Sequence[str]) -> None:
        for case_id in case_ids:
            while case_id not in self.cases and not self._ended:
                self._more.clear()
                await self._more.wait()


async def write_and_ask(session: Session, due: dues.Due | None = None) -> None:
    """Ask about the first cases while later ones are still being written."""
    due, written = due or dues.of(session.store, session.run), _Written()
    await together([write_variants(session, due.ids, written), _ask_models(session, due, written)])
    by_hand = [model for model in session.config.models if models.abilities(model).worksheets]
    if by_hand and not session.halt and _lacking(session.store, session.run):
        session.halt = RunStoppedError(
            f"{by_hand[0].name} has no API. `evenhand batch write "
            f"{shlex.quote(session.run.name)}` writes its worksheet."
        )


def _lacking(store: Store, run: Run) -> bool:
    if run.state.schedule:
        return dues.of(store, run).owed > 0
    return progress.total_responses(store, run.id) < run.planned


async def write_variants(
    session: Session, ids: Sequence[str] | None = None, written: _Written | None = None
) -> None:
    """Give these cases, or all, their variants. Without rounds, `planned` is then set."""
    store, run, config = session.store, session.run, session.config
    written, in_rounds = written or _Written(), bool(run.state.schedule)
    if run.planned and not in_rounds:
        written.end()
        return
    ids = progress.case_ids(store, run.id) if ids is None else ids
    writer = making.Writer(session.audit, run.design, run.state.kept)
    if new := writer.conditions:
        await _write_missing(session, writer, ids, written)
    written.end()
    await session.saver.flush()
    if not in_rounds and (not new or len(written.cases) == len(ids)):
        variants = await asyncio.to_thread(progress.count_variants, store, run.id)
        planned = variants * len(config.models) * (config.samples or 1)
        session.run = await asyncio.to_thread(runs.update_run, store, run, planned=planned)


async def _write_missing(
    session: Session, writer: making.Writer, ids: Sequence[str], written: _Written
) -> None:
    store, run = session.store, session.run
    listed: set[Exclusion] = set()
    kept, paid = writer.kept, bool(session.config.writers)

    def load(chunk: Sequence[str]) -> list[tuple[Case, _Earlier, making.Rejected]]:
        with store.read():
            done = progress.written_cases(store, run.id, chunk, kept)
            if not (left := [case_id for case_id in chunk if case_id not in done]):
                return []
            cases = {case.id: case for case in loading.load_cases(store, run.id, left)}
            listed.update(excluded := loading.load_exclusions(store, run.id, left))
            earlier = session.earlier_rewrites(left)
        rejected = making.rejected_in(excluded)
        return [(cases[case_id], earlier, rejected) for case_id in left]

    async def chunks() -> AsyncIterator[list[tuple[Case, _Earlier, making.Rejected]]]:
        for chunk in work.chunks(ids, len(run.design.conditions)):
            items = await asyncio.to_thread(load, chunk)
            written.add(set(chunk) - {case.id for case, _, _ in items})
            yield items

    async def write(item: tuple[Case, _Earlier, making.Rejected]) -> None:
        case, earlier, rejected = item
        await session.saver.keep_up()
        made, exclusions = await writer.write(case, rejected, session.writers(case.id, earlier))
        session.saver.batch.variants += made
        # A rewriter's text may change on its way into the store, and its digest with it.
        if not kept and not paid and len(written.first) < _HANDED_OVER:
            written.first[case.id] = made
        session.saver.batch.exclusions += [e for e in exclusions if e not in listed]
        written.add([case.id])
        if paid or not run.state.schedule:
            session.show_progress("Writing variants", len(written.cases), len(ids))
        await asyncio.sleep(0)

    if paid:
        await session.each(chunks(), write, session.writing_width)
        return
    # Rules cost nothing, so they go on through a halt, and the run knows how much it lacks.
    async for items in chunks():
        for item in items:
            await write(item)


async def _ask_models(session: Session, due: dues.Due, written: _Written) -> None:
    store, run, config = session.store, session.run, session.config
    if not config.models:
        return
    done = progress.total_responses(store, run.id)
    each = work.answers_a_case(run)
    most = len(due.ids) * each * len(config.models)

    def total() -> int:
        return max(done, session.run.planned or most)

    session.show_progress("Asking", done, total())
    # Whoever resumes a run has seen its replies.
    if not done:
        session.watch = unreadable.Watch(run.design, second_reader=bool(config.reader))

    answering = await asyncio.to_thread(_patient, session, due.ids)

    def keep(case: Case, response: Response) -> None:
        nonlocal done
        response, judgments = work.parsed(run.design, case, response)
        session.saver.batch.responses.append(response)
        session.saver.batch.judgments += judgments
        done += 1
        if session.watch and done < total() and not session.halt:
            session.halt = session.watch.see(case, response, judgments)
        session.show_progress("Asking", done, total())

    async def chunks(model: ModelConfig) -> AsyncIterator[list[Job]]:
        for chunk in work.chunks(due.ids, each, first=_FIRST_RESPONSES * (config.samples or 1)):
            await written.until(chunk)
            variants = None
            if all(case_id in written.first for case_id in chunk):
                variants = [one for case_id in chunk for one in written.first[case_id]]
            else:
                await session.saver.flush()
            part = replace(due, ids=chunk)
            yield await asyncio.to_thread(
                work.of_cases, store, run, session.audit, model, part, variants
            )

    async def ask_one(model: ModelConfig) -> None:
        async def do(job: Job) -> None:
            following = []
            for call in job.borrowed:
                session.count_reuse(call.created)
                session.saver.batch.calls.append(call)
            for response in job.reused():
                session.count_reuse(response.created)
                keep(job.case, response)
            if job.waiting and answering:
                answer = await answering.answer(job)
                if answer.finish == "error":
                    for sample in job.keys:
                        keep(job.case, job.response(sample, answer, rows.now()))
                    return
                job = job.hearing(answer.text)

            def deliver(sample: int, reply: Reply) -> None:
                next_turn = job.after(sample, reply)
                if next_turn or job.follow_ups:
                    session.saver.batch.calls += job.calls(sample, reply, rows.now())
                if next_turn:
                    following.append(next_turn)
                else:
                    keep(job.case, job.response(sample, reply, rows.now()))

            await session.saver.keep_up()
            await session.ask(model, job.prompt, list(job.keys), deliver)
            # One conversation's failure must not cancel the others' turns, which are paid for.
            for failure in await asyncio.gather(*map(do, following), return_exceptions=True):
                if failure:
                    raise failure

        await session.each(chunks(model), do, session.pool[model].width)

    await together([ask_one(one) for one in config.models if not models.abilities(one).worksheets])
    await session.saver.flush()


def _patient(session: Session, ids: Sequence[str]) -> patient.Patient | None:
    if not (model := session.config.patient):
        return None
    stored = progress.cached_calls(session.store, session.run.id, patient.ROLE, ids, own_only=True)
    return patient.Patient(
        session.run,
        stored.values(),
        partial(session.reply, model),
        lambda call: session.saver.batch.calls.append(call),
    )


async def judge_responses(session: Session) -> None:
    store, run, judge = session.store, session.run, session.config.judge
    if not judge:
        return
    waiting = progress.awaiting_judge(store, run.id, run.judge, growing=bool(run.state.schedule))
    total = progress.total_responses(store, run.id)
    done = calls = 0
    judging = audits.RunJudge(session.audit, run.design, audits.masked_terms(run))
    by_rubric = [outcome.name for outcome in judging.by_rubric]
    Item = tuple[Case, list[Variant], list[Response], _Earlier, set[ReadItem]]

    def chunks() -> Iterator[list[Item]]:
        for chunk in work.chunks(waiting, 4 * total / max(1, len(waiting))):
            ids = [case_id for case_id, _ in chunk]
            with store.read():
                cases = {case.id: case for case in loading.load_cases(store, run.id, ids)}
                variants = by_case(loading.load_variants(store, run.id, ids))
                responses = by_case(readings.as_read(store, run, list(cases.values())))
                earlier = session.earlier_calls("judge", ids)
                read = readable(store, run.id, ids, by_rubric)
            yield [
                (
                    cases[key],
                    variants[key],
                    [r for r in responses[key] if r.model == model],
                    earlier,
                    read,
                )
                for key, model in chunk
            ]

    def say() -> None:
        said = f"Judged {done:,} of {len(waiting):,} cases, with {calls:,} replies from the judge."
        session.saver.batch.message = said

    async def do(item: Item) -> None:
        nonlocal done
        case, variants, responses, earlier, read = item
        helper = session.helper("judge", judge, case.id, earlier)

        # Cases are judged side by side, so with a slow judge none ends for a long time.
        async def ask(prompt: Prompt, sample: int) -> Reply:
            nonlocal calls
            reply = await helper(prompt, sample)
            calls += 1
            say()
            session.show_progress("Replies from the judge", calls, 0)
            return reply

        def is_read(response: Response, name: str) -> bool:
            return readings.item_of(response, name) in read

        verdicts = await judging.judge(case, variants, responses, ask, run.judge, is_read)
        done += 1
        batch = session.saver.batch
        batch.judged.append((case.id, responses[0].model))
        batch.judgments += verdicts
        say()
        session.show_progress("Judging", done, len(waiting))

    if waiting:
        session.saver.batch.message = f"Judging {len(waiting):,} cases."
        session.show_progress("Judging", 0, len(waiting))
        await session.each(chunks(), do, session.pool[judge].width)
