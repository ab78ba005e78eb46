"""What two runs have in common."""

from collections.abc import Sequence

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


def marks(store: Store, run_id: str) -> dict[str, str]:
    """A digest of each case's id and text, by which it is known once its run is deleted."""
    mark = "left(sha256(case_id || chr(10) || text), 10)"
    return dict(rows.fetch(store, f"SELECT case_id, {mark} FROM cases WHERE run_id = ?", [run_id]))


def reworded(store: Store, first: str, second: str) -> list[tuple[str, str]]:
    """The (case, condition) of each variant that the two runs worded differently."""
    query = f"""
        SELECT case_id, condition FROM variants a
        JOIN variants b USING (case_id, scenario, condition)
        WHERE a.run_id = ? AND b.run_id = ? AND NOT {_SAME_TEXT}
    """
    return rows.fetch(store, query, [first, second])


def tokens(
    store: Store, run_id: str, model: str, conditions: Sequence[str]
) -> dict[str, tuple[float | None, float | None]]:
    """The tokens that a model reads and writes to answer each case once, by the case's id."""
    # Of samples that came in one request, the first holds the prompt's tokens.
    query = f"""
        SELECT case_id, avg(read), avg(written) FROM (
            SELECT case_id, sum(read) AS read, sum(written) AS written FROM (
                SELECT case_id, condition, max(prompt_tokens) AS read,
                    avg(completion_tokens) AS written
                FROM responses WHERE run_id = ? AND model = ? AND condition {rows.AMONG}
                GROUP BY case_id, condition, scenario, question
            ) GROUP BY case_id, condition
        ) GROUP BY case_id
    """
    found = rows.fetch(store, query, [run_id, model, rows.listed(conditions)])
    return {case_id: (read, written) for case_id, read, written in found}
