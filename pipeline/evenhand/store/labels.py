"""People's labels: the items to draw from, and the labels given so far."""

import hashlib
from collections.abc import Sequence

from evenhand.records import Item, Judgment
from evenhand.store import loading, rows
from evenhand.store.connection import Store
from evenhand.store.readings import JOINED, key_of
from evenhand.store.runs import touch

_KEY = ", ".join(Item._fields)


def _md5(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def id_of(run_id: str, item: Item) -> str:
    """A name for an item that gives away nothing about it."""
    # The letter keeps a spreadsheet from reading an id such as 12e45 as a number.
    return f"i{_md5(run_id + key_of(item))[:12]}"


def place_of(item: Item) -> str:
    """What `draw` sorts an item by."""
    return _md5(key_of(item))


def draw(store: Store, run_id: str, questions: Sequence[str], size: int | None) -> list[Item]:
    """The first items of one fixed shuffle, so that a larger sample holds every smaller one."""
    query = f"""
        SELECT DISTINCT {_KEY} FROM judgments
        WHERE run_id = ? AND kind = 'parser' AND aspect = '' AND status = 'ok'
            AND question {rows.AMONG} ORDER BY md5({JOINED}) LIMIT ?"""
    return [Item(*row) for row in rows.fetch(store, query, [run_id, rows.listed(questions), size])]


def ruled_on(store: Store, run_id: str) -> set[str]:
    """The questions that any judge has been asked."""
    query = "SELECT DISTINCT question FROM judgments WHERE run_id = ? AND kind = 'judge'"
    return set(rows.column(store, query, [run_id]))


def of(store: Store, run_id: str) -> list[Judgment]:
    """Every label, oldest first. One that was skipped has no answer."""
    return loading.load_judgments(store, run_id, kind="person", aspect="")


def save(store: Store, run_id: str, given: Sequence[Judgment]) -> None:
    """Add labels, each in place of the same person's earlier label of its item."""
    earlier = f"""
        DELETE FROM judgments WHERE run_id = ? AND kind = 'person' AND aspect = ''
            AND concat_ws(chr(31), {JOINED}, rater) {rows.AMONG}"""
    keys = rows.listed(f"{key_of(label.item)}\x1f{label.rater}" for label in given)
    with store.write():
        touch(store, run_id)
        rows.change(store, earlier, [run_id, keys])
        rows.insert(store, "judgments", list(map(rows.fields, given)), run_id=run_id)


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
