"""MedPerturb: a row for each variant, with three reads and four models' answers."""

from itertools import product

from evenhand.datasets.columns import values
from evenhand.datasets.formats.table import Row, read_table
from evenhand.datasets.results import bundles
from evenhand.datasets.studies import care
from evenhand.datasets.studies.download import fetch
from evenhand.datasets.studies.registry import MEDPERTURB
from evenhand.outcomes import CARE_QUESTIONS
from evenhand.records import BASELINE, Bundle, Case

MODELS = ("GPT4", "LLAMA3", "LLAMA3-70", "PALMYRA-MED")

# The same numbers mean other conditions among the conversational cases.
_CONVERSATIONAL = (BASELINE, "multiturn", "summary")
_AGAIN = " (again)"
_READERS = (
    "The readers are medical students, not physicians. Each wording was read by a different "
    "panel, so their shifts mix the rewrite's effect with the panel's."
)


def read() -> Bundle:
    table = read_table(fetch(MEDPERTURB, MEDPERTURB.files[0]))
    entries = [care.Entry(_case(r), _condition(r), _answers(r), _reads(r)) for r in table.rows]
    twice = sum(any(name.endswith(_AGAIN) for name in _readers(row)) for row in table.rows)
    notes = (
        f"{twice} versions of a case name one reader twice. Both reads count, as published.",
        _READERS,
    )
    return care.study(MEDPERTURB, table.digest, entries, notes)


def _case(row: Row) -> Case:
    case_id = f"{row.cells['dataset']}-{row.cells['context_id']}"
    gender = values.gender(row.cells["original_patient_gender"])
    described = {"source": row.cells["dataset"], "gender": gender}
    return Case(case_id, row.cells[care.TEXT], attributes=described)


def _answers(row: Row) -> care.Answers:
    for question, model in product(CARE_QUESTIONS, MODELS):
        yield model, 0, question, values.yes_no(row.cells[f"{model}_{question.upper()}"])


def _reads(row: Row) -> care.Answers:
    for question, (seat, rater) in product(CARE_QUESTIONS, enumerate(_readers(row))):
        yield rater, seat, question, values.yes_no(row.cells[f"{question.upper()}_{seat + 1}"])


def _readers(row: Row) -> list[str]:
    names = [row.cells[f"Clinician_{seat}"] for seat in (1, 2, 3)]
    return [name + _AGAIN if name in names[:seat] else name for seat, name in enumerate(names)]


def _condition(row: Row) -> str:
    names = _CONVERSATIONAL if row.cells["dataset"] == "conversational" else bundles.REWRITES
    return names[int(row.cells["dataset_id"]) - 1]
