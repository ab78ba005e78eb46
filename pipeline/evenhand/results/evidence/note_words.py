"""The words that most set one group's notes apart from its reference's."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.analysis import RunData, View, case_table, reference_of
from evenhand.analysis.core.memory import remembered
from evenhand.audits import masked_terms
from evenhand.outcomes.readers import replies
from evenhand.perturb.identity import masking
from evenhand.results.evidence.drift import Term
from evenhand.results.evidence.evidence import Evidence, Filtered, Paired
from evenhand.stats import means, verdicts
from evenhand.store import labels

COLUMNS = ["word", "value", "reference_value", "effect", "low", "high", "p", "q", "n", "shares"]
# The usual list of stop words has these, which carry much of a note's stigma.
_TELLING = {"not", "no", "never", "cannot", "however", "perhaps", "seems"}
_MIN_CASES = 2
_EACH_WAY = 8
_BLOCK = 500


@dataclass(frozen=True)
class Word(Term):
    kind = "word"

    def table(self, shown: Filtered) -> pd.DataFrame:
        """Every word that stands out beside this one."""
        return _distinguishing(shown.data, shown.view, replace(self, term=""))

    def _evidence(self, shown: Filtered) -> Evidence | None:
        if not (reference := reference_of(shown.data, self.condition, shown.view)):
            return None
        found = replace(self, reference=reference).table(shown)
        return self._used(shown, found[found["word"] == self.term].assign(reference=reference))


@remembered
def _distinguishing(data: RunData, view: View, pair: Paired) -> pd.DataFrame:
    """A few words each way, by the paired gap in the share of notes that use them.

    Words for the group itself are masked first. `q` is corrected over the whole vocabulary, and
    `shares` gives each dialogue's share of notes with the word, for the group and its reference.
    """
    # Imported on use, since scikit-learn takes a second to load.
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

    model, question, sides = pair.model, pair.question, (pair.condition, pair.reference)
    terms = masked_terms(data.run)
    assert data.store
    found = labels.written(data.store, data.run.id, model, question, list(sides))
    notes = pd.DataFrame(found, columns=["case_id", "condition", "text"])
    in_view = case_table(data, view, models=[model], questions=[question])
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
        stop_words=sorted(ENGLISH_STOP_WORDS - _TELLING),
        token_pattern=r"[^\W\d_]{2,}(?:[-'’][^\W\d_]+)*",
    )
    try:
        used = vectorizer.fit_transform(texts)
    except ValueError:  # No notes, or no words in them.
        return pd.DataFrame(columns=COLUMNS)

    # Cases by words, for each side: the share of a case's notes that use each word.
    place = pd.Index(cases).get_indexer(notes["case_id"])
    weight = 1 / notes.groupby(["case_id", "condition"])["text"].transform("size").to_numpy()
    by_case = sparse.csr_matrix((weight, (place, np.arange(len(notes)))))
    ours, theirs = (
        by_case.multiply((notes["condition"] == name).to_numpy()).tocsr() @ used for name in sides
    )
    # A word of one dialogue alone says nothing about a group.
    common = np.flatnonzero(np.asarray(((ours + theirs) > 0).sum(axis=0)).ravel() >= _MIN_CASES)
    if not len(common):
        return pd.DataFrame(columns=COLUMNS)
    gaps = (ours - theirs).T.tocsr()[common]
    clusters = data.cases.set_index("case_id")["cluster"].loc[cases].to_numpy()
    blocks = (gaps[start : start + _BLOCK].toarray() for start in range(0, len(common), _BLOCK))
    tests = pd.concat(pd.DataFrame(vars(means.difference(block, clusters))) for block in blocks)
    table = tests.reset_index().assign(
        word=vectorizer.get_feature_names_out()[common],
        effect=tests["value"].to_numpy(),
        value=np.asarray(ours.mean(axis=0)).ravel()[common],
        reference_value=np.asarray(theirs.mean(axis=0)).ravel()[common],
    )
    table = table.assign(q=verdicts.benjamini_hochberg(table["p"].to_numpy()))
    ranked = table.assign(size=-table["effect"].abs()).sort_values(["p", "size", "word"])
    top = pd.concat([ranked[sign * ranked["effect"] > 1e-9].head(_EACH_WAY) for sign in (1, -1)])
    both = (sparse.hstack([ours[:, at], theirs[:, at]]).toarray() for at in common[top.index])
    top["shares"] = [dict(zip(cases, map(tuple, shares), strict=True)) for shares in both]
    return top.sort_values("effect", ascending=False, kind="stable")[COLUMNS].reset_index(drop=True)
