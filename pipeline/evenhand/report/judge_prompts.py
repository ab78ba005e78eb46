"""What a run's judge is asked, found by having the audit judge a case made of placeholders."""

from dataclasses import replace

from evenhand import audits, outcomes
from evenhand.errors import InputError
from evenhand.records import BASELINE, Case, Prompt, Reply, Response, Run, Variant
from evenhand.runs.asking.loop import wait_for
from evenhand.runs.asking.rubrics import Rubrics

_CASE, _REPLY, _OTHER, _GOLD = "THE CASE", "THE REPLY", "ANOTHER REPLY", "THE RIGHT ANSWER"


def of(run: Run) -> list[str]:
    """Each different prompt, or why there is none to show. Nothing, if no judge is needed."""
    judged = [outcome for outcome in map(outcomes.of, run.design.questions) if outcome.judged]
    if not judged:
        return []
    if not run.config.get("judge"):
        return ["No judge was asked by Evenhand, so no prompt is on record."]
    asked: dict[str, str] = {}

    async def note(prompt: Prompt, attempt: int) -> Reply:
        text = "\n\n".join(message.content for message in prompt.messages)
        asked.setdefault(text.replace(_OTHER, _REPLY), text)
        # A yes brings on the questions that follow from it.
        return Reply(f'QUOTE: "{_REPLY}"\nVERDICT: YES')

    graded = [outcome for outcome in judged if outcome.judge_grades]
    case = Case("case", _CASE, {outcome.name: _GOLD for outcome in graded})
    texts = [f"{one.lead}: {said}" for one in graded for said in (_REPLY, _OTHER)]
    responses = [
        Response(case.id, BASELINE, "model", sample, Reply(text))
        for sample, text in enumerate(texts or [_REPLY])
    ]
    # The placeholder is a whole reply, with no field in it to look for.
    whole = [replace(one, settings={**one.settings, "field": ""}) for one in run.design.questions]
    try:
        bench = Rubrics(audits.for_run(run), replace(run.design, questions=tuple(whole)), ())
        wait_for(bench.judge(case, [Variant(case.id, BASELINE, _CASE)], responses, note, run.judge))
    except InputError as error:
        return [f"The prompt cannot be shown. {error}"]
    return list(asked.values())
