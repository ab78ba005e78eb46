"""What to say of a run's failed calls and unread replies, and whether it is unfinished."""

import shlex
from collections import Counter

from evenhand import outcomes
from evenhand.records import NOT_APPLICABLE, Bundle, Run
from evenhand.store import Store, progress, readings


def unanswered(store: Store, run: Run) -> str:
    """Why the run cannot be called complete, if a model has given it nothing but errors."""
    return " ".join(
        f"All {count:,} calls to {model} failed ({cause}). Correct that, on the server or in the "
        "model's settings."
        for model, count, cause in progress.silent_models(store, run.id)
        if run.settings.models
    )


def to_ask_again(store: Store, run: Run) -> list[str]:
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
    return _by_outcome(run, readings.count_answered(store, run.id))


def unread_in(bundle: Bundle) -> list[str]:
    """As `unread`, of results that are not stored yet."""
    read = (one for one in bundle.judgments if one.kind == "parser" and not one.aspect)
    counts = Counter((one.question, one.status in ("ok", NOT_APPLICABLE)) for one in read)
    return _by_outcome(bundle.run, counts)


def _by_outcome(run: Run, counts: Counter[tuple[str, bool]]) -> list[str]:
    return [
        f"{outcome.label}: no answer in {lost:,} of {lost + counts[outcome.name, True]:,} replies."
        for outcome in map(outcomes.of, run.design.questions)
        if (lost := counts[outcome.name, False])
    ]
