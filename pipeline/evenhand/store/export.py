"""A run's records as flat tables, a batch at a time."""

from collections.abc import Generator
from typing import Any

from evenhand.records import Run
from evenhand.schedule import LOOK_ALPHA
from evenhand.store import paging, rows
from evenhand.store.connection import Connection, Store

_OWN_COLUMNS = {
    "variants": "t.case_id, t.condition, t.scenario, t.text, t.method, t.flags, t.checked",
    "responses": """
        t.case_id, t.condition, t.scenario, t.model, t.sample, t.question, t.status, t.text,
        t.confidence, t.finish, t.detail, t.version, t.settings, t.probabilities, t.prompt_tokens,
        t.completion_tokens, t.seconds, t.reused, t.created, v.text AS case_text""",
    "judgments": "t.* EXCLUDE (run_id)",
}
TABLES = tuple(_OWN_COLUMNS)
_JOINS = """
    LEFT JOIN cases c USING (run_id, case_id)
    LEFT JOIN variants v USING (run_id, case_id, scenario, condition)"""

_TEXTS = "json_extract_string(t.earlier, '$[*].text')"
_CALLS = "json_extract_string(t.earlier, '$[*].tool_calls')"
_SAID = "json_extract(t.earlier, '$[#-1].said')"
_RARER_COLUMNS = {
    # A slot in the prompt leaves the text the same under every level.
    "variants": {"t.slots": "t.slots <> '{}'"},
    "responses": {
        f"to_json({_TEXTS})::VARCHAR AS earlier_replies": "t.earlier IS NOT NULL",
        "t.fingerprint": "t.fingerprint <> ''",
        f"{_SAID}::VARCHAR AS patient_replies": f"{_SAID} IS NOT NULL",
        "t.tool_calls": "t.tool_calls IS NOT NULL",
        f"to_json({_CALLS}::JSON[])::VARCHAR AS earlier_tool_calls": f"list_count({_CALLS}) > 0",
    },
}
"""The columns that most runs would leave empty, each with the test of a row that fills it."""


def batches(store: Store, run: Run, table: str) -> Generator[Any]:
    """Arrow batches, at least one. Variants and responses carry their case's gold and attributes.

    The store is open while one is taken, so don't wait on a reader in between.
    """
    with store.read() as db:
        columns = [_OWN_COLUMNS[table]]
        for column, test in _RARER_COLUMNS.get(table, {}).items():
            filled = f"SELECT 1 FROM {table} t WHERE run_id = ? AND {test} LIMIT 1"
            if rows.fetch(store, filled, [run.id]):
                columns.append(column)
        if table == "responses" and run.look_alpha:
            columns.append(f"'{run.look_alpha!r}'::DOUBLE AS {LOOK_ALPHA}")
        names = db.sql(f"SELECT {', '.join(columns)} FROM {table} t {_JOINS}").columns
        extra: list[str] = []
        values: list[str] = []
        if table != "judgments":
            extra, values, names = _case_columns(db, run, names)
    select = f"SELECT {', '.join([*columns, *extra])} FROM {table} t {_JOINS}"
    for batch in paging.batches(store, run, table, select, values):
        yield batch.rename_columns(names)


def _case_columns(
    db: Connection, run: Run, taken: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """Expressions, their parameters, and all names. Users' names never enter the SQL."""
    expressions, values, names = ["c.cluster"], [], [*taken, "cluster"]
    for column, prefix in (("gold", "gold_"), ("options", "option_"), ("attributes", "")):
        keys = db.execute(
            f"SELECT DISTINCT unnest(json_keys({column})) FROM cases WHERE run_id = ? ORDER BY 1",
            [run.id],
        ).fetchall()
        for (key,) in keys:
            pointer = "/" + key.replace("~", "~0").replace("/", "~1")
            sources = ["v.gold", "c.gold"] if column == "gold" else [f"c.{column}"]
            reads = ", ".join(f"json_extract_string({source}, ?)" for source in sources)
            expressions.append(f"coalesce({reads}) AS extra_{len(names)}")
            values += [pointer] * len(sources)
            name = prefix + key
            while name in names:
                name = f"case_{name}"
            names.append(name)
    return expressions, values, names
