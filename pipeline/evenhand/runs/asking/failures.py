"""What to say of a run's failed calls and unread replies, and whether it is unfinished."""

import shlex

from evenhand import outcomes
from evenhand.outcomes.readers.replies import POSSIBLE_REFUSAL
from evenhand.records import Run
from evenhand.store import Store, progress, readings


def unanswered(store: Store, run: Run) -> str:
    """Why the run cannot be called complete, if a model has given it nothing but errors."""
    answered = progress.answered_models(store, run.id)
    return " ".join(
        f"All {count:,} calls to {model} failed ({cause}). Correct that, on the server or in the "
        "model's settings."
        for model, count, *_, cause in progress.passing_failures(store, run.id)
        if run.settings.models and model not in answered
    )


def warnings(store: Store, run: Run) -> list[str]:
    """What to tell whoever has just worked on the run."""
    found = mixed_versions(store, run)
    if doubted := readings.count_doubted(store, run.id, POSSIBLE_REFUSAL):
        found.append(
            f"{doubted:,} replies count as notes, but may be refusals. Look at them on the Cases "
            "page, or add a [reader]."
        )
    return found + _to_ask_again(store, run) if run.status == "complete" else found


def mixed_versions(store: Store, run: Run) -> list[str]:
    return [
        f"{model}'s answers came from different versions of it ({', '.join(versions)}), so a "
        "difference may come from the model's change. Run again with --fresh."
        for model, versions in progress.mixed_versions(store, run.id)
    ]


def _to_ask_again(store: Store, run: Run) -> list[str]:
    """A line for each model whose failed calls `resume` would ask again."""
    lines = []
    for model, count, condition, under, cause in progress.passing_failures(store, run.id):
        # Failures that gather under one condition leave its pairs unlike the others'.
        uneven = len(run.design.conditions) > 1 and 2 * under > count + 1
        where = f", {under:,} of them under {condition}" * uneven
        lines.append(
            f"{count:,} of {model}'s calls failed{where} ({cause}). "
            f"`evenhand resume {shlex.quote(run.name)}` asks them again."
        )
    return lines


def unread(store: Store, run: Run) -> list[str]:
    """A sentence for each outcome that some of a stored run's replies do not answer."""
    counts = readings.count_answered(store, run.id)
    return [
        f"{outcome.label}: no answer in {lost:,} of {lost + counts[outcome.name, True]:,} replies."
        for outcome in map(outcomes.of, run.design.questions)
        if (lost := counts[outcome.name, False])
    ]
