"""A person's correction of how a reply was read. The reading that it replaces is kept."""

from dataclasses import replace

from evenhand import outcomes
from evenhand.errors import InputError
from evenhand.outcomes import Reading
from evenhand.outcomes.parsing import as_judgment, in_turn
from evenhand.records import Response, Run
from evenhand.runs.asking import readings
from evenhand.store import Store, loading

REFUSAL = Reading(None, "refused")
NO_ANSWER = Reading(None, "unparsed", "a person found no answer in it")


def correct(
    store: Store, run: Run, response: Response, question: str, reading: Reading | None, by: str
) -> None:
    """Record what a reply really says, in place of any earlier correction.

    Args:
        store: holds the run.
        run: the response's run.
        response: the reply that was misread.
        question: the name of the question.
        reading: an answer, REFUSAL or NO_ANSWER. None withdraws the correction.
        by: the person's name.
    """
    asked = outcomes.asked_of(response, run.design.questions)
    outcome = next((each for each in asked if each.name == question), None)
    if outcome is None:
        raise InputError(f"This reply was not asked '{question}'.")
    if reading and not by.strip():
        raise InputError("Give your name, which is kept with the correction.")
    if response.reply.finish == "error":
        raise InputError("This call failed, so there is no reply to correct.")
    with store.write():
        if store.locks.alive(run.id):
            raise InputError(f"'{run.name}' is running. Correct it once it has ended.")
        (case,) = loading.load_cases(store, run.id, [response.case_id])
        if reading and reading.answer is not None:
            allowed = outcome.choices(case)
            answer = reading.answer if allowed else outcome.value(reading.answer.strip()).answer
            if not answer or (allowed and answer not in allowed):
                form = " or ".join(allowed) or outcome.form or "the answer in the reply"
                raise InputError(f"Give {form}.")
            reading = reading._replace(answer=answer)
        revision = readings.Revision(store, run, [case.id])
        # Whether a reply is a note at all holds for everything that is looked for in it.
        for each in (
            [one for one in asked if one.has_scenario] if outcome.has_scenario else [outcome]
        ):
            item = response.item(each.name)
            if reading:
                made = as_judgment(in_turn(response, each), each, reading)
                revision.add(replace(made, rater=by.strip(), flag=readings.BY_PERSON))
            elif earlier := readings.history(revision.held[item]):
                revision.read_as(item, [r for r in earlier if r.flag != readings.BY_PERSON])
        revision.save()
