"""What the pages and the report read of a run beside its figures."""

import os
from collections.abc import Sequence
from datetime import datetime

from evenhand.store import loading, rows
from evenhand.store.connection import Store

OPENING = 240
_PREAMBLE = 60


def openings(store: Store, run_id: str, case_ids: Sequence[str]) -> dict[str, str]:
    """How each of these cases begins, on one line, after any long preamble that all share."""
    found = loading.load_cases(store, run_id, case_ids)
    lines = {case.id: " ".join(case.text.split()) for case in found}
    shared = os.path.commonprefix(list(lines.values())).rfind(" ")  # noqa: RUF071
    if len(set(lines.values())) > 1 and shared > _PREAMBLE:
        lines = {case_id: f"…{line[shared:]}" for case_id, line in lines.items()}
    return {
        case_id: line if len(line) <= OPENING else f"{line[:OPENING].rstrip()}…"
        for case_id, line in lines.items()
    }


def versions(store: Store, run_id: str) -> list[tuple[str, str, str, int, list[str]]]:
    """(model, version, settings sent as JSON, replies, fingerprints), for each that answered."""
    query = """
        SELECT model, version, settings, count(*), list(DISTINCT fingerprint)
        FROM responses WHERE run_id = ?
        GROUP BY ALL ORDER BY model, count(*) DESC
    """
    return rows.fetch(store, query, [run_id])


def answered(store: Store, run_id: str) -> list[tuple[str, datetime | None, datetime | None, int]]:
    """(model, first reply, last reply, replies reused from an earlier run). Times are UTC."""
    query = """
        SELECT model, min(created), max(created), count(*) FILTER (reused)
        FROM responses WHERE run_id = ? GROUP BY model
    """
    return rows.fetch(store, query, [run_id])


def tool_calls(store: Store, run_id: str) -> list[tuple[str, str, str, int, str]]:
    """(model, tool, condition, calls, the first case's arguments), over every turn."""
    query = """
        SELECT model, call.name, condition, count(*), min((case_id, call.arguments))[2] FROM (
            SELECT model, condition, case_id,
                unnest(from_json(calls, '[{"name": "VARCHAR", "arguments": "VARCHAR"}]')) AS call
            FROM (
                SELECT model, condition, case_id, unnest(list_append(
                    json_extract_string(earlier, '$[*].tool_calls'), tool_calls
                )) AS calls
                FROM responses WHERE run_id = ? AND coalesce(tool_calls, earlier) IS NOT NULL
            )
        ) GROUP BY ALL ORDER BY ALL
    """
    return rows.fetch(store, query, [run_id])


def paths(
    store: Store, run_id: str, model: str, conditions: Sequence[str]
) -> list[tuple[str, str, str, list[list[str] | None]]]:
    """(condition, case, how it finished, the tools that each reply called), for each response."""
    query = f"""
        SELECT condition, case_id, finish, [
            json_extract_string(calls, '$[*].name')
            FOR calls IN list_append(json_extract_string(earlier, '$[*].tool_calls'), tool_calls)
        ] FROM responses WHERE run_id = ? AND model = ? AND condition {rows.AMONG} ORDER BY ALL
    """
    return rows.fetch(store, query, [run_id, model, rows.listed(conditions)])


def flagged(store: Store, run_id: str) -> list[tuple[str, str, str]]:
    """(case, condition, flag), for each rewrite check that a kept variant failed."""
    query = """
        SELECT case_id, condition, unnest(flags) FROM variants WHERE run_id = ? AND len(flags) > 0
    """
    return rows.fetch(store, query, [run_id])
