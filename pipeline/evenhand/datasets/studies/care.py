"""What the studies of the three care questions share: a row for each variant, with its answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evenhand.datasets.results.bundles import REWRITES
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
    Variant,
)


def recorded_answer(
    variant: Variant, model: str, sample: int, question: str, answer: str | None
) -> Response:
    """A study that kept only each answer has that answer for a reply."""
    reply = Reply((answer or "").upper())
    return Response(variant.case_id, variant.condition, model, sample, reply, question=question)


def with_majority_gold(cases: Iterable[Case], reads: Iterable[Judgment]) -> list[Case]:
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


def usable(keys: Sequence[tuple[str, str]]) -> tuple[list[bool], list[Exclusion], list[str]]:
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
    return [counts[key] == 1 and key[0] not in orphans for key in keys], exclusions, notes


def study(dataset: Dataset, conditions: Iterable[str], notes: Iterable[str], digest: str) -> Bundle:
    """An empty run that asks the three care questions."""
    found = dict.fromkeys(conditions)
    ordered = (*(c for c in REWRITES if c in found), *(c for c in found if c not in REWRITES))
    design = Design(tuple(CARE_QUESTIONS.values()), ordered)
    kept = "The study kept each model's answers, not its full replies."
    source = dataset.source(*notes, kept, fingerprint=f"{dataset.name}:{digest}")
    return Bundle(Run(dataset.name, dataset.audit, design, source))
