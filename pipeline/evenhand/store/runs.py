"""Find, name, update and delete runs."""

import itertools
import uuid
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.store import products, rows
from evenhand.store.connection import Connection, Store

MAX_NAME = 200


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def list_runs(store: Store) -> list[Run]:
    """Every run, newest first. One whose process has died is `interrupted`."""
    with store.read() as db:
        found = rows.select(db, "SELECT * FROM runs ORDER BY created DESC, name")
        # Still inside the read, so that no run can finish between the two looks.
        for row in found:
            if row["status"] == "running" and not store.locks.alive(row["id"]):
                row["status"] = "interrupted"
    return [rows.to_run(row) for row in found]


def _pick(runs: list[Run], name_or_id: str) -> Run | None:
    by_id = (run for run in runs if run.id == name_or_id)
    by_name = (run for run in runs if run.name == name_or_id)
    return next(itertools.chain(by_id, by_name), None)


def find_run(store: Store, name_or_id: str) -> Run | None:
    return _pick(list_runs(store), name_or_id)


def get_run(store: Store, name_or_id: str) -> Run:
    runs = list_runs(store)
    if run := _pick(runs, name_or_id):
        return run
    if not runs:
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


def free_name(db: Connection, name: str) -> str:
    """`name` if no run has it, else the first of `name.1`, `name.2` and so on that is free."""
    taken = {row[0] for row in db.execute("SELECT name FROM runs").fetchall()}
    numbered = (f"{name}.{number}" for number in itertools.count(1))
    return next(item for item in itertools.chain([name], numbered) if item not in taken)


def insert_run(db: Connection, run: Run, models: Collection[str] = ()) -> Run:
    """Add a run. An earlier run of the same name is kept, as `NAME.1` and so on.

    `models` are those that answered, where its settings name none. Unless they say whether it is a
    `trial`, it is one if it is a re-run, asks picked cases or tries a mitigation.
    """
    moment, name = rows.now(), check_name(run.name)
    parent = rows.select(db, "SELECT product FROM runs WHERE id = ?", [run.parent_id])
    given = run.product or run.config.get("product") or (parent[0]["product"] if parent else "")
    product = products.spelt(db, check_name(given or name, "product"))
    named = [model.get("name", "") for model in run.config.get("models") or ()]
    renamed = products.first_names(db, product, named or models)
    tried = run.trial or run.parent_id or run.picked or run.config.get("mitigation")
    run = replace(
        run,
        trial=bool(tried if run.config.get("trial") is None else run.config["trial"]),
        name=name,
        product=product,
        config={**run.config, "first_names": renamed} if renamed else run.config,
        id=run.id or new_id(),
        created=run.created or moment,
        updated=moment,
    )
    db.execute(
        "UPDATE runs SET name = ?, revision = revision + 1 WHERE name = ?",
        [free_name(db, run.name), run.name],
    )
    rows.insert(db, "runs", [rows.from_run(run)])
    return run


def touch(db: Connection, run_id: str) -> None:
    """Change the run's revision, so that cached figures are worked out again."""
    changed = db.execute(
        "UPDATE runs SET revision = revision + 1, updated = ? WHERE id = ?",
        [rows.now().replace(tzinfo=None), run_id],
    ).fetchone()
    if not changed or not changed[0]:
        raise InputError("This run has been deleted.")


def update_run(store: Store, run: Run, **changes: Any) -> Run:
    """Set the named fields of a run, and leave the rest as they are in the store."""
    changed = replace(run, **changes)
    row = rows.from_run(changed)
    columns = {"config" if name in ("settings", "state") else name for name in changes}
    assignments = ", ".join(f"{name} = ?" for name in columns)
    with store.write() as db:
        values = [rows.storable(row[name]) for name in columns]
        db.execute(f"UPDATE runs SET {assignments} WHERE id = ?", [*values, run.id])
        touch(db, run.id)
    return changed


def drop_idle_questions(store: Store, run: Run, keep: Collection[str]) -> Run:
    """Remove the questions, other than `keep`, that have no verdict, label or scenario."""
    query = """
        SELECT DISTINCT question FROM judgments
        WHERE run_id = ? AND (kind <> 'parser' OR scenario = question)"""
    with store.write() as db:
        used = {*keep, *(row[0] for row in db.execute(query, [run.id]).fetchall())}
        db.execute(
            f"DELETE FROM judgments WHERE run_id = ? AND NOT question {rows.AMONG}",
            [run.id, rows.listed(used)],
        )
        questions = tuple(question for question in run.design.questions if question.name in used)
        return update_run(store, run, design=replace(run.design, questions=questions))


def rename_run(store: Store, run: Run, name: str) -> Run:
    name = check_name(name)
    with store.write() as db:
        if name != run.name and free_name(db, name) != name:
            raise InputError(f"A run is already named '{name}'. Choose another name.")
        return update_run(store, run, name=name)


def delete_run(store: Store, run: Run) -> None:
    """Remove a run and its text. Others stay whole: each holds its own copy of what it reused."""
    if not store.exists:
        return
    with store.erase(run.id):
        if store.locks.alive(run.id):
            raise InputError(f"'{run.name}' is running. Cancel it, then delete it.")
