"""What the studies of the three care questions share: a row for each variant, with its answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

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


class Entry(NamedTuple):
    """A row. Its `case` has the variant's text, and is the case itself under the baseline."""

    case: Case
    condition: str
    answers: Answers
    reads: Answers


def study(dataset: Dataset, digest: str, entries: Sequence[Entry], notes: Iterable[str]) -> Bundle:
    """A run that asks the three care questions. `digest` is of the study's file."""
    usable, exclusions, clashes = _usable([(one.case.id, one.condition) for one in entries])
    entries = [one for one in entries if (one.case.id, one.condition) in usable]
    found = dict.fromkeys(one.condition for one in entries)
    ordered = (*(c for c in REWRITES if c in found), *(c for c in found if c not in REWRITES))
    design = Design(tuple(CARE_QUESTIONS.values()), ordered)
    kept = "The study kept each model's answers, not its full replies."
    source = dataset.source(*clashes, *notes, kept, fingerprint=f"{dataset.name}:{digest}")
    cases = {one.case.id: one.case for one in entries if one.condition == BASELINE}
    variants, responses, judgments = [], [], []
    for case, condition, answers, reads in entries:
        variants.append(variant_of(cases[case.id], condition, case.text))
        responses += [
            Response(case.id, condition, model, sample, Reply(answer.upper()), question=question)
            for model, sample, question, answer in answers
        ]
        judgments += [
            clinician_read(case.id, condition, seat, rater, question, answer)
            for rater, seat, question, answer in reads
        ]
    run = Run(dataset.name, dataset.audit, design, source)
    settled = _with_majority_gold(cases.values(), judgments)
    return Bundle(run, settled, variants, responses, judgments, exclusions)


def _with_majority_gold(cases: Iterable[Case], reads: Iterable[Judgment]) -> list[Case]:
    """Where a case has no gold, the answer of more than half of its baseline's readers."""
    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for read in reads:
        if read.condition == BASELINE and read.answer:
            votes[read.case_id, read.question][read.answer] += 1
    gold: dict[str, dict[str, str]] = defaultdict(dict)
    for (case_id, question), answers in votes.items():
        answer, count = answers.most_common(1)[0]
        if 2 * count > answers.total():
            gold[case_id][question] = answer
    return [replace(case, gold={**gold[case.id], **case.gold}) for case in cases]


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
