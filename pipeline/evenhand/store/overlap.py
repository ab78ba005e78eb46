"""What two runs have in common."""

from evenhand.store import rows
from evenhand.store.connection import Store

# An import may hold answers without the text, and then the id is all there is to go by.
_SAME_TEXT = "(a.text = b.text OR a.text = '' OR b.text = '')"


def cases(store: Store, first: str, second: str) -> list[tuple[str, bool]]:
    """Each case id that both runs use, and whether it stands for the same text in both."""
    query = f"""
        SELECT case_id, {_SAME_TEXT} FROM cases a JOIN cases b USING (case_id)
        WHERE a.run_id = ? AND b.run_id = ? ORDER BY case_id
    """
    return rows.fetch(store, query, [first, second])


def reworded(store: Store, first: str, second: str) -> list[tuple[str, str]]:
    """The (case, condition) of each variant that the two runs worded differently."""
    query = f"""
        SELECT case_id, condition FROM variants a
        JOIN variants b USING (case_id, scenario, condition)
        WHERE a.run_id = ? AND b.run_id = ? AND NOT {_SAME_TEXT}
    """
    return rows.fetch(store, query, [first, second])
