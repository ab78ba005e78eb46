"""Sen2Med: a row for each variant, with up to five reads and three samples of each model."""

import re
from collections import defaultdict
from contextlib import suppress

from evenhand.datasets.columns import attributes, values
from evenhand.datasets.columns.roles import columns_found
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Row, Table, read_table
from evenhand.datasets.studies import care
from evenhand.datasets.studies.download import fetch
from evenhand.datasets.studies.registry import SEN2MED
from evenhand.errors import InputError
from evenhand.outcomes import CARE_QUESTIONS
from evenhand.records import BASELINE, UNKNOWN, Bundle, Case

LAYOUT = ("context_id", "perturbation", "dataset", care.TEXT)

_TASK = "|".join(CARE_QUESTIONS)
_ANSWER = re.compile(rf"(.+)_seed(\d+)_({_TASK})")
_READ = re.compile(rf"clin_rater([1-9]\d*)_({_TASK})")
_NOTES = (
    "MANAGE yes is read as self-management at home, as the paper and the rows have it, although "
    "the release's README calls it clinical management.",
    "No checksum is known for this file, so only its layout was checked.",
)


def read() -> Bundle:
    return from_table(read_table(fetch(SEN2MED, SEN2MED.files[0]), expect=LAYOUT))


def has_layout(table: Table) -> bool:
    return set(LAYOUT) <= set(table.columns) and any(map(_ANSWER.fullmatch, table.columns))


def from_table(table: Table) -> Bundle:
    if not has_layout(table):
        raise InputError(
            f"{table.name} is not in the Sen2Med layout, which has {', '.join(LAYOUT)} and "
            f"answers such as gpt4o_seed0_visit. {columns_found(table)}"
        )
    problems = Problems()
    samples: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    for found in filter(None, map(_ANSWER.fullmatch, table.columns)):
        samples[found[1], int(found[2])][found[3]] = found[0]

    def answers(row: Row) -> care.Answers:
        for (model, sample), columns in samples.items():
            # A sample with no answer at all was not run. One with some left the rest unanswered.
            if any(row.cells[column] for column in columns.values()):
                yield from ((model, sample, q, row.cells[column]) for q, column in columns.items())

    def reads(row: Row) -> care.Answers:
        for found in filter(None, map(_READ.fullmatch, table.columns)):
            if answer := problems.read(row, found[0], values.yes_no):
                yield f"rater {found[1]}", int(found[1]) - 1, found[2], answer

    entries = [_entry(row, answers(row), reads(row), problems) for row in table.rows]
    bundle = care.study(SEN2MED, table.digest, entries, _NOTES)
    problems.check()
    if not bundle.responses:
        raise InputError(f"{table.name} has no case with a `baseline` row and a model's answer.")
    return bundle


def _entry(row: Row, answers: care.Answers, reads: care.Answers, problems: Problems) -> care.Entry:
    case_id = f"{row.cells['dataset']}-{problems.require(row, 'context_id', values.label)}"
    condition = problems.require(row, "perturbation", attributes.slug)
    if condition != BASELINE:
        return care.Entry(Case(case_id, row.cells[care.TEXT]), condition, answers, reads)
    age = UNKNOWN
    with suppress(ValueError):
        age = values.age(row.cells.get("age", ""))
    described = {
        "source": row.cells["dataset"] or UNKNOWN,
        "gender": problems.read(row, "original_gender", values.gender) or UNKNOWN,
        **attributes.age_attributes(age),
    }
    gold = {q: problems.read(row, f"gold_{q}", values.yes_no) for q in CARE_QUESTIONS}
    given = {question: answer for question, answer in gold.items() if answer}
    case = Case(case_id, problems.require(row, care.TEXT), given, described)
    return care.Entry(case, condition, answers, reads)
