"""Ask the `[reader]` model about the replies that the parser could not read, or doubts."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from evenhand import waiting
from evenhand.audits import masked_terms
from evenhand.judging import reader
from evenhand.judging.query import ReadReply
from evenhand.outcomes import Reading
from evenhand.outcomes.parsing import as_judgment, in_turn
from evenhand.outcomes.readers import replies
from evenhand.records import Ask, Judgment
from evenhand.runs.asking import readings, work
from evenhand.runs.asking.session import Session
from evenhand.store.readings import in_doubt


async def read_doubts(session: Session) -> int:
    """Returns how many readings it added."""
    store, run, model = session.store, session.run, session.config.reader
    if not model:
        return 0
    ids, terms = in_doubt(store, run.id, replies.POSSIBLE_REFUSAL), masked_terms(run)
    made: dict[str, list[Judgment]] = defaultdict(list)
    done = 0

    def chunks() -> Iterator[list[tuple[list[ReadReply], Ask]]]:
        for chunk in work.stored_chunks(store, run, ids):
            asks, doubts = session.helpers("reader", model, chunk), defaultdict(list)
            for one in filter(_is_for_reader, readings.load(store, run, chunk)):
                doubts[one.case.id].append(one)
            yield [(doubts[key], asks[key]) for key in chunk]

    async def do(item: tuple[list[ReadReply], Ask]) -> None:
        nonlocal done
        doubts, ask = item
        for case, _, response, outcome, first in doubts:
            own = in_turn(response, outcome)
            if reading := await reader.read(ask, case, own, outcome, terms):
                if reading.status == "unparsed" or (outcome.passive and reading.answer):
                    # The reader could not tell either, or saw no refusal in what was measured.
                    reading = Reading(first.answer, first.status, first.detail)
                second = as_judgment(own, outcome, reading)
                made[case.id].append(replace(second, rater=model.name, flag=readings.BY_READER))
        done += 1
        waiting.report("Reading unclear replies", done, len(ids))

    def save() -> None:
        for chunk in work.stored_chunks(store, run, list(made)):
            with store.write():
                revision = readings.Revision(store, run, chunk)
                for reading in (each for key in chunk for each in made[key]):
                    revision.add(reading)
                revision.save()

    await session.pool.each(chunks(), do, model)
    await session.saver.flush()
    await asyncio.to_thread(save)
    return sum(map(len, made.values()))


def _is_for_reader(one: ReadReply) -> bool:
    if one.outcome.tool or one.reading.flag or not readings.is_doubted(one.reading):
        return False
    # A text measure is worked out, so a model is asked only whether the reply refuses.
    return not one.outcome.passive or replies.POSSIBLE_REFUSAL in one.reading.detail
