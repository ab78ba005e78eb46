"""The sample as a spreadsheet to fill in, and its labels on the way back."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from evenhand.datasets.columns import roles, values
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Upload, read_table
from evenhand.errors import InputError
from evenhand.records import Item, Run
from evenhand.review.sampling import DEFAULT_SIZE, cards, judged_names, sample
from evenhand.review.saved import labels_of, read_label, reviewer_name
from evenhand.store import Store, labels

_ROLES = (
    roles.Role("item", ("item_id", "id"), required=True),
    roles.Role("label", ("answer", "verdict"), required=True),
    roles.Role("reviewer", ("rater", "name")),
)


class NoReviewerError(InputError):
    """A sheet has labels, and nothing says whose they are."""


@dataclass(frozen=True)
class Filled:
    """A sheet's (reviewer, item, label), and how many saved labels of each it `changes`."""

    given: list[tuple[str, Item, str]]
    changes: dict[str, int]
    notes: list[str]


def sheet(store: Store, run: Run, *, size: int = DEFAULT_SIZE, reviewer: str = "") -> pd.DataFrame:
    """The sample as a blind table to fill in, with the labels that `reviewer` has given."""
    given = labels_of(store, run, reviewer) if reviewer else {}
    columns = ["item", "label", "reviewer", "question", "criterion", "output", "input"]
    items = sample(store, run, size)
    rows = [
        (c.id, given.get(item, ""), reviewer, c.asks, c.criterion, c.output, c.source)
        for item, c in zip(items, cards(store, run, items), strict=True)
    ]
    return pd.DataFrame(rows, columns=columns)


def read_sheet(
    store: Store, run: Run, file: str | Path | Upload, *, reviewer: str = "", encoding: str = ""
) -> Filled:
    """The labels of a filled-in sheet, to save all together. Empty ones change nothing."""
    table = read_table(file, expect=roles.usual_names(_ROLES), encoding=encoding)
    try:
        column = roles.assign(table, _ROLES)
    except InputError:
        # The usual advice, to map a column, does not apply to a sheet that we wrote.
        raise InputError(
            f"{table.name} needs one column “item” and one column “label”, and at most one "
            "“reviewer”. Keep the headings of the exported sheet."
        ) from None
    every = labels.draw(store, run.id, judged_names(run), None)
    items = {labels.id_of(run.id, item): item for item in every}
    named = table.values(column["reviewer"]) if "reviewer" in column else []
    distinct = set(values.spellings(filter(None, named)).values())
    # People write their name once, at the top of the column.
    default = distinct.pop() if len(distinct) == 1 else reviewer

    problems = Problems()
    found: dict[tuple[str, Item], tuple[str, Item, str]] = {}
    for row in table.rows:
        if not row.cells[column["label"]].strip():
            continue
        cell = row.cells[column["item"]]
        if not (item := items.get(values.fold(cell))):
            cause = f"{values.quoted(cell)} is not an item of '{run.name}'"
            problems.add(row, column["item"], f"{cause}. Use a sheet that was made from this run")
            continue
        label = problems.read(row, column["label"], partial(read_label, run, item.question))
        if not label:
            continue
        if not distinct and not default:
            raise NoReviewerError(
                f"In {table.name} no reviewer is named. Say whose labels they are, with "
                "--reviewer or in the column “reviewer”."
            )
        try:
            name = reviewer_name(row.cells.get(column.get("reviewer", ""), "") or default)
        except ValueError as error:
            problems.add(row, column.get("reviewer", "reviewer"), str(error))
            continue
        if found.setdefault((values.fold(name), item), (name, item, label))[2] != label:
            cause = f"{name} labelled {labels.id_of(run.id, item)} differently above"
            problems.add(row, column["label"], cause)
    problems.check()
    if not found:
        raise InputError(
            f"{table.name} has no labels. Write yes, no or skip in the column “{column['label']}”."
        )
    earlier = {name: labels_of(store, run, name) for name in {one[0] for one in found.values()}}
    changes = Counter(
        name for name, item, label in found.values() if earlier[name].get(item, label) != label
    )
    return Filled(list(found.values()), dict(changes), list(table.notes))
