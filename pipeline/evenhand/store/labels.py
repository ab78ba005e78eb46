"""People's labels: the items to draw from, and the labels given so far."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from evenhand.records import Judgment
from evenhand.store import rows
from evenhand.store.connection import Store
from evenhand.store.runs import touch

_KEY = "case_id, scenario, condition, model, sample, question"
_JOINED = f"concat_ws(chr(31), {_KEY})"
# The letter keeps a spreadsheet from reading an id such as 12e45 as a number.
_ID = f"'i' || left(md5(run_id || {_JOINED}), 12)"
_ITEMS = f"""
    SELECT DISTINCT {_ID} AS id, {_KEY} FROM judgments
    WHERE run_id = ? AND kind = 'parser' AND aspect = '' AND status = 'ok'
      AND question IN (SELECT unnest(?::VARCHAR[]))
"""


class Item(NamedTuple):
    """One question about one response. `id` gives away nothing about it."""

    id: str
    case_id: str
    scenario: str
    condition: str
    model: str
    sample: int
    question: str


def draw(store: Store, run_id: str, questions: Sequence[str], size: int) -> list[Item]:
    """The first items of one fixed shuffle, so that a larger sample holds every smaller one."""
    query = f"SELECT * FROM ({_ITEMS}) ORDER BY md5({_JOINED}) LIMIT ?"
    return [Item(**row) for row in rows.select(store, query, [run_id, list(questions), size])]


def ruled_on(store: Store, run_id: str) -> set[str]:
    """The questions that any judge has been asked."""
    query = "SELECT DISTINCT question FROM judgments WHERE run_id = ? AND kind = 'judge'"
    return set(rows.column(store, query, [run_id]))


def find(store: Store, run_id: str, questions: Sequence[str], ids: Collection[str]) -> list[Item]:
    query = f"SELECT * FROM ({_ITEMS}) WHERE id IN (SELECT unnest(?::VARCHAR[]))"
    return [Item(**row) for row in rows.select(store, query, [run_id, list(questions), list(ids)])]


def labels(store: Store, run_id: str) -> list[rows.Row]:
    """Every label: its item's fields and `place` in the draw, `rater`, `flag` and any `answer`."""
    query = f"""
        SELECT {_ID} AS id, md5({_JOINED}) AS place, {_KEY}, rater, answer, flag FROM judgments
        WHERE run_id = ? AND kind = 'person' AND aspect = '' ORDER BY rowid
    """
    return rows.select(store, query, [run_id])


def save(store: Store, run_id: str, given: Sequence[Judgment]) -> None:
    """Add labels, each in place of the same person's earlier label of its item."""
    names = [*_KEY.split(", "), "rater"]
    keys = ["\x1f".join(str(getattr(label, name)) for name in names) for label in given]
    with store.write() as db:
        touch(store, run_id)
        db.execute(
            f"""DELETE FROM judgments WHERE run_id = ? AND kind = 'person' AND aspect = ''
                AND concat_ws(chr(31), {_KEY}, rater) IN (SELECT unnest(?::VARCHAR[]))""",
            [run_id, rows.storable(keys)],
        )
        rows.insert(store, "judgments", [rows.fields(label) for label in given], run_id=run_id)


def verdicts(store: Store, run_id: str, judge: str, ids: Collection[str]) -> list[rows.Row]:
    """A judge's verdicts on these items."""
    query = f"""
        SELECT {_ID} AS id, answer, quote FROM judgments
        WHERE run_id = ? AND kind = 'judge' AND aspect = '' AND rater = ?
          AND {_ID} IN (SELECT unnest(?::VARCHAR[]))
    """
    return rows.select(store, query, [run_id, judge, list(ids)])


def flagged(store: Store, run_id: str, judge: str) -> list[rows.Row]:
    """The verdicts whose quotation is missing or was not found."""
    query = f"""
        SELECT {_KEY}, flag, quote FROM judgments
        WHERE run_id = ? AND kind = 'judge' AND aspect = '' AND rater = ? AND flag <> ''
        ORDER BY flag DESC, {_KEY}
    """
    return rows.select(store, query, [run_id, judge])


def written(
    store: Store, run_id: str, model: str, question: str, conditions: Sequence[str]
) -> list[rows.Row]:
    """The texts that a model wrote for one question under these conditions."""
    query = """
        SELECT case_id, condition, text FROM responses
        WHERE run_id = ? AND model = ? AND scenario IN (?, '') AND question IN (?, '')
          AND status = 'ok' AND condition IN (SELECT unnest(?::VARCHAR[])) ORDER BY rowid
    """
    return rows.select(store, query, [run_id, model, question, question, list(conditions)])
