"""What a run has already, and what earlier runs can give it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from evenhand.records import Reply, Response, Run
from evenhand.store import rows
from evenhand.store.connection import Store
from evenhand.store.readings import SET_ASIDE
from evenhand.store.runs import touch

Slot = tuple[str, str, str, int]
"""A response's place for one model: case, scenario, condition, sample."""


@dataclass(frozen=True, slots=True)
class Call:
    """A judge's or rewriter's reply, made for one case."""

    case_id: str
    role: str
    key: str
    reply: Reply
    created: datetime | None
    reused: bool = False


def case_ids(store: Store, run_id: str) -> list[str]:
    return rows.column(store, "SELECT case_id FROM cases WHERE run_id = ? ORDER BY rowid", [run_id])


def first_answered(store: Store, run_id: str, count: int) -> list[str]:
    """The first so many cases that have a response."""
    query = """
        SELECT case_id FROM cases SEMI JOIN responses USING (run_id, case_id)
        WHERE run_id = ? ORDER BY cases.rowid LIMIT ?"""
    return rows.column(store, query, [run_id, count])


def clusters(store: Store, run_id: str) -> dict[str, str]:
    """Each case's cluster, by its id, in the cases' own order."""
    query = "SELECT case_id, cluster FROM cases WHERE run_id = ? ORDER BY rowid"
    return dict(rows.fetch(store, query, [run_id]))


def counts_by_case(
    store: Store, run_id: str
) -> tuple[dict[str, dict[str, float]], dict[tuple[str, str, str], int]]:
    """The variants by case and then condition, and the responses by (model, case, condition)."""
    query = "SELECT {}, case_id, condition, count(*) FROM {} WHERE run_id = ? GROUP BY ALL"
    variants: dict[str, dict[str, float]] = defaultdict(dict)
    with store.read() as db:
        written = db.execute(query.format("NULL", "variants"), [run_id]).fetchall()
        answered = db.execute(query.format("model", "responses"), [run_id]).fetchall()
    for _, case_id, condition, count in written:
        variants[case_id][condition] = count
    return dict(variants), {row[:3]: row[3] for row in answered}


def total_responses(store: Store, run_id: str) -> int:
    return rows.count(store, "SELECT count(*) FROM responses WHERE run_id = ?", [run_id])


def earlier_replies(store: Store, run_id: str) -> int:
    """How many turns and steps came before the responses' last."""
    query = "SELECT coalesce(sum(json_array_length(earlier)), 0) FROM responses WHERE run_id = ?"
    return rows.count(store, query, [run_id])


def count_statuses(store: Store, run_id: str) -> dict[str, int]:
    query = "SELECT status, count(*) FROM responses WHERE run_id = ? GROUP BY 1 ORDER BY 2 DESC, 1"
    return dict(rows.fetch(store, query, [run_id]))


# An error that seemed the prompt's own was not, if its model has answered nothing at all.
_RETRYABLE = """r.run_id = $run AND (
    r.retryable
    OR r.model NOT IN (SELECT model FROM responses WHERE run_id = $run AND finish <> 'error')
)"""


def count_retryable(store: Store, run_id: str) -> int:
    return sum(count for _, count, *_ in passing_failures(store, run_id))


def passing_failures(store: Store, run_id: str) -> list[tuple[str, int, str, int, str]]:
    """Each model's errors to ask again, the condition with most and its count, and their cause."""
    query = f"""
        SELECT model, count(*), arg_max(condition, n), max(n), mode(detail) FROM (
            SELECT model, condition, detail, count(*) OVER (PARTITION BY model, condition) AS n
            FROM responses r WHERE {_RETRYABLE}
        ) GROUP BY model ORDER BY model"""
    return rows.fetch(store, query, {"run": run_id})


def ended_within(store: Store, run_id: str, model: str, tokens: int | None) -> bool:
    """Whether the model's replies so far all ended by themselves, within so many tokens."""
    query = """
        SELECT count(*) FROM responses WHERE run_id = $run AND model = $model AND finish <> 'error'
            AND (finish = 'length' OR coalesce(completion_tokens > $tokens, $tokens IS NOT NULL))"""
    return not rows.count(store, query, {"run": run_id, "model": model, "tokens": tokens})


def answered_models(store: Store, run_id: str) -> set[str]:
    """The models from which the run holds something other than errors."""
    query = "SELECT DISTINCT model FROM responses WHERE run_id = ? AND finish <> 'error'"
    return set(rows.column(store, query, [run_id]))


def filled_slots(store: Store, run_id: str, model: str, cases: Collection[str]) -> set[Slot]:
    query = f"""
        SELECT case_id, scenario, condition, sample FROM responses
        WHERE run_id = ? AND model = ? AND case_id {rows.AMONG}"""
    return set(rows.fetch(store, query, [run_id, model, rows.listed(cases)]))


