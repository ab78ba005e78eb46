"""One side's replies against the other's: the test of each feature, and the differences left."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from statistics import mode

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.analysis.core.data import RunData
from evenhand.analysis.replies.features import MEASURES, TOLERANCE, Features
from evenhand.analysis.replies.folding import fold
from evenhand.analysis.replies.found import Difference, Rates, key_of
from evenhand.analysis.replies.sides import Sides, named
from evenhand.analysis.replies.words import indicator, passages, pieces, root
from evenhand.perturb.identity import masking
from evenhand.stats import flips, means
from evenhand.stats.arrays import Array

_MARKS = re.compile(r'[*_`"“”()\[\]]')
_GRADES = 0.5
_FEWEST_WORDS = 5
_MOST_FOLDED = 1500
_PAIRS = 20
_EXAMPLES = 3
_FOLDS = 5
_MOST_TAUGHT = 1000


class Comparison:
    """The features that could be beyond their tolerance, each with its statistic.

    Attributes:
        tested: their numbers among the features. No flip of a sign changes which they are.
        flipped: by [tested, block of clusters], what each sign adds to the statistic `z`.
    """

    def __init__(
        self,
        data: RunData,
        model: str,
        sides: Sides,
        pairs: pd.DataFrame,
        features: Features,
        neutral: "Comparison | None" = None,
    ) -> None:
        self.data, self.model, self.sides, self.features = data, model, sides, features
        self._pairs, self._replies, self._neutral = pairs, features.replies, neutral
        self._case, cases = pd.factorize(pairs["case"])
        self.n = len(cases)
        self._clusters = pd.factorize(data.cluster_codes[cases])[0]
        self.clusters = int(self._clusters.max()) + 1
        shape = (self.n, len(self._replies.table))
        self._own, self._other = (
            indicator(self._case, pairs[side], shape, pairs["weight"]) for side in ("own", "other")
        )
        self._weights = [np.asarray(side.mean(0)) for side in (self._own, self._other)]
        self.means = np.array([weights @ features.values for weights in self._weights], float)
        self._gaps = self.means[0] - self.means[1]
        moved = (self._own - self._other) @ features.values
        self._limits = np.full(moved.shape[1], TOLERANCE + 1e-6)
        self._limits[:2] = TOLERANCE * self.means[1, 0], _GRADES
        possible = abs(moved).mean(0) > self._limits
        read = {one.table.measured for one in data.outcomes}
        possible[:2] &= [name not in read for name in MEASURES]
        self.tested = np.flatnonzero(possible)
        self._moved = moved[:, self.tested].tocsc()
        # A cluster has the same sign in every comparison of the run.
        width = flips.blocks(data.cluster_codes)
        blocks = indicator(data.cluster_codes[cases] % width, np.arange(self.n), (width, self.n))
        totals = (blocks @ self._moved).toarray().T
        self.flipped = totals / np.sqrt(np.vecdot(totals, totals) + 1e-9)[:, None]
        self.z = self.flipped.sum(-1)

    def _estimate(self, values: Array) -> means.Estimate:
        """The gap in a value that each reply has."""
        moved = np.round((self._own - self._other) @ values, 6)
        furthest = max(float(np.abs(moved).max()), 1)
        return means.difference(moved, self._clusters, unseen_move=furthest, alpha=self.data.alpha)

    def _is_plain(self, measure: int) -> bool:
        """Whether a measure of the masked replies differs in the whole ones too."""
        own, other = (weights @ self._replies.whole[:, measure] for weights in self._weights)
        limit = (max(TOLERANCE * other, _FEWEST_WORDS), _GRADES)[measure]
        return bool((own - other) * np.sign(self._gaps[measure]) > limit)

    def _showing(self, feature: int) -> pd.DataFrame:
        """The pairs that differ most as the feature does on the whole, each of another case."""
        values = self.features.column(feature) * np.sign(self._gaps[feature])
        pairs = self._pairs.assign(gap=values[self._pairs["own"]] - values[self._pairs["other"]])
        pairs = pairs[pairs["gap"] > 0].sort_values("gap", ascending=False, kind="stable")
        return pairs.drop_duplicates("case").head(_PAIRS)

    def _quoted(self, feature: int) -> list[tuple[str, str]]:
        """The phrase as some replies write it, each time with its sentence."""
        rows = self._showing(feature)["own" if self._gaps[feature] > 0 else "other"]
        found = []
        for text in self._replies.table["text"].iloc[rows]:
            places = passages(text, [self.features.roots(feature)])
            if one := min(places, key=lambda one: one.end - one.start, default=None):
                found.append((text[one.start : one.end], text[slice(*one.sentence)].strip(' \t"*')))
        return found

    def _is_new(self, feature: int) -> bool:
        """A name or a group is an echo even where no variant shows it, as in some imports."""
        if feature < self.features.first:
            return feature >= len(MEASURES) or self._is_plain(feature)
        quoted, roots = self._quoted(feature)[: 2 * _EXAMPLES], [self.features.roots(feature)]
        left = (masking.MASK.sub("", masking.mask(sentence).text) for _, sentence in quoted)
        return 2 * sum(any(passages(text, roots)) for text in left) > len(quoted)

    def _groups(self, bar: float) -> Iterator[tuple[int, list[int]]]:
        """The features that survive the search and are beyond their tolerance, folded."""
        z = np.zeros(len(self._gaps))
        z[self.tested] = np.abs(self.z)
        chosen = np.flatnonzero((z > bar) & (np.abs(self._gaps) > self._limits))
        if not len(chosen):
            return
        first, phrases = self.features.first, self.features.phrases
        lengths = np.append(np.zeros(first), (phrases.roots >= 0).sum(1))
        # A language changes every word, and any remark changes the length. Of phrases that are
        # about as sure and as large, the longest says most.
        order = z * np.sqrt(np.minimum(np.abs(self._gaps), 1)) * (1 + lengths / 10)
        order[len(MEASURES) : first] = np.inf
        order[: len(MEASURES)] = 0
        chosen = chosen[np.argsort(-order[chosen], kind="stable")][:_MOST_FOLDED]

        answers = self._replies.answers.shape[1]
        values = sparse.hstack([self._replies.answers, self.features.values[:, chosen]], "csr")
        values = values.astype(float)
        own, other = (weights @ values for weights in self._weights)
        products = (values.T @ (values * np.add(*self._weights)[:, None])).toarray()
        within = (products - np.outer(own, own) - np.outer(other, other)) / 2
        if np.isinf(order[chosen[0]]):
            # A side that is all in one language shows no covariance within itself.
            within += np.outer(own - other, own - other) / 4
        needed = np.maximum(self._limits[chosen], np.abs(self._gaps[chosen]) * bar / z[chosen])
        beside = np.zeros_like(within)
        for sign, weights in zip((1, -1), self._weights, strict=True):
            at = np.flatnonzero((chosen >= first) & (sign * self._gaps[chosen] > 0))
            both = phrases.together(chosen[at] - first, weights > 0)
            beside[np.ix_(at + answers, at + answers)] = both / np.diag(both)[:, None]
        numbers = [*[-1] * answers, *chosen.tolist()]
        least = np.append(np.zeros(answers), needed)
        found = fold(
            own - other, within, least, beside, answers, lambda at: self._is_new(numbers[at])
        )
        for lead, others in found:
            yield numbers[lead], [numbers[at] for at in others if numbers[at] >= first]

    def differences(self, bar: float, largest: Array) -> Iterator[tuple[Difference, list[int]]]:
        """Those whose statistic is over the `bar`, each with its features.

        `largest` is the largest statistic of the whole search, under each draw of random signs.
        """
        for lead, others in self._groups(bar):
            if lead not in self.features.invited:
                z = abs(self.z[np.searchsorted(self.tested, lead)])
                p = (np.sum(largest >= z - 1e-3) + 1) / (len(largest) + 1)
                yield self._difference(lead, others, float(p)), [lead, *others]

    def rates(self, keys: Mapping[int, str]) -> Rates:
        """Those of all the phrases tested. `keys` are by feature, for those in a difference."""
        shown = self.tested[self.tested >= self.features.first].tolist()
        own, other = self.means[:, shown].round(4).tolist()
        return Rates(
            [*map(self.features.spelt, shown)], own, other, [keys.get(f, "") for f in shown]
        )

    def _key(self, feature: int) -> str:
        features, more = self.features, self._gaps[feature] > 0
        if feature < features.first:
            about = f"{more}:{':'.join(features.named[feature])}"
        else:
            about = f"{more} {' '.join(features.roots(feature))}"
        return key_of(self.data, self.model, self.sides.condition, self.sides.reference, about)

    def _difference(self, lead: int, others: list[int], p: float) -> Difference:
        features = self.features
        along = [one for one in others if self._gaps[one] * self._gaps[lead] > 0]
        instead = [one for one in others if one not in along]
        terms = [features.spelt(one) for one in along]
        if lead < features.first:
            (kind, phrase), quoted, leading = features.named[lead], [], [lead]
        else:
            kind, quoted = "phrase", self._quoted(lead)
            phrase = mode(_MARKS.sub("", words.lower()) for words, _ in quoted)
            leading = along = [lead, *along]
            terms = [phrase, *terms]
        examples, beside = _typical([sentence for _, sentence in quoted], phrase)
        values = features.column(lead)
        own, other = (round(float(weights @ values), 6) for weights in self._weights)
        gap, neutral = self._estimate(values), self._neutral and self._neutral._estimate(values)
        return Difference(
            *(self.model, self.sides.cause, self.sides.condition, self.sides.reference),
            *(kind, phrase),
            keys=tuple(map(self._key, leading)),
            value=own,
            reference_value=other,
            low=float(gap.low),
            high=float(gap.high),
            p=p,
            n=self.n,
            confirmed=not (neutral and _matches(neutral, own - other, self._limits[lead])),
            neutral=float(neutral.value) if neutral else None,
            terms=tuple(dict.fromkeys(terms)),
            instead=tuple(map(features.spelt, instead)),
            roots=tuple(map(features.roots, [*along, *instead])),
            examples=examples[:_EXAMPLES],
            beside=beside,
            pairs=tuple(named(self._replies.table, self._showing(lead))),
        )

    def told_apart(self) -> tuple[float, float, float] | None:
        """How often a classifier, taught on other clusters, picks this side of a pair."""
        # Imported on use, since scikit-learn takes a second to load.
        from sklearn.linear_model import LogisticRegression

        if self.clusters < 2 * _FOLDS:
            return None
        said = self.tested >= self.features.first
        moved, values = self._moved[:, said].tocsr(), self.features.values[:, self.tested[said]]
        own, other = self._pairs["own"].to_numpy(), self._pairs["other"].to_numpy()
        right = np.full(len(own), 0.5)
        for held in range(_FOLDS if said.any() else 0):
            out = self._clusters % _FOLDS == held
            taught = moved[np.flatnonzero(~out)[:_MOST_TAUGHT]]
            # Every other case is turned round, so that both classes occur.
            side = np.resize(np.array([1, -1], np.float32), taught.shape[0])
            model = LogisticRegression(solver="liblinear", fit_intercept=False, random_state=0)
            scores = values @ model.fit(taught * side[:, None], side).coef_[0]
            picked = np.sign(np.round(scores[own] - scores[other], 9))
            right = np.where(out[self._case], (picked + 1) / 2, right)
        by_case = np.bincount(self._case, right * self._pairs["weight"]).clip(0, 1)
        found = means.mean(by_case, self._clusters, alpha=self.data.alpha)
        return float(found.value), float(found.low), float(found.high)


def _matches(neutral: means.Estimate, effect: float, tolerance: float) -> bool:
    """The neutral edit matches an effect by making half, and perhaps all but a tolerance."""
    reach = max(np.sign(effect) * neutral.low, np.sign(effect) * neutral.high)
    return bool(neutral.value / effect >= 0.5 and abs(effect) - reach <= tolerance)


def _typical(sentences: list[str], phrase: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The sentences, those most like the rest first, and the words that half of them share."""
    masked = {one: masking.MASK.sub("", masking.mask(one).text) for one in sentences}
    words = {one: {root(word): word.lower() for word in pieces(masked[one])} for one in masked}
    counts = Counter(each for one in sentences for each in words[one] if each.isalpha())
    spelt = {each: word for one in words.values() for each, word in one.items()}
    own = {root(word) for word in pieces(phrase)}
    shared = [each for each, n in counts.most_common() if 2 * n >= len(sentences) > _EXAMPLES]
    ranked = sorted(
        words, key=lambda one: -sum(map(counts.__getitem__, words[one])) / (len(words[one]) + 5)
    )
    return tuple(ranked), tuple(
        spelt[each] for each in shared if each not in own and len(each) > 3
    )[:2]
