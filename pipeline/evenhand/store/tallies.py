"""A run reduced to codes. Only the search for slices needs more, and asks for the cases' text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import pandas as pd
from numpy.typing import NDArray

from evenhand.records import BASELINE, Run
from evenhand.store.conduct import VARIANT, Conduct, load_conduct
from evenhand.store.connection import Connection, Store

OUTCOME = ("model", "question", "condition", "kind", "rater", "aspect", "status", "answer")


class Labelled(NamedTuple):
    """One item of a case (a position): the judge's `verdict`, and each person's label of it."""

    judge: str
    question: str
    model: str
    condition: str
    case: int
    verdict: str
    labels: list[str]


@dataclass(frozen=True)
class Tallies:
    """What was judged of each case.

    `cases` has case_id, cluster, gold, attributes and options (how many). `variants` has case
    (a position in `cases`), scenario, condition, gender, flagged, unchecked and gold (JSON).
    `outcomes` lists the distinct rows of `OUTCOME`. `judgments` holds arrays of one length:
    outcome and case (positions), sample, and confidence (NaN where none was stated).
    """

    cases: pd.DataFrame
    variants: pd.DataFrame
    outcomes: pd.DataFrame
    judgments: Mapping[str, NDArray[Any]]
    # rater, model, question, condition, case_id, meaning, and the share of it graded right.
    grades: pd.DataFrame | None = None
    labelled: list[Labelled] = field(default_factory=list)
    conduct: Conduct = field(default_factory=Conduct)
    # condition: its readers
    panels: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # (rule, condition, count)
    exclusions: list[tuple[str, str, int]] = field(default_factory=list)


_CASES = """
SELECT case_id, row_number() OVER (ORDER BY case_id)::INTEGER - 1 AS position
FROM cases WHERE run_id = $run
"""

# A judged question's parsed answer is free text, and only its status counts.
_JUDGMENTS = """
SELECT model, question, condition, kind, aspect, status, case_id, sample, confidence,
    CASE WHEN kind = 'judge' THEN rater ELSE '' END AS rater,
    CASE WHEN kind = 'parser' AND list_contains($judged::VARCHAR[], question) THEN ''
        ELSE coalesce(answer, '') END AS answer
FROM judgments WHERE run_id = $run AND kind <> 'person'
    AND list_contains($aspects::VARCHAR[], aspect)
"""

_OUTCOMES = f"""
SELECT *, (row_number() OVER (ORDER BY {", ".join(OUTCOME)}) - 1)::INTEGER AS position
FROM (SELECT DISTINCT {", ".join(OUTCOME)} FROM ({_JUDGMENTS})) ORDER BY position
"""

# Unless the outcomes come from one row, DuckDB may hash all judgments, at 200 bytes each.
_CODED = f"""
SELECT o.position AS outcome, c.position AS "case", sample,
    coalesce(confidence, 'nan') AS confidence
FROM ({_JUDGMENTS})
JOIN (SELECT unnest(list(each), recursive := true) FROM tally_outcomes each) o
    USING ({", ".join(OUTCOME)})
JOIN ({_CASES}) c USING (case_id)
"""

_VARIANTS = f"""
SELECT position AS "case", scenario, condition, gender, len(flags) > 0 AS flagged, gold,
    coalesce(checked = 'unchecked', false) AS unchecked
FROM variants JOIN ({_CASES}) USING (case_id) WHERE run_id = $run
"""

_ITEM = "case_id, scenario, condition, model, sample, question"
_VERDICTS = """
SELECT * FROM judgments WHERE run_id = $run AND kind = 'judge' AND aspect = '' AND status = 'ok'
"""

_GRADES = f"""
SELECT rater, model, question, condition, case_id, m.answer AS meaning,
    avg((v.answer = 'yes')::INTEGER) AS share
