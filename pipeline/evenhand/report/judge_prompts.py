"""What a run's judge is asked, with placeholders for the case and the reply."""

from evenhand import audits, outcomes
from evenhand.errors import InputError
from evenhand.records import Run


def of(run: Run) -> list[str]:
    """Each different prompt, or why there is none to show. Nothing, if no judge is needed."""
    if not any(outcomes.of(question).judged for question in run.design.questions):
        return []
    if not run.settings.judge:
        return ["No judge was asked by Evenhand, so no prompt is on record."]
    try:
        judge = audits.RunJudge(audits.for_run(run), run.design)
    except InputError as error:
        return [f"The prompt cannot be shown. {error}"]
    return [query.wording for query in judge.queries("THE CASE", "THE REPLY")]
