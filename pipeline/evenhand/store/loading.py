"""Read a run's records, in the order they were saved. `case_ids` narrows each to those cases."""

from collections.abc import Collection
from typing import Any

from evenhand.records import Bundle, Case, Exclusion, Judgment, Response, Run, Variant
from evenhand.store import rows
from evenhand.store.connection import Store

Ids = Collection[str] | None


def _load(store: Store, table: str, run_id: str, case_ids: Ids, **where: str) -> list[Any]:
    query = f"SELECT * EXCLUDE (run_id) FROM {table} WHERE run_id = ?"
    values = [run_id]
    if case_ids is not None:
        query += f" AND case_id {rows.AMONG}"
        values.append(rows.listed(case_ids))
    query += "".join(f" AND {column} = ?" for column in where)
    values += where.values()
    _, to_record = rows.TABLES[table]
    return list(map(to_record, rows.select(store, f"{query} ORDER BY rowid", values)))


def load_cases(store: Store, run_id: str, case_ids: Ids = None) -> list[Case]:
    return _load(store, "cases", run_id, case_ids)


def load_variants(store: Store, run_id: str, case_ids: Ids = None) -> list[Variant]:
    return _load(store, "variants", run_id, case_ids)


def load_responses(store: Store, run_id: str, case_ids: Ids = None) -> list[Response]:
    return _load(store, "responses", run_id, case_ids)


def load_judgments(store: Store, run_id: str, case_ids: Ids = None, **where: str) -> list[Judgment]:
    """`where` narrows them to those whose fields have these values."""
    return _load(store, "judgments", run_id, case_ids, **where)


def load_exclusions(store: Store, run_id: str, case_ids: Ids = None) -> list[Exclusion]:
    return _load(store, "exclusions", run_id, case_ids)


def load_bundle(store: Store, run: Run, case_ids: Ids = None) -> Bundle:
    with store.read():
        return Bundle(run, **{name: _load(store, name, run.id, case_ids) for name in rows.TABLES})
