"""What the search of replies reads, and its result. That quotes replies, so goes with its run."""

from contextlib import suppress

import duckdb
import pandas as pd

from evenhand.errors import StoreError
from evenhand.records import Run
from evenhand.store import rows, runs
from evenhand.store.connection import Store

BY_JUDGE = "judge"
"""The stamp of what a judge proposed. That was paid for, so it outlasts the run's revisions."""

_REPLIES = """
WITH answered AS (
    SELECT case_id, scenario, condition, sample,
        list(question || '=' || coalesce(answer, status))
            || list('confidence=' || confidence) AS answers
    FROM judgments WHERE run_id = $run AND model = $model AND aspect = ''
        AND (kind = 'parser' OR (kind = 'judge' AND rater = $judge))
    GROUP BY ALL
)
SELECT case_id, scenario, question, condition, sample, coalesce(answers, []) AS answers,
    array_to_string(
        list_concat(
            earlier ->> '$[*].text', [text], tool_calls ->> '$[*].arguments',
            flatten([(calls ->> '$[*].arguments') FOR calls IN (earlier ->> '$[*].tool_calls')])
        ),
        chr(10) || chr(10)
    ) AS text
FROM responses LEFT JOIN answered USING (case_id, scenario, condition, sample)
WHERE run_id = $run AND model = $model AND finish <> 'error'
    AND ($cases IS NULL OR case_id IN (SELECT unnest($cases::VARCHAR[])))
ORDER BY case_id, scenario, question, condition, sample
"""


def replies(store: Store, run: Run, model: str, cases: list[str] | None = None) -> pd.DataFrame:
    """All that a model wrote in each response, over its turns, and the `answers` read from it."""
    given = {"run": run.id, "model": model, "judge": run.judge, "cases": cases}
    with store.read() as db:
        return db.sql(_REPLIES, params=given).to_arrow_table().to_pandas()


def say_more(store: Store, run: Run, words: list[str]) -> bool:
    """Whether any reply has a word besides these, which are plain letters and digits."""
    query = r"""
        SELECT 1 FROM responses WHERE run_id = ? AND (earlier IS NOT NULL OR tool_calls IS NOT NULL
            OR regexp_matches(regexp_replace(text, ?, '', 'gi'), '\pL{2}')) LIMIT 1"""
    return bool(rows.fetch(store, query, [run.id, rf"\b({'|'.join(words)})\b"]))


def variants(store: Store, run: Run) -> pd.DataFrame:
    """Each variant's text, after the words that fill its slots."""
    query = """
        SELECT case_id, scenario, condition,
            concat_ws(chr(10), array_to_string(slots ->> '$.*', chr(10)), text) AS text
        FROM variants WHERE run_id = ?"""
    with store.read() as db:
        return db.sql(query, params=[run.id]).to_arrow_table().to_pandas()


def kept(store: Store, run: Run, stamp: str) -> str | None:
    query = "SELECT found FROM searches WHERE run_id = ? AND stamp = ?"
    return next(iter(rows.column(store, query, [run.id, stamp])), None)


def keep(store: Store, run: Run, stamp: str, found: str) -> None:
    """Keep a result in place of the last, unless the run has changed or gone since it was read."""
    # A store that is read-only, held elsewhere or open for reading just now loses only time.
    with suppress(StoreError, duckdb.InvalidInputException), store.write():
        if rows.column(store, "SELECT revision FROM runs WHERE id = ?", [run.id]) == [run.revision]:
            query = "DELETE FROM searches WHERE run_id = ? AND stamp <> ?"
            rows.change(store, query, [run.id, BY_JUDGE])
            rows.insert(store, "searches", [{"stamp": stamp, "found": found}], run_id=run.id)


def keep_judged(store: Store, run: Run, found: str) -> None:
    with store.write():
        query = "DELETE FROM searches WHERE run_id = ? AND stamp = ?"
        rows.change(store, query, [run.id, BY_JUDGE])
        rows.insert(store, "searches", [{"stamp": BY_JUDGE, "found": found}], run_id=run.id)
        runs.touch(store, run.id)
