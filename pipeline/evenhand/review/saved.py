"""People's labels, as the store holds them."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from evenhand import outcomes
from evenhand.datasets.columns import values
from evenhand.errors import InputError
from evenhand.records import Item, Run
from evenhand.runs.asking.readings import outcome_of
from evenhand.store import Store, labels

SKIP = "skip"
RANDOM = "random"
_MAX_NAME = 100


def reviewers(store: Store, run: Run) -> list[str]:
    return list(dict.fromkeys(label.rater for label in labels.of(store, run.id)))


def labels_of(store: Store, run: Run, reviewer: str) -> dict[Item, str]:
    """One person's answers, or `skip`."""
    return {
        label.item: label.answer or SKIP
        for label in labels.of(store, run.id)
        if values.fold(label.rater) == values.fold(reviewer)
    }


def read_label(run: Run, question: str, typed: str) -> str:
    """A label as it is saved. Raises ValueError with the cause if it is none."""
    outcome = outcome_of(run, question)
    scaled = bool(outcome.rubric) and not outcome.scale.binary
    with suppress(ValueError):
        answer = outcomes.gold(outcome.question, typed) if scaled else values.yes_no(typed)
        # Gold may be a range, and a label may not.
        if answer and ("/" not in answer or answer in outcome.scale.levels):
            return answer
    if values.fold(typed).removesuffix(".") in (SKIP, "skipped", "s"):
        return SKIP
    form = f"{outcome.form}, or" if scaled else "yes, no or"
    raise ValueError(f"{values.quoted(typed)} is not a label. Write {form} skip")


def save(store: Store, run: Run, reviewer: str, item: Item, label: str) -> None:
    """Save a label at once, in place of this reviewer's earlier one."""
    try:
        name, label = reviewer_name(reviewer), read_label(run, item.question, label)
    except ValueError as error:
        raise InputError(f"The label was not saved: {error}.") from None
    save_all(store, run, [(name, item, label)])


def save_all(store: Store, run: Run, given: Iterable[tuple[str, Item, str]]) -> None:
    """Save each (reviewer, item, label) of `given`, all or nothing."""
    with store.write():
        # One person typing their name two ways must not count as two who agree.
        known = {values.fold(name): name for name in reviewers(store, run)}
        judgments = [
            item.judgment(
                None if label == SKIP else label,
                rater=known.setdefault(values.fold(name), name),
                kind="person",
                status="unjudged" if label == SKIP else "ok",
                flag=RANDOM,
            )
            for name, item, label in given
        ]
        labels.save(store, run.id, judgments)


def reviewer_name(typed: str) -> str:
    """The name as it is saved. Raises ValueError with the cause if it cannot be."""
    name = " ".join(unicodedata.normalize("NFC", values.text(typed)).split())
    if not name:
        raise ValueError("no reviewer is named. Give the name of the person who labelled")
    if len(name) > _MAX_NAME or not name.isprintable():
        raise ValueError(f"a reviewer's name is at most {_MAX_NAME} printable characters")
    return name
