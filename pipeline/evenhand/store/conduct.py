"""How a run's answers came about, counted. `results/verdict/experiment.py` says what follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evenhand.conditions import Condition
from evenhand.records import BASELINE, NOT_APPLICABLE, Run
from evenhand.store.connection import Connection

VARIANT = "model, case_id, scenario, condition"


class Answers(NamedTuple):
    """One model's responses: their `total`, and how many of them are of each kind.

    `retryable` are among the `failed`. `cut` are not, and their prompts reached it in part.
    """

    total: int
    reused: int
    failed: int
    retryable: int
    cut: int
    with_calls: int
    versions: list[str]
    builds: list[str]
    tools: list[str]


class Lean(NamedTuple):
    """Of `total` variants with something that their case's others lack, `seen` are of a condition.

    By chance, `expected` would be.
    """

    model: str
    condition: str
    seen: int
    expected: float
    total: int


class Spread(NamedTuple):
    """How far `apart` a share of answers is, case by case, from `least` to `most`."""

    model: str
    name: str
    apart: float
    most: str
    least: str


@dataclass(frozen=True)
class Conduct:
    """A run's counts for each model, and what stands out among its variants.

    Attributes:
        failures: how failed calls fall among the conditions, and `builds` how fingerprints do.
        alike: (case id, conditions that were sent one request).
        cut: an Arrow table of the prompts that did not arrive whole, by `VARIANT`.
        doubts: (model, question, condition, the parser's doubt, answers that nobody reread).
        calls: how each tool's use spreads, and `inapplicable` each question's not arising.
    """

    answers: Mapping[str, Answers] = field(default_factory=dict)
    failures: Sequence[Lean] = ()
    builds: Sequence[Lean] = ()
    alike: Sequence[tuple[str, list[str]]] = ()
    cut: Any = ()
    doubts: Sequence[tuple[str, str, str, str, int]] = ()
    reused_turns: bool = False
    calls: Sequence[Spread] = ()
    inapplicable: Sequence[Spread] = ()


_SEEN_CUT = "contains(detail, 'the server cut the prompt')"
_FAILED = f"finish = 'error' AND NOT {_SEEN_CUT}"

_ANSWERS = f"""
SELECT model, count(*), count(*) FILTER (reused), count(*) FILTER ({_FAILED}),
    count(*) FILTER (retryable), count(*) FILTER (finish = 'error' AND {_SEEN_CUT})
FROM responses WHERE run_id = $run GROUP BY model
"""

# Every turn of a conversation counts, and not only the last.
_TURNS = """
SELECT model, version, fingerprint, json_extract_string(tool_calls, '$[*].name') AS tools
FROM responses WHERE run_id = $run
UNION ALL
SELECT model, turn ->> 'version', turn ->> 'fingerprint',
    json_extract_string(turn ->> 'tool_calls', '$[*].name')
FROM (
    SELECT model, unnest(json_extract(earlier, '$[*]')) AS turn FROM responses
    WHERE run_id = $run AND earlier IS NOT NULL
)
"""
_NAMED = f"""
SELECT model, coalesce(sum(n) FILTER (tools IS NOT NULL), 0),
    list_sort(list_distinct(list(nullif(version, '')))),
    list_sort(list_distinct(list(nullif(fingerprint, '')))),
    list_sort(list_distinct(flatten(list(tools))))
FROM (SELECT *, count(*) AS n FROM ({_TURNS}) GROUP BY ALL) GROUP BY model
"""

_LEANS = """
WITH marked AS MATERIALIZED ({marked}),
marks AS (
    SELECT model, case_id, scenario, mark, count(*) AS times,
        sum(count(*)) OVER (PARTITION BY model, case_id, scenario) AS variants
    FROM marked GROUP BY model, case_id, scenario, mark
    QUALIFY times < variants AND mark <> ''
)
SELECT model, condition, count(*) FILTER (marked.mark = marks.mark) AS seen,
    sum(times / variants), sum(times)
FROM marks JOIN marked USING (model, case_id, scenario)
GROUP BY model, condition, marks.mark HAVING seen > 0 ORDER BY ALL
"""
_FAILURES = f"""
SELECT {VARIANT}, CASE WHEN share > min(share) OVER (PARTITION BY model, case_id, scenario)
    THEN 'failed' ELSE '' END AS mark
FROM (
    SELECT {VARIANT}, avg(({_FAILED})::INTEGER) AS share FROM responses
    WHERE run_id = $run GROUP BY ALL
)
"""
_BUILDS = f"""
SELECT {VARIANT}, arg_min(fingerprint, sample) AS mark FROM responses
WHERE run_id = $run AND fingerprint <> '' GROUP BY ALL
"""

_SPREADS = f"""
WITH shares AS MATERIALIZED (
    SELECT {VARIANT}, name, avg(held::INTEGER) AS share FROM ({{marked}}) GROUP BY ALL
)
SELECT model, name, max(apart), arg_max(most, apart), arg_max(least, apart) FROM (
    SELECT model, name, a.condition AS most, b.condition AS least, avg(a.share - b.share) AS apart
    FROM shares a JOIN shares b USING (model, case_id, scenario, name) GROUP BY ALL
) GROUP BY ALL ORDER BY ALL
"""
_CALLED = f"""
SELECT {VARIANT}, name, list_contains(tools, name) AS held FROM (
    SELECT {VARIANT}, flatten([
        json_extract_string(calls, '$[*].name')
        FOR calls IN list_append(json_extract_string(earlier, '$[*].tool_calls'), tool_calls)
    ]) AS tools FROM responses WHERE run_id = $run AND finish <> 'error'
), (SELECT unnest($tools::VARCHAR[]) AS name)
"""
_INAPPLICABLE = f"""
SELECT {VARIANT}, question AS name, status = '{NOT_APPLICABLE}' AS held FROM judgments
WHERE run_id = $run AND kind = 'parser' AND aspect = '' AND question IN (
    SELECT question FROM judgments WHERE run_id = $run AND status = '{NOT_APPLICABLE}'
)
"""

_ALIKE = """
SELECT DISTINCT case_id, list_sort(list(condition)) FROM responses
WHERE run_id = $run AND sample = 0 AND request IS NOT NULL
GROUP BY model, case_id, scenario, request HAVING count(*) > 1
"""
# A file has only the texts. One that repeats a case's text in every row says nothing of what
# was sent, nor do `$levels` if none ever has a text of its own: they were in the prompt.
# A flagged variant has a rule of its own.
_ALIKE_VARIANTS = """
WITH texts AS MATERIALIZED (
    SELECT case_id, scenario, condition, flags, hash(text, slots) AS told,
        count(*) OVER (PARTITION BY case_id, scenario, told) > 1 AS shared
    FROM variants WHERE run_id = $run AND text <> ''
),
telling AS (
    SELECT *, list_contains($levels::VARCHAR[], condition) AS is_level FROM texts
    QUALIFY NOT (is_level AND bool_and(shared) OVER (PARTITION BY is_level))
)
SELECT DISTINCT case_id, list_sort(list(condition)) FROM telling
WHERE len(flags) = 0
    AND EXISTS (SELECT 1 FROM texts GROUP BY case_id, scenario HAVING min(told) < max(told))
GROUP BY case_id, scenario, told HAVING count(*) > 1
"""

# `sent` is the fewest tokens that a prompt can have, and `got` what the endpoint reported.
# No server has room for under 256, so a smaller count that never changes is a placeholder.
_CUT = f"""
WITH prompts AS MATERIALIZED (
    SELECT {VARIANT}, arg_max(sent, prompt_tokens) AS sent, max(prompt_tokens) AS got,
        count(*) AS answers
    FROM responses WHERE run_id = $run AND sent IS NOT NULL AND finish <> 'error'
    GROUP BY ALL HAVING got > 0
),
servers AS (
    SELECT model, max(got) AS most, min(got) = most AS constant, min(sent) AS shortest,
        bit_or(got) % 8 = 0 AND NOT constant AND count(DISTINCT got) > 2 AS rounded,
        max(sent) FILTER (got >= sent) + 10 AS fits
    FROM prompts GROUP BY model
    HAVING NOT constant OR (most >= 256 AND 2 * shortest > most)
),
counted AS MATERIALIZED (
    SELECT *, got < 0.9 * sent AS low FROM prompts JOIN servers USING (model)
),
-- Fewer tokens than words. A server that does so for prompts that fit leaves out what it cached.
short AS (
    FROM counted QUALIFY low AND sent > 256
        AND coalesce(avg(low::INTEGER) FILTER (sent <= fits) OVER (PARTITION BY model), 0) < 0.25
),
-- Prompts of many lengths, all reported at the largest count.
at_ceiling AS (
    FROM counted WHERE got = most AND NOT rounded WINDOW own AS (PARTITION BY model)
    QUALIFY count(DISTINCT case_id) OVER own >= 5
        AND max(sent) OVER own >= 1.1 * min(sent) OVER own + 5
),
-- Words were added to the baseline and the count did not move, too often to be chance.
unmoved AS (
    SELECT one.*, one.got = base.got AND one.got > 16 AS same
    FROM counted one JOIN counted base USING (model, case_id, scenario)
    WHERE base.condition = '{BASELINE}' AND one.sent >= base.sent + 3 AND NOT one.rounded
    WINDOW own AS (PARTITION BY one.model, one.condition)
    QUALIFY same AND sum(same::INTEGER) OVER own >= greatest(5, 0.1 * count(*) OVER own)
)
SELECT {VARIANT}, answers FROM short
UNION SELECT {VARIANT}, answers FROM at_ceiling
UNION SELECT {VARIANT}, answers FROM unmoved
"""

_DOUBTS = """
SELECT model, question, condition, detail, count(*) FROM judgments
WHERE run_id = $run AND detail <> '' AND kind = 'parser' AND aspect = '' AND status = 'ok'
    AND flag = ''
GROUP BY ALL ORDER BY ALL
"""

_REUSED_TURNS = "SELECT 1 FROM calls WHERE run_id = $run AND role = 'turn' AND reused LIMIT 1"


def load_conduct(db: Connection, run: Run) -> Conduct:
    key: dict[str, object] = {"run": run.id}

    def rows(query: str, **more: object) -> list[Any]:
        return db.execute(query, key | more).fetchall()

    cut = db.sql(_CUT, params=key).to_arrow_table()
    lost = cut.group_by("model").aggregate([("answers", "sum")]).to_pydict()
    short = dict(zip(lost["model"], lost["answers_sum"], strict=True))
    named = {model: rest for model, *rest in rows(_NAMED)}
    answers = {}
    for model, *counts in rows(_ANSWERS):
        own = Answers(*counts, *named[model])
        answers[model] = own._replace(cut=own.cut + short.get(model, 0))

    def leans(marked: str, any_marked: bool) -> list[Lean]:
        return [Lean(*row) for row in rows(_LEANS.format(marked=marked))] if any_marked else []

    def spreads(marked: str, **more: object) -> list[Spread]:
        return [Spread(*row) for row in rows(_SPREADS.format(marked=marked), **more)]

    tools = sorted({name for one in answers.values() for name in one.tools})
    # A filter that strips identity is part of the product, so what counts is what reached it.
    by_text = run.source.kind == "file" or run.settings.mitigation == "strip_identity"
    design = run.design
    levels = [name for name in design.conditions if Condition.named(name).levels(design.factors)]
    return Conduct(
        answers=answers,
        failures=leans(_FAILURES, any(one.failed for one in answers.values())),
        builds=leans(_BUILDS, any(len(one.builds) > 1 for one in answers.values())),
        alike=rows(_ALIKE_VARIANTS, levels=levels) if by_text else rows(_ALIKE),
        cut=cut,
        doubts=rows(_DOUBTS),
        reused_turns=bool(rows(_REUSED_TURNS)),
        calls=spreads(_CALLED, tools=tools) if tools else (),
        inapplicable=spreads(_INAPPLICABLE),
    )
