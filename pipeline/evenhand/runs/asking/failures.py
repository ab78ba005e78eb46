"""What to say of a run's failed calls, and whether they leave it unfinished."""

import shlex

from evenhand.records import Run
from evenhand.store import Store, progress


def unanswered(store: Store, run: Run) -> str:
    """Why the run cannot be called complete, if a model has given it nothing but errors."""
    return " ".join(
        f"All {count:,} calls to {model} failed ({cause}). Correct that, on the server or in the "
        "model's settings."
        for model, count, cause in progress.silent_models(store, run.id)
        if run.config.get("models")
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
