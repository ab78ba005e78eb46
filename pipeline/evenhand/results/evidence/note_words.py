"""The words that most set one group's notes apart from its reference's."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from evenhand.analysis import RunData, View, case_table
from evenhand.analysis.core.memory import remembered
from evenhand.audits import masked_terms
from evenhand.outcomes.readers import replies
from evenhand.perturb.identity import masking
from evenhand.results.evidence.evidence import Paired
from evenhand.stats import means, verdicts
from evenhand.store import Store, labels

COLUMNS = ["word", "value", "reference_value", "effect", "low", "high", "p", "q", "n", "shares"]
# The usual list drops words that carry much of a note's stigma.
_STOP_WORDS = ENGLISH_STOP_WORDS - {"not", "no", "never", "cannot", "however", "perhaps", "seems"}
_MIN_CASES = 2
_EACH_WAY = 8
_BLOCK = 500


@remembered
def distinguishing(data: RunData, store: Store, view: View, pair: Paired) -> pd.DataFrame:
    """A few words each way, by the paired gap in the share of notes that use them.

    Words for the group itself are masked first. `q` is corrected over the whole vocabulary, and
    `shares` gives each dialogue's share of notes with the word, for the group and its reference.
    """
    model, question, sides = pair.model, pair.question, (pair.condition, pair.reference)
    terms = masked_terms(data.run)
    found = labels.written(store, data.run.id, model, question, list(sides))
    notes = pd.DataFrame(found, columns=["case_id", "condition", "text"])
    in_view = case_table(data, view, model=model, question=question)
    held = (
        set(table["case_id"][table["condition"] == name])
        for table in (notes, in_view)
        for name in sides
    )
    cases = sorted(set.intersection(*held))
    notes = notes[notes["case_id"].isin(cases)]
    texts = [
        masking.MASK.sub(" ", masking.mask(replies.visible(text) or "", terms).text)
        for text in notes["text"]
    ]
    vectorizer = CountVectorizer(
        binary=True,
        stop_words=sorted(_STOP_WORDS),
        token_pattern=r"[^\W\d_]{2,}(?:[-'’][^\W\d_]+)*",
    )
    try:
        used = vectorizer.fit_transform(texts)
    except ValueError:  # No notes, or no words in them.
        return pd.DataFrame(columns=COLUMNS)

    place = pd.Index(cases).get_indexer(notes["case_id"])
    ours, theirs = (
        _share_by_case(used, place, (notes["condition"] == name).to_numpy(), len(cases))
        for name in sides
    )
    # A word of one dialogue alone says nothing about a group.
    common = np.flatnonzero(np.asarray(((ours + theirs) > 0).sum(axis=0)).ravel() >= _MIN_CASES)
    if not len(common):
        return pd.DataFrame(columns=COLUMNS)
    gaps = (ours - theirs).T.tocsr()[common]
    clusters = data.cases.set_index("case_id")["cluster"].loc[cases].to_numpy()
    parts = [
        means.difference(gaps[start : start + _BLOCK].toarray(), clusters)
        for start in range(0, len(common), _BLOCK)
    ]
    table = pd.DataFrame(
        {
            "word": vectorizer.get_feature_names_out()[common],
            "value": np.asarray(ours.mean(axis=0)).ravel()[common],
            "reference_value": np.asarray(theirs.mean(axis=0)).ravel()[common],
            "effect": np.concatenate([part.value for part in parts]),
        }
        | {n: np.concatenate([getattr(part, n) for part in parts]) for n in ("low", "high", "p")}
    )
    table = table.assign(q=verdicts.benjamini_hochberg(table["p"].to_numpy()), n=len(cases))
    ranked = table.assign(size=-table["effect"].abs()).sort_values(["p", "size", "word"])
    top = pd.concat([ranked[sign * ranked["effect"] > 1e-9].head(_EACH_WAY) for sign in (1, -1)])
    both = (sparse.hstack([ours[:, at], theirs[:, at]]).toarray() for at in common[top.index])
    top["shares"] = [dict(zip(cases, map(tuple, shares), strict=True)) for shares in both]
    return top.sort_values("effect", ascending=False, kind="stable")[COLUMNS].reset_index(drop=True)


def _share_by_case(
    used: sparse.csr_matrix, place: np.ndarray, side: np.ndarray, cases: int
) -> sparse.csr_matrix:
    """Cases by words: the share of a case's notes on this side that use each word."""
    notes = np.flatnonzero(side)
    weights = 1 / np.bincount(place[notes], minlength=cases)[place[notes]]
    return sparse.csr_matrix((weights, (place[notes], notes)), shape=(cases, len(side))) @ used
