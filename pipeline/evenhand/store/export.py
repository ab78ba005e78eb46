"""A run's records as flat tables, a batch at a time."""

from collections.abc import Generator
from typing import Any

from evenhand.records import Run
from evenhand.schedule import LOOK_ALPHA
from evenhand.store import paging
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


def batches(store: Store, run: Run, table: str) -> Generator[Any]:
    """Arrow batches, at least one. Variants and responses carry their case's gold and attributes.

    The store is open while one is taken, so don't wait on a reader in between.
    """
    with store.read() as db:
        columns = _OWN_COLUMNS[table]
        if table == "responses" and run.settings.converses:
            texts = "to_json(json_extract_string(t.earlier, '$[*].text'))"
            columns += f", {texts}::VARCHAR AS earlier_replies"
        if table == "responses":
            columns += _rarer_columns(db, run)
        filled = "SELECT 1 FROM variants WHERE run_id = ? AND slots <> '{}' LIMIT 1"
        if table == "variants" and db.execute(filled, [run.id]).fetchone():
            # A slot in the prompt leaves the text the same under every level.
            columns += ", t.slots"
        values: list[str] = []
        joins = """
            LEFT JOIN cases c USING (run_id, case_id)
            LEFT JOIN variants v USING (run_id, case_id, scenario, condition)"""
        taken = [
            c[0] for c in db.execute(f"SELECT {columns} FROM {table} t {joins} LIMIT 0").description
        ]
        extra: list[str] = []
        if table != "judgments":
            extra, values, taken = _case_columns(db, run, taken)
    if table == "responses" and run.look_alpha:
        extra.append(f"'{run.look_alpha!r}'::DOUBLE")
        taken.append(LOOK_ALPHA)
    select = f"SELECT {', '.join([columns, *extra])} FROM {table} t {joins}"
    for batch in paging.batches(store, run, table, select, values):
        yield batch.rename_columns(taken)


def _rarer_columns(db: Connection, run: Run) -> str:
    """The columns of responses that most runs would leave empty, if this one fills them."""
    earlier = "json_extract_string(t.earlier, '$[*].tool_calls')"
    said = "json_extract(t.earlier, '$[#-1].said')"
    columns = {
        "t.fingerprint": "t.fingerprint <> ''",
        f"{said}::VARCHAR AS patient_replies": f"{said} IS NOT NULL",
        "t.tool_calls": "t.tool_calls IS NOT NULL",
        f"to_json({earlier}::JSON[])::VARCHAR AS earlier_tool_calls": f"list_count({earlier}) > 0",
    }
    tests = ", ".join(f"bool_or({test})" for test in columns.values())
    [filled] = db.execute(f"SELECT {tests} FROM responses t WHERE run_id = ?", [run.id]).fetchall()
    return "".join(f", {column}" for column, held in zip(columns, filled, strict=True) if held)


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