def cached_responses(store: Store, run_id: str, keys: Collection[str]) -> list[Response]:
    """Other runs' answers to these requests, oldest first. An error is never an answer."""
    if not keys:
        return []
    query = f"""
        SELECT * FROM responses WHERE run_id <> ? AND finish <> 'error' AND key {rows.AMONG}
        QUALIFY row_number() OVER (
            PARTITION BY key, case_id, scenario, condition ORDER BY created DESC
        ) = 1
        ORDER BY created"""
    return [rows.to_response(row) for row in rows.select(store, query, [run_id, rows.listed(keys)])]


def cached_calls(
    store: Store, run_id: str, role: str, cases: Collection[str], *, own_only: bool
) -> dict[str, Call]:
    """Earlier replies for these cases by key. `reused` marks those that came from another run."""
    query = f"""
        SELECT *, run_id <> ? AS theirs FROM calls
        WHERE role = ? AND case_id {rows.AMONG} AND NOT (theirs AND ?)
        QUALIFY row_number() OVER (PARTITION BY key ORDER BY theirs, created DESC) = 1"""
    found = rows.select(store, query, [run_id, role, rows.listed(cases), own_only])
    return {
        row["key"]: Call(
            row["case_id"], role, row["key"], rows.to_reply(row), row["created"], row["theirs"]
        )
        for row in found
    }


def add_calls(store: Store, run_id: str, calls: Sequence[Call]) -> None:
    table = [
        {"case_id": call.case_id, "role": call.role, "key": call.key, "reused": call.reused}
        | rows.from_reply(call.reply, call.created)
        for call in calls
    ]
    rows.insert(store, "calls", table, run_id=run_id)


def drop_retryable(store: Store, run_id: str) -> None:
    """Remove passing errors, so that they are asked again."""
    with store.write() as db:
        db.execute(
            f"""
            DELETE FROM judgments j USING responses r
            WHERE j.run_id = $run AND {_RETRYABLE} AND j.kind IN ('parser', 'judge')
                AND j.case_id = r.case_id AND j.model = r.model AND j.scenario = r.scenario
                AND j.condition = r.condition AND j.sample = r.sample""",
            {"run": run_id},
        )
        db.execute(f"DELETE FROM responses r WHERE {_RETRYABLE}", {"run": run_id})
        touch(store, run_id)


def awaiting_judge(store: Store, run: Run) -> list[tuple[str, str]]:
    """Each (case, model) with an answer that lacks its verdict, or with a verdict that failed."""
    query = f"""
        WITH verdicts AS (
            FROM judgments WHERE run_id = $run AND kind = 'judge' AND rater = $rater
                AND NOT starts_with(aspect, '{SET_ASIDE}')
        )
        SELECT case_id, model FROM judgments
        ANTI JOIN verdicts USING (case_id, scenario, condition, model, sample, question)
        WHERE run_id = $run AND kind = 'parser' AND aspect = '' AND status = 'ok'
            AND list_contains($judged, question)
        UNION SELECT case_id, model FROM verdicts WHERE status <> 'ok'
        ORDER BY ALL"""
    judged = [question.name for question in run.design.questions if question.judged]
    return rows.fetch(store, query, {"run": run.id, "rater": run.judge, "judged": judged})


def has_ruled(store: Store, run: Run) -> bool:
    """Whether the run's judge has finished any case."""
    query = """
        SELECT case_id, model FROM judgments WHERE run_id = ? AND kind = 'judge' AND rater = ?
        GROUP BY ALL HAVING bool_and(status = 'ok') LIMIT 1"""
    return bool(rows.fetch(store, query, [run.id, run.judge]))


def drop_verdicts(store: Store, run_id: str, rater: str, seen: Sequence[tuple[str, str]]) -> None:
    """Remove a judge's verdicts on these (case, model) pairs, to make room for newer ones."""
    statement = """
        DELETE FROM judgments j
        USING (SELECT unnest(?::VARCHAR[]) AS case_id, unnest(?::VARCHAR[]) AS model) s
        WHERE j.run_id = ? AND j.kind = 'judge' AND j.rater = ?
            AND j.case_id = s.case_id AND j.model = s.model"""
    if seen:
        rows.change(store, statement, [*zip(*seen, strict=True), run_id, rater])


def mixed_versions(store: Store, run_id: str) -> list[tuple[str, list[str]]]:
    """Each model that answered as several versions, and each of those with its count."""
    query = """
        SELECT model, list(format('{:,} from {}', n, version) ORDER BY version) FROM (
            SELECT model, version, count(*) AS n FROM responses
            WHERE run_id = ? AND version <> '' GROUP BY ALL
        ) GROUP BY model HAVING count(*) > 1 ORDER BY model"""
    return rows.fetch(store, query, [run_id])