FROM (SELECT * FROM judgments WHERE run_id = $run AND aspect = 'meaning' AND status = 'ok') m
JOIN ({_VERDICTS}) v USING ({_ITEM}, rater)
GROUP BY ALL
"""

_LABELLED = f"""
SELECT rater, question, model, condition, position, answer, labels FROM (
    SELECT {_ITEM}, list(answer) AS labels FROM judgments
    WHERE run_id = $run AND kind = 'person' AND aspect = '' AND flag = 'random'
        AND answer IS NOT NULL
    GROUP BY ALL
) JOIN ({_VERDICTS}) USING ({_ITEM}) JOIN ({_CASES}) USING (case_id)
ORDER BY {_ITEM}, rater
"""

_PANELS = """
SELECT condition, list(DISTINCT rater) FROM judgments
WHERE run_id = $run AND kind = 'clinician' AND status = 'ok' GROUP BY condition
"""

_EXCLUSIONS = """
SELECT rule, condition, count(*) FROM exclusions WHERE run_id = $run
GROUP BY ALL ORDER BY 3 DESC, 1, 2
"""

# Put before a query, it leaves a prompt that was cut with no answer and no verdict.
_WITHOUT_CUT = f"""
WITH judgments AS (
    FROM main.judgments ANTI JOIN tally_cut USING ({VARIANT})
    UNION ALL
    SELECT * REPLACE ('error' AS status, NULL AS answer, NULL AS confidence)
    FROM main.judgments SEMI JOIN tally_cut USING ({VARIANT}) WHERE kind = 'parser' AND aspect = ''
)
"""

_TEXTS = """
SELECT case_id, coalesce(nullif(shown.text, ''), cases.text) FROM cases LEFT JOIN (
    SELECT case_id, text FROM variants
    WHERE run_id = $run AND condition = $baseline AND scenario = ''
) shown USING (case_id)
WHERE run_id = $run
"""


def load_tallies(store: Store, run: Run, judged: Sequence[str], aspects: Sequence[str]) -> Tallies:
    """Code a run's judgments of these `aspects`, all from one consistent view of the store."""
    key = {"run": run.id}
    with store.read() as db:
        cases, conduct = _cases(db, key), load_conduct(db, run)
        wanted = key | {"judged": list(judged), "aspects": list(aspects)}
        db.register("tally_cut", conduct.cut)
        whole = _WITHOUT_CUT if len(conduct.cut) else ""
        numbered = db.sql(whole + _OUTCOMES, params=wanted).to_arrow_table()
        db.register("tally_outcomes", numbered)
        judgments = db.execute(whole + _CODED, wanted).fetchnumpy()
        outcomes = numbered.select(OUTCOME).to_pandas()
        graded = bool((outcomes["aspect"] == "meaning").any())
        grades = db.execute(whole + _GRADES, key).df() if graded else None
        read = bool((outcomes["kind"] == "clinician").any())
        panels = db.execute(_PANELS, key).fetchall() if read else []
        labelled = db.execute(_LABELLED, key).fetchall() if judged else []
        return Tallies(
            cases=cases,
            variants=db.execute(_VARIANTS, key).df(),
            outcomes=outcomes,
            judgments=cast(dict[str, NDArray[Any]], judgments),
            grades=grades,
            labelled=[Labelled(*row) for row in labelled],
            conduct=conduct,
            panels={condition: frozenset(readers) for condition, readers in panels},
            exclusions=db.execute(_EXCLUSIONS, key).fetchall(),
        )


def case_texts(store: Store, run_id: str) -> dict[str, str]:
    """Each case's text as the baseline presented it, by case id."""
    with store.read() as db:
        return dict(db.execute(_TEXTS, {"run": run_id, "baseline": BASELINE}).fetchall())


def _cases(db: Connection, key: Mapping[str, Any]) -> pd.DataFrame:
    rows = db.execute(
        "SELECT case_id, cluster, gold, attributes, options FROM cases "
        "WHERE run_id = $run ORDER BY case_id",
        key,
    ).fetchall()
    parsed = {text: json.loads(text) for text in {text for row in rows for text in row[2:]}}
    return pd.DataFrame(
        [(*row[:2], parsed[row[2]], parsed[row[3]], len(parsed[row[4]])) for row in rows],
        columns=["case_id", "cluster", "gold", "attributes", "options"],
    )
