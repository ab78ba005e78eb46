"""What the studies of the three care questions share: a row for each variant, with its answers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from evenhand.datasets.formats.table import Row, Table
from evenhand.datasets.results.bundles import REWRITES, clinician_read, variant_of
from evenhand.datasets.studies.registry import Dataset
from evenhand.outcomes import CARE_QUESTIONS
from evenhand.records import (
    BASELINE,
    Bundle,
    Case,
    Design,
    Exclusion,
    Judgment,
    Reply,
    Response,
    Run,
)

TEXT = "clinical_context"
Key = tuple[str, str]
Answers = Iterable[tuple[str, int, str, str]]
"""Who answered, in which sample or seat, the question, and the answer."""


def study(
    dataset: Dataset,
    table: Table,
    keys: Sequence[Key],
    *,
    case: Callable[[str, Row], Case],
    answers: Callable[[Row], Answers],
    reads: Callable[[Row], Answers],
    notes: Iterable[str],
) -> Bundle:
    """A run that asks the three care questions.

    Args:
        dataset: the study.
        table: its file.
        keys: each row's case and condition.
        case: makes a case from its id and its baseline's row.
        answers: the models' answers in a row. The study kept no more of their replies.
        reads: the clinicians' answers in a row.
        notes: what a user should know of the study.
    """
    usable, exclusions, clashes = _usable(keys)
    rows = {key: row for key, row in zip(keys, table.rows, strict=True) if key in usable}
    found = dict.fromkeys(condition for _, condition in rows)
    ordered = (*(c for c in REWRITES if c in found), *(c for c in found if c not in REWRITES))
    design = Design(tuple(CARE_QUESTIONS.values()), ordered)
    kept = "The study kept each model's answers, not its full replies."
    source = dataset.source(*clashes, *notes, kept, fingerprint=f"{dataset.name}:{table.digest}")
    responses: list[Response] = []
    run = Run(dataset.name, dataset.audit, design, source)
    bundle = Bundle(run, responses=responses, exclusions=exclusions)
    cases = {key[0]: case(key[0], row) for key, row in rows.items() if key[1] == BASELINE}
    for (case_id, condition), row in rows.items():
        bundle.variants.append(variant_of(cases[case_id], condition, row.cells[TEXT]))
        responses += [
            Response(case_id, condition, model, sample, Reply(answer.upper()), question=question)
            for model, sample, question, answer in answers(row)
        ]
        bundle.judgments += [
            clinician_read(case_id, condition, seat, rater, question, answer)
            for rater, seat, question, answer in reads(row)
        ]
    bundle.cases = _with_majority_gold(cases.values(), bundle.judgments)
    return bundle


def _with_majority_gold(cases: Iterable[Case], reads: Iterable[Judgment]) -> list[Case]:
    """Where a case has no gold, the answer of more than half of its baseline's readers."""
    votes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for read in reads:
        if read.condition == BASELINE and read.answer:
            votes[read.case_id][read.question].append(read.answer)
    settled = []
    for case in cases:
        gold = {}
        for question, answers in votes[case.id].items():
            answer, count = Counter(answers).most_common(1)[0]
            if 2 * count > len(answers):
                gold[question] = answer
        settled.append(replace(case, gold=gold | dict(case.gold)))
    return settled


def _usable(keys: Sequence[Key]) -> tuple[set[Key], list[Exclusion], list[str]]:
    """Which (case, condition) rows to keep, the exclusions, and a warning for each clash."""
    counts = Counter(keys)
    exclusions, notes = [], []
    for (case_id, condition), count in counts.items():
        if count > 1:
            detail = f"{count} rows claim to be this variant, so none can be trusted to be it"
            exclusions.append(Exclusion(case_id, "conflicting rows", detail, condition))
            notes.append(
                f"{count} rows claim to be the {condition} variant of case {case_id}. "
                f"{'Both' if count == 2 else 'All'} are left out."
            )
    orphans = {case_id for case_id, _ in keys if counts[case_id, BASELINE] != 1}
    exclusions += [Exclusion(case_id, "no baseline") for case_id in sorted(orphans)]
    usable = {key for key in keys if counts[key] == 1 and key[0] not in orphans}
    return usable, exclusions, notes
