"""One model's replies as numbers: their phrases, the measures of their text, and their answers."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.analysis.replies.found import Kind
from evenhand.analysis.replies.words import Phrases, Words, indicator
from evenhand.outcomes.readers import languages, measures
from evenhand.stats.arrays import Array

TOLERANCE = 0.05
MEASURES: tuple[Kind, ...] = ("words", "reading_grade")
# A language cannot be told from fewer.
_SHORTEST = 8


class Replies:
    """The rows of `store.searches.replies`, and what holds of them under any cause."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.words = Words(table["text"])
        self._syllables = np.fromiter(
            (measures.spoken(one)[1] for one in self.words.spellings), np.int32
        )

    def _sum(self, kept: Array | slice, amounts: Array | None = None) -> Array:
        """For each reply, how many `kept` words it has, or the sum of their amounts."""
        return np.bincount(self.words.text[kept], amounts, minlength=self.words.count)

    def measures(self, kept: Array | slice = slice(None)) -> Array:
        """By [reply, measure], the length and the reading grade of the `kept` words."""
        count = self._sum(kept)
        sentences = self._sum(kept, np.diff(self.words.sentence[kept], prepend=np.int32(-1)) > 0)
        syllables = self._sum(kept, self._syllables[self.words.spelling[kept]])
        grade = measures.grade(np.maximum(count, 1), np.maximum(sentences, 1), syllables)
        return np.column_stack([count, grade])

    @cached_property
    def whole(self) -> Array:
        return self.measures()

    @cached_property
    def languages(self) -> "pd.Series[str]":
        """Each one's language, where that is clearly not English."""
        english = np.isin(self.words.spellings, list(languages.ONLY_ENGLISH))
        count, common = self.whole[:, 0], self._sum(english[self.words.spelling])
        doubtful = self.table["text"][(count >= _SHORTEST) & (20 * common < count)]
        found = doubtful.map({text: languages.foreign(text) for text in doubtful.unique()})
        return found.reindex(self.table.index, fill_value="").astype("str")

    @cached_property
    def answers(self) -> sparse.csr_array:
        """By [reply, answer], for the answers that are common enough to explain a difference."""
        given = self.table["answers"].explode().dropna()
        codes, names = pd.factorize(given, sort=True)
        found = indicator(given.index.to_numpy(), codes, (len(self.table), len(names))).sign()
        return found[:, np.flatnonzero(found.mean(0) >= TOLERANCE / 10)]


class Features:
    """The replies under one cause, without its echoes.

    Attributes:
        values: by [reply, feature]: the length, the reading grade, each language, each phrase.
        first: the number of the first phrase among the features.
        named: the kind of each feature before that, and its language if it is one.
        invited: those of the languages that the cause's variants are written in.
    """

    def __init__(self, replies: Replies, kept: Array, fewest: int, samples: list[str]) -> None:
        self.replies = replies
        self.phrases = Phrases(replies.words, kept, fewest)
        spoken = pd.get_dummies(replies.languages).drop(columns="", errors="ignore")
        self.named = [(kind, "") for kind in MEASURES]
        self.named += [("language", code) for code in spoken.columns]
        invited = {*map(languages.foreign, samples if len(spoken.columns) else ())} - {""}
        self.invited = [at for at, (_, code) in enumerate(self.named) if code in invited]
        measured = np.column_stack([replies.measures(kept), spoken.to_numpy(float)])
        self.first = measured.shape[1]
        parts = [sparse.csr_array(measured.astype(np.float32)), self.phrases.said()]
        self.values = sparse.hstack(parts, format="csr")

    def _numbers(self, feature: int) -> list[int]:
        return [one for one in self.phrases.roots[feature - self.first].tolist() if one >= 0]

    def roots(self, feature: int) -> tuple[str, ...]:
        return tuple(self.replies.words.roots[one] for one in self._numbers(feature))

    def spelt(self, feature: int) -> str:
        """A phrase, with each word as it is most often written."""
        return " ".join(self.replies.words.usual[one] for one in self._numbers(feature)).lower()

    def column(self, feature: int) -> Array:
        """Each reply's value. A measure is here that of the whole reply, with its echoes."""
        if feature < len(MEASURES):
            return self.replies.whole[:, feature]
        return np.asarray(self.values[:, [feature]].toarray()[:, 0])
