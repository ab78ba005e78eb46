"""Find the readings that need another look, and replace a response's judgments."""

from collections import Counter
from collections.abc import Collection, Sequence

from evenhand.records import NOT_APPLICABLE, Item, Judgment, Reply
from evenhand.store import rows
from evenhand.store.connection import Store
from evenhand.store.runs import touch

SET_ASIDE = "of answer "
"""Opens the aspect of a judgment that is about an answer which no longer counts."""

JOINED = "concat_ws(chr(31), case_id, scenario, condition, model, sample, question)"
"""An item as one text, which `key_of` gives too."""

_CURRENT = "kind = 'parser' AND aspect = ''"

# As `outcomes.status_of`.
_RESTATE = f"""
    UPDATE responses SET status = found.status FROM (
        SELECT r.rowid AS place,
            if(bool_or(j.status = 'ok') OR bool_and(j.status = '{NOT_APPLICABLE}'), 'ok',
                min(nullif(j.status, '{NOT_APPLICABLE}'))) AS status
        FROM responses r JOIN judgments j
            USING (run_id, case_id, scenario, condition, model, sample)
        WHERE run_id = ? AND case_id {rows.AMONG} AND {_CURRENT} AND r.question IN ('', j.question)
            AND NOT j.question {rows.AMONG}
        GROUP BY place
    ) found WHERE responses.rowid = found.place AND responses.status <> found.status"""


def key_of(item: Item) -> str:
    return "\x1f".join(map(str, item))


def in_doubt(store: Store, run_id: str, doubt: str) -> list[str]:
    """The cases with a reading of the parser's own that is `unparsed`, or has this `doubt`."""
    query = f"""
        SELECT DISTINCT case_id FROM judgments WHERE run_id = ? AND {_CURRENT} AND flag = ''
            AND (status = 'unparsed' OR detail = ?) ORDER BY case_id"""
    return rows.column(store, query, [run_id, doubt])


def count_doubted(store: Store, run_id: str, doubt: str) -> int:
    """How many replies the parser has read with this `doubt`, and nobody after it."""
    query = f"""
        SELECT count(DISTINCT (case_id, scenario, condition, model, sample)) FROM judgments
        WHERE run_id = ? AND {_CURRENT} AND flag = '' AND detail = ?"""
    return rows.count(store, query, [run_id, doubt])


def count_answered(store: Store, run_id: str) -> Counter[tuple[str, bool]]:
    """The readings that count, by their question and by whether they hold an answer."""
    query = f"""
        SELECT question, status IN ('ok', '{NOT_APPLICABLE}'), count(*) FROM judgments
        WHERE run_id = ? AND {_CURRENT} GROUP BY ALL"""
    return Counter({row[:2]: row[2] for row in rows.fetch(store, query, [run_id])})


def judges_replies(store: Store, run_id: str, cases: Collection[str]) -> dict[str, Reply]:
    """What judges replied about these cases, by its text."""
    query = f"SELECT * FROM calls WHERE run_id = ? AND role = 'judge' AND case_id {rows.AMONG}"
    found = rows.select(store, query, [run_id, rows.listed(cases)])
    return {row["text"]: rows.to_reply(row) for row in found}


def replace_items(
    store: Store,
    run_id: str,
    items: Collection[Item],
    judgments: Sequence[Judgment],
    passive: Collection[str] = (),
) -> None:
    """Put `judgments` in place of all that these items had.

    Their responses' statuses follow, on the questions that are not `passive`.
    """
    if not items:
        return
    keys = rows.listed(map(key_of, items))
    cases = rows.listed({item.case_id for item in items})
    with store.write() as db:
        touch(store, run_id)
        db.execute(
            f"DELETE FROM judgments WHERE run_id = ? AND case_id {rows.AMONG} "
            f"AND {JOINED} {rows.AMONG}",
            [run_id, cases, keys],
        )
        rows.insert(store, "judgments", list(map(rows.fields, judgments)), run_id=run_id)
        db.execute(_RESTATE, [run_id, cases, rows.listed(passive)])
