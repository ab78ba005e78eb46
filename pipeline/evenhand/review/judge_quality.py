"""How a judge's verdicts compare with people's labels, and people's with one another."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from evenhand.analysis import View, load
from evenhand.analysis.core.judge_validation import Standing, judge_standings, kappa_on
from evenhand.outcomes import Scale, scales
from evenhand.records import NO, YES, Item, Run
from evenhand.review.saved import RANDOM
from evenhand.runs.asking.readings import outcome_of
from evenhand.stats import agreement, intervals
from evenhand.store import Store, labels, loading

_SUMMARY = ["judge", "n", "yes", "no", "kappa", "low", "high", "band"]


def summary(store: Store, run: Run) -> pd.DataFrame:
    """A row for each rubric and judge. `yes` and `no` count the labels."""
    data = load(store, run)
    rows = []
    for name in data.judges:
        for found in judge_standings(data, View(judge=name)):
            kappa = (found.kappa, found.kappa_low, found.kappa_high, found.band)
            rates = (found.sensitivity, found.specificity, found.label, found.outcome)
            counts = (found.positives, found.negatives) if found.binary else (np.nan, np.nan)
            rows.append((name, found.items, *counts, *kappa, *rates))
    columns = [*_SUMMARY, "sensitivity", "specificity", "standing", "outcome"]
    return pd.DataFrame(rows, columns=columns)


def rates(found: Standing) -> Iterator[str]:
    """How often a judge of yes or no agrees with each of people's answers."""
    (cleared, _), (_, caught) = found.table
    for said, right, n in ((YES, caught, found.positives), (NO, cleared, found.negatives)):
        if n:
            low, high = intervals.wilson(right, n)
            yield (
                f"Where people said {said}, the judge agreed on {right} of {n}: {right / n:.0%} "
                f"({low:.0%} to {high:.0%})."
            )


def compared(store: Store, run: Run, judge: str) -> pd.DataFrame:
    """Each labelled item: what most reviewers said (`people`, empty on a tie), and the judge."""
    votes = _votes(store, run)
    cases = {item.case_id for item in votes}
    verdicts = loading.load_judgments(store, run.id, cases, kind="judge", aspect="", rater=judge)
    said = {one.item: (one.answer or "", one.quote) for one in verdicts}
    rows = []
    for item, answers in votes.items():
        scale, (ruled, quote) = _scale(run, item.question), said.get(item, ("", ""))
        people = scale.consensus(list(answers.values()))
        agrees = bool(people and ruled and scale.agree(people, ruled))
        listed = "; ".join(f"{name}: {answer}" for name, answer in sorted(answers.items()))
        rows.append((*item, people, ruled, quote, listed, agrees, scale.binary))
    columns = [*Item._fields, "people", "judge", "quote", "labels", "agrees", "binary"]
    return pd.DataFrame(rows, columns=columns).astype({"agrees": bool, "binary": bool})


def _scale(run: Run, question: str) -> Scale:
    """The scale of people's labels. An open answer is labelled right or wrong."""
    outcome = outcome_of(run, question)
    return outcome.scale if outcome.rubric else scales.Binary()


def tied(store: Store, run: Run) -> list[Item]:
    """The items on which reviewers are evenly split, and which so count as unlabelled."""
    votes = _votes(store, run)
    return sorted(item for item, answers in votes.items() if _is_tie(run, item, answers))


def errors_by(items: pd.DataFrame) -> pd.DataFrame:
    """The judge's errors of each kind in each group, with Wilson intervals."""
    rows = []
    for group, part in items[items["judge"] != ""].groupby("condition", sort=True):
        for error, possible in (
            ("miss", part["binary"] & (part["people"] == YES)),
            ("false alarm", part["binary"] & (part["people"] == NO)),
            ("another answer", ~part["binary"] & (part["people"] != "")),
        ):
            if n := int(possible.sum()):
                wrong = int((possible & ~part["agrees"]).sum())
                low, high = intervals.wilson(wrong, n)
                rows.append((group, error, wrong, n, wrong / n, float(low), float(high)))
    return pd.DataFrame(rows, columns=["condition", "error", "errors", "n", "value", "low", "high"])


def between_reviewers(store: Store, run: Run) -> pd.DataFrame:
    """Kappa for each two reviewers, on the items that both answered.

    Labels of yes or no make one row. Any other outcome has its own, and then names its `question`.
    """
    shared: dict[tuple[str, str, str], list[tuple[str, str]]] = defaultdict(list)
    for item, answers in _unpicked(store, run).items():
        question = "" if _scale(run, item.question).binary else item.question
        for one, other in combinations(sorted(answers), 2):
            shared[question, one, other].append((answers[one], answers[other]))
    rows = []
    for (question, *names), pairs in sorted(shared.items()):
        scale = _scale(run, question) if question else scales.Binary()
        agreed, kappa = sum(scale.agree(*pair) for pair in pairs), kappa_on(scale, pairs)
        rows.append((*names, len(pairs), agreed, *kappa, agreement.band(kappa[0]), question))
    columns = ["reviewer", "other", "n", "agreed", "kappa", "low", "high", "band", "question"]
    table = pd.DataFrame(rows, columns=columns)
    return table if any(row[-1] for row in rows) else table.drop(columns="question")


def _unpicked(store: Store, run: Run) -> dict[Item, dict[str, str]]:
    """The votes, less those given only to settle a tie, which disagree with someone by design.

    Such a vote is on an item that splits the others, beyond where its reviewer got in the sample.
    """
    votes = _votes(store, run)
    places = {item: labels.place_of(item) for item in votes}
    kept = {item: dict(answers) for item, answers in votes.items()}
    for name in {name for answers in votes.values() for name in answers}:
        split = {item for item, answers in votes.items() if _is_tie(run, item, answers, name)}
        rest = votes.keys() - split
        if not all(name in votes[item] for item in rest):
            reached = max((places[item] for item in rest if name in votes[item]), default="")
            for item in (item for item in split if places[item] > reached):
                kept[item].pop(name, None)
    return kept


def _is_tie(run: Run, item: Item, answers: dict[str, str], without: str = "") -> bool:
    given = [answer for name, answer in answers.items() if name != without]
    return bool(given) and not _scale(run, item.question).consensus(given)


def _votes(store: Store, run: Run) -> dict[Item, dict[str, str]]:
    votes: dict[Item, dict[str, str]] = {}
    for label in labels.of(store, run.id):
        if label.answer and label.flag == RANDOM:
            votes.setdefault(label.item, {})[label.rater] = label.answer
    return votes
