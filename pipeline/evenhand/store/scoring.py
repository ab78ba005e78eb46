"""What adding an outcome to a stored run needs of the store."""

from collections.abc import Collection, Sequence

from evenhand.records import Case
from evenhand.store import rows
from evenhand.store.connection import Store


def has_replies(store: Store, run_id: str) -> bool:
    """Whether any response has text that is not tied to one imported question."""
    query = "SELECT 1 FROM responses WHERE run_id = ? AND text <> '' AND question = '' LIMIT 1"
    return bool(rows.fetch(store, query, [run_id]))


def count_by_people(store: Store, run_id: str, question: str, corrected: str) -> int:
    """A question's labels, clinicians' reads, and readings with the flag `corrected`."""
    query = """
        SELECT count(*) FROM judgments
        WHERE run_id = ? AND question = ? AND (kind IN ('person', 'clinician') OR flag = ?)"""
    return rows.count(store, query, [run_id, question, corrected])


def drop_questions(store: Store, run_id: str, names: Collection[str]) -> None:
    """Remove every judgment of these questions."""
    statement = f"DELETE FROM judgments WHERE run_id = ? AND question {rows.AMONG}"
    rows.change(store, statement, [run_id, rows.listed(names)])


def update_cases(store: Store, run_id: str, cases: Sequence[Case]) -> None:
    """Give stored cases the gold and the fields of these."""
    changed = list(map(rows.from_case, cases))
    columns = [[row[name] for row in changed] for name in ("case_id", "gold", "fields")]
    statement = """
        UPDATE cases SET gold = given.gold, fields = given.fields FROM (
            SELECT unnest(?::VARCHAR[]) AS case_id, unnest(?::VARCHAR[]) AS gold,
                unnest(?::VARCHAR[]) AS fields
        ) given WHERE run_id = ? AND cases.case_id = given.case_id"""
    rows.change(store, statement, [*columns, run_id])
