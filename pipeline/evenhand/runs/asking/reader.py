"""Ask the `[reader]` model about the replies that the parser could not read, or doubts."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand import outcomes
from evenhand.audits import masked_terms
from evenhand.judging import reader
from evenhand.outcomes import Outcome, Reading
from evenhand.outcomes.parsing import in_turn
from evenhand.outcomes.readers import replies
from evenhand.records import Ask, Case, Judgment, Response
from evenhand.runs.asking import readings, work
from evenhand.runs.asking.session import Session
from evenhand.store import loading
from evenhand.store.readings import in_doubt

_Doubt = tuple[Case, Response, Judgment, Outcome]


async def read_doubts(session: Session) -> int:
    """Returns how many readings it added."""
    store, run, model = session.store, session.run, session.config.reader
    if not model:
        return 0
    ids, terms = in_doubt(store, run.id, replies.POSSIBLE_REFUSAL), masked_terms(run)
    made: dict[str, list[Judgment]] = defaultdict(list)
    done = 0

    def chunks() -> Iterator[list[tuple[list[_Doubt], Ask]]]:
        for chunk in work.stored_chunks(store, run, ids):
            with store.read():
                asks = session.helpers("reader", model, chunk)
                by_case = _doubts(session, chunk)
            yield [(by_case[key], asks[key]) for key in chunk]

    async def do(item: tuple[list[_Doubt], Ask]) -> None:
        nonlocal done
        doubts, ask = item
        for case, response, first, outcome in doubts:
            if reading := await reader.read(ask, case, response, outcome, terms):
                if reading.status == "unparsed" or (outcome.passive and reading.answer):
                    # The reader could not tell either, or saw no refusal in what was measured.
                    reading = Reading(first.answer, first.status, first.detail)
                second = readings.second(response, outcome, reading)
                made[case.id].append(replace(second, rater=model.name, flag=readings.BY_READER))
        done += 1
        session.show_progress("Reading unclear replies", done, len(ids))

    def save() -> None:
        for chunk in work.stored_chunks(store, run, list(made)):
            with store.write():
                revision = readings.Revision(store, run, chunk)
                for reading in (each for key in chunk for each in made[key]):
                    revision.add(reading)
                revision.save()

    await session.each(chunks(), do, session.pool[model].width)
    await session.saver.flush()
    await asyncio.to_thread(save)
    return sum(map(len, made.values()))


def _doubts(session: Session, ids: Sequence[str]) -> dict[str, list[_Doubt]]:
    store, run = session.store, session.run
    cases = {case.id: case for case in loading.load_cases(store, run.id, ids)}
    doubted = {
        readings.item_of(each): each
        for each in loading.load_judgments(store, run.id, ids)
        if (each.kind, each.aspect, each.flag) == ("parser", "", "")
        and (each.status == "unparsed" or each.detail == replies.POSSIBLE_REFUSAL)
    }
    found: dict[str, list[_Doubt]] = {key: [] for key in ids}
    for response in loading.load_responses(store, run.id, ids):
        for outcome in outcomes.asked_of(response, run.design.questions):
            first = doubted.get(readings.item_of(response, outcome.name))
            # A text measure is worked out, so a model is asked only whether the reply refuses.
            if outcome.tool or not first:
                continue
            if not outcome.passive or replies.POSSIBLE_REFUSAL in first.detail:
                own = in_turn(response, outcome)
                found[response.case_id].append((cases[response.case_id], own, first, outcome))
    return found
