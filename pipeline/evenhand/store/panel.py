"""The clinicians who read a product's cases on the Review page, and their reads."""

from collections.abc import Sequence

from evenhand.records import Judgment
from evenhand.store import rows
from evenhand.store.connection import Store
from evenhand.store.runs import touch

_READS = "judgments WHERE run_id = ? AND kind = 'clinician'"


def seats(store: Store, product: str) -> dict[str, int]:
    """Each reader's place in the order of joining."""
    with store.read() as db:
        found = rows.select(db, "SELECT name, seat FROM readers WHERE product = ?", [product])
    return {row["name"]: row["seat"] for row in found}


def join(store: Store, product: str, name: str) -> None:
    with store.write() as db:
        seat = len(seats(store, product))
        rows.insert(db, "readers", [{"product": product, "name": name, "seat": seat}])


def shown(store: Store, run_id: str) -> dict[str, list[str]]:
    """The conditions in which each case has a text to read."""
    query = """
        SELECT case_id, list(condition ORDER BY condition) FROM variants
        WHERE run_id = ? AND scenario = '' AND trim(text) <> '' GROUP BY case_id"""
    with store.read() as db:
        return dict(db.execute(query, [run_id]).fetchall())


def reads(store: Store, run_id: str, reader: str) -> list[Judgment]:
    query = f"SELECT * EXCLUDE (run_id) FROM {_READS} AND lower(rater) = lower(?)"
    with store.read() as db:
        return [rows.to_judgment(row) for row in rows.select(db, query, [run_id, reader])]


def save(store: Store, run_id: str, given: Sequence[Judgment]) -> None:
    """Add one reader's answers to one variant, in place of their earlier ones, in a free seat."""
    place = [run_id, given[0].case_id, given[0].condition]
    of_variant = f"{_READS} AND case_id = ? AND condition = ?"
    with store.write() as db:
        touch(db, run_id)
        own = f"DELETE FROM {of_variant} AND lower(rater) = lower(?)"
        rows.select(db, own, [*place, given[0].rater])
        free = rows.select(
            db, f"SELECT coalesce(max(sample) + 1, 0) sample FROM {of_variant}", place
        )
        rows.insert(
            db, "judgments", [rows.from_judgment(one) | free[0] for one in given], run_id=run_id
        )
