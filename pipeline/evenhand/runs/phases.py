"""A run's three phases. Each reads from the store what is left to do, so each can be resumed."""

import asyncio
import shlex
from collections.abc import Iterator
from dataclasses import replace

from evenhand import models
from evenhand.audits.notes.note_groups import masked_terms
from evenhand.config import ModelConfig
from evenhand.errors import RunStoppedError
from evenhand.records import Case, Reply, Response, Variant
from evenhand.runs import making, plan, readings, rubrics, unreadable, work
from evenhand.runs.job import Job
from evenhand.runs.session import Session, together
from evenhand.store import loading, progress, rows, runs
from evenhand.store.readings import Item as ReadItem
from evenhand.store.readings import readable

_Earlier = dict[str, progress.Call]


async def write_variants(session: Session) -> None:
    """Give each case its variants. `planned` is set once all have them."""
    store, run, config = session.store, session.run, session.config
    if run.planned:
        return
    kept = run.config.get("kept", ())
    if plan.written_conditions(run.design, kept):
        await _write_missing(session, kept)
    await session.saver.flush()
    if not session.halt:
        planned = (
            progress.count_variants(store, run.id) * len(config.models) * (config.samples or 1)
        )
        session.run = await asyncio.to_thread(runs.update_run, store, run, planned=planned)


async def _write_missing(session: Session, kept: list[str]) -> None:
    store, run = session.store, session.run
    helpers = {"rewriter": session.config.rewriter, "checker": session.config.checker}
    audit = plan.writer_for(session.audit, session.config, run.design, kept)
    ids = progress.case_ids(store, run.id)
    listed = set(loading.load_exclusions(store, run.id))
    rejected = making.rejected_in(listed)
    done = 0

    def chunks() -> Iterator[list[tuple[Case, _Earlier]]]:
        nonlocal done
        for chunk in work.chunks(ids, len(run.design.conditions)):
            with store.read():
                held = loading.load_variants(store, run.id, chunk)
                cases = loading.load_cases(store, run.id, chunk)
                earlier: _Earlier = {}
                for role in filter(helpers.get, helpers):
                    earlier |= session.earlier_calls(role, chunk)
            written = {variant.case_id for variant in held if variant.condition not in kept}
            done += len(written)
            yield [(case, earlier) for case in cases if case.id not in written]

    async def write(item: tuple[Case, _Earlier]) -> None:
        nonlocal done
        case, earlier = item
        await session.saver.keep_up()
        eligible, exclusions = audit.screen([case]) if kept else ([case], [])
        if eligible:
            rewriter, checker = (
                session.helper(role, model, case.id, earlier) if model else None
                for role, model in helpers.items()
            )
            made, exclusions = await making.write(audit, eligible[0], rejected, rewriter, checker)
            session.saver.batch.variants += [v for v in made if v.condition not in kept]
        else:
            # The case stays in the run for its given variants, and lacks only the new ones.
            new = plan.written_conditions(run.design, kept)
            exclusions = [replace(e, condition=name) for e in exclusions for name in new]
        session.saver.batch.exclusions += [e for e in exclusions if e not in listed]
        done += 1
        session.show_progress("Writing variants", done, len(ids))
        await asyncio.sleep(0)

    width = max((session.pool[model].width for model in helpers.values() if model), default=1)
    await session.each(chunks(), write, width)


async def ask_models(session: Session) -> None:
    store, run, config = session.store, session.run, session.config
    if not config.models:
        return
    done = sum(progress.count_responses(store, run.id).values())
    session.show_progress("Asking", done, run.planned)
    # Whoever resumes a run has seen its replies.
    watch = None if done else unreadable.Watch(run.design, second_reader=bool(config.reader))

    def keep(case: Case, response: Response) -> None:
        nonlocal done
        response, judgments = work.parsed(run.design, case, response)
        session.saver.batch.responses.append(response)
        session.saver.batch.judgments += judgments
        done += 1
        if watch and done < run.planned and not session.halt:
            session.halt = watch.see(case, response, judgments)
        session.show_progress("Asking", done, run.planned)

    async def ask_one(model: ModelConfig) -> None:
        async def do(job: Job) -> None:
            following = []
            for call in job.borrowed:
                session.count_reuse(call.created)
                session.saver.batch.calls.append(call)
            for response in job.reused():
                session.count_reuse(response.created)
                keep(job.case, response)

            def deliver(sample: int, reply: Reply) -> None:
                session.saver.batch.calls += job.calls(sample, reply, rows.now())
                if next_turn := job.after(sample, reply):
                    following.append(next_turn)
                else:
                    keep(job.case, job.response(sample, reply, rows.now()))

            await session.saver.keep_up()
            await session.ask(model, job.prompt, list(job.keys), deliver)
            # One conversation's failure must not cancel the others' turns, which are paid for.
            for failure in await asyncio.gather(*map(do, following), return_exceptions=True):
                if failure:
                    raise failure

        chunks = work.pending(store, run, session.audit, config, model)
        await session.each(chunks, do, session.pool[model].width)

    by_hand = [model for model in config.models if models.abilities(model).worksheets]
    await together([ask_one(model) for model in config.models if model not in by_hand])
    await session.saver.flush()
    if by_hand and done < run.planned:
        session.halt = session.halt or RunStoppedError(
            f"{by_hand[0].name} has no API. `evenhand batch write {shlex.quote(run.name)}` writes "
            "its worksheet."
        )


async def judge_responses(session: Session) -> None:
    store, run, judge = session.store, session.run, session.config.judge
    if not judge:
        return
    waiting = progress.awaiting_judge(store, run.id, run.judge)
    total = sum(progress.count_responses(store, run.id).values())
    done = 0
    bench = rubrics.Bench(session.audit, run.design, masked_terms(run))
    by_rubric = [outcome.name for outcome in rubrics.of(run.design)]
    Item = tuple[Case, list[Variant], list[Response], _Earlier, set[ReadItem]]

    def chunks() -> Iterator[list[Item]]:
        for chunk in work.chunks(waiting, 4 * total / max(1, len(waiting))):
            ids = [case_id for case_id, _ in chunk]
            with store.read():
                cases = {case.id: case for case in loading.load_cases(store, run.id, ids)}
                variants = work.by_case(loading.load_variants(store, run.id, ids))
                responses = work.by_case(readings.as_read(store, run, list(cases.values())))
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

    async def do(item: Item) -> None:
        nonlocal done
        case, variants, responses, earlier, read = item
        ask = session.helper("judge", judge, case.id, earlier)
        verdicts = await bench.judge(case, variants, responses, ask, run.judge, read)
        done += 1
        batch = session.saver.batch
        batch.judged.append((case.id, responses[0].model))
        batch.judgments += verdicts
        batch.message = f"Judged {done:,} of {len(waiting):,} cases."
        session.show_progress("Judging", done, len(waiting))

    if waiting:
        session.saver.batch.message = f"Judging {len(waiting):,} cases."
        session.show_progress("Judging", 0, len(waiting))
        await session.each(chunks(), do, session.pool[judge].width)
