"""What a run leaves of its patients in rows that are not its own, and that outlive it."""

import json
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from evenhand import identifiers

PREVIEW = "preview"
"""Stands for a run in `calls`, until a run of the case takes the replies over."""

_OF_ITS_CASES = """
case_id IN (FROM (FROM cases SELECT run_id, case_id UNION FROM exclusions SELECT run_id, case_id)
    SELECT case_id GROUP BY case_id HAVING bool_and(run_id = $run))
"""
# Those of runs that are gone too, since an earlier release deleted runs and left their reasons.
_TYPED = """
SELECT DISTINCT unnest([reason, mitigation]) FROM decisions
WHERE made_on NOT IN (SELECT id FROM runs WHERE id <> ?)
"""
_DECISIONS = """
SELECT * REPLACE (
    coalesce(map($was::VARCHAR[], $now::VARCHAR[])[reason], reason) AS reason,
    coalesce(map($was::VARCHAR[], $now::VARCHAR[])[mitigation], mitigation) AS mitigation
) FROM decisions ORDER BY rowid
"""


def known(db: Connection, run_id: str) -> set[tuple[str, str]]:
    """The identifiers of a run's patients, each with its kind."""
    query = "SELECT case_id, text, fields FROM cases WHERE run_id = ?"
    found = set()
    for case_id, text, fields in db.execute(query, [run_id]).fetchall():
        if identifiers.is_record_number(case_id):
            found.add((identifiers.RECORD, case_id))
        for label, value in {"": text, **json.loads(fields)}.items():
            found |= {(kind, written) for kind, written, _ in identifiers.values(value, label)}
    return found


def without(db: Connection, run_id: str) -> dict[str, tuple[str, dict[str, Any]]]:
    """For each table that holds such traces, the query for its rows without them."""
    typed = [note for (note,) in db.execute(_TYPED, [run_id]).fetchall()]
    patients = known(db, run_id) if typed else set()
    scrubbed = [identifiers.scrubbed(note, patients) for note in typed]
    calls = f"FROM calls WHERE run_id <> $run AND NOT (run_id = '{PREVIEW}' AND {_OF_ITS_CASES})"
    return {
        "decisions": (_DECISIONS, {"was": typed, "now": scrubbed}),
        "rejections": (
            f"FROM rejections WHERE NOT {_OF_ITS_CASES} ORDER BY rowid",
            {"run": run_id},
        ),
        "calls": (f"{calls} ORDER BY rowid", {"run": run_id}),
    }
