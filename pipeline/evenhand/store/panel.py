"""The clinicians who read a product's cases on the Review page, and their reads."""

from collections.abc import Sequence

from evenhand.records import Judgment
from evenhand.store import rows
from evenhand.store.connection import Store
from evenhand.store.runs import touch

_READS = "judgments WHERE run_id = ? AND kind = 'clinician'"


def seats(store: Store, product: str) -> dict[str, int]:
    """Each reader's place in the order of joining."""
    return dict(rows.fetch(store, "SELECT name, seat FROM readers WHERE product = ?", [product]))


def join(store: Store, product: str, name: str) -> None:
    with store.write():
        seat = len(seats(store, product))
        rows.insert(store, "readers", [{"product": product, "name": name, "seat": seat}])


def shown(store: Store, run_id: str) -> dict[str, list[str]]:
    """The conditions in which each case has a text to read."""
    query = """
        SELECT case_id, list(condition ORDER BY condition) FROM variants
        WHERE run_id = ? AND scenario = '' AND trim(text) <> '' GROUP BY case_id"""
    return dict(rows.fetch(store, query, [run_id]))


def reads(store: Store, run_id: str, reader: str) -> list[Judgment]:
    query = f"SELECT * EXCLUDE (run_id) FROM {_READS} AND lower(rater) = lower(?)"
    return [Judgment(**row) for row in rows.select(store, query, [run_id, reader])]


def save(store: Store, run_id: str, given: Sequence[Judgment]) -> None:
    """Add one reader's answers to one variant, in place of their earlier ones, in a free seat."""
    place = [run_id, given[0].case_id, given[0].condition]
    of_variant = f"{_READS} AND case_id = ? AND condition = ?"
    with store.write():
        touch(store, run_id)
        own = f"DELETE FROM {of_variant} AND lower(rater) = lower(?)"
        rows.change(store, own, [*place, given[0].rater])
        last = f"SELECT coalesce(max(sample), -1) FROM {of_variant}"
        seat = {"sample": rows.count(store, last, place) + 1}
        rows.insert(store, "judgments", [rows.fields(one) | seat for one in given], run_id=run_id)
