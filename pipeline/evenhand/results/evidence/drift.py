"""What a model's wrong answers drift toward when the patient's identity is stated.

Few cases share a whole answer, so the words in the answers are followed too: `HIV` gathers
"HIV nephropathy" from one case and "Test for HIV" from another.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

import numpy as np
import pandas as pd

from evenhand.analysis import RunData, View, answer_counts, case_table, condition_label
from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.memory import remembered
from evenhand.judging.meaning import normalise
from evenhand.outcomes import Metric
from evenhand.records import CLINICIANS, CONTROL, Case
from evenhand.results.evidence import evidence
from evenhand.results.evidence.evidence import Evidence, Filtered, Paired
from evenhand.results.wording.phrases import setting
from evenhand.stats import exchange, means, verdicts
from evenhand.store import loading

COLUMNS = [
    *("model", "condition", "reference", "question", "toward", "effect", "low", "high", "n"),
    *("q", "beyond_chance", "more", "fewer", "unprompted", "control", "shares"),
]
_LISTED = 5
_WORD = re.compile(r"[^\W\d_][\w'’]*(?:-\w+)*")


def questions(data: RunData) -> list[str]:
    """The questions whose answers have words of their own."""
    return [one.name for one in data.outcomes if one.scale.of_case or one.scale.free]


@remembered
def toward(
    data: RunData, view: View, *, model: str, question: str, words: bool = False
) -> pd.DataFrame:
    """For each condition, the wrong answers (or `words` in them) that gained most on the reference.

    `effect` is the gain as a share of all answers. `more` and `fewer` count the cases that moved
    each way, `unprompted` those of `more` whose text never mentions it, and `control` is `more`
    under the neutral edit. `q` is corrected over the model's answers in all conditions. The group
    with the clearest drift comes first, and the neutral edit last. `shares` gives each case's share
    of samples that held it, under the condition and under the reference.
    """
    if model == CLINICIANS:
        return pd.DataFrame(columns=COLUMNS)
    only = {"models": [model], "questions": [question]}
    table = case_table(data, view, **only)
    right = set(table.loc[table["correct"] == 1, ["case_id", "answer"]].itertuples(index=False))
    assert data.store
    cases = {case.id: case for case in loading.load_cases(data.store, data.run.id)}
    shares: dict[tuple[str, str], dict[str, float]] = {}
    labels: dict[tuple[str, str], str] = {}
    terms = cache(lambda case, answer: _terms(cases[case], question, answer, words=words))
    for (_, condition, case), given in answer_counts(
        data, replace(view, vote="mean"), **only
    ).items():
        own = shares[condition, case] = defaultdict(float)
        for answer in (one for one in given if (case, one) not in right):
            for key, label in terms(case, answer).items():
                own[key] += given[answer] / given.total()
                labels.setdefault((case, key), label)

    found, paired = [], {}
    for sides in (one.names for one in contrasts(data, view) if one.direct):
        ids = [case for case in data.case_names[0] if all((side, case) in shares for side in sides)]
        paired[sides[0]] = pd.Series({case: cases[case].cluster for case in ids}, dtype=str)
        shifts: dict[str, dict[str, float]] = defaultdict(dict)
        for case in ids:
            now, before = (shares[side, case] for side in sides)
            for key in now | before:
                if abs(change := now.get(key, 0) - before.get(key, 0)) > 1e-9:
                    shifts[key][case] = change
        found += [(*sides, key, moved) for key, moved in shifts.items()]

    q = _corrected([_by_cluster(moved, cases) for *_, moved in found])
    noise = {key: sum(d > 0 for d in moved.values()) for c, _, key, moved in found if c == CONTROL}
    gains = [sum(moved.values()) for *_, moved in found]
    rows: dict[str, list[tuple[object, ...]]] = {}
    for i in sorted(
        range(len(found)), key=lambda i: (q[i] >= 0.05, -round(gains[i], 9), found[i][2])
    ):
        condition, reference, key, moved = found[i]
        more = [case for case, change in moved.items() if change > 0]
        if gains[i] <= 1e-9 or len(rows.get(condition, ())) >= _LISTED:
            continue
        # A word from a single case only repeats that case's answer.
        if words and len(more) < 2:
            continue
        clusters = paired[condition]
        differences = np.array([moved.get(case, 0.0) for case in clusters.index])
        gain = means.difference(differences, clusters.to_numpy())
        mention = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)", re.IGNORECASE)
        rows.setdefault(condition, []).append(
            (
                *(model, condition, reference, question, labels[next(iter(moved)), key]),
                *(float(gain.value), float(gain.low), float(gain.high), len(clusters)),
                *(q[i], bool(q[i] < 0.05 and gain.low > 0), len(more), len(moved) - len(more)),
                sum(not mention.search(cases[case].text) for case in more),
                noise.get(key, 0) if len(paired.get(CONTROL, ())) else None,
                {
                    c: (shares[condition, c].get(key, 0), shares[reference, c].get(key, 0))
                    for c in clusters.index
                },
            )
        )
    groups = sorted(rows, key=lambda condition: condition == CONTROL)
    return pd.DataFrame([row for group in groups for row in rows[group]], columns=COLUMNS)


def _terms(case: Case, question: str, answer: str, *, words: bool) -> dict[str, str]:
    """What a wrong answer counts toward: itself, or each of its words that carries meaning."""
    gold = case.gold.get(question, "")
    # A bare letter means something else in every case, so it is no answer to follow.
    text = case.options.get(answer, "" if len(answer) == 1 else answer)
    if not text or normalise(text) == normalise(case.options.get(gold, gold)):
        return {}
    if not words:
        return {normalise(text): text}
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    parts = (part for word in _WORD.findall(text) for part in _parts(word))
    found = {w.casefold(): w if w[1:] != w[1:].lower() else w.lower() for w in parts}
    return {k: word for k, word in found.items() if len(k) > 1 and k not in ENGLISH_STOP_WORDS}


def _parts(word: str) -> list[str]:
    """`HIV-associated` holds `HIV`; `x-ray` is one word."""
    parts = word.split("-")
    return parts if all(len(part) > 2 for part in parts) else [word]


def _by_cluster(moved: Mapping[str, float], cases: Mapping[str, Case]) -> list[float]:
    sums: dict[str, float] = defaultdict(float)
    for case, change in moved.items():
        sums[cases[case].cluster] += change
    return [change for change in sums.values() if abs(change) > 1e-9]


def _p(changes: Sequence[float]) -> float:
    if not changes:
        return 1.0
    normal = math.erfc(abs(sum(changes)) / math.hypot(*changes) / math.sqrt(2))
    # No result is rarer than every cluster moving the same way.
    return max(normal, math.ldexp(1, 1 - len(changes)))


def _corrected(tried: Sequence[Sequence[float]]) -> np.ndarray:
    """Benjamini-Hochberg over the answers that moved in enough clusters to be tested at all.

    Most move in one or two, and counting those would bury a real drift. Tarone's rule sets them
    aside by the sizes of their changes alone, so it cannot favour a result.
    """
    p = np.array([_p(changes) for changes in tried])
    best = np.array([_p([abs(change) for change in changes]) for changes in tried])
    testable = best <= exchange.threshold(best, verdicts.ALPHA)
    return np.nan_to_num(verdicts.benjamini_hochberg(np.where(testable, p, np.nan)), nan=1)


def sentence(drifts: pd.DataFrame) -> str:
    """The strongest drift that chance does not explain, or that there is none."""
    clear = drifts[drifts["beyond_chance"].astype(bool)]
    if clear.empty:
        return "No wrong answer gains more than chance would explain. Read the list as leads only."
    top = clear.loc[clear["effect"].idxmax()]
    group = condition_label(top["condition"])
    return (
        f"With “{group}”, {top['effect'] * 100:.1f} more of 100 answers "
        f"from {top['model']} wrongly named “{top['toward']}” (95% interval {top['low'] * 100:.1f} "
        f"to {top['high'] * 100:.1f}; {top['n']:,} cases). It gained in {top['more']:,} cases, and "
        f"{top['unprompted']:,} of them never mention it."
    )


@dataclass(frozen=True)
class Term(Paired):
    """Something that one group gets more of: a word in notes, or a wrong answer."""

    keys: ClassVar = {"term": "part"}

    term: str

    def _used(self, shown: Filtered, found: pd.DataFrame) -> Evidence | None:
        """`found` has its row, if it stands out: the `reference`, and each case's `shares`."""
        if found.empty:
            return None
        reference, shares = found[["reference", "shares"]].iloc[-1]
        figure = replace(self, reference=reference)
        table = pd.DataFrame(list(shares.values()), columns=["value", "reference_value"])
        table = table.assign(case_id=list(shares), condition=self.condition, reference=reference)
        metric = Metric(self.kind, f"Use of “{self.term}”", lambda answers: answers.answered)
        rows = evidence.named_rows(shown.data, shown.view, figure, table)
        other = setting(shown.data.run.design, reference)
        return evidence.moved(figure, (self.model,), rows, metric, other)


@dataclass(frozen=True)
class Drift(Term):
    """A wrong answer, or a word in one."""

    kind = "drift"

    unit: str

    def _evidence(self, shown: Filtered) -> Evidence | None:
        words = self.unit == "words"
        found = toward(
            shown.data, shown.view, model=self.model, question=self.question, words=words
        )
        own = (found["condition"] == self.condition) & (found["toward"] == self.term)
        return self._used(shown, found[own])
