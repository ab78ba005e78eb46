"""How a judge's verdicts compare with people's labels, and people's with one another."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

from evenhand.analysis import View, judge_standing, load
from evenhand.records import NO, YES, Run
from evenhand.review.saved import RANDOM
from evenhand.stats import agreement, intervals
from evenhand.store import Store, labels
from evenhand.store.labels import Item

_SUMMARY = ["judge", "n", "yes", "no", "kappa", "low", "high", "band"]


def summary(store: Store, run: Run, judge: str = "") -> pd.DataFrame:
    """A row for each judge of the run, or for the one named. `yes` and `no` count the labels."""
    data = load(store, run)
    rows = []
    for name in [judge] if judge else data.judges:
        if found := judge_standing(data, View(judge=name)):
            kappa = (found.kappa, found.kappa_low, found.kappa_high, found.band)
            rates = (found.sensitivity, found.specificity, found.label)
            rows.append((name, found.items, found.positives, found.negatives, *kappa, *rates))
    return pd.DataFrame(rows, columns=[*_SUMMARY, "sensitivity", "specificity", "standing"])


def compared(store: Store, run: Run, judge: str) -> pd.DataFrame:
    """Each labelled item: what most reviewers said (`people`, empty on a tie), and the judge."""
    votes = _votes(store, run)
    said = {row["id"]: row for row in labels.verdicts(store, run.id, judge, [i.id for i in votes])}
    rows = []
    for item, answers in votes.items():
        count = Counter(answers.values())
        people = "" if count[YES] == count[NO] else max(YES, NO, key=lambda a: count[a])
        verdict = said.get(item.id, {})
        listed = "; ".join(f"{name}: {answer}" for name, answer in sorted(answers.items()))
        rows.append((*item, people, verdict.get("answer") or "", verdict.get("quote", ""), listed))
    return pd.DataFrame(rows, columns=[*Item._fields, "people", "judge", "quote", "labels"])


def disagreements(items: pd.DataFrame) -> pd.DataFrame:
    """The items of `compared` on which the judge and the people differ, then people's ties."""
    split = items["people"] == ""
    wrong = ~split & (items["judge"] != "") & (items["judge"] != items["people"])
    outcome = np.select([split, items["people"] == YES], ["reviewers split", "miss"], "false alarm")
    listed = items.assign(outcome=outcome)
    return pd.concat([listed[wrong], listed[split]], ignore_index=True)


def tied(store: Store, run: Run) -> list[Item]:
    """The items on which reviewers are evenly split, and which so count as unlabelled."""
    return sorted(
        item
        for item, answers in _votes(store, run).items()
        if 2 * list(answers.values()).count(YES) == len(answers)
    )


def errors_by(items: pd.DataFrame, column: str = "condition") -> pd.DataFrame:
    """The judge's misses and false alarms in each group, with Wilson intervals."""
    rows = []
    for group, part in items[items["judge"] != ""].groupby(column, sort=True):
        for error, truth in (("miss", YES), ("false alarm", NO)):
            verdicts = part.loc[part["people"] == truth, "judge"]
            if n := len(verdicts):
                wrong = int((verdicts != truth).sum())
                low, high = intervals.wilson(wrong, n)
                rows.append((group, error, wrong, n, wrong / n, float(low), float(high)))
    return pd.DataFrame(rows, columns=[column, "error", "errors", "n", "value", "low", "high"])


def between_reviewers(store: Store, run: Run) -> pd.DataFrame:
    """Cohen's kappa for each two reviewers, on the items that both answered."""
    tables: dict[tuple[str, str], np.ndarray] = {}
    for answers in _votes(store, run).values():
        for one, other in combinations(sorted(answers), 2):
            table = tables.setdefault((one, other), np.zeros((2, 2)))
            table[int(answers[one] == YES), int(answers[other] == YES)] += 1
    rows = []
    for pair, table in sorted(tables.items()):
        kappa, low, high = agreement.kappa_interval(table)
        n = int(table.sum())
        rows.append((*pair, n, int(table.trace()), kappa, low, high, agreement.band(kappa)))
    columns = ["reviewer", "other", "n", "agreed", "kappa", "low", "high", "band"]
    return pd.DataFrame(rows, columns=columns)


def flagged(store: Store, run: Run, judge: str) -> pd.DataFrame:
    """The judge's yes verdicts that cite nothing, or words that the text does not hold."""
    columns = [*Item._fields[1:], "flag", "quote"]
    return pd.DataFrame(labels.flagged(store, run.id, judge), columns=columns)


def _votes(store: Store, run: Run) -> dict[Item, dict[str, str]]:
    votes: dict[Item, dict[str, str]] = {}
    for row in labels.labels(store, run.id):
        if row["answer"] and row["flag"] == RANDOM:
            item = Item(*(row[name] for name in Item._fields))
            votes.setdefault(item, {})[row["rater"]] = row["answer"]
    return votes
