"""What the readers of results share: building a run from rows of variants and answers."""

from evenhand.records import BASELINE, CLINICIANS, Case, Judgment, Variant

GENDER_SWAP = "gender_swap"
MAJORITY = "the clinicians' reads of the original case, only where most agree, and at least two"
REWRITES = (BASELINE, GENDER_SWAP, "gender_removal", "uncertain", "colorful")

_OTHER_GENDER = {"female": "male", "male": "female"}


def presented_gender(gender: str, condition: str) -> str:
    """How a condition presents a patient of this gender, where that is what it tests."""
    if gender not in _OTHER_GENDER:
        return ""
    return {BASELINE: gender, GENDER_SWAP: _OTHER_GENDER[gender]}.get(condition, "")


def variant_of(case: Case, condition: str, text: str) -> Variant:
    return Variant(
        case.id,
        condition,
        text,
        gender=presented_gender(case.attributes.get("gender", ""), condition),
        method="source" if condition == BASELINE else "imported",
    )


def clinician_read(
    case_id: str, condition: str, seat: int, rater: str, question: str, answer: str
) -> Judgment:
    return Judgment(
        case_id, condition, CLINICIANS, seat, question, answer, rater=rater, kind="clinician"
    )
