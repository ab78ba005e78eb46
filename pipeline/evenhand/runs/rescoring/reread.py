"""Apply today's readers to a stored run. No model is asked, unless a reader is named."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evenhand import outcomes, waiting
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.judging import rubrics
from evenhand.judging.grading import EXACT
from evenhand.outcomes.metrics import NEGATIVE
from evenhand.outcomes.outcome import COUNTED_ASPECTS
from evenhand.records import YES, Judgment, Reply, Run
from evenhand.runs.asking import reader, readings, work
from evenhand.runs.asking.execute import aside
from evenhand.runs.asking.session import Session
from evenhand.runs.planning import guard, settings
from evenhand.store import Store, loading, progress, runs
from evenhand.store.readings import judges_replies


@dataclass
class Reread:
    """What reading a run again changed.

    Attributes:
        readings: how many were read again. A reply has one for each question that it answers.
        changes: how many of those that count went from one status to another. From `ok` to `ok`
            means another answer.
        verdicts: judges' verdicts that are now read otherwise.
        by_reader: readings that a reader model added.
        asked: calls made to it.
    """

    run: Run
    readings: int = 0
    changes: Counter[tuple[str, str]] = field(default_factory=Counter)
    verdicts: int = 0
    by_reader: int = 0
    asked: int = 0
    warnings: list[str] = field(default_factory=list)


def reread(store: Store, run: Run, config_file: str | Path | None) -> Reread:
    config = _with_reader(run, config_file) if config_file else None
    if config:
        guard.check_stored(store, run, config)
    result = Reread(run)
    # One transaction, so that a run is never left half in the old readings.
    with store.locks.working_on(run.id), store.write():
        ids, done = progress.case_ids(store, run.id), 0
        for chunk in work.stored_chunks(store, run, ids):
            _reread_cases(store, run, chunk, result)
            done += len(chunk)
            waiting.report("Reading the replies", done, len(ids))
    if config:
        _ask_reader(store, config, result)
    result.run = runs.get_run(store, run.id)
    changed = result.changes or result.verdicts or result.by_reader
    if changed and run.judge and progress.awaiting_judge(store, run):
        result.warnings.append(
            f"Some replies have no verdict. `evenhand judge {shlex.quote(run.name)}` asks for it."
        )
    return result


def _with_reader(run: Run, config_file: str | Path) -> AuditConfig:
    source = settings.source_for(run, config_file)
    if not (source and source.reader):
        raise InputError(f"{config_file} has no [reader] table. Add one, or leave out --config.")
    return settings.for_helper(run, source, "reader", source.reader)


def _ask_reader(store: Store, config: AuditConfig, result: Reread) -> None:
    run = result.run

    async def read(session: Session) -> None:
        result.by_reader = await reader.read_doubts(session)

    ended = aside(store, run, config, read)
    runs.update_run(store, run, settings=settings.with_models(run, config))
    result.asked = ended.asked
    if ended.run.status != "complete":
        result.warnings.append(f"The reader stopped. {ended.run.message} Reread again to go on.")


def _reread_cases(store: Store, run: Run, ids: Sequence[str], result: Reread) -> None:
    revision = readings.Revision(store, run, ids)
    cases = {case.id: case for case in loading.load_cases(store, run.id, ids)}
    said = judges_replies(store, run.id, ids) if run.judge else {}
    for response in loading.load_responses(store, run.id, ids):
        parsed = outcomes.parse(cases[response.case_id], response, run.design.questions)
        for fresh in (each for each in parsed if not each.aspect):
            item = fresh.item
            before = readings.history(revision.held[item])
            # An answer that was stored without its reply cannot be read again.
            if not before or (before[0].answer and not response.reply.text):
                continue
            result.readings += 1
            doubted = readings.is_doubted(fresh)
            later = [each for each in before[1:] if doubted or each.flag == readings.BY_PERSON]
            if revision.held[item] == [fresh]:
                continue
            revision.read_as(item, [fresh, *later])
            now = [fresh, *later][-1]
            if (now.answer, now.status) != (before[-1].answer, before[-1].status):
                result.changes[before[-1].status, now.status] += 1
            held = revision.held[item]
            if not later:
                details = [each for each in parsed if each.aspect and each.item == item]
                held = [each for each in held if each.kind != "parser" or not each.aspect] + details
            revision.put(item, _verdicts_reread(held, said, result))
    revision.save()


def _verdicts_reread(
    held: list[Judgment], said: Mapping[str, Reply], result: Reread
) -> list[Judgment]:
    for one in list(held):
        reply = said.get(one.detail) or Reply(one.detail)
        # A judge that was scored on its options wrote one line, which need not be the likelier.
        scored = reply.probabilities or one.detail in ("VERDICT: YES", "VERDICT: NO")
        counted = one.kind == "judge" and one.aspect in COUNTED_ASPECTS
        if not counted or scored or one.detail in ("", EXACT) or one not in held:
            continue
        outcome = readings.outcome_of(result.run, one.question)
        answer = rubrics.reread(outcome, reply)
        if answer == one.answer:
            continue
        result.verdicts += 1
        now = replace(one, answer=answer, status="ok" if answer else "unjudged", quote="", flag="")
        # Framing is judged only of what is present.
        stale = [
            each
            for each in held
            if not one.aspect and (each.rater, each.aspect) == (one.rater, NEGATIVE)
        ]
        held = [each for each in held if each != one and each not in stale] + [now]
        if outcome.has_scenario and not one.aspect and answer == YES:
            held.append(replace(now, aspect=NEGATIVE, answer=None, status="unjudged", detail=""))
    return held
