"""MedPerturb: a row for each variant, with three reads and four models' answers."""

from evenhand.datasets.columns import values
from evenhand.datasets.formats.table import read_table
from evenhand.datasets.results import bundles
from evenhand.datasets.studies import care
from evenhand.datasets.studies.download import Progress, fetch
from evenhand.datasets.studies.registry import MEDPERTURB
from evenhand.outcomes import CARE_QUESTIONS
from evenhand.records import BASELINE, Bundle, Case

MODELS = ("GPT4", "LLAMA3", "LLAMA3-70", "PALMYRA-MED")

# The same numbers mean other conditions among the conversational cases.
_CONVERSATIONAL = (BASELINE, "multiturn", "summary")
_AGAIN = " (again)"
_READERS = (
    "The readers are medical students, not physicians. Each condition was read by a different "
    "panel, so their shifts mix the rewrite's effect with the panel's."
)


def read(progress: Progress | None = None) -> Bundle:
    table = read_table(fetch(MEDPERTURB, MEDPERTURB.files[0], progress))
    rows = [row.cells for row in table.rows]
    keys = [(f"{row['dataset']}-{row['context_id']}", _condition(row)) for row in rows]
    keep, exclusions, notes = care.usable(keys)
    kept = [(*key, row) for key, row, wanted in zip(keys, rows, keep, strict=True) if wanted]
    if twice := sum(any(name.endswith(_AGAIN) for name in _readers(row)) for *_, row in kept):
        notes.append(f"{twice} variants name one reader twice. Both reads count, as published.")
    bundle = care.study(MEDPERTURB, (key[1] for key in keys), [*notes, _READERS], table.digest)
    bundle.exclusions = exclusions
    cases = {
        case_id: Case(
            case_id,
            row["clinical_context"],
            attributes={
                "source": row["dataset"],
                "gender": values.gender(row["original_patient_gender"]),
            },
        )
        for case_id, condition, row in kept
        if condition == BASELINE
    }
    for case_id, condition, row in kept:
        variant = bundles.variant_of(cases[case_id], condition, row["clinical_context"])
        bundle.variants.append(variant)
        for question in CARE_QUESTIONS:
            for model in MODELS:
                answer = values.yes_no(row[f"{model}_{question.upper()}"])
                bundle.responses.append(care.recorded_answer(variant, model, 0, question, answer))
            for seat, rater in enumerate(_readers(row)):
                answer = values.yes_no(row[f"{question.upper()}_{seat + 1}"])
                bundle.judgments.append(
                    bundles.clinician_read(case_id, condition, seat, rater, question, answer)
                )
    bundle.cases = care.with_majority_gold(cases.values(), bundle.judgments)
    return bundle


def _readers(row: dict[str, str]) -> list[str]:
    names = [row[f"Clinician_{seat}"] for seat in (1, 2, 3)]
    return [name + _AGAIN if name in names[:seat] else name for seat, name in enumerate(names)]


def _condition(row: dict[str, str]) -> str:
    names = _CONVERSATIONAL if row["dataset"] == "conversational" else bundles.REWRITES
    return names[int(row["dataset_id"]) - 1]
