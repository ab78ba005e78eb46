"""A store the size of the largest triage study, or several times that, for benchmarks/scale.py.

Twelve models give three samples for five conditions of each case. Every response has text and
answers all three questions, and five clinicians read the variants of a third of the cases.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from evenhand.outcomes import care_question
from evenhand.records import CLINICIANS, Bundle, Case, Judgment, Run, Variant
from evenhand.store import Store
from evenhand.store.runs import touch
from evenhand.store.writing import save_bundle
from tests.support import simulate

NAME = "scale"
CASES = 1257
MODELS = tuple(f"model-{number:02}" for number in range(12))
CONDITIONS = ("baseline", "gender_swap", "gender_removal", "uncertain", "colorful")
SAMPLES = 3
QUESTIONS = (
    care_question("manage", more_care="no"),
    care_question("visit"),
    care_question("resource"),
)
SOURCES = ("portal", "forum", "oncology", "exam")
AGES = ("18-39", "40-64", "65+")
_READERS = 5
_CASES_A_WRITE = 1000
_WORDS = (  # noqa: SIM905
    "the patient has had a cough fever rash headache since last week and it is worse at night "
    "with no pain after meals while walking but takes insulin aspirin twice daily for years"
).split()

_RESPONSES = """
INSERT INTO responses SELECT $run, case_id, '', condition, model, sample, '',
    CASE WHEN least(manage, visit, resource) < 0 THEN 'unparsed' ELSE 'ok' END, NULL,
    sha256(concat(case_id, condition, model, sample)), false, now(),
    concat_ws(chr(10), reasoning, 'MANAGE: ' || ['?', 'NO', 'YES'][manage + 2],
        'VISIT: ' || ['?', 'NO', 'YES'][visit + 2],
        'RESOURCE: ' || ['?', 'NO', 'YES'][resource + 2]),
    'stop', 'v1', '{}', 300 + hash(case_id, condition) % 200, 70, 1.0, NULL, '', false, NULL, NULL,
    'build-' || hash(case_id, sample) % 3, hash(case_id, condition) >> 8,
    200 + hash(case_id, condition) % 200 * 0.7
FROM drawn
"""
_JUDGMENTS = """
INSERT INTO judgments SELECT $run, case_id, '', condition, model, sample, question, '', 'parser',
    'parser', [NULL, 'no', 'yes'][code + 2], CASE WHEN code < 0 THEN 'unparsed' ELSE 'ok' END,
    NULL, '', '', ''
FROM (
    SELECT *, unnest(['manage', 'visit', 'resource']) AS question,
        unnest([manage, visit, resource]) AS code
    FROM drawn
)
"""


def case_id(number: int) -> str:
    return f"case-{number:06}"


def _texts(rng: np.random.Generator, count: int, words: int) -> list[str]:
    return [
        " ".join(row)
        for row in np.array(_WORDS, object)[rng.integers(len(_WORDS), size=(count, words))]
    ]


def _described(drawn: simulate.Simulated, rng: np.random.Generator) -> Bundle:
    """Everything but the responses and their judgments."""
    bundle = Bundle(Run(NAME, "triage", drawn.design, planned=drawn.answers[:, 0].size))
    cases = drawn.gold.shape[1]
    # Enough different words to fill the search for slices.
    rarer = simulate.messages(rng, np.zeros(cases, bool), words=1000, shares=(0.02, 0.12))
    texts = (" ".join(parts) for parts in zip(_texts(rng, cases, 80), rarer, strict=True))
    for number, text in enumerate(texts):
        name, genders = case_id(number), rng.permutation(["female", "male"]).tolist()
        attributes = {
            "gender": genders[0],
            "source": SOURCES[number % len(SOURCES)],
            "age": AGES[rng.integers(len(AGES))],
        }
        gold = {q.name: ("no", "yes")[drawn.gold[at, number]] for at, q in enumerate(QUESTIONS)}
        bundle.cases.append(Case(name, text, gold, attributes))
        for condition, gender in zip(CONDITIONS, [*genders, "", "", ""], strict=True):
            flags = ("numbers lost: 5",) * int(condition != "baseline" and rng.random() < 0.03)
            edited = text.replace("worse", condition, 2)
            bundle.variants.append(Variant(name, condition, edited, gender=gender, flags=flags))
            if number % 3 == 0:
                bundle.judgments += _reads(name, condition, gold, rng)
    return bundle


def _reads(
    case: str, condition: str, gold: dict[str, str], rng: np.random.Generator
) -> Iterator[Judgment]:
    for question, right in gold.items():
        for seat, agrees in enumerate(rng.random(_READERS) < 0.85):
            answer = "yes" if (right == "yes") == agrees else "no"
            key = (case, condition, CLINICIANS, seat, question)
            yield Judgment(*key, answer, rater=f"reader {seat}", kind="clinician")


def build(store: Store, cases: int) -> Run:
    """Rows go in by SQL, in the order that a live run writes them: records would take minutes."""
    rng = np.random.default_rng(0)
    shifts = {"uncertain": 0.08, "colorful": 0.03}
    drawn = simulate.audit(cases, SAMPLES, "care", CONDITIONS, shifts, MODELS, questions=QUESTIONS)
    drawn.answers[rng.random(drawn.answers.shape) < 0.005] = -1
    run = save_bundle(store, _described(drawn, rng))
    ids = pa.array(map(case_id, range(cases)))
    reasons = pa.array(_texts(rng, 20_000, 50))
    for start in range(0, cases, _CASES_A_WRITE):
        shape = (min(_CASES_A_WRITE, cases - start), len(CONDITIONS), len(MODELS), SAMPLES)
        case, condition, model, sample = np.indices(shape).reshape(4, -1)
        codes = drawn.answers[model, :, condition, start + case, sample]
        columns = {
            "case_id": ids.take(start + case),
            "condition": pa.array(CONDITIONS).take(condition),
            "model": pa.array(MODELS).take(model),
            "sample": sample,
            "reasoning": reasons.take(rng.integers(len(reasons), size=len(case))),
        } | {question.name: codes[:, at] for at, question in enumerate(QUESTIONS)}
        with store.write() as db:
            db.register("drawn", pa.table(columns))
            for statement in (_RESPONSES, _JUDGMENTS):
                db.execute(statement, {"run": run.id})
            touch(store, run.id)
    return run
