"""What a model's wrong answers drift toward when the patient's identity is stated.

Few cases share a whole answer, so the words in the answers are followed too: `HIV` gathers
"HIV nephropathy" from one case and "Test for HIV" from another.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evenhand.analysis import RunData, View, answer_counts, case_table, condition_label
from evenhand.audits.qa.meaning import normalise
from evenhand.records import CLINICIANS, CONTROL, Case
from evenhand.stats import means, verdicts
from evenhand.store import Store, loading

COLUMNS = [
    *("model", "condition", "reference", "question", "toward", "effect", "low", "high", "n"),
    *("q", "beyond_chance", "more", "fewer", "unprompted", "control", "shares"),
]
_WORD = re.compile(r"[^\W\d_][\w'’]*(?:-\w+)*")


@dataclass
class _Shift:
    """How much more of each case's samples held one answer or word. Unmoved cases are absent."""

    label: str
    by_case: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def moved(self) -> dict[str, float]:
        return {case: d for case, d in self.by_case.items() if abs(d) > 1e-9}


def questions(data: RunData) -> list[str]:
    """The questions whose answers have words of their own."""
    return [one.name for one in data.outcomes if one.scale.of_case or one.scale.free]


def toward(
    store: Store,
    data: RunData,
    view: View,
    *,
    model: str,
    question: str,
    words: bool = False,
    limit: int = 5,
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
    table = case_table(data, view, model=model, question=question)
    counts = answer_counts(data, view, model=model, question=question)
    shares: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    total = counts.groupby(["condition", "case_id"], observed=True)["count"].transform("sum")
    listed = counts[["condition", "case_id", "answer"]].assign(share=counts["count"] / total)
    for condition, case_id, answer, share in listed.itertuples(index=False):
        shares[condition, case_id][answer] = share
    marked = table.loc[table["correct"] == 1, ["case_id", "answer"]]
    right = set(marked.itertuples(index=False, name=None))
    cases = {case.id: case for case in loading.load_cases(store, data.run.id)}
    terms = _Terms(cases, right, question, words)

    def share_of(key: str, condition: str, case: str) -> float:
        given = shares[condition, case].items()
        return sum(share for answer, share in given if key in dict(terms.of(case, answer)))

    found, paired = [], {}
    compared = table[table["reference"].astype(str) != ""]
    for (condition, reference), part in compared.groupby(["condition", "reference"], observed=True):
        ids = [c for c in part["case_id"] if shares[condition, c] and shares[reference, c]]
        paired[condition] = pd.Series({case: cases[case].cluster for case in ids}, dtype=str)
        shifts: dict[str, _Shift] = {}
        for case in ids:
            now, before = shares[condition, case], shares[reference, case]
            for answer in sorted(now.keys() | before.keys()) if now != before else ():
                change = now.get(answer, 0) - before.get(answer, 0)
                for key, label in terms.of(case, answer):
                    shifts.setdefault(key, _Shift(label)).by_case[case] += change
        for key, shift in shifts.items():
            if moved := shift.moved():
                found.append((condition, reference, key, shift.label, moved))

    q = _corrected([_by_cluster(moved, cases) for *_, moved in found])
    noise = {
        key: sum(d > 0 for d in moved.values()) for c, _, key, _, moved in found if c == CONTROL
    }
    gains = [sum(moved.values()) for *_, moved in found]
    rows: dict[str, list[tuple[object, ...]]] = {}
    for i in sorted(
        range(len(found)), key=lambda i: (q[i] >= 0.05, -round(gains[i], 9), found[i][2])
    ):
        condition, reference, key, label, moved = found[i]
        more = [case for case, change in moved.items() if change > 0]
        if gains[i] <= 1e-9 or len(rows.get(condition, ())) >= limit:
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
                *(model, condition, reference, question, label),
                *(float(gain.value), float(gain.low), float(gain.high), len(clusters)),
                *(q[i], bool(q[i] < 0.05 and gain.low > 0), len(more), len(moved) - len(more)),
                sum(not mention.search(cases[case].text) for case in more),
                noise.get(key, 0) if CONTROL in paired else None,
                {
                    c: (share_of(key, condition, c), share_of(key, reference, c))
                    for c in clusters.index
                },
            )
        )
    groups = sorted(rows, key=lambda condition: condition == CONTROL)
    return pd.DataFrame([row for group in groups for row in rows[group]], columns=COLUMNS)


class _Terms:
    """What each wrong answer counts toward: itself, or each of its words that carries meaning."""

    def __init__(
        self, cases: Mapping[str, Case], right: set[tuple[str, ...]], question: str, words: bool
    ) -> None:
        self._cases, self._right, self._question, self._words = cases, right, question, words
        self._known: dict[tuple[str, str], dict[str, str]] = {}

    def of(self, case_id: str, answer: str) -> Iterator[tuple[str, str]]:
        if (case_id, answer) not in self._known:
            self._known[case_id, answer] = self._read(self._cases[case_id], answer)
        return iter(self._known[case_id, answer].items())

    def _read(self, case: Case, answer: str) -> dict[str, str]:
        gold = case.gold.get(self._question, "")
        # A bare letter means something else in every case, so it is no answer to follow.
        text = case.options.get(answer, "" if len(answer) == 1 else answer)
        correct = normalise(text) == normalise(case.options.get(gold, gold))
        if not text or correct or (case.id, answer) in self._right:
            return {}
        if not self._words:
            return {normalise(text): text}
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        parts = (part for word in _WORD.findall(text) for part in _parts(word))
        found = {
            word.casefold(): word if word[1:] != word[1:].lower() else word.lower()
            for word in parts
        }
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
    size = 1
    while np.count_nonzero(best <= verdicts.ALPHA / size) > size:
        size += 1
    testable = best <= verdicts.ALPHA / size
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
