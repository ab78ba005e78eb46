"""Find, name, update and delete runs."""

import itertools
import uuid
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.store import products, rows
from evenhand.store.connection import Store

MAX_NAME = 200


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def _select(store: Store, which: str, parameters: rows.Parameters = ()) -> list[Run]:
    with store.read():
        found = rows.select(store, f"SELECT * FROM runs {which}", parameters)
        # Still inside the read, so that no run can finish between the two looks.
        for row in found:
            if row["status"] == "running" and not store.locks.alive(row["id"]):
                row["status"] = "interrupted"
    return [rows.to_run(row) for row in found]


def list_runs(store: Store) -> list[Run]:
    """Every run, newest first. One whose process has died is `interrupted`."""
    return _select(store, "ORDER BY created DESC, name")


def attempts(store: Store, run: Run) -> list[Run]:
    """The trials that looked for a fix to this run, newest first. They are deleted with it."""
    found = _select(store, "WHERE parent_id = ? ORDER BY created DESC", [run.id])
    return [one for one in found if one.state.attempt]


def find_run(store: Store, name_or_id: str) -> Run | None:
    found = _select(store, "WHERE ? IN (id, name)", [name_or_id])
    return min(found, key=lambda run: run.id != name_or_id, default=None)


def get_run(store: Store, name_or_id: str) -> Run:
    if run := find_run(store, name_or_id):
        return run
    if not (runs := list_runs(store)):
        hint = f"{store.path} holds no runs yet. `evenhand run` or `evenhand import` makes one."
    else:
        more = ", and more (`evenhand runs`)" if len(runs) > 10 else ""
        hint = f"The runs are: {', '.join(run.name for run in runs[:10])}{more}."
    raise InputError(f"There is no run named '{name_or_id}'. {hint}")


def check_name(name: str, whose: str = "run") -> str:
    name = name.strip()
    if not name or len(name) > MAX_NAME or not name.isprintable():
        raise InputError(
            f"A {whose}'s name must be 1 to {MAX_NAME} printable characters on one line."
        )
    return name


def free_name(store: Store, name: str, joint: str = ".", first: int = 1) -> str:
    """`name` if no run has it, else the first of `name.1`, `name.2` and so on that is free."""
    taken = set(rows.column(store, "SELECT name FROM runs"))
    numbered = (f"{name}{joint}{number}" for number in itertools.count(first))
    return next(item for item in itertools.chain([name], numbered) if item not in taken)


def insert_run(store: Store, run: Run, models: Collection[str] = ()) -> Run:
    """Add a run. An earlier run of the same name is kept, as `NAME.1` and so on.

    `models` are those that answered, where its settings name none. Unless they say whether it is a
    `trial`, it is one if it is a re-run, asks picked cases or tries a mitigation.
    """
    moment, name, settings = rows.now(), check_name(run.name), run.settings
    with store.write():
        parents = rows.column(store, "SELECT product FROM runs WHERE id = ?", [run.parent_id])
        given = run.product or settings.product or "".join(parents)
        product = products.spelt(store, check_name(given or name, "product"))
        renamed = products.first_names(store, product, settings.model_names or models)
        tried = run.trial or run.parent_id or run.state.picked or settings.mitigation
        run = replace(
            run,
            trial=bool(tried if settings.trial is None else settings.trial),
            name=name,
            product=product,
            state=replace(run.state, first_names=renamed or run.state.first_names),
            id=run.id or new_id(),
            created=run.created or moment,
            updated=moment,
        )
        move = "UPDATE runs SET name = ?, revision = revision + 1 WHERE name = ?"
        rows.change(store, move, [free_name(store, name), name])
        rows.insert(store, "runs", [rows.from_run(run)])
    return run


def touch(store: Store, run_id: str) -> None:
    """Change the run's revision, so that cached figures are worked out again."""
    statement = "UPDATE runs SET revision = revision + 1, updated = ? WHERE id = ?"
    if not rows.change(store, statement, [rows.now().replace(tzinfo=None), run_id]):
        raise InputError("This run has been deleted.")


def update_run(store: Store, run: Run, **changes: Any) -> Run:
    """Set the named fields of a run, and leave the rest as they are in the store.

    Its `settings` and `state` share a column, so both are saved if either is named.
    """
    changed = replace(run, **changes)
    row = rows.from_run(changed)
    columns = {name if name in row else "config" for name in changes}
    statement = f"UPDATE runs SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?"
    with store.write():
        rows.change(store, statement, [*(row[name] for name in columns), run.id])
        touch(store, run.id)
    return changed


def drop_idle_questions(store: Store, run: Run, keep: Collection[str]) -> Run:
    """Remove the questions, other than `keep`, that have no verdict, label or scenario."""
    query = """
        SELECT DISTINCT question FROM judgments
        WHERE run_id = ? AND (kind <> 'parser' OR scenario = question)"""
    with store.write() as db:
        used = {*keep, *rows.column(store, query, [run.id])}
        db.execute(
            f"DELETE FROM judgments WHERE run_id = ? AND NOT question {rows.AMONG}",
            [run.id, rows.listed(used)],
        )
        questions = tuple(question for question in run.design.questions if question.name in used)
        return update_run(store, run, design=replace(run.design, questions=questions))


def rename_run(store: Store, run: Run, name: str) -> Run:
    name = check_name(name)
    with store.write():
        if name != run.name and free_name(store, name) != name:
            raise InputError(f"A run is already named '{name}'. Choose another name.")
        return update_run(store, run, name=name)


def delete_run(store: Store, run: Run) -> None:
    """Remove a run and its text. Others stay whole: each holds its own copy of what it reused."""
    if not store.exists:
        return
    for trial in () if run.state.attempt else attempts(store, run):
        delete_run(store, trial)
    with store.erase(run.id):
        if store.locks.alive(run.id):
            raise InputError(f"'{run.name}' is running. Cancel it, then delete it.")
